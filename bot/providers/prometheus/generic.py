"""Signals for metrics that no pack knows, from their names, types and siblings."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial

from bot.providers.prometheus import promql, signals
from bot.providers.prometheus.catalogue import Catalogue
from bot.providers.prometheus.promql import RANGE
from bot.providers.prometheus.signals import Rollup, Signal, Tier
from bot.providers.series import guessed
from detectors.frame import Bad, Kind, Series
from detectors.naming import describe

Witnesses = Mapping[frozenset[tuple[str, str]], str]
"""For each service's labels, `up` or else its cheapest steady metric."""

_BOOKKEEPING = re.compile(
    r"(^|[_.])(timestamp|uptime|epoch|clock|since|expiry|expiration|expires|ttl|(boot|start|started|creation)[_.]time)"
    r"([_.]|$)|[_.](info|created|version|generation|revision|id|pid|hash|offset|lsn|ts)$"
    r"|(^|[_.])last[_.].*[_.](time|seconds|at|success|run|seen)$|^(\w+_)?(system_|current_)time(_seconds)?$"
)
"""Clocks, timestamps and identifiers change all the time, or with every restart."""
_REQUESTS = re.compile(r"(^|[_.])(requests?|responses?|reqs?|calls|queries|rpcs?|handled)([_.](total|count))?$")
_FAILURES = re.compile(r"[_.]?(errors?|failures?|failed|exceptions?|timeouts?)(?=[_.]|$)")
_FILLER = {"http", "https", "server", "request", "requests", "response", "responses", "total", "count", "handled"}
_FILLER |= {"duration", "latency", "time", "seconds", "milliseconds", "ms", "error", "errors", "failed", "failures"}
_PARTS = ("_bucket", "_sum", "_count")
_WORST: dict[Bad, Rollup] = {Bad.UP: "max", Bad.DOWN: "min", Bad.EITHER: "avg"}
_IN_SECONDS = re.compile(r"\.(request|operation|call|process)\.duration$")
"""By OpenTelemetry's conventions, for a store that adds no unit to its names."""
_DISTRIBUTED = re.compile(r"[_.](seconds|bytes|milliseconds|duration|latency|size)$")


def worth_reading(metric: str) -> bool:
    return not _BOOKKEEPING.search(metric)


def may_be_native(metric: str, catalogue: Catalogue) -> bool:
    declared = catalogue.types.get(metric)
    return declared == "histogram" or (declared is None and bool(_DISTRIBUTED.search(metric)))


def generic_signals(metrics: Collection[str], catalogue: Catalogue) -> Iterator[Signal]:
    witnesses = cache(partial(_witnesses, catalogue))
    for metric in sorted(metrics):
        family = next((metric.removesuffix(part) for part in _PARTS if metric.endswith(part)), "")
        if catalogue.types.get(metric) == "native":
            # Scraped in both forms, it is read in the classic one, which is cheaper to send.
            if f"{metric}_bucket" not in metrics:
                yield from _distribution(metric, catalogue, native=True)
        elif family and (f"{family}_bucket" in metrics or {f"{family}_sum", f"{family}_count"}.issubset(metrics)):
            if metric == next(family + part for part in _PARTS if family + part in metrics):
                yield from _distribution(family, catalogue, native=False)
        elif metric.endswith("_max") and f"{metric.removesuffix('_max')}_count" in catalogue.metrics:
            continue  # Micrometer's slowest single request, which leaps about on a healthy service
        elif f"{metric}_count" in metrics and describe(metric).unit in signals.TIME_UNITS:
            meaning = signals.latency(metric, _subject(metric), describe(metric).unit, traffic="")
            yield Signal(meaning, signals.level(metric), rollup="max", tier=Tier.PERCENTILES, split=("quantile",))
        elif ":" in metric:
            yield _recorded(metric)
        elif not _is_counter(metric, catalogue):
            if metric not in catalogue.clocks or describe(metric).unit == "bytes":
                yield _gauge(metric)
        elif describe(metric).kind == Kind.ERRORS:
            yield _failures(metric, metrics, _witness(metric, catalogue, witnesses()))
        else:
            yield _counter(metric)


def _is_counter(metric: str, catalogue: Catalogue) -> bool:
    declared = catalogue.types.get(metric) or catalogue.types.get(metric.removesuffix("_total"))
    if declared in ("counter", "gauge"):
        return declared == "counter"
    # A leak, a backlog or the size of a database also rises without a fall.
    meaning = describe(metric)
    leaks = meaning.kind in (Kind.SATURATION, Kind.LATENCY) or meaning.unit in ("ratio", "percent", "/s")
    grows = leaks or metric.endswith(("_size", "_size_bytes"))
    return metric.endswith(("_total", ".total")) or (metric in catalogue.rising and not grows)


def _subject(metric: str) -> str:
    """
    >>> _subject("http_request_duration_seconds"), _subject("db_query_duration_seconds")
    ('', 'db query')
    """
    return " ".join(word for word in re.split(r"[_.]", metric) if word not in _FILLER)


def _guess(metric: str) -> Series:
    meaning = guessed(metric)
    return replace(meaning, generic=True, unit="s" if _IN_SECONDS.search(metric) else meaning.unit)


