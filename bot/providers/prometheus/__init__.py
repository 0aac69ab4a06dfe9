"""Prometheus and the stores that speak its API: VictoriaMetrics, Thanos and Mimir."""

import math
import threading
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Literal
from urllib.parse import urlencode

import httpx

from bot.alerts.alert import Alert
from bot.config import Config
from bot.config.prometheus import PrometheusConfig
from bot.investigate.span import USUAL_HISTORY, USUAL_STEP
from bot.providers import limits
from bot.providers.failure import Failure
from bot.providers.prometheus import direct, labels, paged
from bot.providers.prometheus.api import Api, Rule
from bot.providers.prometheus.breakdowns import breakdowns
from bot.providers.prometheus.catalogue import Catalogue
from bot.providers.prometheus.census import Census
from bot.providers.prometheus.checks import checks
from bot.providers.prometheus.components import Components
from bot.providers.prometheus.deploys import find_deploys
from bot.providers.prometheus.direct import Curated, Split
from bot.providers.prometheus.discovery import Discovery, discover
from bot.providers.prometheus.layout import find_calls, find_places
from bot.providers.prometheus.pack import load_packs
from bot.providers.prometheus.pieces import Distance, priority
from bot.providers.prometheus.planning import DRILLING_SHARE, Planner, scope_matchers
from bot.providers.prometheus.probing import stalled_at
from bot.providers.prometheus.reading import Readings
from bot.providers.prometheus.signals import Tier
from bot.providers.prometheus.topology import DESCRIBING, read_topology
from bot.providers.protocol import Check, PagedSignal, Plan, Query, Reply, Scope, Surroundings, Window
from detectors.frame import Series
from detectors.seconds import DAY

MAX_POINTS = 11_000
"""Prometheus refuses a range of more steps."""
PATIENCE, BACKGROUND_PATIENCE = 4, 120
"""Seconds spent counting series that are not in the catalogue yet: while someone waits, and while nobody does."""
BUDGETS_A_MINUTE = 5
"""All incidents together may scan this many investigations' worth."""
MAX_DRILLED = 4
"""Series that an investigation breaks down by label: the signal that paged and the top findings."""
RULES_FRESH = 300


