"""Whether a change is over. Lost data or lost traffic is not recovery."""

import numpy as np

from detectors.comparison import Comparison
from detectors.frame import Flags, Ints
from detectors.presence import silent
from detectors.rows import highest, median
from detectors.signals import Signals
from detectors.streaming.bounds import hoeffding_bound

RISK = 0.05
MOSTLY_GONE = 0.35
"""The share of the move that may remain, however wide the usual range is."""
TRAFFIC_BACK = 0.5
"""The share of its earlier traffic that a ratio or percentile needs behind it."""


def recovered(signals: Signals, comparison: Comparison, rows: Ints, moment: int) -> Flags:
    """The mean of the last `moment` columns is within the Hoeffding bound of the baseline, and none is far out."""
    left = comparison.away(signals.levels, rows, np.s_[-moment:])
    bound = hoeffding_bound(2 * comparison.reach[rows], moment, RISK)
    back = (left.mean(axis=1) <= bound) & (highest(left) <= MOSTLY_GONE * comparison.peak[rows])

    symptom = signals.symptoms[rows]
    behind = signals.behind[rows]
    earlier = np.zeros(len(rows))
    for here, split in comparison.by_split(rows):
        earlier[here] = median(signals.levels[behind[here], split // 2 : split])
    gone = silent(signals)
    starved = gone[behind] | (median(signals.levels[behind, -moment:]) < TRAFFIC_BACK * earlier)
    return np.asarray(back & ~gone[rows] & ~(symptom & (behind >= 0) & starved))
