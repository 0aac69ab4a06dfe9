"""Spends the budget of scanned series: the golden signals of every component before any detail, the nearest first."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from bot.investigate.scope import within
from bot.investigate.wording import listed
from bot.providers.prometheus import labels, promql
from bot.providers.prometheus.budget import DRILLING_SHARE
from bot.providers.prometheus.catalogue import Catalogue, Slice
from bot.providers.prometheus.components import Components, Owner
from bot.providers.prometheus.discovery import Discovery
from bot.providers.prometheus.grouping import Grouper
from bot.providers.prometheus.pieces import Distance, Piece, divide, near_only, share_requests
from bot.providers.prometheus.reading import Reading, Readings
from bot.providers.prometheus.signals import Signal, Source
from bot.providers.prometheus.topology import DESCRIBING
from bot.providers.protocol import Plan, Query, Scope

LARGEST_QUERY = 20_000
"""Series. With 720 points each, this stays well under Prometheus's limit of 50 million samples."""
PIECES_IN_BUDGET = 10
"""A signal that would take more than a tenth of the budget is asked for in pieces, so that the near one can fit."""
FAN_OUT = {"value": 2, "counter": 32, "buckets": 24, "native": 2}
"""Series of one target, up to which they are sent as they are: summing them costs the server more than it saves."""
SPLIT_FAN_OUT = 128
"""The same for a gauge, whose series are then each kept."""


def scope_matchers(scope: Scope, catalogue: Catalogue) -> tuple[list[str], list[str]]:
    """Matchers that keep out other clusters and environments, however they are spelt, and those for typed labels."""
    if not scope.restrict:
        return [], []
    seen = {item for slices in catalogue.slices.values() for part in slices for item in part.labels.items()}
    foreign = sorted(item for item in seen if item[0] in labels.ENVIRONMENT and not within(scope, dict([item])))
    keep_out = [
        promql.matcher(name, "!~", promql.any_of(value for label, value in foreign if label == name))
        for name in dict(foreign)
    ]
    typed = {name: value for name, value in scope.restrict.items() if name not in labels.ENVIRONMENT}
    return keep_out, catalogue.where_carried(typed)


