"""Amazon CloudWatch. It bills for each metric requested, so everything here counts them."""

import math
import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import msgspec
import numpy as np

from bot.alerts.alert import Alert
from bot.config import Config
from bot.config.providers import CloudWatchConfig
from bot.investigate.scope import within
from bot.providers.base import BaseProvider, unconfigured, within_budget
from bot.providers.cloudwatch_api import Api
from bot.providers.cloudwatch_metrics import Metric, data_queries, meaning, metric_from
from bot.providers.conventions import WORSE
from bot.providers.failure import Failure
from bot.providers.protocol import Check, PagedSignal, Plan, Points, Query, Reply, Scope, Window
from bot.providers.series import (
    PRIORITY,
    as_rate,
    by_usefulness,
    counted_over,
    curated,
    guessed,
    paging,
    series_from,
    split_by,
    split_threshold,
)
from detectors.frame import Bad, Kind, Series
from detectors.seconds import DAY, HOUR

PERIODS = ((63 * DAY, HOUR), (15 * DAY, 300), (0, 60))
"""Data older than each age exists only at that period: a finer one returns nothing."""
AGE_MARGIN = HOUR
MAX_QUERIES_A_CALL = 500
SUMS = {"Sum", "SampleCount"}
SUM_DELAY = 600
"""Sums keep growing for up to ten minutes, which would read as a fall in traffic."""
MAX_BREAKDOWN = 20
"""Metrics requested to break one series down."""
MAX_DETAIL = 130
"""Metrics in the second pass beyond the spare budget: 12 series on 3 days, the paged one on 7, and 4 breakdowns."""
MAX_ALARM_QUERIES = 20
SYNTAX = "Write `Namespace Metric Statistic Dimension=value ...`, or GetMetricData's queries as JSON."

_SEARCHED_SUM = re.compile(r"'(?:Sum|SampleCount)'|SELECT (?:SUM|COUNT)\(")


