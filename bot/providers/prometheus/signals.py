"""A signal: what to ask for about each pod or target, and how that becomes series of whole components."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from enum import IntEnum
from functools import cached_property, lru_cache
from typing import Any, Literal

import promql_parser as ast

from bot.providers.prometheus import promql
from bot.providers.prometheus.labels import OWNER
from bot.providers.prometheus.promql import RANGE
from detectors.frame import Bad, Kind, Series

Subject = Literal["service", "node", "backend"]
Rollup = Literal["sum", "avg", "max", "min"]

TIME_UNITS = ("s", "ms")
_RECORDED_RANGE = re.compile(r":.*?(\d+[smh])$")


class Tier(IntEnum):
    """The order in which the budget is spent."""

    GOLDEN = 1
    """Traffic, errors, mean latency and saturation."""
    PERCENTILES = 2
    """They scan a dozen times the series that a mean does."""
    DETAIL = 3


@dataclass(frozen=True, slots=True)
class Source:
    """How to tell whose a row is, where the usual labels will not do."""

    subject: Subject = "service"
    component: tuple[str, ...] = ()
    namespace: tuple[str, ...] = ()
    caller: tuple[str, ...] = ()
    caller_namespace: tuple[str, ...] = ()

    @property
    def catalogued(self) -> bool:
        """Whether the labels that the catalogue keeps are enough to name a row's component."""
        return self.subject != "node" and set(self.labels) <= set(OWNER)

    @property
    def labels(self) -> tuple[str, ...]:
        return (*self.component, *self.namespace, *self.caller, *self.caller_namespace)


@dataclass(frozen=True)
class Signal:
    meaning: Series
    query: str
    form: Literal["value", "counter", "buckets", "native"] = "value"
    """A counter also gives its error ratio and label mixes; the last two are histograms, and give percentiles."""
    per: str = ""
    """What the rolled-up query is divided by."""
    zero_with: str = ""
    """While a component has this and lacks the query, the query is 0: error counters appear with the first error."""
    rollup: Rollup = "sum"
    tier: Tier = Tier.GOLDEN
    source: Source = Source()
    split: tuple[str, ...] | None = ()
    """Labels that keep their own series. None is all of them, where that makes few enough."""
    gauge: str = ""
    """The metric, where the query is no more than its level."""
    process: bool = False
    """It measures the process or container, which is no news when that is part of the monitoring system."""

    @property
    def queries(self) -> list[str]:
        return [query for query in (self.query, self.per or self.zero_with) if query]

    @cached_property
    def scans(self) -> list[tuple[str, str]]:
        """The metric and the selector of each read that it makes."""
        return [scan for query in self.queries for scan in scans(query)]

    @cached_property
    def template(self) -> dict[str, Any]:
        """Its meaning's fields: making each of its series from these takes half the time that `replace` does."""
        return {each.name: getattr(self.meaning, each.name) for each in fields(Series)}

    @property
    def recorded_range(self) -> int:
        """Seconds that its recording rules average over, going by names such as `job:requests:rate5m`."""
        return max((recorded_range(metric) for metric, _ in self.scans), default=0)


@lru_cache(maxsize=16384)
def scans(query: str) -> list[tuple[str, str]]:
    """Raises `ValueError` for what is not PromQL."""
    vectors = promql.selectors(ast.parse(query.replace(RANGE, "1m")))
    named = [(promql.metric_name(vector), promql.matchers_of(vector)) for vector in vectors]
    return [(name, promql.selector(name, matchers)) for name, matchers in named]


def recorded_range(metric: str) -> int:
    found = _RECORDED_RANGE.search(metric)
    return int(ast.parse_duration(found[1]).total_seconds()) if found else 0


def rate(metric: str, matchers: Sequence[str] = ()) -> str:
    return f"rate({promql.selector(metric, matchers)}[{RANGE}])"


def level(metric: str) -> str:
    return f"avg_over_time({promql.selector(metric)}[{RANGE}])"


def rate_unit(metric: str, unit: str) -> str:
    """Seconds spent in each second are cores, or a load with no unit."""
    if unit in TIME_UNITS:
        return "cores" if "cpu" in metric and unit == "s" else ""
    return "bytes/s" if unit == "bytes" else "/s"


def is_timed(meaning: Series) -> bool:
    return meaning.kind == Kind.LATENCY or meaning.unit in TIME_UNITS


def titled(subject: str, measure: str) -> str:
    return f"{subject} {measure}".strip()


def request_signal(name: str, subject: str, query: str) -> Signal:
    """The rate of requests; with a status label, also the share that fail."""
    return Signal(Series("", name, kind=Kind.TRAFFIC, unit="/s", title=titled(subject, "requests")), query, "counter")


def distribution_signals(meaning: Series, metric: str, matchers: Sequence[str], *, native: bool) -> Iterator[Signal]:
    """The mean and the percentiles of a histogram or summary. Those whose metrics do not exist are dropped later."""
    mean = replace(meaning, name=f"{meaning.name}:mean", title=measure_title("mean", meaning))
    if native:
        whole = rate(metric, matchers)
        yield Signal(mean, f"histogram_sum({whole})", per=f"histogram_count({whole})")
        yield Signal(meaning, whole, "native", tier=Tier.PERCENTILES)
    else:
        yield Signal(mean, rate(f"{metric}_sum", matchers), per=rate(f"{metric}_count", matchers))
        yield Signal(meaning, rate(f"{metric}_bucket", matchers), "buckets", tier=Tier.PERCENTILES)


def count_query(metric: str, matchers: Sequence[str], *, native: bool) -> str:
    return f"histogram_count({rate(metric, matchers)})" if native else rate(f"{metric}_count", matchers)


def latency(name: str, subject: str, unit: str, traffic: str) -> Series:
    """`traffic` is the name of the series that counts its requests; the roll-up makes a key of it."""
    return Series("", name, kind=Kind.LATENCY, bad=Bad.UP, unit=unit, title=titled(subject, "latency"), traffic=traffic)


def percentile_name(quantile: str | float) -> str:
    """
    >>> percentile_name("0.999"), percentile_name("median")
    ('p99.9', 'median')
    """
    try:
        return f"p{float(quantile) * 100:g}"
    except ValueError:
        return str(quantile)


def measure_title(measure: str, meaning: Series) -> str:
    """
    >>> measure_title("p99", Series("", "x", title="ingress latency")), measure_title("mean", Series("", "body_bytes"))
    ('ingress p99 latency', 'mean body_bytes')
    """
    subject, _, noun = (meaning.title or meaning.name).rpartition(" ")
    return titled(subject, f"{measure} {noun}")
