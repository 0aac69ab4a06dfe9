"""A series that has stopped reporting, allowing for how irregularly it reports."""

import numpy as np

from detectors.frame import Flags, Floats, Ints
from detectors.seconds import DAY
from detectors.streaming.compiled import State, compiled

STATE = np.dtype([("count", "i8"), ("time", "i8"), ("gap", "f8")])
LEAST_POINTS = 12
LEAST_STEPS = 5
PATIENCE = 3
"""Times its longest ordinary gap."""
FORGETTING = 0.999
"""A point, of that gap."""
DEAD = DAY


@compiled
def silent(state: State, values: Floats, times: Ints, step: int, delays: Ints) -> Flags:
    found = np.zeros(values.shape, np.bool_)
    for series in range(len(state)):
        row = state[series]
        for column in range(values.shape[1]):
            gap, patience = times[column] - row["time"], max(LEAST_STEPS * step, PATIENCE * row["gap"])
            known = row["count"] >= LEAST_POINTS
            if np.isnan(values[series, column]):
                found[series, column] = known and gap >= patience + delays[series]
                continue
            if row["count"] > 0:
                # One outage must not teach it to sit through the next.
                row["gap"] = max(FORGETTING * row["gap"], min(gap, patience) if known else gap)
            row["count"], row["time"] = row["count"] + 1, times[column]
    return found


def dead(state: State, now: int, step: int) -> Flags:
    gone: Flags = now - state["time"] > DEAD + np.maximum(LEAST_STEPS * step, PATIENCE * state["gap"])
    return gone
