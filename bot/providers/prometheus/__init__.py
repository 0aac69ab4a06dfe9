"""Prometheus and the stores that speak its API: VictoriaMetrics, Thanos and Mimir."""

import math
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Literal
from urllib.parse import urlencode

from bot.alerts.alert import Alert
from bot.config import Config
from bot.config.prometheus import PrometheusConfig
from bot.investigate.span import SLACK, USUAL_HISTORY, USUAL_STEP
from bot.providers import limits
from bot.providers.failure import Failure
from bot.providers.http import public
from bot.providers.prometheus import direct, labels, paged
from bot.providers.prometheus.api import Api, Rule
from bot.providers.prometheus.breakdowns import breakdowns
from bot.providers.prometheus.budget import DRILLING_SHARE, cost_of_reading
from bot.providers.prometheus.checks import checks
from bot.providers.prometheus.deploys import find_deploys
from bot.providers.prometheus.direct import Curated, Split
from bot.providers.prometheus.layout import find_calls, find_places
from bot.providers.prometheus.pieces import Distance, priority
from bot.providers.prometheus.planning import Planner, scope_matchers
from bot.providers.prometheus.reading import Readings
from bot.providers.prometheus.signals import Tier
from bot.providers.prometheus.survey import Surveyor
from bot.providers.protocol import Check, PagedSignal, Plan, Query, Reply, Scope, Surroundings, Window
from detectors.frame import Series
from detectors.seconds import DAY

MAX_POINTS = 11_000
"""Prometheus refuses a range of more steps."""
MAX_DRILLED = 4
"""Series that an investigation breaks down by label: the signal that paged and the top findings."""
RULES_FRESH = 300


class PrometheusProvider:
    stamps: Literal["start", "end"] = "end"

    def __init__(self, name: str, settings: PrometheusConfig, config: Config) -> None:
        self.name = name
        self.concurrency = settings.concurrency
        self._settings = settings
        self._api = Api(name, settings)
        self._curated = config.signals_of(name)
        scans = [scan for signal in self._curated for scan in direct.scans_of(signal.query)]
        self._surveyor = Surveyor(self._api, settings, scans, config.deadline)

    @property
    def delay(self) -> int:
        return self._surveyor.delay

    def step_for(self, start: int, end: int, wanted: int) -> int:
        least = (end - start + wanted) / MAX_POINTS
        if wanted < USUAL_STEP and (survey := self._surveyor.last):  # finer than every scrape, it would repeat values
            least = max(least, min([USUAL_STEP, *survey.discovery.catalogue.intervals.values()]))
        return wanted * max(1, math.ceil(least / wanted))

    def plan(self, scope: Scope, window: Window) -> Plan:
        survey = self._surveyor.survey(scope, window.start, window.end)
        discovery, components = survey.discovery, survey.components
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
        survey = self._surveyor.survey(scope, window.start, window.end)
        catalogue, components = survey.discovery.catalogue, survey.components
        keep_out = scope_matchers(scope, catalogue)[0]
        return Surroundings(
            find_calls(self._api, catalogue, self._surveyor.packs, components, window),
            find_places(components),
            find_deploys(self._api, catalogue, components, keep_out, window),
        )

    def paged_signal(self, alert: Alert) -> PagedSignal | None:
        if alert.language not in ("promql", ""):
            return None
        now = int(time.time())
        end = now if 0 <= now - alert.started < DAY else alert.started
        scope = Scope({name: value for name, value in alert.labels.items() if name in labels.ENVIRONMENT})
        survey = self._surveyor.survey(scope, alert.started - USUAL_HISTORY - SLACK, end)
        return paged.PagedSearch(
            self._api, alert, self._rules(), survey.discovery.catalogue, survey.components
        ).signal()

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
        graph = {
            "g0.expr": self.narrow(series).text,
            "g0.tab": 0,
            "g0.range_input": f"{math.ceil((window.end - window.start + window.step) / 60)}m",
            "g0.end_input": f"{datetime.fromtimestamp(window.end, UTC):%Y-%m-%d %H:%M:%S}",
        }
        return f"{public(self._settings.link_url or self._settings.url)}/graph?{urlencode(graph)}"

    def check(self) -> Sequence[Check]:
        self.refresh()
        end = int(time.time()) // USUAL_STEP * USUAL_STEP
        scope, window = Scope(), Window(end - USUAL_HISTORY, end, USUAL_STEP)
        survey = self._surveyor.survey(scope, window.start, window.end)
        return list(checks(survey, self.plan(scope, window), self._settings.series_budget))

    def refresh(self) -> None:
        """Count every metric's series again, so that no investigation has to wait for it."""
        self._surveyor.refresh()

    def _rules(self) -> list[Rule]:
        return limits.cached(f"rules:{self._api.identity}", list[Rule], RULES_FRESH, self._api.rules)

    def _charge(self, query: Query, window: Window) -> None:
        """The paged component is never refused."""
        allowed = self._surveyor.budget.take(cost_of_reading(query.cost, window))
        if not allowed and query.priority > priority(Tier.GOLDEN, Distance.NEAR):
            fix = "Raise its `series_budget` if the server has room."
            raise Failure(f"{self.name} has been scanned as much as its budget allows this minute", fix)
