"""With no earlier days to go by, tells the slow rise of the day's load from a leak."""

import numpy as np

from detectors.baseline import level_before
from detectors.comparison import Comparison
from detectors.frame import Flags, Floats, Ints, Kind
from detectors.naming import Trait
from detectors.rows import median
from detectors.seconds import HOUR
from detectors.signals import LARGEST, Signals

GRADUAL_COLUMNS, GRADUAL_SECONDS = 5, 300
"""A ramp takes longer than both, and than the window that smooths the series."""
DAILY_PACE = 3.0
"""The logarithm of the largest factor by which a daily cycle moves in an hour."""
WITH_LOAD, FILLING_WITH_LOAD = 1.5, 0.4
"""How far a series may move for each move of the load: in proportion, or far less for what fills up."""


def gradual(signals: Signals, rows: Ints, climbs: Floats) -> Flags:
    windows = np.array([max(series.window, series.resolution) for series in signals.frame.take(rows.tolist()).series])
    seconds = np.maximum(GRADUAL_SECONDS, 1.5 * windows)
    return np.asarray((climbs > GRADUAL_COLUMNS) & (climbs * signals.frame.step > seconds))


def follows_load(signals: Signals, comparison: Comparison, rows: Ints, climbs: Floats, ramp: Flags) -> Flags:
    """Whether each change is the gradual load itself, or no more than such load accounts for."""
    if not ramp.any():
        return ramp
    # Noise makes a few ramps look like steps, so when most changes are gradual all get the benefit of the doubt.
    typical = np.median(climbs) if ramp.mean() >= 0.5 else 0
    hours = np.maximum(climbs * ramp, typical) * signals.frame.step / HOUR
    fills = signals.having(Trait.ACCUMULATES)[rows]
    allowed = _load(signals, comparison, rows) * comparison.sign[rows] * np.where(fills, FILLING_WITH_LOAD, WITH_LOAD)
    is_load = ramp & signals.of_kind(Kind.TRAFFIC, Kind.OTHER)[rows]
    size = comparison.size[rows]
    return np.asarray((size <= DAILY_PACE * hours) & (is_load | (size <= allowed)))


def _load(signals: Signals, comparison: Comparison, rows: Ints) -> Floats:
    """The logarithm of the factor by which the requests behind each series moved, or else most traffic did."""
    traffic, behind = np.flatnonzero(signals.of_kind(Kind.TRAFFIC)), signals.behind[rows]
    load, levels = np.zeros(len(rows)), signals.levels[traffic]
    for here, split in comparison.by_split(rows) if len(traffic) else ():
        before, after = level_before(levels, split), median(levels[:, (split + levels.shape[1]) // 2 :])
        factors = np.ones(len(signals.levels))
        positive = np.minimum(before, after) > 1 / LARGEST
        factors[traffic[positive]] = after[positive] / before[positive]
        load[here] = np.log(np.where(behind >= 0, factors[behind], np.median(factors[traffic])))[here]
    return load
