"""Datadog's API, with its documented quirks. Every reply must pass the models of Datadog's own client."""

import copy
import math
import re
from collections import defaultdict
from datetime import UTC, datetime
from fnmatch import fnmatch

import numpy as np
from datadog_api_client import Configuration
from datadog_api_client.model_utils import validate_and_convert_types
from datadog_api_client.v1.model.metric_metadata import MetricMetadata
from datadog_api_client.v1.model.metrics_list_response import MetricsListResponse
from datadog_api_client.v1.model.metrics_query_response import MetricsQueryResponse
from datadog_api_client.v2.model.events_list_response import EventsListResponse

from tests.fakes.measurements import across, bucketed

API_KEY, APP_KEY = "dummy-api-key", "dummy-app-key"
MAX_POINTS = 1500
TERM = re.compile(
    r"(avg|sum|max|p99):([\w.]+)\{([\w.:/*,-]+)\}(?: by \{([\w.,-]+)\})?(\.as_count\(\))?"
    r"(?:\.rollup\((?:(avg|sum|max), ?)?(\d+)\))?"
)
MERGE = {"avg": np.mean, "sum": np.sum, "max": np.max, "p99": np.max}


def settings_for(url):
    return {"type": "datadog", "url": url, "api_key": API_KEY, "app_key": APP_KEY, "prefixes": ["shop."]}


def checked(model, body):
    parsed = validate_and_convert_types(copy.deepcopy(body), (model,), ["reply"], True, True, Configuration())
    assert not parsed._unparsed
    assert body.keys() <= set(model.attribute_map.values())
    return 200, body


class FakeDatadog:
    def __init__(self, measured=(), events=(), prefix="shop."):
        self.measured = defaultdict(list)
        for each in measured:
            self.measured[prefix + each.name].append(each)
        self.events = list(events)
        """(time, title, tags, monitor id or None)"""
        self.max_points = MAX_POINTS
        self.event_page = 1000

    def __call__(self, call):
        if (call.headers.get("dd-api-key"), call.headers.get("dd-application-key")) != (API_KEY, APP_KEY):
            return 403, {"errors": ["Forbidden"]}
        params = call.params
        if call.path == "/api/v1/query":
            return self.query(params["query"], int(params["from"]), int(params["to"]))
        if call.path == "/api/v1/metrics":
            wanted = params.get("tag_filter", "*").split(" AND ")
            names = [name for name, found in self.measured.items() if any(tagged(each, wanted) for each in found)]
            return checked(MetricsListResponse, {"from": params["from"], "metrics": names})
        if found := self.measured.get(call.path.removeprefix("/api/v1/metrics/")):
            is_count = found[0].is_count
            return checked(MetricMetadata, {"type": "count"} if is_count else {"type": "gauge", "unit": "second"})
        if call.path == "/api/v2/events":
            return self.list_events(params)
        return 404, {"errors": ["Not found"]}

    def query(self, text, start, end):
        terms = [TERM.fullmatch(part.strip()) for part in text.split(" / ")]
        if not all(terms) or any(term[1] == "p99" and term[6] for term in terms):
            return checked(MetricsQueryResponse, {"status": "error", "error": f"Error parsing query: {text}"})
        step = max(int(term[7] or 20) for term in terms)
        if (end - start) / step > self.max_points:
            step = math.ceil((end - start) / self.max_points / 300) * 300
        groups, *divisors = (self.evaluate(term, start, end, step) for term in terms)
        series = []
        for tags, points in groups.items():
            for divisor in divisors:
                points = {time: value / divisor[tags][time] for time, value in points.items()}
            # Buckets with no value yet are sent as null.
            pointlist = [[time * 1000.0, value] for time, value in points.items()]
            pointlist += [[time * 1000.0, None] for time in range(max(points) + step, end, step)[:2]]
            series.append({"metric": terms[0][2], "tag_set": list(tags), "interval": step, "pointlist": pointlist})
        # The models are slow, so they get each series' ends.
        ends = [{**each, "pointlist": each["pointlist"][:1] + each["pointlist"][-1:]} for each in series[:2]]
        checked(MetricsQueryResponse, {"status": "ok", "series": ends})
        return 200, {"status": "ok", "series": series}

    def evaluate(self, term, start, end, step):
        space, name, filters, by, as_count, over_time, _ = term.groups()
        groups = defaultdict(list)
        for each in self.measured.get(name, ()):
            inside = (each.times >= start) & (each.times <= end)
            if tagged(each, filters.split(",")) and inside.any():
                merge = MERGE[over_time or ("sum" if as_count else "avg")]
                tags = tuple(f"{tag}:{each.tags.get(tag, 'N/A')}" for tag in by.split(",")) if by else ()
                groups[tags].append(bucketed(each.times[inside], each.values[inside], step, merge))
        return {tags: across(found, MERGE[space]) for tags, found in groups.items()}

    def list_events(self, params):
        start, end = (int(params[f"filter[{edge}]"]) / 1000 for edge in ("from", "to"))
        assert int(params["page[limit]"]) <= 1000
        found = sorted((event for event in self.events if start <= event[0] <= end), reverse=True)
        first = int(params.get("page[cursor]", 0))
        data = [
            {
                "id": str(time),
                "type": "event",
                "attributes": {
                    "timestamp": datetime.fromtimestamp(time, UTC).isoformat(),
                    "tags": tags,
                    "attributes": {"title": title, "monitor_id": monitor},
                },
            }
            for time, title, tags, monitor in found[first : first + self.event_page]
        ]
        more = first + self.event_page < len(found)
        meta = {"page": {"after": str(first + self.event_page)}} if more else {}
        return checked(EventsListResponse, {"data": data, "meta": meta})


def tagged(measured, filters):
    tags = [f"{key}:{value}" for key, value in measured.tags.items()]
    return all(any(fnmatch(tag, wanted) for tag in tags) for wanted in filters)
