"""Moves that are real and still no trouble: in a healthy system, something has always just done something new.

They get a line once something else has made the verdict, and never make it themselves.
"""

import numpy as np

from detectors.comparison import Comparison
from detectors.describing import Facts
from detectors.frame import Flags, Floats, Ints, Kind
from detectors.naming import Trait
from detectors.signals import KINDS, LARGEST, Signals

SHORT_HISTORY, SHORT_FOR_SYMPTOMS = 300, 180
"""Seconds of baseline at which a move has to be twofold. A fifth of that takes sixfold."""
BRIEF, BRIEF_FOR_WORK, BRIEF_FOR_TRANSFERS = 120, 360, 1800
"""The same for the seconds that it has lasted. Processors work in bursts, and disks do little else."""
RESOURCE_STEP = np.log(1.5)
"""Heaps, caches and pools grow by less than this and then stay there."""
STILL_CLIMBING = 0.7
"""Its mean since the onset is at most this share of the way to where it is now. A steady climb gives a half."""
FULL = 0.99
"""The share of the room that was left, beyond which losing more of it is no worse."""
SAME_EVENT = 120
"""Seconds between two onsets, beyond a step."""
WIDESPREAD = 3
"""Components in which one metric moved at once, from which it is no stirring of their own."""


def gravity(signals: Signals, comparison: Comparison, facts: Facts, certain: Flags) -> Floats:
    """Each change, with the other kinds that moved with it in its component, on a scale where trouble starts at 1."""
    rows = facts.rows
    owner, kind = signals.component[rows], signals.kind[rows]
    alone = np.where(facts.changed, _size(signals, comparison, rows) / _needed(signals, comparison, facts), 0)
    order = np.lexsort((facts.onset, -alone, owner))
    gravest = order[np.searchsorted(owner[order], owner)]
    joined = np.abs(facts.onset - facts.onset[gravest]) <= 1 + SAME_EVENT / signals.frame.step
    joined &= ~signals.having(Trait.INCIDENTAL)[rows]
    by_kind = np.zeros((len(signals.components), len(KINDS)))
    np.maximum.at(by_kind, (owner[joined], kind[joined]), alone[joined])
    together = np.where(joined, by_kind.sum(axis=1)[owner], alone)

    wave = comparison.moments(signals.metric)[rows]
    reached = np.unique((wave * len(by_kind) + owner)[certain[rows]]) // len(by_kind)
    return np.where(np.bincount(reached, minlength=len(certain))[wave] >= WIDESPREAD, together.clip(1), together)


def _size(signals: Signals, comparison: Comparison, rows: Ints) -> Floats:
    """The logarithm of the factor by which it moved, or by which the room left in a resource shrank."""
    before, floor = comparison.before[rows], signals.floor[rows]
    resource = signals.of_kind(Kind.SATURATION)[rows]
    move = np.where(signals.having(Trait.ACCUMULATES), comparison.peak, comparison.move)[rows]
    used, room = np.abs(before) + floor, np.where(signals.worse[rows] > 0, signals.whole[rows] - before, np.nan)
    grown = np.log1p(move / np.where(resource & (used > 1 / LARGEST), used, np.inf))
    room_lost = -np.log1p(-(move / np.where(resource & (room > 0), room, np.inf)).clip(max=FULL))
    # One crash is news, and so are as many failures as the provider says matter.
    counted = signals.of_kind(Kind.ERRORS)[rows] & ((floor > 0) | signals.having(Trait.CRASHES)[rows])
    return np.where(counted, np.inf, np.fmax.reduce([comparison.size[rows], grown, room_lost], initial=0))


def _needed(signals: Signals, comparison: Comparison, facts: Facts) -> Floats:
    rows, step = facts.rows, signals.frame.step
    resource, unknown = signals.of_kind(Kind.SATURATION)[rows], signals.of_kind(Kind.OTHER)[rows]
    short = np.where(signals.symptoms[rows], SHORT_FOR_SYMPTOMS, SHORT_HISTORY)
    for_history = np.log1p(short / step / (facts.onset - signals.first_level[rows]).clip(1))

    start = facts.onset.min(initial=signals.levels.shape[1] - 1)
    away = comparison.away(signals.levels, rows, np.s_[start:])
    since = start + np.arange(away.shape[1]) >= facts.onset[:, None]
    lasted = (since & (away >= comparison.move[rows, None] / 2)).sum(axis=1).clip(1)
    transfers = resource & signals.having(Trait.TRANSFERS)[rows]
    brief = np.select([transfers, resource, unknown], [BRIEF_FOR_TRANSFERS, BRIEF_FOR_WORK, 0], BRIEF)
    needed = np.maximum.reduce([for_history, np.log1p(brief / step / lasted), RESOURCE_STEP * resource])

    # What fills up has no bursts, and while it climbs there is no telling how far it will go.
    climbing = facts.ramp | (away.mean(axis=1, where=since) < STILL_CLIMBING * away[:, -1])
    filling = np.where(climbing, for_history.clip(max=RESOURCE_STEP), RESOURCE_STEP)
    return np.asarray(np.where(resource & signals.having(Trait.ACCUMULATES)[rows], filling, needed))