class CloudWatchProvider(BaseProvider):
    def __init__(self, name: str, settings: CloudWatchConfig, config: Config) -> None:
        self.name, self.delay, self.concurrency = name, settings.delay, settings.concurrency
        self.api = Api(name, settings, config.deadline)
        self._settings = settings
        self._signals = config.signals_of(name)

    def step_for(self, start: int, end: int, wanted: int) -> int:
        age = max(time.time() - start, 0) + AGE_MARGIN
        period = next(period for older_than, period in PERIODS if age > older_than)
        return math.ceil(wanted / period) * period

    def plan(self, scope: Scope, window: Window) -> Plan:
        queries = [_query(signal.query, curated(signal), 0, signal.component_label) for signal in self._signals]
        if not (queries or self._settings.namespaces):
            return unconfigured(self.name, "namespaces")
        first_in_line = {*scope.components, scope.prefer.get(self._settings.component_dimension or "")}

        def rank(metric: Metric) -> tuple[int, Kind]:
            return self._component(metric) not in first_in_line, meaning(metric)[1].kind

        wanted = (
            each for each in self._rolled_up(scope) if not scope.only or self._component(each) in scope.components
        )
        found = by_usefulness(wanted, rank)
        budget = self._settings.metric_budget - sum(query.cost for query in queries)
        kept, left_out, spare = within_budget(self.name, found, budget)
        alike = defaultdict(list)
        for metric in kept:
            alike[metric.namespace, metric.name].append(metric)
        for metrics in alike.values():
            stat, template = meaning(metrics[0])
            lines = sorted(metric.line(stat) for metric in metrics)
            for first in range(0, len(lines), MAX_QUERIES_A_CALL):
                queries.append(
                    _query("\n".join(lines[first : first + MAX_QUERIES_A_CALL]), template, PRIORITY[template.kind])
                )
        return Plan(queries, left_out, spare=spare)

    def fetch(self, query: Query, window: Window, timeout: float) -> Reply:
        if not (parsed := _parsed(query.text)):
            raise Failure(f"{self.name} cannot read the query of {query.template.name}", SYNTAX)
        asked = {each["Id"]: _with_period(each, window.step) for each in parsed}
        results, warnings = self.api.data(list(asked.values()), window.start - window.step, window.end, timeout)
        points = []
        for (identity, label), result in results.items():
            stat = asked[identity].get("MetricStat")
            metric = metric_from(stat["Metric"]) if stat else _subject(asked, identity, label)
            component = metric.component(str(query.detail)) if query.detail else self._component(metric)
            text = metric.line(stat["Stat"]) if stat else query.text
            if series := series_from(query.template, metric.dimensions, component or metric.name, text):
                order = np.argsort(result.times)
                points.append(Points(series, np.array(result.times)[order], np.array(result.values)[order]))
        return Reply(points, warnings)

    def paged_signal(self, alert: Alert) -> PagedSignal | None:
        if alert.language != "cloudwatch" or alert.labels.get("region", self._settings.region) != self._settings.region:
            return None
        queries, comparison, threshold = split_threshold(alert.expression)
        parsed = [each for each in _parsed(queries) if "ANOMALY_DETECTION" not in each.get("Expression", "")]
        if not 0 < len(parsed) <= MAX_ALARM_QUERIES:
            return None
        period = max(int(each.get("MetricStat", each).get("Period", 0)) for each in parsed)
        text = msgspec.json.encode(parsed).decode()
        if len(parsed) == 1 and "MetricStat" in parsed[0]:
            metric = metric_from(parsed[0]["MetricStat"]["Metric"])
            text, template = metric.line(parsed[0]["MetricStat"]["Stat"]), replace(meaning(metric)[1], title="")
        else:
            # What the arithmetic does to sums is unknown, so it is asked for at the alarm's own period.
            template = replace(guessed(alert.name), resolution=period if period <= SUM_DELAY else 0)
            if not template.resolution:
                threshold = None
        # The alarm knows better than the name which way is bad, and so whether a sum must be waited for.
        template = replace(template, bad=WORSE.get(comparison, template.bad))
        query = _query(text, paging(alert.name, template), 0)
        if query.per and period:
            query = counted_over(query, period)
        return PagedSignal(query, "" if threshold is None else comparison, threshold, period)

    def narrow(self, series: Series) -> Query:
        return _query(series.query, series, 0)

    def breakdowns(self, series: Series, window: Window) -> Sequence[Query]:
        """Only by dimensions that the metric is also published with: CloudWatch cannot regroup."""
        parsed = _parsed(series.query)
        stat = parsed[0].get("MetricStat") if len(parsed) == 1 else None
        if not stat or (whole := metric_from(stat["Metric"])).namespace not in self._settings.namespaces:
            return ()
        parts = defaultdict(list)
        for metric in self.api.metrics(whole.namespace):
            extra = metric.dimensions.keys() - whole.dimensions.keys()
            if metric.name == whole.name and len(extra) == 1 and metric.dimensions.items() >= whole.dimensions.items():
                parts[extra.pop()].append(metric.line(stat["Stat"]))
        queries, room = [], MAX_BREAKDOWN
        for label, lines in sorted(parts.items(), key=lambda part: len(part[1])):
            if (room := room - len(lines)) >= 0:
                queries.append(_query("\n".join(lines), split_by(series, label), 0))
        return queries

    def link(self, series: Series, window: Window) -> str:
        stats = [each["MetricStat"] for each in _parsed(series.query) if "MetricStat" in each]
        if not stats:
            return ""
        rows = []
        for metric in (metric_from(stat["Metric"]) for stat in stats):
            words = [metric.namespace, metric.name, *(word for pair in metric.dimensions.items() for word in pair)]
            rows.append(f"~({''.join(map(_jsurl, words))})")
        start, end = (_jsurl(datetime.fromtimestamp(at, UTC).isoformat()) for at in (window.start, window.end))
        region = self._settings.region
        graph = f"~(metrics~({''.join(rows)})~stat{_jsurl(stats[0]['Stat'])}~period~60~start{start}~end{end})"
        return f"https://console.aws.amazon.com/cloudwatch/home?region={region}#metricsV2:graph={graph}"

    def check(self) -> Sequence[Check]:
        now = int(time.time())
        plan = self.plan(Scope(), Window(now - HOUR, now, 60))
        if not plan.queries:
            return [
                Check(self.name, False, "no metrics found", "Set `namespaces` to match your metrics, or add `signals`.")
            ]
        counts: Counter[str] = Counter()
        for query in plan.queries:
            counts[query.template.name] += query.cost
        lines = [
            f"each investigation or refresh requests {counts.total():,} metrics, and AWS bills for each:",
            *(f"  {count:>4} x {name}" for name, count in counts.most_common()),
            f"when something changed, up to {plan.spare + MAX_DETAIL:,} more for earlier days and breakdowns",
            *(f"left out: {phrase}" for phrase in plan.left_out),
        ]
        return [Check(self.name, True, "\n".join(lines))]

    def _component(self, metric: Metric) -> str:
        return metric.component(self._settings.component_dimension)

    def _listed(self, namespace: str) -> list[Metric]:
        """The active metrics, and their resources' dormant error counts.

        Those are published only when not zero, so the one that matters is missing from a list made just before.
        """
        active = {metric.line(""): metric for metric in self.api.metrics(namespace)}
        resources = {frozenset(metric.dimensions.items()) for metric in active.values()}
        for metric in self.api.metrics(namespace, dormant=True):
            if frozenset(metric.dimensions.items()) in resources and meaning(metric)[1].kind == Kind.ERRORS:
                active.setdefault(metric.line(""), metric)
        return list(active.values())

    def _rolled_up(self, scope: Scope) -> Iterable[Metric]:
        """A metric is often published several times, by zone, version and so on. Each component's widest is kept."""
        published = defaultdict(list)
        for namespace in self._settings.namespaces:
            for metric in self._listed(namespace):
                if within(scope, metric.dimensions):
                    published[namespace, metric.name, self._component(metric)].append(metric)
        owned = {(namespace, name) for namespace, name, component in published if component}
        for (namespace, name, component), metrics in published.items():
            if component or (namespace, name) not in owned:
                breadth = [(-len(each.dimensions.keys() & scope.restrict), len(each.dimensions)) for each in metrics]
                widest = min(breadth)
                yield from (metric for metric, own in zip(metrics, breadth, strict=True) if own == widest)


