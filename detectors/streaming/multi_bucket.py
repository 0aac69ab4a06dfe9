"""A weighted mean of the last twelve residuals, which finds a long shallow sag that no single bucket shows.

Source: Elastic, "Changes to Elastic Machine Learning Anomaly Scoring in 6.5".
"""

import numpy as np

from detectors.frame import Floats
from detectors.streaming.compiled import State, compiled
from detectors.streaming.detector import Block, Detector
from detectors.streaming.shapes import LEVELLED, Shape

BUCKETS = 12
DECAY = 0.9
WEIGHTS: Floats = DECAY ** np.arange(BUCKETS - 1, -1, -1.0)
"""Oldest bucket first."""
STATE = np.dtype([("count", "i8"), ("recent", "f8", (BUCKETS,))])


@compiled
def weighted_means(state: State, residuals: Floats, weights: Floats) -> Floats:
    means = np.full(residuals.shape, np.nan)
    for series in range(len(state)):
        row = state[series]
        recent = row["recent"]
        for column in range(residuals.shape[1]):
            if np.isnan(residuals[series, column]):
                continue
            recent[row["count"] % BUCKETS] = residuals[series, column]
            row["count"] += 1
            mean = 0.0
            for place in range(BUCKETS):
                mean += weights[place] * recent[(row["count"] + place) % BUCKETS]
            means[series, column] = mean
    return means


def deviations(state: State, block: Block) -> Floats:
    return weighted_means(state, block.unusual, WEIGHTS / WEIGHTS.sum())


MULTI_BUCKET = Detector(
    "multi-bucket", STATE, deviations, LEVELLED | Shape.SAWTOOTH, margin=4.0, single=False, follows_baseline=True
)
