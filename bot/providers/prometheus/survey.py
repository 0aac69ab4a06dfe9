"""What must be known of a server before any series is read. One investigation learns it once."""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass

from bot.config.prometheus import PrometheusConfig
from bot.investigate.span import SLACK, USUAL_HISTORY, USUAL_STEP
from bot.providers.prometheus.api import Api
from bot.providers.prometheus.budget import COUNTING_SHARE, SharedBudget
from bot.providers.prometheus.census import Census, Effort
from bot.providers.prometheus.components import Components
from bot.providers.prometheus.discovery import Discovery, discover
from bot.providers.prometheus.pack import load_packs
from bot.providers.prometheus.planning import scope_matchers
from bot.providers.prometheus.probing import stalled_at
from bot.providers.prometheus.topology import DESCRIBING, read_topology
from bot.providers.protocol import Scope

PATIENCE = 0.2
"""The share of the deadline for which series that are not in the catalogue yet are counted."""
BACKGROUND_PATIENCE = 120
"""Seconds of counting while nobody waits."""


@dataclass(frozen=True)
class Survey:
    start: int
    end: int
    discovery: Discovery
    components: Components


class Surveyor:
    def __init__(
        self, api: Api, settings: PrometheusConfig, curated: Sequence[tuple[str, str]], deadline: float
    ) -> None:
        """`curated` holds the (metric, selector) pairs that are read whatever is discovered."""
        self._api, self._settings, self._curated, self._deadline = api, settings, curated, deadline
        self._lock = threading.Lock()
        self.packs = load_packs(settings.packs)
        self.budget = SharedBudget(api.identity, settings.series_budget)
        self.last: Survey | None = None
        self.delay = settings.delay
        """Seconds by which the store runs behind. Asked about the time at which it stalled, it would deny it."""

    def survey(self, scope: Scope, start: int, end: int) -> Survey:
        """The signal that paged, the plan and the surroundings ask side by side, about nearly the same window."""
        with self._lock:
            last = self.last
            if last and last.start <= start and -USUAL_STEP <= last.end - end <= self.delay + SLACK:
                if last.components.restrict == scope.restrict:
                    return last
                discovery = last.discovery
            else:
                allowed = int(COUNTING_SHARE * self._settings.series_budget)
                discovery = self._discover(start, end, Effort(PATIENCE * self._deadline, allowed))
                # Read past its newest samples, a store that runs behind would show all traffic falling at once.
                if newest := stalled_at(self._api, discovery.catalogue, end):
                    self.delay = max(self.delay, int(time.time()) - newest)
            catalogue = discovery.catalogue
            topology = read_topology(self._api, catalogue, scope_matchers(scope, catalogue)[0], start, end)
            self.last = Survey(start, end, discovery, Components(catalogue, topology, scope))
            return self.last

    def refresh(self) -> None:
        now = int(time.time())
        self._discover(now, now, Effort(BACKGROUND_PATIENCE, self._settings.series_budget, afresh=True))

    def _discover(self, start: int, end: int, effort: Effort) -> Discovery:
        # A watch's short window must not leave a catalogue that lacks what stopped an hour ago.
        census = Census(self._api, min(start, end - USUAL_HISTORY), end, effort, self.budget)
        needed = [*self._curated, *((metric, metric) for metric in sorted(census.catalogue.metrics & DESCRIBING))]
        if self._settings.discover:
            return discover(census, self.packs, needed)
        census.count(needed)
        return Discovery(census.finish(), cost=census.cost)