class Planner:
    def __init__(self, discovery: Discovery, components: Components, scope: Scope, budget: int) -> None:
        self._discovery, self._catalogue, self._components = discovery, discovery.catalogue, components
        self._scope, self._budget, self._grouper = scope, budget, Grouper(components)
        keep_out, self._typed = scope_matchers(scope, self._catalogue)
        self.matchers = [*keep_out, *self._typed]
        paged = components.owner(scope.prefer)[0]
        self._paged = components.name(paged) if paged.name else ""
        self._near = {paged.name, *(name.rpartition("/")[2] for name in scope.components)} - {""}
        self._namespaces = {owner.namespace for owner in (*components.known, paged) if owner.name in self._near} - {""}
        self._distances: dict[object, Distance] = {}
        # A node, or a name that the catalogue lacks, could turn up in any signal.
        found = [owner for owner in components.known if owner.name in self._near]
        self._only = scope.only and bool(found) and not any(owner.machine for owner in found)

    def plan(self, curated: Sequence[Query], step: int) -> Plan:
        """Curated queries always run, and discovered ones take what they leave."""
        described = self.cost([*DESCRIBING, "kube_pod_owner"]) + self._discovery.cost
        # Even a budget that the map alone would use up leaves something for the paged component.
        reserved = min(described + int(DRILLING_SHARE * self._budget), self._budget // 2)
        spare = self._budget - reserved - sum(query.cost for query in curated)
        pieces = [piece for signal in self._discovery.signals for piece in self._pieces(signal)]
        pieces.sort(key=lambda piece: (piece.priority, piece.reading.signal.meaning.generic, piece.cost))
        taken, dropped = [], []
        for piece in pieces:
            if piece.cost <= spare:
                taken.append(piece)
                spare -= piece.cost
            else:
                dropped.append(piece)
        queries = [*curated, *(self._query(shared, step) for shared in share_requests(taken, step))]
        return Plan(queries, self._left_out(dropped, taken), self._paged, max(spare, 0), self._catalogue.labels)

    def cost(self, selectors: Sequence[str]) -> int:
        return sum(part.series for selector in selectors for part in self._slices(selector))

    def _slices(self, selector: str) -> list[Slice]:
        slices = self._catalogue.slices.get(selector, [])
        return [part for part in slices if within(self._scope, part.labels)] if self._scope.restrict else slices

    def _pieces(self, signal: Signal) -> Iterable[Piece]:
        selectors = [selector for _, selector in signal.scans]
        if signal.zero_with:  # it has about a series for each target, as the counter does
            selectors[1] = selectors[0]
        each = [self._slices(selector) for selector in selectors]
        if not any(each) and any(map(self._catalogue.size, selectors)):
            return ()  # all of it is in other environments
        reading = self._reading(signal, [part for found in each for part in found])
        if self._scope.only and not self._near:
            return ()
        if self._only and signal.source.catalogued:
            return near_only(reading, each, lambda part: self._distance(signal.source, part) == Distance.NEAR)
        if self._only and signal.source.subject == "node":
            return ()
        limit = min(LARGEST_QUERY, self._budget // PIECES_IN_BUDGET)
        return divide(reading, each, limit, partial(self._distance, signal.source))

    def _distance(self, source: Source, part: Slice) -> Distance:
        if not self._near:
            return Distance.FAR
        key = (source, *part.labels.items())
        if key not in self._distances:
            self._distances[key] = self._distance_of(self._components.owner(part.labels, source)[0])
        return self._distances[key]

    def _distance_of(self, owner: Owner) -> Distance:
        if owner.name in self._near:
            return Distance.NEAR
        if owner.namespace not in self._namespaces:
            return Distance.FAR
        # A reporter's series are known only by namespace, and so may be the paged component's.
        return Distance.SAME_NAMESPACE if owner in self._components.known else Distance.NEAR

    def _reading(self, signal: Signal, slices: Sequence[Slice]) -> Reading:
        interval = self._catalogue.interval(metric for metric, _ in signal.scans)
        series, targets = sum(part.series for part in slices), sum(part.targets for part in slices)
        replicas_matter = (
            self._components.kubernetes
            or signal.source.subject == "node"
            or signal.meaning.presence
            or "instance" in signal.source.labels
            or not all(labels.first(part.labels, labels.SERVICE) for part in slices)
        )
        replicas = [] if replicas_matter else self._catalogue.existing(labels.REPLICA)
        if series <= targets * (SPLIT_FAN_OUT if signal.split is None else FAN_OUT[signal.form]):
            many = replicas and targets > 2 * len(slices)
            return Reading(signal, interval, self.matchers, f"without ({promql.label_list(replicas)})" if many else "")
        signal = replace(signal, split=signal.split or ())
        own = {"counter": list(labels.FAILED), "buckets": ["le"]}.get(signal.form, [])
        kept = {*labels.IDENTITY, *signal.source.labels, *(signal.split or ()), *own} - set(replicas)
        return Reading(signal, interval, self.matchers, f"by ({promql.label_list(self._catalogue.existing(kept))})")

    def _query(self, pieces: Sequence[Piece], step: int) -> Query:
        readings = Readings([piece.reading for piece in pieces], self._grouper, self._typed)
        template = min((piece.reading.signal.meaning for piece in pieces), key=lambda meaning: meaning.generic)
        cost = sum(piece.cost for piece in pieces)
        return Query(readings.text(step), template, pieces[0].priority, cost, detail=readings)

    def _left_out(self, dropped: Sequence[Piece], taken: Sequence[Piece]) -> list[str]:
        partly = {piece.reading.signal.query for piece in taken if not piece.whole}
        names = [
            _shown(signal) + (" of some components" if signal.query in partly else "")
            for signal in (piece.reading.signal for piece in dropped)
        ]
        phrases = []
        if dropped:
            series = sum(piece.cost for piece in dropped)
            phrases.append(f"{_listed(names)} ({series:,} series, over the budget of {self._budget:,})")
        if self._discovery.uncounted:
            phrases.append(f"{_listed([_shown(signal) for signal in self._discovery.uncounted])} (not catalogued yet)")
        return phrases


def _shown(signal: Signal) -> str:
    name = signal.meaning.title or signal.meaning.name
    return f"{name} percentiles" if signal.form in ("buckets", "native") else name


def _listed(names: Sequence[str]) -> str:
    return listed(list(dict.fromkeys(names)), last=", ")
