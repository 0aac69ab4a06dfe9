"""Fills in the catalogue, and keeps it where all of the bot's processes find it."""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from bot.providers import limits
from bot.providers.failure import Failure
from bot.providers.prometheus import labels, promql
from bot.providers.prometheus.api import Api, by_part
from bot.providers.prometheus.budget import SharedBudget, cost_of_counting
from bot.providers.prometheus.catalogue import Catalogue, Slice
from bot.providers.prometheus.probing import probe, smallest_part

FRESH = 900
"""Seconds for which counts are trusted. `serve` counts again well before that."""
FIRST_BATCH, LARGEST_BATCH = 32, 128
"""Selectors counted in one request. Batches grow while the metrics turn out to be small."""
SMALL_BATCH = 20_000
"""Series in a batch that takes a fraction of a second."""
NATIVE_BATCH = 50
"""Each is an expression of its own, and VictoriaMetrics refuses a query of over 16 KiB."""
LEAST_TIMEOUT = 5
"""Seconds that a batch gets, however little patience is left."""
TOO_MANY_SAMPLES = 422
MAX_FAILURES = 3
"""Batches in a row that time out or meet an error, after which the server is taken to be struggling."""


@dataclass(frozen=True)
class Effort:
    """Counting stops at either limit. What a batch costs is known only afterwards, so the last may overshoot."""

    seconds: float
    cost: int
    afresh: bool = False


class Census:
    """Brings the stored catalogue up to date, doing only what it has not done before."""

    def __init__(self, api: Api, start: int, end: int, effort: Effort, budget: SharedBudget) -> None:
        self._api, self._start, self._end = api, start, end
        self._key = f"catalogue:{api.identity}:{'now' if time.time() - end < FRESH else 'past'}"
        self._counted: dict[str, str] = {}
        self._failures = 0
        self._effort, self._budget = effort, budget
        self.cost = 0
        # The names are always read again: a metric that appears during the outage may be the best clue.
        metrics = set(api.metric_names(start, end))
        stored = None if effort.afresh else limits.recall(self._key, Catalogue, FRESH)
        self.catalogue = stored if stored and abs(stored.at - end) < FRESH else Catalogue(end, set(), {})
        self._new = metrics - self.catalogue.metrics
        self.catalogue.metrics = metrics
        if self._new:
            self.catalogue.labels |= set(api.label_names(start, end))
            self.catalogue.types = api.metric_types() | self.catalogue.types
        self._deadline = time.monotonic() + effort.seconds

    def find_native(self, candidates: Iterable[str]) -> None:
        """No name or metadata sets a native histogram apart, so the server is asked about a few series of each."""
        asked = [
            (metric, f"count(histogram_count({smallest_part(metric, slices)}))")
            for metric in sorted(set(self._counted.values()).intersection(candidates))
            if (slices := self.catalogue.slices.get(promql.selector(metric)))
        ]
        for first in range(0, len(asked), NATIVE_BATCH):
            query = promql.tagged(dict(asked[first : first + NATIVE_BATCH]))
            try:
                found = by_part(self._api.instant(query, self._end, self._timeout()))
            except Failure as failure:
                if failure.total:
                    raise
                return  # a server that lacks the function has no such histograms
            self.catalogue.types |= dict.fromkeys(found, "native")

    def count(self, scans: Iterable[tuple[str, str]]) -> None:
        """Count these (metric, selector) pairs in order: one batch, and more for as long as time and budget last."""
        known = self.catalogue.slices.keys() | self.catalogue.too_large
        waiting = {selector: metric for metric, selector in scans if selector not in known}
        refused: dict[str, str] = {}
        size = FIRST_BATCH
        while (waiting or refused) and self._failures < MAX_FAILURES:
            # What made a batch fail is found by trying its selectors alone, once the others are done.
            source, most = (waiting, size) if waiting else (refused, 1)
            batch = {selector: source.pop(selector) for selector in list(source)[:most]}
            if not self._count(batch):
                if len(batch) > 1:
                    refused |= batch
                else:
                    self.catalogue.too_large |= batch.keys()
            series = sum(map(self.catalogue.size, batch))
            size = min(size * 4, LARGEST_BATCH) if series < SMALL_BATCH else max(size // 2, 1)
            self.cost += cost_of_counting(series)
            paid = self._budget.take(cost_of_counting(series))
            if not paid or self.cost > self._effort.cost or time.monotonic() > self._deadline:
                return

    def _timeout(self) -> float:
        return max(self._deadline - time.monotonic(), LEAST_TIMEOUT)

    def _count(self, batch: Mapping[str, str]) -> bool:
        try:
            slices = self._slices(batch, "{}")
            # A metric that has stopped matters as much as one that is live.
            if gone := {selector: metric for selector, metric in batch.items() if selector not in slices}:
                slices |= self._slices(gone, f"last_over_time({{}}[{self._end - self._start}s])")
        except Failure as failure:
            # With nothing counted at all, the fault is the server's and not this batch's.
            if failure.total or not (self.catalogue.slices or failure.status == TOO_MANY_SAMPLES):
                raise
            self._failures += failure.status != TOO_MANY_SAMPLES
            return False
        self._failures = 0
        self.catalogue.slices |= {selector: slices.get(selector, []) for selector in batch}
        self._counted |= batch
        return True

    def finish(self) -> Catalogue:
        if self._counted:
            probe(self._api, self.catalogue, self._counted, self._start, self._end)
        # What a store that is down holds would seem not to exist, and go unread after it is back.
        if (self._counted or self._new) and not self._api.partial:
            limits.remember(self._key, self.catalogue)
        return self.catalogue

    def _slices(self, batch: Mapping[str, str], read: str) -> dict[str, list[Slice]]:
        """One scan gives both numbers: `count_values` tells how many targets have how many series."""
        plain = {metric: selector for selector, metric in batch.items() if selector == promql.selector(metric)}
        filtered = {selector: read.format(selector) for selector in batch if selector not in plain.values()}
        reads = [read.format(promql.any_metric(plain))] if plain else []
        reads += [promql.tagged(filtered)] if filtered else []
        placed = labels.OWNER if self.catalogue.kubernetes else (*labels.OWNER, "node", "host")
        kept = promql.label_list(["__name__", promql.PART, *self.catalogue.existing(placed)])
        targets = promql.label_list([*self.catalogue.existing(labels.REPLICA), "instance"])
        query = promql.either(
            [f'count_values by ({kept}) ("n__", count by ({kept}, {targets}) ({one}))' for one in reads]
        )
        totals: defaultdict[tuple[str, tuple[tuple[str, str], ...]], list[int]] = defaultdict(lambda: [0, 0])
        for sample in self._api.instant(query, self._end, self._timeout()):
            metric, each = sample.metric.pop("__name__", ""), int(float(sample.metric.pop("n__")))
            selector = sample.metric.pop(promql.PART, "") or plain[metric]
            total = totals[selector, tuple(sample.metric.items())]
            total[0] += each * int(sample.value[1])
            total[1] += int(sample.value[1])
        slices = defaultdict(list)
        for (selector, owner), total in totals.items():
            slices[selector].append(Slice(dict(owner), *total))
        return dict(slices)
