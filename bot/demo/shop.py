"""The demo's online shop on an ordinary day."""

from dataclasses import dataclass

import numpy as np

from detectors.frame import Bad, Floats, Ints, Kind, Series, series_key
from detectors.seconds import DAY, HOUR

BUSIEST = 15 * HOUR
"""Seconds into the day."""
PODS = 12
CALLS = {
    "frontend": ("checkout", "cart", "catalog", "search", "accounts", "recommendations"),
    "checkout": ("payments", "cart", "inventory", "shipping", "tax", "orders"),
    "payments": ("fraud", "ledger"),
    "orders": ("notifications", "ledger"),
    "catalog": ("inventory", "images", "reviews", "pricing"),
    "search": ("indexer",),
    "recommendations": ("catalog",),
    "cart": ("pricing", "promotions"),
    "accounts": ("sessions",),
    "notifications": ("email", "sms"),
}
BACK_OFFICE = ("analytics", "backups", "billing", "exports", "invoices", "loyalty", "reports", "returns", "support")
SERVICES = tuple(dict.fromkeys([*CALLS, *(callee for callees in CALLS.values() for callee in callees), *BACK_OFFICE]))


@dataclass(frozen=True, slots=True)
class Metric:
    name: str
    title: str
    kind: Kind
    unit: str
    level: float
    daily: float
    """How much of the level comes and goes with the day's traffic."""
    noise: float
    per_pod: bool = False


METRICS = (
    Metric("requests", "requests", Kind.TRAFFIC, "/s", 3400, 0.45, 0.02),
    Metric("errors", "errors", Kind.ERRORS, "ratio", 0.002, 0.05, 0.12),
    Metric("latency_p50", "p50 latency", Kind.LATENCY, "s", 0.03, 0.08, 0.03),
    Metric("latency_p90", "p90 latency", Kind.LATENCY, "s", 0.07, 0.1, 0.04),
    Metric("latency_p99", "p99 latency", Kind.LATENCY, "s", 0.11, 0.1, 0.06),
    Metric("cpu", "CPU", Kind.SATURATION, "cores", 0.6, 0.35, 0.06, per_pod=True),
    Metric("memory", "memory", Kind.SATURATION, "bytes", 7e8, 0.03, 0.005, per_pod=True),
    Metric("connections", "open connections", Kind.SATURATION, "", 24, 0.2, 0.08, per_pod=True),
    Metric("threads", "threads", Kind.SATURATION, "", 60, 0.1, 0.03, per_pod=True),
    Metric("gc_pause", "GC pause", Kind.SATURATION, "s", 0.004, 0.1, 0.2, per_pod=True),
    Metric("network_in", "network in", Kind.TRAFFIC, "bytes/s", 2e6, 0.45, 0.08, per_pod=True),
    Metric("network_out", "network out", Kind.TRAFFIC, "bytes/s", 3e6, 0.45, 0.08, per_pod=True),
)


def describe(metric: Metric, service: str, **extra: str) -> Series:
    labels = {"service": service, **extra}
    return Series(
        key=key(metric.name, **labels),
        name=metric.name,
        labels=labels,
        component=service,
        kind=metric.kind,
        bad=Bad.EITHER if metric.kind is Kind.TRAFFIC else Bad.UP,
        unit=metric.unit,
        title=metric.title,
        traffic=key("requests", **labels) if metric.kind in (Kind.LATENCY, Kind.ERRORS) else "",
    )


def key(name: str, **labels: str) -> str:
    return series_key(name, labels)


class Shop:
    """Its series, each with a level of its own, which can be sampled on any day."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self.series: list[Series] = []
        traits = []
        for service in SERVICES:
            for metric in METRICS:
                scale = 1.0 if service in ("frontend", "payments") else rng.lognormal(0, 0.25)
                if metric.name == "requests" and service != "frontend":
                    scale *= 0.2
                pods = [{"pod": f"{service}-{number}"} for number in range(PODS)] if metric.per_pod else [{}]
                self.series += [describe(metric, service, **pod) for pod in pods]
                traits += [(metric.level * scale, metric.daily, metric.noise)] * len(pods)
        self._level, self._daily, self._noise = np.array(traits).T[:, :, None]

    def sample(self, times: Ints) -> Floats:
        cycle = np.cos(2 * np.pi * (times - BUSIEST) / DAY)
        noise = np.exp(self._noise * self._rng.standard_normal((len(self.series), len(times))))
        values: Floats = self._level * (1 + self._daily * cycle) * noise
        return values

    def rows(self, service: str, name: str) -> list[int]:
        """Those whose name starts with `name`."""
        return [row for row, one in enumerate(self.series) if one.component == service and one.name.startswith(name)]
