"""Datadog: metrics through the v1 query API, which takes a monitor's arithmetic as it is, and events through v2."""

import math
import re
import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from urllib.parse import urlencode

import msgspec
import numpy as np

from bot.alerts.alert import Alert
from bot.config import Config
from bot.config.providers import DatadogConfig
from bot.providers import datadog_query as language
from bot.providers.annotations import change_event, tag_values
from bot.providers.base import BaseProvider, plan_check, within_budget
from bot.providers.datadog_catalogue import Catalogue
from bot.providers.failure import Failure, rejected
from bot.providers.http import Http
from bot.providers.protocol import Check, PagedSignal, Plan, Points, Query, Reply, Scope, Surroundings, Window
from bot.providers.series import (
    PRIORITY,
    as_rate,
    counted_over,
    curated,
    guessed,
    paging,
    series_from,
    split_by,
    split_threshold,
)
from detectors.case import ChangeEvent
from detectors.frame import Kind, Series
from detectors.seconds import DAY

FINEST_STEP = 30
"""DogStatsD flushes every 10 s and checks run every 15 s: any finer bucket holds an uneven number of them."""
MAX_POINTS = 1490
"""Past 1,500 a series, Datadog widens the interval without saying so."""
CRAWL_DELAYS = {"aws": 1200, "azure": 420, "gcp": 600}
"""Seconds by which the metrics that Datadog polls from a cloud run behind, by their first word."""
EVENT_PAGE, MAX_EVENT_PAGES = 1000, 3
LEVELS = ("avg", "min", "max", "percentile")
BREAKDOWN_TAGS = ("version", "region", "host")


class _Series(msgspec.Struct):
    pointlist: list[tuple[float, float | None]] = []
    tag_set: list[str] = []
    interval: int = 0


class _Result(msgspec.Struct):
    status: str = "ok"
    error: str = ""
    series: list[_Series] = []


class _EventDetail(msgspec.Struct):
    title: str = ""
    monitor_id: int | None = None


class _EventBody(msgspec.Struct):
    timestamp: datetime
    tags: list[str] = []
    attributes: _EventDetail = msgspec.field(default_factory=_EventDetail)


class _Event(msgspec.Struct):
    attributes: _EventBody


class _Cursor(msgspec.Struct):
    after: str | None = None


class _Paging(msgspec.Struct):
    page: _Cursor | None = None


class _Events(msgspec.Struct):
    data: list[_Event] = []
    meta: _Paging = msgspec.field(default_factory=_Paging)


