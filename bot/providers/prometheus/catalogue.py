"""What the server holds: its metrics, how many series each has and whose they are, and how often they are scraped."""

from collections.abc import Iterable, Mapping

import msgspec

from bot.providers.prometheus import promql
from bot.providers.prometheus.api import Labels
from bot.providers.prometheus.labels import POD

ASSUMED_INTERVAL = 60
"""Prometheus's default, for a metric whose samples were not seen."""


class Slice(msgspec.Struct, frozen=True, array_like=True):
    """The series of one selector that share their cluster, namespace, service and job."""

    labels: Labels
    series: int
    targets: int

    @property
    def owner(self) -> frozenset[tuple[str, str]]:
        return frozenset(self.labels.items())


class Catalogue(msgspec.Struct):
    at: int
    labels: set[str]
    types: dict[str, str]
    """As declared by the targets, or `native` for a native histogram."""
    metrics: set[str] = set()
    slices: dict[str, list[Slice]] = {}
    """By selector. One that is missing has not been counted yet."""
    too_large: set[str] = set()
    """Selectors that the server could not even count."""
    intervals: dict[str, int] = {}
    """Seconds between samples, by metric."""
    coarsest: int = 0
    """Seconds between samples early in the window, where they are further apart than at its end."""
    clocks: set[str] = set()
    """Metrics whose samples look like dates or uptimes."""
    rising: set[str] = set()
    """Metrics that were seen to rise and never to fall."""

    @property
    def kubernetes(self) -> bool:
        """Docker's cAdvisor has the same metrics as the kubelet's, but no pods."""
        signs = ("kube_pod_", "namespace_workload_pod:", *(["container_"] if self.existing(POD) else []))
        return any(metric.startswith(signs) for metric in self.metrics)

    def size(self, selector: str) -> int:
        return sum(part.series for part in self.slices.get(selector, ()))

    def whole_metrics(self) -> dict[str, list[Slice]]:
        """The slices of each metric that was counted with no filter and has series, the smallest first."""
        selectors = {metric: text for metric in self.metrics if self.slices.get(text := promql.selector(metric))}
        ordered = sorted(selectors, key=lambda metric: (self.size(selectors[metric]), metric))
        return {metric: self.slices[selectors[metric]] for metric in ordered}

    def interval(self, metrics: Iterable[str]) -> int:
        known = (self.intervals[metric] for metric in metrics if metric in self.intervals)
        return max(max(known, default=ASSUMED_INTERVAL), self.coarsest)

    def where_carried(self, labels: Mapping[str, str]) -> list[str]:
        """Matchers for those that the server has. People and senders add others, which it may not even parse."""
        return promql.where_carried({name: labels[name] for name in self.existing(labels)})

    def existing(self, names: Iterable[str]) -> list[str]:
        return sorted(self.labels.intersection(names))
