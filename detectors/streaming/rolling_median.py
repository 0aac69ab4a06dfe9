"""The distance from the median of the last few points: a jump over three, a departure over sixty.

It needs no model, so it works from the first hour and on series that wander.
"""

from typing import Any

import numpy as np

from detectors.frame import Floats, Ints
from detectors.streaming.compiled import State, compiled, insert
from detectors.streaming.detector import Block, Detector
from detectors.streaming.shapes import LEVELLED, MOVING

STALE = 8
"""Windows of missing points, after which what came before says nothing of now."""


def window_state(width: int) -> np.dtype[Any]:
    return np.dtype([("count", "i8"), ("time", "i8"), ("recent", "f8", (width,)), ("ordered", "f8", (width,))])


@compiled
def from_median(state: State, values: Floats, times: Ints, step: int) -> Floats:
    deviations = np.full(values.shape, np.nan)
    for series in range(len(state)):
        row = state[series]
        recent, ordered = row["recent"], row["ordered"]
        width = len(recent)
        for column in range(values.shape[1]):
            value = values[series, column]
            if np.isnan(value):
                continue
            if times[column] - row["time"] > STALE * width * step:
                row["count"] = 0
            size, oldest = min(row["count"], width), row["count"] % width
            if size > 0:
                deviations[series, column] = value - (ordered[size // 2] + ordered[(size - 1) // 2]) / 2
            if size == width:
                size -= 1
                for place in range(size):
                    if ordered[place] >= recent[oldest]:
                        ordered[place] = ordered[place + 1]
            insert(ordered, size, value)
            recent[oldest], row["time"] = value, times[column]
            row["count"] += 1
    return deviations


def deviations(state: State, block: Block) -> Floats:
    return from_median(state, block.values, block.times, block.step)


JUMP = Detector("jump", window_state(3), deviations, MOVING, margin=1.35, sudden=True)
DEPARTURE = Detector("departure", window_state(60), deviations, LEVELLED, margin=1.8, sudden=True)
