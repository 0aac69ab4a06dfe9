"""Which changes are more than chance, however many series were checked."""

from dataclasses import dataclass, replace

import numpy as np

from detectors.comparison import NEGLIGIBLE, Comparison
from detectors.frame import Flags, Floats, Ints, Kind
from detectors.naming import Trait
from detectors.onset import Search
from detectors.placebo import false_discovery_rates
from detectors.signals import LARGEST, Signals

FEW_SERIES = 40
SUSTAINED, SUSTAINED_GROWTH = 2.5, 0.1
"""The surprise that a lasting change needs among few series, and the power by which that grows with their number."""
TOGETHER, TOGETHER_GROWTH = 1.3, 0.2
"""The same for the joint jolt of one component's series. Peaks have heavier tails, so this grows faster."""
COMPANY, COMPANY_SHARE = 3, 0.1
"""The series of a component whose jolts are averaged: so many, or this share if that is more."""
BROAD, BROAD_SHARE = 12, 0.5
"""Of so many series of unknown meaning in a component, it is enough that this share left their usual reach."""
SHORT_FOR_LEVELS, SHORT_FOR_PEAKS = 10, 40
"""The points of baseline at which surprise is halved: a short past has not shown all that is usual.

Or one moment and three, on a step so fine that neighbouring points repeat each other.
"""
LONG_WATCH_POWER = 0.1
"""The longer the time since the page, the higher its peak by chance."""
KNOWN_JOLT = 0.8
"""The weight of a jolt where the meaning is known, and a lasting change would show by itself."""
HARMLESS = 0.4
"""The weight of a lone change that is not known to be bad: more traffic, or a metric of unknown meaning."""
SECONDED = 1.3
"""The gain of a change that another kind of signal bears out, as when latency rises and traffic falls."""
DRASTIC = np.log(20)
"""A factor that is not harmless, whatever it measures."""
DEEP_FALL = 1.5
"""The most by which a deep fall of traffic raises its surprise."""
FOLLOWING = 1.5
"""Once an incident is certain, the surprise that another series needs to be counted in it."""
TRUST_POWER = 0.25
"""Thin traffic already shows as a wide baseline, so it is only partly counted again."""
FALSE_ALARMS, FALSE_LINES = 0.05, 0.2
"""The false-discovery rates allowed: for the verdict, and for further lines once something did change."""


@dataclass(frozen=True)
class Significance:
    comparison: Comparison
    """For a series that only jolted, the move is its peak."""
    certain: Flags
    """Enough by itself to say that something changed."""
    likely: Flags
    """Worth a line if something did."""
    sustained: Flags
    """False for a series that only jolted."""


def significance(signals: Signals, found: Search, paged_row: int | None) -> Significance:
    """The signal that paged is one test and not one of thousands, so it faces a lower bar."""
    paged = np.arange(len(signals.levels)) == paged_row
    crowding = max(1, len(paged) / FEW_SERIES)
    surprise, odds = _lasting_surprise(signals, found), np.where(paged, 1, np.sqrt(found.timing))
    unknown = signals.of_kind(Kind.OTHER)
    harmless = unknown | (signals.of_kind(Kind.TRAFFIC) & (found.best.sign > 0))
    harmless &= found.best.size < DRASTIC
    alone = surprise * odds * np.where(harmless & ~paged, HARMLESS * found.timing**2, 1)
    sustained = surprise * odds**2 >= FOLLOWING * crowding ** (SUSTAINED_GROWTH / 2)
    alone *= np.where(_seconded(signals, found.best, sustained & ~harmless), SECONDED, 1)
    lasts = alone >= np.where(paged, FOLLOWING, SUSTAINED * crowding**SUSTAINED_GROWTH)
    sustained |= lasts

    jolt, bar = _jolt(signals, found), TOGETHER * crowding**TOGETHER_GROWTH
    # Where the meaning is known, harm shows as a lasting change, so one blip cannot carry its company.
    counted = np.where(unknown, jolt, KNOWN_JOLT * jolt.clip(max=2 * bar))
    jolts = (jolt >= bar) & ((_joint(signals, counted, COMPANY_SHARE) >= bar) | paged)
    lower, broad = bar / TOGETHER, np.bincount(signals.component)[signals.component] >= BROAD
    jolts |= broad & (jolt * unknown >= lower) & (_joint(signals, jolt * unknown, BROAD_SHARE) >= lower)

    peaks = replace(found.at_page, move=found.at_page.peak, size=found.at_page.peak_size)
    comparison = Comparison.choose([peaks, found.best], (sustained | ~jolts).astype(int))
    rates, crowded = false_discovery_rates(signals, comparison, found.trust, sustained | jolts, sustained)
    certain = (lasts | jolts) & ((rates <= FALSE_ALARMS) | paged)
    certain &= paged | ~signals.having(Trait.INCIDENTAL)
    involved = np.isin(signals.component, signals.component[certain])
    return Significance(
        comparison, certain, certain | (sustained & (involved | ~crowded | (rates <= FALSE_LINES))), sustained
    )