class PrometheusProvider:
    stamps: Literal["start", "end"] = "end"

    def __init__(self, name: str, settings: PrometheusConfig, config: Config) -> None:
        self.name = name
        self.delay = settings.delay
        self.concurrency = settings.concurrency
        self._settings = settings
        self._api = Api(name, settings)
        self._packs = load_packs(settings.packs)
        self._curated = config.signals_of(name)
        self._lock = threading.RLock()
        self._surveyed: tuple[Scope, Window, Discovery, Components] | None = None

    def step_for(self, start: int, end: int, wanted: int) -> int:
        least = (end - start + wanted) / MAX_POINTS
        if wanted < USUAL_STEP and self._surveyed:  # a step finer than every scrape would only repeat values
            least = max(least, min([USUAL_STEP, *self._surveyed[2].catalogue.intervals.values()]))
        return wanted * max(1, math.ceil(least / wanted))

    def plan(self, scope: Scope, window: Window) -> Plan:
        discovery, components = self._survey(scope, window)
        planner = Planner(discovery, components, scope, self._settings.series_budget)
        curated = []
        for signal in self._curated:
            cost = planner.cost([selector for _, selector in direct.scans_of(signal.query)])
            curated.append(Curated(signal, components).query(discovery.catalogue, planner.matchers, cost, window.step))
        return planner.plan(curated, window.step)

    def fetch(self, query: Query, window: Window, timeout: float) -> Reply:
        if isinstance(query.detail, Readings):
            self._charge(query, window)
            return query.detail.fetch(self._api, window, timeout)
        if isinstance(query.detail, Curated | Split):
            return query.detail.fetch(self._api, query, window, timeout)
        return direct.fetch_one(self._api, query, window, timeout)

    def surroundings(self, scope: Scope, window: Window) -> Surroundings:
        discovery, components = self._survey(scope, window)
        catalogue = discovery.catalogue
        keep_out = scope_matchers(scope, catalogue)[0]
        return Surroundings(
            find_calls(self._api, catalogue, self._packs, components, window),
            find_places(components),
            find_deploys(self._api, catalogue, components, keep_out, window),
        )

    def paged_signal(self, alert: Alert) -> PagedSignal | None:
        if alert.language not in ("promql", ""):
            return None
        now = int(time.time())
        start, end = alert.started - USUAL_HISTORY, now if 0 <= now - alert.started < DAY else alert.started
        catalogue = self._discover(start, end).catalogue
        self._allow_for_lag(catalogue, end)
        scope = Scope({name: value for name, value in alert.labels.items() if name in labels.ENVIRONMENT})
        components = self._components(catalogue, scope, start, alert.started)
        return paged.PagedSearch(self._api, alert, self._rules(), catalogue, components).signal()

    def firing(self, at: int) -> Sequence[Alert]:
        return paged.firing(self._api, self._rules(), at)

    def narrow(self, series: Series) -> Query:
        curated = any(signal.name == series.name for signal in self._curated)
        return Query(direct.narrow_curated(series) if curated else series.query, series)

    def breakdowns(self, series: Series, window: Window) -> Sequence[Query]:
        allowance = int(self._settings.series_budget * DRILLING_SHARE / MAX_DRILLED)
        return breakdowns(self._api, self.narrow(series).text, series, window, allowance)

    def link(self, series: Series, window: Window) -> str:
        if not series.query:
            return ""
        base = httpx.URL(str(self._settings.link_url or self._api.http.url)).copy_with(userinfo=b"")
        graph = {
            "g0.expr": self.narrow(series).text,
            "g0.tab": 0,
            "g0.range_input": f"{math.ceil((window.end - window.start + window.step) / 60)}m",
            "g0.end_input": f"{datetime.fromtimestamp(window.end, UTC):%Y-%m-%d %H:%M:%S}",
        }
        return f"{str(base).rstrip('/')}/graph?{urlencode(graph)}"

    def check(self) -> Sequence[Check]:
        self.refresh()
        end = int(time.time()) // USUAL_STEP * USUAL_STEP
        scope, window = Scope(), Window(end - USUAL_HISTORY, end, USUAL_STEP)
        return list(checks(*self._survey(scope, window), self.plan(scope, window), self._settings.series_budget))

    def refresh(self) -> None:
        """Count every metric's series again, so that no investigation has to wait for it."""
        now = int(time.time())
        self._discover(now - USUAL_HISTORY, now, afresh=True)

    def _discover(self, start: int, end: int, *, afresh: bool = False) -> Discovery:
        # A watch's short window must not leave a catalogue that lacks what stopped an hour ago.
        start = min(start, end - USUAL_HISTORY)
        with self._lock:
            census = Census(self._api, start, end, BACKGROUND_PATIENCE if afresh else PATIENCE, afresh=afresh)
            needed = [scan for signal in self._curated for scan in direct.scans_of(signal.query)]
            needed += [(metric, metric) for metric in sorted(census.catalogue.metrics & DESCRIBING)]
            if self._settings.discover:
                return discover(census, self._packs, needed)
            census.count(needed)
            return Discovery(census.finish())

    def _allow_for_lag(self, catalogue: Catalogue, end: int) -> None:
        """Read past its newest samples, a store that runs behind would show all traffic falling at once."""
        newest = stalled_at(self._api, catalogue, end)
        self.delay = max(self._settings.delay, int(time.time()) - newest if newest else 0)

    def _components(self, catalogue: Catalogue, scope: Scope, start: int, end: int) -> Components:
        keep_out = scope_matchers(scope, catalogue)[0]
        return Components(catalogue, read_topology(self._api, catalogue, keep_out, start, end), scope)

    def _survey(self, scope: Scope, window: Window) -> tuple[Discovery, Components]:
        """Done once for the plan and the surroundings, which are asked for side by side."""
        with self._lock:
            last = self._surveyed
            if not (last and last[0] == scope and last[1].start <= window.start and last[1].end == window.end):
                discovery = self._discover(window.start, window.end)
                self._allow_for_lag(discovery.catalogue, window.end)
                components = self._components(discovery.catalogue, scope, window.start, window.end)
                last = self._surveyed = (scope, window, discovery, components)
            return last[2:]

    def _rules(self) -> list[Rule]:
        return limits.cached(f"rules:{self._api.identity}", list[Rule], RULES_FRESH, self._api.rules)

    def _charge(self, query: Query, window: Window) -> None:
        """A refresh reads little of each series, and pays as little. The paged component is never refused."""
        cost = math.ceil(query.cost * min(1, (window.end - window.start + window.step) / USUAL_HISTORY))
        shared = int(BUDGETS_A_MINUTE * self._settings.series_budget)
        allowed = limits.spend(f"scans:{self._api.identity}:{shared}", cost, shared, 60)
        if not allowed and query.priority > priority(Tier.GOLDEN, Distance.NEAR):
            fix = "Raise its `series_budget` if the server has room."
            raise Failure(f"{self.name} has been scanned as much as its budget allows this minute", fix)
