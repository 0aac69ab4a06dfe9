"""Memory, disks and handles that fill so slowly that no single stretch stands out.

The troughs are what count, so that the teeth of a garbage collector are ignored and a leak beneath them is not.
"""

import numpy as np

from detectors.baseline import FEWEST_POINTS, HISTORY, LEVEL_POINTS
from detectors.comparison import LEVEL_FLOOR, Comparison
from detectors.frame import Flags, Floats, Ints, Kind
from detectors.naming import Trait
from detectors.rows import block_peaks, highest, lowest, median
from detectors.signals import LARGEST, Signals

STAGES = 10
"""A leak climbs in every one of these parts of its span, which a series that wanders all but never does."""
STEADY = 0.25
"""The least climb in each, as a share of the average."""
LEAST_GROWTH = 0.25
"""Over the whole span, as a share of where it began. Caches grow by less."""
RANGE_IN_REACHES = 6
"""The whole range of a series that wanders is about this many times its usual reach."""
SPAN_GROWTH = 1.3
"""Spans are tried this far apart, so that the climb nearly fills one of them."""


def leaks(signals: Signals, otherwise: Comparison, page: int, moment: int) -> tuple[Flags, Comparison]:
    """Which series are leaking, and `otherwise` with those compared from where their steady climb began."""
    fills = signals.of_kind(Kind.SATURATION) & signals.having(Trait.ACCUMULATES)
    # A new instance fills its caches, which is no leak.
    rows = np.flatnonzero(fills & (signals.worse != 0) & (signals.first <= signals.lateness))
    sign, width = signals.worse[rows], signals.levels.shape[1]
    filling = signals.levels[rows, -HISTORY:] * sign[:, None]
    leaking, found = np.zeros(len(fills), dtype=bool), otherwise.copy()
    leaking[_fuller_than_ever(signals, rows, page, moment, found)] = True
    longest = filling.shape[1] // (STAGES + 1)
    for stage in sorted({int(longest / SPAN_GROWTH**power) for power in range(20)} - {0, 1}):
        span = stage * (STAGES + 1)
        troughs = -block_peaks(-filling[:, -span:], stage)
        rise = troughs[:, -1] - troughs[:, 0]
        steady = (np.diff(troughs, axis=1) > STEADY * rise[:, None] / STAGES).all(axis=1)
        here = np.flatnonzero(steady & (rise >= LEAST_GROWTH * np.abs(troughs[:, 0])))
        # The long tooth of a saw, or a refill after a restart, only gets back to where it has been.
        earlier = highest(filling[here, : filling.shape[1] - span + 1])
        here = here[~(troughs[here, -1] - earlier < rise[here] / STAGES)]
        leaking[rows[here]] = True
        _mark(signals, found, rows[here], width - span + stage, troughs[here, 0], rise[here], rise[here] / STAGES)
    return leaking, found


def _fuller_than_ever(signals: Signals, rows: Ints, page: int, moment: int, found: Comparison) -> Ints:
    """Marks those that have left their whole past behind since the page, however that wandered."""
    filling = signals.levels[rows, max(0, page - HISTORY) :] * signals.worse[rows, None]
    past = filling[:, : min(page, HISTORY)]
    top, now = highest(past), lowest(filling[:, -max(FEWEST_POINTS, moment // 3) :])
    span = top - lowest(past)
    here = np.flatnonzero(
        (now - top > span) & (median(past[:, -LEVEL_POINTS:]) != 0) & (now - top >= LEAST_GROWTH * np.abs(top))
    )
    before = median(past[here, -LEVEL_POINTS:])
    reach = span[here] / RANGE_IN_REACHES + LEVEL_FLOOR * np.abs(before)
    _mark(signals, found, rows[here], page, before, now[here] - before, reach)
    return rows[here]


def _mark(
    signals: Signals, found: Comparison, rows: Ints, split: int, before: Floats, rise: Floats, reach: Floats
) -> None:
    """Rewrites these rows in place. `before` is signed so that fuller is higher."""
    found.split[rows], found.held[rows], found.lasting[rows] = split, signals.levels.shape[1] - split, 1
    found.sign[rows], found.before[rows] = signals.worse[rows], before * signals.worse[rows]
    found.move[rows] = found.peak[rows] = rise
    found.reach[rows] = found.slow_reach[rows] = reach
    lower = np.minimum(np.abs(before), np.abs(before + rise))
    found.size[rows] = np.log1p(rise / (lower + rise / STAGES + 1 / LARGEST))
