"""False-discovery control: the same test at earlier times says how much of what it finds now is chance.

The null distribution comes from the data, so it holds for heavy tails and rare events, where a p-value would not.
"""

import numpy as np

from detectors.baseline import FEWEST_POINTS, HISTORY
from detectors.comparison import Comparison
from detectors.frame import Flags, Floats, Ints
from detectors.habits import returning
from detectors.rows import block_peaks, median
from detectors.signals import Signals

CROWD, CROWD_OF_RARE_EVENTS = 100, 10
"""With this many series alike, something happens to one of them all the time. Rare counts need far fewer."""
COMMONPLACE = 7
"""Among fewer, a move is doubted only if this many of its metric did the same."""
FAMILY = 5
"""The series of a metric from which it has a past of its own."""
MARGIN = 0.6
"""An earlier move of this share of the strength and duration counts as its like."""
FROM_FLAT = 1e6
"""All moves from a flat zero are equally strong, as there is nothing to scale them by."""
STEADY_BLOCKS = 12
"""Earlier moves are measured from the level of this many blocks around them, or the day's rise would count as many."""
COINCIDENCE = 15
"""Errs toward chance when several series of one component move at once: they may be of any metric."""


def false_discovery_rates(
    signals: Signals, comparison: Comparison, trust: Floats, flagged: Flags, sustained: Flags
) -> tuple[Floats, Flags]:
    """For each flagged series, the share of discoveries as strong as its own that chance would account for.

    Also whether it is one of a crowd. Among fewer, the earlier moves may be incidents too, so the rate says less.
    """
    width = signals.levels.shape[1]
    trust = np.where(signals.symptoms, trust, 1)
    # A bursty disk says nothing of how often memory jumps, so only metrics too rare to tell are pooled by kind.
    alike, of_kind = np.bincount(signals.metric)[signals.metric], np.bincount(signals.kind)[signals.kind]
    family = np.where(alike >= FAMILY, signals.metric, -1 - signals.kind)
    scaled = (comparison.move / comparison.reach).clip(max=FROM_FLAT)
    strength, length = scaled * trust, np.where(sustained, comparison.held, 0)
    moment = comparison.moments(signals.component)
    # The end of one burst is no company for the start of another.
    starting = flagged.copy()
    starting[flagged] = ~returning(signals, comparison, np.flatnonzero(flagged))
    company = np.bincount(moment, starting)[moment] - starting
    crowded = of_kind >= np.where(scaled < FROM_FLAT, CROWD, CROWD_OF_RARE_EVENTS)
    tested = flagged & (crowded | (alike >= FAMILY))

    rates = np.zeros(len(flagged))
    tests = np.c_[family, comparison.split, length]
    for test in np.unique(tests[tested], axis=0):
        sort, split, held = test.tolist()
        members = np.flatnonzero(family == sort)
        here = np.flatnonzero(tested & (tests == test).all(axis=1))
        block = max(FEWEST_POINTS, int(MARGIN * held)) if held else width - split
        blocks = min(split, HISTORY) // block
        if not len(here) or blocks < 2:
            continue
        moves = _earlier_moves(signals, members, slice(split - blocks * block, split), block, bool(held))
        placebos = (moves / comparison.reach[members, None]).clip(max=FROM_FLAT) * trust[members, None]
        doers = (np.nan_to_num(placebos).max(axis=1) >= MARGIN * strength[here, None]).sum(axis=1)
        placebos = np.sort(placebos[placebos >= MARGIN * strength[here].min()])
        expected = (len(placebos) - np.searchsorted(placebos, MARGIN * strength[here])) / blocks
        expected *= (width - split) / block
        found = np.sort(strength[members[flagged[members]]])
        by_chance = (COINCIDENCE * expected / len(signals.components)).clip(max=1) ** company[here]
        rates[here] = expected * np.minimum(by_chance, 1 / (len(found) - np.searchsorted(found, strength[here])))
        rates[here] *= crowded[here] | (doers >= COMMONPLACE)
    return rates, crowded


def _earlier_moves(signals: Signals, rows: Ints, columns: slice, block: int, sustained: bool) -> Floats:
    past = signals.levels[rows, columns]
    if not sustained:
        past = _from_level(past, STEADY_BLOCKS * block)
        return block_peaks(np.abs(past + np.roll(past, 1, axis=1)), block) / 2
    moves = _from_level(median(past.reshape(-1, block)).reshape(len(rows), -1), STEADY_BLOCKS)
    worse = signals.worse[rows, None]
    return np.where(worse == 0, np.abs(moves), moves * worse)


def _from_level(values: Floats, length: int) -> Floats:
    parts = np.array_split(values, max(1, values.shape[1] // length), axis=1)
    return np.hstack([part - median(part)[:, None] for part in parts])