def _tier(meaning: Series) -> Tier:
    return Tier.GOLDEN if meaning.kind in (Kind.LATENCY, Kind.ERRORS) else Tier.DETAIL


def _gauge(metric: str) -> Signal:
    meaning = _guess(metric)
    tier = _tier(meaning)
    meaning = replace(meaning, generic=tier == Tier.DETAIL)
    return Signal(meaning, signals.level(metric), rollup=_WORST[meaning.bad], tier=tier, split=None, gauge=metric)


def _recorded(metric: str) -> Signal:
    """Named `level:metric:operations`, and cheap, so one that tells of traffic, errors or latency goes first."""
    _, measured, operations = (*metric.split(":"), "")[:3]
    summed = "rate" in operations and "ratio" not in operations and "_per_" not in measured
    if measured.endswith("_bucket") and summed:
        meaning = replace(_guess(measured.removesuffix("_bucket")), name=metric, generic=False)
        return Signal(meaning, signals.level(metric), "buckets")
    signal = _gauge(metric)
    if summed and signal.meaning.kind == Kind.TRAFFIC:
        meaning = replace(signal.meaning, generic=False, title=metric, unit="/s")
        return Signal(meaning, signals.level(metric), "counter")
    return signal


def _counter(metric: str) -> Signal:
    if _REQUESTS.search(metric):
        return signals.request_signal(metric, _subject(metric), signals.rate(metric))
    meaning = _guess(metric)
    # Seconds spent in each second are a load, and no latency.
    kind = Kind.SATURATION if meaning.kind == Kind.LATENCY else meaning.kind
    meaning = replace(meaning, kind=kind, unit=signals.rate_unit(metric, meaning.unit), title=metric)
    return Signal(meaning, signals.rate(metric), "counter", tier=Tier.DETAIL)


def _failures(metric: str, metrics: Collection[str], witness: str) -> Signal:
    """As a share of the requests if they are counted too; in any case 0 until the counter first appears."""
    guess = _guess(metric)
    meaning = replace(guess, name=f"{metric}:rate", unit="/s", title=metric)
    if guess.bad == Bad.DOWN:  # it counts successes, which follow the traffic
        return Signal(replace(meaning, kind=Kind.TRAFFIC, bad=Bad.EITHER), signals.rate(metric), tier=Tier.DETAIL)
    stem = _FAILURES.sub("", metric.removesuffix("_total")).strip("_")
    stems = dict.fromkeys([stem, stem.removesuffix("s"), stem.removesuffix("request").removesuffix("requests")])
    endings = ("requests_total", "calls_total", "total", "duration_seconds_count", "request_duration_seconds_count")
    totals = [
        f"{stem}s_total",
        *(f"{each}_{ending}".replace("__", "_").lstrip("_") for each in stems for ending in endings),
    ]
    if total := next((name for name in totals if name in metrics and name != metric), None):
        noun = "timeouts" if "timeout" in metric else "errors"
        meaning = replace(
            meaning,
            name=f"{metric}:ratio",
            unit="ratio",
            title=signals.titled(_subject(stem), noun),
            traffic=f"{total}:rate",
            generic=False,
        )
        return Signal(meaning, signals.rate(metric), per=signals.rate(total))
    return Signal(meaning, signals.rate(metric), zero_with=witness)


def _witnesses(catalogue: Catalogue) -> Witnesses:
    counted = catalogue.whole_metrics()
    steady = [name for name in reversed(counted) if describe(name).kind != Kind.ERRORS]
    return {part.owner: name for name in (*steady, "up") for part in counted.get(name, ())}


def _witness(metric: str, catalogue: Catalogue, witnesses: Witnesses) -> str:
    """A series that shows the counter's jobs were being scraped before it appeared."""
    own = catalogue.slices.get(promql.selector(metric), ())
    found = Counter(witnesses[part.owner] for part in own if part.owner in witnesses)
    if not found:
        return ""
    jobs = sorted({part.labels.get("job", "") for part in own})
    matchers = [promql.matcher("job", "=~", promql.any_of(jobs))] if all(jobs) else []
    return f"count_over_time({promql.selector(found.most_common(1)[0][0], matchers)}[{RANGE}])"


def _distribution(family: str, catalogue: Catalogue, *, native: bool) -> Iterator[Signal]:
    guess = _guess(family)
    timed = signals.is_timed(guess)
    count = signals.request_signal(
        family if native else f"{family}_count", _subject(family), signals.count_query(family, (), native=native)
    )
    traffic = f"{count.meaning.name}:rate"
    if timed:
        meaning = signals.latency(family, _subject(family), guess.unit, traffic)
    else:
        meaning = replace(guess, kind=Kind.OTHER, bad=Bad.EITHER, traffic=traffic)
        count = replace(count, meaning=replace(count.meaning, title=count.meaning.name, generic=True))
    for signal in (count, *signals.distribution_signals(meaning, family, (), native=native)):
        if all(metric in catalogue.metrics for metric, _ in signal.scans):
            yield signal if timed else replace(signal, tier=Tier.DETAIL)
