"""What a series did before a given column: its level, and how far it moves when nothing is wrong."""

from typing import NamedTuple

import numpy as np

from detectors.frame import Floats
from detectors.rows import block_means, block_peaks, median, quantiles

HISTORY = 720
"""Columns. More would cost time and add nothing to a quantile."""
FEWEST_POINTS = 3
"""That make a level: on either side of an onset, or before a target goes."""
LEVEL_POINTS = 7
"""The level is the median of at least this many points just before the onset, so it follows a daily cycle."""
FEWEST_BLOCKS = 8
"""A short past is cut into shorter stretches, so that there are enough of them for a quantile."""
SHORTEST_MEAN = 4
"""A mean of fewer points is no steadier than its points."""
LAG_SHARE = 0.2
"""Moves are measured over this share of the time since the onset: incidents start abruptly, and drift does not."""
REACH_QUANTILE = 0.8
"""Leaves out the fifth of the past that moved most, and with it blips and earlier incidents."""
INCIDENT = 4
"""Times the median reach, from which a stretch stands out."""
FEW_INCIDENTS = 3
"""Stretches that stand out this seldom are earlier incidents, however much of a short baseline they fill."""


class Reaches(NamedTuple):
    peak_reach: Floats
    """How far it strays in a stretch as long as the one under test."""
    reach: Floats
    """The same without earlier incidents."""
    slow_reach: Floats
    """How far the mean of such a stretch moves from the one before it."""


def level_before(levels: Floats, split: int) -> Floats:
    # An odd number of points, so that the median is never halfway between the old level and the new.
    points = max(LEVEL_POINTS, (levels.shape[1] - split) // 2) | 1
    return median(levels[:, max(0, split - points) : split])


def move_lag(width: int, split: int) -> int:
    """The columns over which moves are measured."""
    return max(1, min(int((width - split) * LAG_SHARE) + 2, min(split, HISTORY) // 3))


def reaches(levels: Floats, smooth: Floats, paired: Floats, split: int, watched: int) -> Reaches:
    """The reaches up to `split`, for a test of the last `watched` columns.

    `smooth` is the levels without blips, and `paired` is the mean of each level and the one before it.
    """
    start, since = max(0, split - HISTORY), levels.shape[1] - split
    length, lag = split - start, move_lag(levels.shape[1], split)
    moves = paired[:, start + lag : split] - smooth[:, start : split - lag]
    np.abs(moves, out=moves)
    peaks = block_peaks(moves, max(1, min(watched, moves.shape[1] // FEWEST_BLOCKS)))
    peak_reach, reach = _usual_reach(peaks)

    stretch = min(since, length // FEWEST_BLOCKS)
    if stretch < SHORTEST_MEAN:
        return Reaches(peak_reach, reach, reach)
    slow_moves = np.abs(np.diff(block_means(levels[:, start:split], stretch), axis=1))
    # A handful of means understates what the next one may do.
    slow_reach = 2 * quantiles(slow_moves, REACH_QUANTILE)[0]
    return Reaches(peak_reach, reach, np.fmin(slow_reach, reach))


def _usual_reach(peaks: Floats) -> tuple[Floats, Floats]:
    typical, peak_reach = quantiles(peaks, 0.5, REACH_QUANTILE)
    reach = peak_reach.copy()
    dirty = np.flatnonzero(reach > INCIDENT * typical)
    out = peaks[dirty] > INCIDENT * typical[dirty, None]
    few = out[:, 0] + (out[:, 1:] & ~out[:, :-1]).sum(axis=1) <= FEW_INCIDENTS
    reach[dirty[few]] = quantiles(np.where(out, np.nan, peaks[dirty])[few], 1)[0]
    return peak_reach, reach