def _parsed(text: str) -> list[dict[str, Any]]:
    """Empty if it cannot be read."""
    try:
        return data_queries(text)
    except (ValueError, msgspec.DecodeError):
        return []


def _query(text: str, template: Series, priority: int, dimension: str | None = None) -> Query:
    parsed = _parsed(text)
    stats = {each.get("MetricStat", {}).get("Stat") for each in parsed}
    has_sums = stats & SUMS or any(_SEARCHED_SUM.search(each.get("Expression", "")) for each in parsed)
    # What is still being counted is too low. Where only a rise is bad, that raises no false alarm.
    template = replace(template, delay=SUM_DELAY if has_sums and template.bad != Bad.UP else 0)
    query = Query(text, template, priority, max(len(parsed), 1), detail=dimension)
    if stats and stats <= SUMS:
        return replace(query, template=as_rate(template), aggregate="sum", sparse=True, per=1)
    return replace(query, aggregate="max") if stats == {"Maximum"} else query


def _with_period(query: Mapping[str, Any], period: int) -> dict[str, Any]:
    if "MetricStat" in query:
        return {**query, "MetricStat": {**query["MetricStat"], "Period": period}}
    return {**query, "Period": period}


def _subject(asked: Mapping[str, Mapping[str, Any]], identity: str, label: str) -> Metric:
    """What an expression's result is about. The results of a search share an id, and differ only by label."""
    if re.search("SEARCH|GROUP BY|METRICS", asked[identity].get("Expression", ""), re.I):
        return Metric("", label, {"label": label})
    inputs = [metric_from(each["MetricStat"]["Metric"]) for each in asked.values() if "MetricStat" in each]
    return Metric("", label, {name: value for metric in inputs for name, value in metric.dimensions.items()})


def _jsurl(text: str) -> str:
    """A string as the console's addresses write it."""
    return "~'" + re.sub(
        r"[^A-Za-z0-9_.-]", lambda c: f"*{ord(c[0]):02x}" if c[0].isascii() else f"**{ord(c[0]):04x}", text
    )
