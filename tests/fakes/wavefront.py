"""Wavefront's chart API and a little of its query language. Every reply must pass the models of its own client."""

import ast
import json
import re
from collections import defaultdict
from fnmatch import fnmatch
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
from wavefront_api_client import ApiClient, QueryResult

from tests.fakes.measurements import across, bucketed

TOKEN = "dummy-wavefront-token"
MERGE = {"mean": np.mean, "avg": np.mean, "sum": np.sum, "max": np.max}
SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
PARAMETERS = {"q", "s", "e", "g", "p", "i", "strict", "summarization"}


def settings_for(url):
    return {"type": "wavefront", "url": url, "token": TOKEN, "prefixes": ["shop."]}


def checked(body):
    client = ApiClient()
    client.deserialize(SimpleNamespace(data=json.dumps(body)), "QueryResult")
    assert body.keys() <= set(QueryResult.attribute_map.values())
    return 200, body


class FakeWavefront:
    """Counts are stored as cumulative counters, as most collectors send them."""

    def __init__(self, measured=()):
        self.stored = []
        for each in measured:
            ends = np.append(each.times[1:], each.times[-1] + 60) - 1
            name, times, values = f"shop.{each.name}", each.times, each.values
            if each.is_count:
                name, times, values = f"{name}.count", ends, np.cumsum(values)
            self.stored.append(
                (name, {"source": "host-1", **each.tags}, dict(zip(times.tolist(), values, strict=True)))
            )
        self.granularity = 0
        """Set, it overrides the granularity asked for, as the service does for long ranges."""
        self.warnings = None

    def __call__(self, call):
        if call.headers.get("authorization") != f"Bearer {TOKEN}":
            return 401, b"<html>Unauthorized</html>"
        params = call.params
        if call.path != "/api/v2/chart/api" or not {"q", "s", "g"} <= params.keys() <= PARAMETERS:
            return 400, {"message": "bad request"}
        try:
            found = self.evaluate(parse(params["q"]))
        except (SyntaxError, KeyError, AttributeError):
            return checked({"errorType": "QuerySyntaxError", "errorMessage": f"Query syntax error: {params['q']}"})
        step = self.granularity or SECONDS[params["g"]]
        margin = 0 if params.get("strict") == "true" else 600
        start, end = int(params["s"]) // 1000 - margin, int(params["e"]) // 1000 + margin
        series = []
        for label, tags, points in found:
            inside = {time: value for time, value in points.items() if start <= time < end}
            data = [list(pair) for pair in bucketed(inside, inside.values(), step, np.mean).items()]
            if data or params.get("i") != "false":
                own = {tag: value for tag, value in tags.items() if tag != "source"}
                host = {"host": tags["source"]} if "source" in tags else {}
                series.append({"label": label, "tags": own, "data": data, **host})
        optional = {"timeseries": series, "warnings": self.warnings}
        return checked({"granularity": step, "query": params["q"], **{k: v for k, v in optional.items() if v}})

    def evaluate(self, node):
        if isinstance(node, ast.Constant):
            return []
        function, (first, *rest) = node.func.id, node.args
        if function == "ts":
            patterns = [each.value for each in getattr(first, "values", [first])]
            return [each for each in self.stored if any(fnmatch(each[0], pattern) for pattern in patterns)]
        if function == "align":
            step, merge = int(first.value[:-1]) * SECONDS[first.value[-1]], MERGE[rest[0].id]
            return [(name, tags, bucketed(p, p.values(), step, merge)) for name, tags, p in self.evaluate(rest[1])]
        inner = self.evaluate(first)
        if function == "rate":
            return [(name, tags, rate(points)) for name, tags, points in inner]
        if function == "retainSeries":
            wanted = {each.left.id: each.comparators[0].value for each in getattr(rest[0], "values", rest)}
            return [each for each in inner if wanted.items() <= each[1].items()]
        merge = MERGE[function.removeprefix("raw") if function.startswith("raw") else None]
        by = [each.id.replace("sources", "source") for each in rest]
        groups = defaultdict(list)
        for name, tags, points in inner:
            groups[name, tuple((tag, tags[tag]) for tag in by if tag in tags)].append(points)
        return [(name, dict(tags), across(found, merge)) for (name, tags), found in groups.items()]


def parse(text):
    """Near enough to Python once durations are quoted and `=` is doubled."""
    return ast.parse(re.sub(r"\((\d+[smh]),", r'("\1",', text).replace('="', '=="'), mode="eval").body


def rate(points):
    return {time: (value - earlier) / (time - then) for (then, earlier), (time, value) in pairwise(points.items())}
