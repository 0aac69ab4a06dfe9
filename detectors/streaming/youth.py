"""A new series sets records all day, so for its first days an anomaly must be larger, or show twice in a row."""

import numpy as np

from detectors.frame import Floats
from detectors.seconds import DAY
from detectors.streaming.compiled import State, compiled

STATE = np.dtype([("count", "i8"), ("moves", "i8"), ("value", "f8"), ("single", "f8")])
YOUNG = 3 * DAY
TWICE = 0.5
ONCE = 6.0
"""The shares by which limits are raised at first, for two points in a row and for a lone one."""
SHOWN = 2.0
"""A blip lingers in the detectors of many buckets, so each of the two points must go half of the way by itself."""


@compiled
def temper(state: State, excess: Floats, single: Floats, values: Floats, step: int) -> Floats:
    """`single` is the excess among the detectors of one bucket, negative below the typical value."""
    tempered = excess.copy()
    for series, column in np.ndindex(excess.shape):
        row, size, shown = state[series], excess[series, column], single[series, column]
        youth = 1 - row["count"] * step / YOUNG
        if youth <= 0 or np.isnan(size):
            continue
        both = min(abs(shown), abs(row["single"])) if shown * row["single"] > 0 else 0.0
        twice = min(size, SHOWN * both) / (1 + TWICE * youth)
        # The first events of a sparse series have nothing to be measured against.
        once = size / (1 + ONCE * youth**2) if 2 * row["moves"] >= row["count"] else 0.0
        tempered[series, column] = max(once, twice)
        row["moves"] += values[series, column] != row["value"]
        row["count"], row["value"], row["single"] = row["count"] + 1, values[series, column], shown
    return tempered
