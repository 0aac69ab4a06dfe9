"""Wavefront, later Tanzu Observability, through its chart API."""

import math
import re
import time
from collections.abc import Mapping, Sequence
from urllib.parse import quote

import msgspec
import numpy as np

from bot.alerts.alert import Alert
from bot.config import Config
from bot.config.providers import WavefrontConfig
from bot.providers import limits
from bot.providers.base import CATALOGUE_AGE, BaseProvider, plan_check, unconfigured, within_budget
from bot.providers.failure import in_part, rejected, slow
from bot.providers.http import TIMEOUT, Http
from bot.providers.protocol import Check, PagedSignal, Plan, Points, Query, Reply, Scope, Window
from bot.providers.series import (
    PRIORITY,
    as_rate,
    by_usefulness,
    curated,
    guessed,
    paging,
    series_from,
    split_by,
    split_threshold,
)
from detectors.frame import Kind, Series
from detectors.seconds import HOUR

FINEST_STEP = 60
"""Most collectors report once a minute, and delta counters are binned to it."""
DISCOVERY_RANGE = HOUR
"""A metric that stopped when the incident began must still be found."""
RISES_A_RESTART = 5
BREAKDOWN_TAGS = ("version", "region", "source")

_TAG = re.compile(r"[A-Za-z_][\w.-]*")
_METRIC = re.compile(r"""\b[cht]s\(\s*["']?([~\w./*-]+)""")
_COUNTER_NAME = re.compile(r"[._](count|counter|total|sum)$")
_OUR_GROUPING = re.compile(r"(retainSeries\(raw(?:avg|sum)\(align\(1m, mean, .*?\)\)(?:, [\w.-]+)+)\)")


class _Series(msgspec.Struct):
    label: str = ""
    host: str = ""
    tags: dict[str, str] | None = None
    data: list[tuple[float, float]] = []


class _Result(msgspec.Struct, rename="camel"):
    timeseries: list[_Series] | None = None
    granularity: int = 0
    warnings: str | None = None
    error_type: str | None = None
    error_message: str | None = None


