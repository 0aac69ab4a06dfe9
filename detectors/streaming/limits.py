"""How far a deviation must go to raise an alarm, learned from the largest deviation of each earlier stretch.

Quantiles of those peaks are what cleans the past: incidents fill the top ranks and leave the median alone.
Rises and falls have their own limits. Stretches start short and double, so a new series is watched within an hour.
"""

import numpy as np

from detectors.frame import Floats, Ints
from detectors.seconds import HOUR
from detectors.streaming.budget import DEFAULT_BUDGET
from detectors.streaming.compiled import TINY, Row, State, compiled, in_order, quantile

STRETCHES = 48
LEAST_POINTS = 240
"""In a stretch, for its peak to mean something."""
LEAST_SUDDEN = 96
"""Fewer do for the sudden moves of a periodic series: each is a new draw, and its pattern outweighs any bursts."""
STATE = np.dtype(
    [
        ("count", "i8"),
        ("doublings", "i8"),
        ("filled", "i8"),
        ("spilled", "i8"),
        ("maturity", "i8"),
        ("peak", "f8", (2,)),
        ("median", "f8", (2,)),
        ("limit", "f8", (2,)),
        ("record", "f8", (2,)),
        ("spikes", "f8", (2,)),
        ("pending", "f8", (2,)),
        ("peaks", "f4", (2, STRETCHES)),
    ]
)
BEYOND_RECORD = 1.25
"""This much beyond the highest peak is an anomaly, whatever the margin says."""
RECORD_SLACK = 0.2
"""Of the way from the median peak to the highest: where peaks vary, a new record is less of a surprise."""
FAMILIAR = 0.6
"""A deviation under this share of what one stretch in ten reaches is no news."""
FAMILIAR_AT_FIRST = 1.3
"""While stretches are short, what one in ten reaches comes far more often than any budget allows."""
MATURING = 0.975
"""A stretch, from the one to the other. Any faster, and a nightly job would seem to have grown clearly larger."""
ORDINARY = 0.5
"""The most excess that a median peak may have. It is calm, or a square wave's alarm would never close."""
SPIKY = 2.0
"""A series whose median peak is this many times its low ones spikes by nature, and is remembered for longer."""
AFTER_OUTAGE = 2.5
"""Stands in for the growth of peaks whose lowest are 0: days without a move say nothing of the noise."""
SMALL_SPIKE = 0.3
"""Of its second largest spike: anything less is no news."""
FADING = 0.99
"""Of that spike, a stretch: it halves in about three weeks."""
YOUTH = 0.6
"""Raises a new series' limits, by 40% at first and by 3% in the end."""
RECORD_DELAY = 24
"""Points before a peak counts as the record, so that an anomaly's first points do not outrank its later ones."""
INCIDENT = 3.0
"""The excess at a stretch's end from which the next is taken as part of the same incident."""
MOST_SPILLED = 6
"""Stretches, or a day, after which an incident that goes on is learned from after all."""
NORMAL_TAIL = 0.1
"""For normal noise, a tenth of the alarms takes a limit ten to this power higher."""
LARGEST = 1e6
"""Multiples of a limit. A rise from zero would otherwise be infinite."""
LARGEST_PEAK = 1e35
"""Within single precision."""