class DatadogProvider(BaseProvider):
    def __init__(self, name: str, settings: DatadogConfig, config: Config) -> None:
        self.name, self.delay, self.concurrency = name, settings.delay, settings.concurrency
        self._settings = settings
        self._signals = config.signals_of(name)
        keys = {
            "DD-API-KEY": settings.api_key.get_secret_value(),
            "DD-APPLICATION-KEY": settings.app_key.get_secret_value(),
        }
        self._http = Http(name, settings.url or f"https://api.{settings.site}", headers=keys)
        self._catalogue = Catalogue(self._http, settings)

    def step_for(self, start: int, end: int, wanted: int) -> int:
        return math.ceil(max(wanted, (end - start) / MAX_POINTS) / FINEST_STEP) * FINEST_STEP

    def plan(self, scope: Scope, window: Window) -> Plan:
        queries = [_query(signal.query, curated(signal), 0, signal.component_label) for signal in self._signals]
        names = self._catalogue.names(scope)
        kept, left_out, spare = within_budget(self.name, names, self._settings.metric_budget - len(queries))
        # Grouped by the scope's labels, not filtered, so that a metric which lacks one still comes back.
        by = [self._settings.component_tag, "env", *filter(language.is_plain, scope.restrict)]
        selection = f"{{{','.join(self._settings.tags) or '*'}}} by {{{','.join(dict.fromkeys(by))}}}"
        for text, template in self._catalogue.describe(kept, selection):
            queries.append(_query(text, template, PRIORITY[template.kind]))
        return Plan(queries, left_out, spare=spare)

    def fetch(self, query: Query, window: Window, timeout: float) -> Reply:
        text = language.with_rollup(query.text, window.step)
        params = {"query": text, "from": window.start - window.step, "to": window.end - 1}
        result = self._http.get("/api/v1/query", _Result, params, timeout=timeout)
        if result.status != "ok":
            raise rejected(self.name, self._http.quote(result.error), "Try the query in a Datadog notebook.")
        points, step = [], 1
        for each in result.series:
            labels = tag_values(each.tag_set)
            component = self._component(query, labels)
            if series := series_from(query.template, labels, component, language.filtered(query.text, labels)):
                stamps, values = np.array(each.pointlist, dtype=np.float64).reshape(-1, 2).T
                points.append(Points(series, stamps / 1000, values))
                # The API's spec gives the interval in milliseconds and its replies in seconds.
                if each.interval and len(stamps) and not (stamps / 1000 % each.interval).any():
                    step = max(step, each.interval)
        return Reply(points, step=step)

    def surroundings(self, scope: Scope, window: Window) -> Surroundings:
        try:
            return Surroundings(events=self._events(window.start, window.end + window.step + self.delay))
        except Failure as failure:
            if failure.status != 403:
                raise
            # Events need a scope of their own, so this says nothing of the metrics.
            return Surroundings(left_out=[f"{self.name}'s change events (its key may not read them)"])

    def paged_signal(self, alert: Alert) -> PagedSignal | None:
        monitor = language.read_monitor(alert.expression) if alert.language == "datadog" else None
        if not monitor:
            return None
        over_time, seconds, condition = monitor
        text, comparison, threshold = split_threshold(condition)
        first = language.terms(text)[0]
        judged = re.match(r"anomalies|outliers|forecast", text) or (threshold is None and re.search("[<>]", text))
        text = first[0] if judged else text
        metric = guessed(first["metric"])
        if len(language.terms(text)) > 1:
            metric = replace(metric, title=alert.name, unit="")
        query = _query(text, paging(alert.name, metric), 0)
        if over_time == "sum" and query.per:
            query = counted_over(query, seconds)
        # Otherwise the threshold is on a change, a score or a sum of gauges, and not on the values that we show.
        comparable = ".as_count()" in text if over_time == "sum" else over_time in LEVELS and not query.per
        if judged or not comparable:
            return PagedSignal(query, lead=seconds)
        return PagedSignal(query, comparison, threshold, seconds)

    def narrow(self, series: Series) -> Query:
        return _query(series.query, series, 0)

    def breakdowns(self, series: Series, window: Window) -> Sequence[Query]:
        queries = []
        for tag in (tag for tag in BREAKDOWN_TAGS if tag not in series.labels):
            text = language.grouped(series.query, tag)
            queries.append(_query(text, split_by(series, tag), 0))
            if series.traffic:
                hits = series.traffic.partition("{")[0]
                term = language.terms(text)[0]
                behind = f"sum:{hits}{{{term['filter']}}} by {{{term['by']}}}.as_count()"
                queries.append(_query(behind, replace(guessed(hits), kind=Kind.TRAFFIC, mix=tag), 0))
        return queries

    def link(self, series: Series, window: Window) -> str:
        site = self._settings.site
        host = f"app.{site}" if site.count(".") == 1 else site
        term = next(iter(language.terms(series.query)), None)
        if not term:
            return ""
        times = {"from_ts": window.start * 1000, "to_ts": window.end * 1000, "live": "false"}
        query = {"exp_metric": term["metric"], "exp_scope": term["filter"], "exp_agg": term["aggregator"]}
        return f"https://{host}/metric/explorer?{urlencode(query | times)}"

    def check(self) -> Sequence[Check]:
        now = int(time.time())
        try:
            checks = [plan_check(self, "Set `tags` or `prefixes` to match your metrics, or add `signals`.")]
        except Failure as failure:
            if failure.status == 403:
                failure.fix += f" Keys work only on their own `site`, and this is {self._settings.site}."
            raise
        if self._settings.events:
            try:
                found = f"{len(self._events(now - DAY, now))} change events in the last day"
                checks.append(Check(f"{self.name} events", True, found))
            except Failure as failure:
                fix = "Give the application key the `events_read` scope, or set `events: false`."
                checks.append(Check(f"{self.name} events", False, str(failure), fix))
        return checks

    def _component(self, query: Query, labels: dict[str, str]) -> str:
        """A metric with no service, such as `postgresql.locks`, is its integration's."""
        named = labels.get(str(query.detail or self._settings.component_tag))
        if named or not (found := language.terms(query.text)):
            return named or ""
        filter_tags = tag_values(map(str.strip, found[0]["filter"].split(",")))
        return filter_tags.get(self._settings.component_tag) or labels.get("host") or found[0]["metric"].split(".")[0]

    def _events(self, start: int, end: int) -> list[ChangeEvent]:
        params = {"filter[query]": self._settings.events, "filter[from]": start * 1000, "filter[to]": end * 1000}
        params |= {"sort": "-timestamp", "page[limit]": EVENT_PAGE}
        bodies: list[_EventBody] = []
        for _ in range(MAX_EVENT_PAGES if self._settings.events else 0):
            page = self._http.get("/api/v2/events", _Events, params)
            bodies += [event.attributes for event in page.data if not event.attributes.attributes.monitor_id]
            if not (page.meta.page and page.meta.page.after):
                break
            params["page[cursor]"] = page.meta.page.after
        return [
            change_event(int(body.timestamp.timestamp()), body.attributes.title, body.tags, self.name)
            for body in bodies
        ]


def _query(text: str, template: Series, priority: int, component_tag: str | None = None) -> Query:
    delay = max((CRAWL_DELAYS.get(term["metric"].split(".")[0], 0) for term in language.terms(text)), default=0)
    template = replace(template, delay=delay)
    if language.is_count(text):
        return Query(text, as_rate(template), priority, aggregate="sum", detail=component_tag, sparse=True, per=1)
    return Query(text, template, priority, detail=component_tag)