class WavefrontProvider(BaseProvider):
    def __init__(self, name: str, settings: WavefrontConfig, config: Config) -> None:
        self.name, self.delay, self.concurrency = name, settings.delay, settings.concurrency
        self._settings = settings
        self._signals = config.signals_of(name)
        self._http = Http(name, settings.url, headers={"Authorization": f"Bearer {settings.token.get_secret_value()}"})

    def step_for(self, start: int, end: int, wanted: int) -> int:
        return math.ceil(wanted / FINEST_STEP) * FINEST_STEP

    def plan(self, scope: Scope, window: Window) -> Plan:
        queries = [Query(signal.query, curated(signal), detail=signal.component_label) for signal in self._signals]
        if not (queries or self._settings.prefixes):
            return unconfigured(self.name, "prefixes")
        counts = {} if scope.only and not scope.components else self._catalogue(window.end)
        names = by_usefulness(sorted(counts), lambda name: (0, guessed(name).kind))
        kept, left_out, spare = within_budget(self.name, names, self._settings.metric_budget - len(queries))
        # Grouped by the scope's labels, not filtered, so that a metric which lacks one still comes back.
        by = dict.fromkeys([self._settings.component_tag, "env", *filter(_TAG.fullmatch, scope.restrict)])
        groups = ", ".join(map(_group, by))
        return Plan(queries + [_discovered(name, counts[name], groups) for name in kept], left_out, spare=spare)

    def fetch(self, query: Query, window: Window, timeout: float) -> Reply:
        text = f"align({window.step}s, mean, {query.text})"
        result = self._ask(text, window.start - window.step, window.end, window.step, timeout)
        found = result.timeseries or []
        several_metrics = len({each.label for each in found}) > 1 or "metric" in query.template.labels
        points = []
        for each in found:
            labels = (each.tags or {}) | ({"source": each.host} if each.host else {})
            labels |= {"metric": each.label} if several_metrics else {}
            tag = str(query.detail or self._settings.component_tag)
            component = labels.get(tag) or each.host or query.template.name.split(".")[0]
            if series := series_from(query.template, labels, component, _retained(query.text, labels)):
                times, values = np.array(each.data, dtype=np.float64).reshape(-1, 2).T
                points.append(Points(series, times, values))
        # Pre-alignment and empty results are remarked on too, lose nothing, and quote metrics of any name.
        cut = re.search(r"(?<![\w.~-])(limit|truncat|partial|sampl)[a-z]*\b(?![.-]\w)", result.warnings or "", re.I)
        warnings = [in_part(self.name, self._http.quote(result.warnings or ""))] if cut else []
        return Reply(points, warnings, step=result.granularity)

    def paged_signal(self, alert: Alert) -> PagedSignal | None:
        if alert.language != "wavefront":
            return None
        text, comparison, threshold = split_threshold(alert.expression)
        metrics = _METRIC.findall(text)
        template = guessed(metrics[0] if len(metrics) == 1 else alert.name)
        return PagedSignal(Query(text, paging(alert.name, template)), comparison, threshold)

    def breakdowns(self, series: Series, window: Window) -> Sequence[Query]:
        """Only discovered queries, whose grouping is known, can be split."""
        ours = _OUR_GROUPING.match(series.query)
        tags = [tag for tag in BREAKDOWN_TAGS if tag not in series.labels]
        return [
            Query(f"{ours[1]}, {_group(tag)}){series.query[ours.end() :]}", split_by(series, tag))
            for tag in tags
            if ours
        ]

    def link(self, series: Series, window: Window) -> str:
        query = series.query.replace("!", "!!").replace("'", "!'")  # the fragment is in Rison
        chart = f"c:(id:chart,n:Chart,s:!((n:source,q:'{query}')))"
        state = f"({chart},g:(d:{window.end - window.start},g:auto,s:{window.start}))"
        return f"{self._http.url}/chart#_v02{quote(state, safe='():,!')}"

    def check(self) -> Sequence[Check]:
        now = int(time.time())
        self._ask("1", now - FINEST_STEP, now, FINEST_STEP)
        return [plan_check(self, "Set `prefixes` to match your metrics, or add `signals`.")]

    def _catalogue(self, end: int) -> dict[str, bool]:
        """The metrics that were reporting, and whether each is a cumulative counter. The API has no list of them."""
        prefixes, token = self._settings.prefixes, self._settings.token.get_secret_value()

        def ask() -> dict[str, bool]:
            wanted = " or ".join(f'"{prefix}*"' for prefix in prefixes)
            text = f"rawmax(align(1m, max, ts({wanted})), metrics)"
            found = self._ask(text, end - DISCOVERY_RANGE, end, FINEST_STEP).timeseries or ()
            return {each.label: _is_counter(each) for each in found if _quotable(each.label)}

        key = f"wavefront:{self._http.url}:{token}:{prefixes}:{end // DISCOVERY_RANGE}"
        return limits.cached(key, dict[str, bool], CATALOGUE_AGE, ask) if prefixes else {}

    def _ask(self, text: str, start: int, end: int, step: int, timeout: float = TIMEOUT) -> _Result:
        # Without `strict` and `i`, points and whole series from outside the range come back.
        params = {"q": text, "s": start * 1000, "e": end * 1000, "g": "m" if step % HOUR else "h"}
        params |= {"strict": True, "i": False, "summarization": "MEAN"}
        result = self._http.get("/api/v2/chart/api", _Result, params, timeout=timeout)
        if result.error_type == "Timeout":
            raise slow(self.name)
        if result.error_type not in (None, "N/A"):
            cause = self._http.quote(result.error_message or str(result.error_type))
            raise rejected(self.name, cause, "Try the query in a Wavefront chart.")
        return result


def _discovered(name: str, is_counter: bool, groups: str) -> Query:
    """`raw` aggregation does not interpolate, so a source that stops is seen to."""
    template, source = guessed(name), f'ts("{name}")'
    if is_counter:
        template, source = as_rate(template), f"rate({source})"
    adds_up = is_counter or (template.kind in (Kind.TRAFFIC, Kind.ERRORS) and template.unit not in ("ratio", "percent"))
    text = f"{'rawsum' if adds_up else 'rawavg'}(align(1m, mean, {source}), {groups})"
    return Query(text, template, PRIORITY[template.kind])


def _is_counter(series: _Series) -> bool:
    """Some libraries give the same names to counts for each interval, which fall as often as they rise."""
    changes = np.diff([value for _, value in series.data])
    return bool(_COUNTER_NAME.search(series.label) and RISES_A_RESTART * (changes < 0).sum() <= (changes > 0).sum())


def _group(tag: str) -> str:
    return "sources" if tag == "source" else tag


def _quotable(text: str) -> bool:
    return text.isprintable() and not {'"', "\\"} & set(text)


def _retained(text: str, labels: Mapping[str, str]) -> str:
    """A label that cannot be written safely is left out, and the extra series are dropped on arrival."""
    usable = {
        tag: value for tag, value in labels.items() if tag != "metric" and _TAG.fullmatch(tag) and _quotable(value)
    }
    filters = " and ".join(f'{tag}="{value}"' for tag, value in sorted(usable.items()))
    return f"retainSeries({text}, {filters})" if filters else text