def _seconded(signals: Signals, best: Comparison, harmful: Flags) -> Flags:
    """Whether each harmful change came with one of another kind in its component."""
    moments = best.moments(signals.component)[harmful]
    distinct, kinds = np.unique(np.unique(np.c_[moments, signals.kind[harmful]], axis=0)[:, 0], return_counts=True)
    seconded = harmful.copy()
    seconded[harmful] = np.isin(moments, distinct[kinds > 1])
    return seconded


def _lasting_surprise(signals: Signals, found: Search) -> Floats:
    best = found.best
    surprise = best.slow_surprise * best.lasting * found.trust**TRUST_POWER
    # A fall stops at zero, so its distance understates it: to a tenth is far more than to a half.
    falls = signals.of_kind(Kind.TRAFFIC) & (best.sign < 0) & (best.move > 1 / LARGEST)
    surprise[falls] *= (best.size[falls] * best.before[falls] / best.move[falls]).clip(1, DEEP_FALL)
    surprise /= 1 + max(SHORT_FOR_LEVELS, found.moment) / _baseline_points(signals, best.split)
    # A percentile of a handful of requests jumps a whole histogram bucket with each one.
    size = best.size * np.where(signals.logged, found.trust, 1)
    return np.asarray(surprise * (_matters(signals, best.before, best.after) & (size >= NEGLIGIBLE)))


def _jolt(signals: Signals, found: Search) -> Floats:
    at_page, watched = found.at_page, signals.levels.shape[1] - found.page
    baseline = _baseline_points(signals, found.page)
    jolt: Floats = at_page.jolt * found.trust / (watched / found.moment) ** LONG_WATCH_POWER
    # When the time since the page is as long as the baseline, it holds the highest peak every other time.
    jolt /= (1 + max(SHORT_FOR_PEAKS, 3 * found.moment) / baseline) * (1 + (watched / baseline) ** 2)
    return jolt * _matters(signals, at_page.before, at_page.before + at_page.sign * at_page.peak)


def _baseline_points(signals: Signals, split: Ints | int) -> Floats:
    """A service that is timed now and then looks steady between its requests, which is no baseline."""
    timed = signals.seen.sum(axis=1) / (signals.last - signals.first + 1).clip(1)
    return np.asarray(((split - signals.first_level) * np.where(signals.logged, timed, 1)).clip(1))


def _matters(signals: Signals, before: Floats, after: Floats) -> Flags:
    """For the worse, and by more than the floor that its provider set."""
    rows = np.arange(len(before))
    moved = np.abs(signals.to_values(after, rows) - signals.to_values(before, rows))
    return np.asarray((moved >= signals.floor) & (signals.worse * (after - before) >= 0))


def _joint(signals: Signals, jolt: Floats, share: float) -> Floats:
    """For each series, the geometric mean of its component's largest jolts."""
    order = np.lexsort((-jolt, signals.component))
    owner, sizes = signals.component[order], np.bincount(signals.component)
    company = np.minimum(sizes, np.maximum(COMPANY, sizes * share)).astype(int)
    counted = np.arange(len(order)) - (sizes.cumsum() - sizes)[owner] < company[owner]
    logs = np.bincount(owner, np.log(jolt[order].clip(0.01)) * counted)
    return np.asarray(np.exp(logs / company.clip(COMPANY))[signals.component])
