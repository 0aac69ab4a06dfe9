"""Which signals a server offers: those of the packs whose metrics it has, and generic ones for the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.providers.prometheus import generic, promql
from bot.providers.prometheus.catalogue import Catalogue
from bot.providers.prometheus.census import Census
from bot.providers.prometheus.pack import Pack
from bot.providers.prometheus.signals import Signal, Source
from detectors.frame import Kind
from detectors.naming import describe


@dataclass(frozen=True)
class Discovery:
    catalogue: Catalogue
    packs: Sequence[Pack] = ()
    """Those that are switched on."""
    signals: Sequence[Signal] = ()
    uncounted: Sequence[Signal] = ()
    """There was no time to learn what these would cost, so they are not run."""
    cost: int = 0
    """What counting took from the budget."""


def discover(census: Census, packs: Sequence[Pack], needed: Sequence[tuple[str, str]]) -> Discovery:
    """`needed` holds the (metric, selector) pairs that are read whatever is discovered."""
    catalogue = census.catalogue
    offered = {pack.name: pack.signals_among(catalogue.metrics) for pack in packs}
    by_tier = sorted((signal for found in offered.values() for signal in found), key=lambda signal: signal.tier)
    census.count([*needed, *(scan for signal in by_tier for scan in signal.scans)])
    active = [
        pack
        for pack in packs
        if not (pack.signals or pack.requests) or any(_has_series(signal, catalogue) for signal in offered[pack.name])
    ]
    known = [signal for pack in active for signal in offered[pack.name]]
    others = _unclaimed(catalogue, active, known)
    census.count((metric, promql.selector(metric)) for metric in sorted(others, key=_urgency))
    census.find_native(metric for metric in others if generic.may_be_native(metric, catalogue))
    census.finish()
    found = known + [_with_subject(signal, active) for signal in generic.generic_signals(others, catalogue)]
    # Errors that had no series when they were counted may have some by now.
    live = [signal for signal in found if _has_series(signal, catalogue) or signal.meaning.kind == Kind.ERRORS]
    counted = [all(selector in catalogue.slices for _, selector in _own_scans(signal)) for signal in live]
    return Discovery(
        catalogue,
        active,
        [signal for signal, known in zip(live, counted, strict=True) if known],
        [signal for signal, known in zip(live, counted, strict=True) if not known],
        census.cost,
    )


def _own_scans(signal: Signal) -> list[tuple[str, str]]:
    return signal.scans[:1] if signal.zero_with else signal.scans


def _has_series(signal: Signal, catalogue: Catalogue) -> bool:
    return any(catalogue.slices.get(selector) != [] for _, selector in signal.scans)


def _unclaimed(catalogue: Catalogue, packs: Sequence[Pack], known: Sequence[Signal]) -> set[str]:
    read = {metric for signal in known if _has_series(signal, catalogue) for metric, _ in signal.scans}
    read |= {metric.removesuffix("_sum") + "_count" for metric in read if metric.endswith("_sum")}
    claims = [pattern for pack in packs for pattern in pack.claims]
    return {
        metric
        for metric in catalogue.metrics - read
        if not any(pattern.fullmatch(metric) for pattern in claims) and generic.worth_reading(metric)
    }


def _urgency(metric: str) -> tuple[bool, bool, str]:
    return describe(metric).kind in (Kind.OTHER, Kind.SATURATION), metric.endswith("_bucket"), metric


def _with_subject(signal: Signal, packs: Sequence[Pack]) -> Signal:
    metric = signal.scans[0][0]
    for pack in packs:
        if pack.covers and pack.covers.fullmatch(metric):
            meaning = replace(signal.meaning, backend=pack.subject == "backend")
            return replace(signal, meaning=meaning, source=Source(pack.subject))
    return signal
