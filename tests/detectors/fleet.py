"""A generated system to break: services that call one another, with pods, noise and a daily cycle."""

from dataclasses import replace

import numpy as np

from detectors.case import Case
from detectors.frame import Frame, Series
from detectors.naming import describe
from detectors.seconds import DAY

START = 1_700_000_000
CALLS = [
    ("web", "checkout"),
    ("web", "search"),
    ("web", "cart"),
    ("checkout", "payments"),
    ("checkout", "cart"),
    ("checkout", "email"),
    ("payments", "ledger"),
    ("search", "catalog"),
]
SERVICES = ["web", "checkout", "search", "cart", "payments", "email", "ledger", "catalog", "reports"]
PODS = 4
WEB_ERRORS, WEB_LATENCY = ("error_ratio", "web"), ("latency_p99_ms", "web")


def series(name, component, **facts):
    labels = {"service": component, **facts.pop("labels", {})}
    key = name + "{" + ",".join(f'{label}="{value}"' for label, value in labels.items()) + "}"
    meaning = describe(name)
    return replace(Series(key, name, labels, component, meaning.kind, meaning.bad, meaning.unit), **facts)


class Fleet:
    """The page comes at the last column, and `age` counts steps back from it."""

    def __init__(self, seed=0, width=240, step=60, services=SERVICES):
        self.rng, self.width, self.step = np.random.default_rng(seed), width, step
        self.series, self.rows = [], []
        self.age = np.arange(width)[::-1]
        for number, service in enumerate(services):
            size = 1 + number % 4
            self.add("requests_per_second", service, 200 * size, 0.04)
            self.add("latency_p50_ms", service, 20 * size, 0.05)
            self.add("latency_p99_ms", service, 150 * size, 0.12)
            self.add("error_ratio", service, 0.002, 0.25)
            for pod in range(PODS):
                labels = {"pod": f"{service}-{pod}", "zone": "abcd"[pod]}
                self.add("cpu_cores", service, 0.3 * size, 0.08, labels=labels)
                self.add("memory_bytes", service, 3e8 * size, 0.01, labels=labels)

    def add(self, name, component, level, noise=0.0, **facts):
        self.series.append(series(name, component, **facts))
        self.rows.append(level * self.rng.lognormal(0, noise, self.width))
        return self.rows[-1]

    def select(self, component=None, name="", **labels):
        return [
            row
            for one, row in zip(self.series, self.rows, strict=True)
            if component in (None, one.component) and name in one.name and labels.items() <= one.labels.items()
        ]

    def scale(self, component, name, factor, since=None, until=0, **labels):
        """Multiply the matching series by a number or a curve, from `since` steps before the page."""
        during = (self.age <= (self.width if since is None else since)) & (self.age >= until)
        for row in self.select(component, name, **labels):
            row *= np.where(during, factor, 1)

    def ramp(self, factor, since):
        return 1 + (factor - 1) * np.clip(1 - self.age / since, 0, 1)

    def time(self, age):
        return START + (self.width - 1 - age) * self.step

    def frame(self, days_ago=0):
        return Frame(START - days_ago * DAY, self.step, np.array(self.rows), list(self.series))

    def case(self, paged=None, **facts):
        """`paged` is a metric and a component."""
        facts = {"alert_time": self.time(0), "calls": CALLS} | facts
        return Case(self.frame(), alert_series=paged and series(*paged).key, **facts)

    def hurt_callers(self, callers, name, since):
        for hops, caller in enumerate(callers, 1):
            self.scale(caller, name, 1 + 4 / hops, since)


def named(analysis):
    return [suspect.component for suspect in analysis.suspects]


def finding(analysis, component, kind):
    return next(one for one in analysis.findings if (one.component, one.kind) == (component, kind))
