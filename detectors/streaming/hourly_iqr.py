"""Fences around the quartiles of each hour of the day, from earlier days.

The baseline has taken out the daily or weekly pattern, so the morning ramp is no anomaly; the fences add that
a series may be calm at night and rough at noon. Source: Netflix's talk on real-time root cause analysis.
"""

import numpy as np
from numba.extending import register_jitable

from detectors.frame import Floats, Ints
from detectors.seconds import HOUR
from detectors.streaming.bounds import iqr_fences
from detectors.streaming.compiled import State, compiled, in_order, quantile
from detectors.streaming.detector import Block, Detector
from detectors.streaming.shapes import Shape

register_jitable(iqr_fences)

SAMPLE = 32
SAMPLE_EVERY = HOUR // 4
"""Seconds, so the sample spans eight days."""
LEAST_SAMPLE = 12
STATE = np.dtype(
    [("samples", "f4", (24, SAMPLE)), ("counts", "i8", (24,)), ("sampled", "i8"), ("low", "f8"), ("high", "f8")]
)


@compiled
def against_fences(state: State, residuals: Floats, spread: Floats, clock: Ints) -> Floats:
    deviations = np.full(residuals.shape, np.nan)
    for series in range(len(state)):
        row = state[series]
        for column in range(residuals.shape[1]):
            residual, time = residuals[series, column], clock[column]
            if np.isnan(residual):
                continue
            if time // SAMPLE_EVERY != row["sampled"] // SAMPLE_EVERY:
                hour = time // HOUR % 24
                sample, count = row["samples"][hour], row["counts"][hour]
                if time // HOUR != row["sampled"] // HOUR:
                    row["low"] = row["high"] = np.nan
                    if count >= LEAST_SAMPLE:
                        ordered = in_order(sample[:count])
                        row["low"], row["high"] = iqr_fences(quantile(ordered, 0.25), quantile(ordered, 0.75))
                sample[count % SAMPLE] = residual
                row["counts"][hour] += 1
                row["sampled"] = time
            if not np.isnan(row["low"]):
                # A small sample's quartiles can lie close together by chance.
                reach = (row["high"] - row["low"]) / 2 + 2 * spread[series, column]
                deviations[series, column] = (residual - (row["low"] + row["high"]) / 2) / reach
    return deviations


def deviations(state: State, block: Block) -> Floats:
    return against_fences(state, block.unusual, block.spread, block.clock)


HOURLY_IQR = Detector("hourly IQR", STATE, deviations, Shape.PERIODIC, margin=2.0, bounded=True, follows_baseline=True)