def stretch_for(step: int, least: int = LEAST_POINTS) -> int:
    """Points in a full stretch: a third of a day, so that most hold no incident."""
    return max(8 * HOUR // step, least)


@compiled
def learn(row: Row, margin: float, budget: float, length: int, full: bool, tame: bool) -> None:
    row["maturity"] += full
    familiar = max(FAMILIAR, FAMILIAR_AT_FIRST * MATURING ** row["maturity"])
    for side in range(2):
        peaks = in_order(row["peaks"][side, : row["filled"]])
        low, median, high, top = quantile(peaks, 0.1), quantile(peaks, 0.5), quantile(peaks, 0.9), peaks[-1]
        if full and low == 0 < median:
            low = median / AFTER_OUTAGE
        # The lower ranks hold no incidents, and how fast they grow tells how heavy the tail is.
        growth = (median + TINY) / (low + TINY)
        spiky = median >= SPIKY * low
        row["spikes"][side] = max(FADING * row["spikes"][side], peaks[-2] if spiky else 0.0)
        limit = min(margin * growth * median, BEYOND_RECORD * top + RECORD_SLACK * (top - median))
        limit = max(limit, familiar * high, SMALL_SPIKE * row["spikes"][side])
        if tame:
            limit = margin * median if full else max(margin * median, limit)
        # The first few dozen points say little of what the next thousand will hold.
        row["limit"][side] = limit * (DEFAULT_BUDGET / budget) ** NORMAL_TAIL * (1 + YOUTH / np.sqrt(length))
        row["median"][side] = median
        if full:
            row["record"][side] = top


@compiled
def close_stretch(row: Row, full: bool, spilled: bool) -> None:
    peaks = row["peaks"]
    for side in range(2):
        # An incident that spills into later stretches counts once.
        peak = min(row["peak"][side], row["median"][side]) if spilled else row["peak"][side]
        peaks[side, row["filled"]], row["peak"][side] = peak, 0.0
    row["count"], row["filled"] = 0, row["filled"] + 1
    if row["filled"] < STRETCHES:
        return
    row["filled"] = STRETCHES - 1 if full else STRETCHES // 2
    row["doublings"] += not full
    for side in range(2):
        for place in range(row["filled"]):
            peaks[side, place] = (
                peaks[side, place + 1] if full else max(peaks[side, 2 * place], peaks[side, 2 * place + 1])
            )


@compiled
def excess(size: float, median: float, limit: float) -> float:
    ratio = size / limit
    if ratio >= 1 or median <= ORDINARY * limit:
        return min(ratio, LARGEST)
    return ORDINARY * size / median if size <= median else 1 - (1 - ORDINARY) * (limit - size) / (limit - median)


@compiled
def judge(
    state: State, deviations: Floats, floor: Floats, margin: float, budget: float, stretches: Ints, tame: bool
) -> Floats:
    """Each deviation's size as a multiple of its limit (the excess) and of the record (the novelty).

    `tame` deviations are logs, with no heavy tail to allow for.
    """
    found = np.full((2, *deviations.shape), np.nan)
    for series in range(len(state)):
        row, stretch = state[series], stretches[series]
        peak, limit, record, pending = row["peak"], row["limit"], row["record"], row["pending"]
        for column in range(deviations.shape[1]):
            deviation, least = deviations[series, column], floor[series, column]
            if np.isnan(deviation):
                continue
            side, size = int(deviation < 0), min(abs(deviation), LARGEST_PEAK)
            if row["filled"] >= STRETCHES // 2:
                found[0, series, column] = excess(size, row["median"][side], max(limit[side], least))
                found[1, series, column] = min(size / max(record[side], least), LARGEST)
            peak[side] = max(peak[side], size)
            row["count"] += 1
            length = min(2 << row["doublings"], stretch)
            if row["count"] % min(RECORD_DELAY, length) == 0:
                for each in range(2):
                    record[each], pending[each] = max(record[each], pending[each]), peak[each]
            if row["count"] >= length:
                close_stretch(row, length == stretch, 0 < row["spilled"] <= min(MOST_SPILLED, 3 * stretch // length))
                row["spilled"] = row["spilled"] + 1 if found[0, series, column] > INCIDENT else 0
                if row["filled"] >= STRETCHES // 2:
                    learn(row, margin, budget, length, length == stretch, tame)
    return found


def rescale(state: State, factors: Floats) -> None:
    """As if each series had always been this many times as noisy."""
    rows = np.flatnonzero(factors != 1)
    for field in ("median", "limit", "record", "spikes", "peak", "pending"):
        state[field][rows] *= factors[rows, None]
    state["peaks"][rows] = np.minimum(state["peaks"][rows] * factors[rows, None, None], LARGEST_PEAK)
