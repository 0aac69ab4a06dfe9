"""What happens at the same time on several days, such as a nightly job, is no anomaly until it is clearly larger."""

import numpy as np

from detectors.frame import Flags, Floats, Ints
from detectors.seconds import DAY
from detectors.streaming.compiled import State, compiled

SLOTS = 96
DAYS = 4
MEMORY = SLOTS * (DAYS + 1)
STATE = np.dtype([("slot", "i8"), ("peaks", "f4", (MEMORY,))])
CLEARLY_LARGER = 1.2
NOTABLE = 0.5
"""An excess under this is left as it is."""
BEYOND_NOISE = 4.0
"""Spreads."""


@compiled
def twice_reached(peaks: Floats, slot: int, stride: int) -> float:
    """The second highest of the earlier days' peaks, in this slot and those either side."""
    highest = second = 0.0
    for day in range(1, DAYS + 1):
        at = slot - day * SLOTS
        peak = max(peaks[(at - stride) % MEMORY], peaks[at % MEMORY], peaks[(at + stride) % MEMORY])
        highest, second = max(highest, peak), max(second, min(highest, peak))
    return second


@compiled
def usual(state: State, sizes: Floats, notable: Flags, clock: Ints, step: int) -> Floats:
    """For each notable size, what earlier days reached at that time of day; else 0."""
    found, width = np.zeros(sizes.shape), DAY // SLOTS
    stride = max(1, step // width) if step < DAY // 4 else 0
    for series in range(len(state)):
        row = state[series]
        peaks = row["peaks"]
        for column in range(sizes.shape[1]):
            if not notable[series, column]:
                continue
            slot = clock[column] // width
            for entered in range(max(row["slot"], slot - MEMORY) + 1, slot + 1):
                peaks[entered % MEMORY] = 0
            row["slot"] = max(row["slot"], slot)
            found[series, column] = twice_reached(peaks, slot, stride)
            peaks[slot % MEMORY] = max(peaks[slot % MEMORY], sizes[series, column])
    return found


def discount(state: State, excess: Floats, clock: Ints, step: int, margin: float) -> Floats:
    """The excess, as a multiple of what is routine at that time of day where that is more than the limit."""
    return excess / np.maximum(1.0, margin * usual(state, excess, excess > NOTABLE, clock, step))


def unexplained(state: State, residuals: Floats, spread: Floats, clock: Ints, step: int) -> Floats:
    """The residuals less what is routine. A job or a sharp edge is too quick for the daily pattern, and limits that
    were learned from it would be too wide for the rest of the day."""
    sizes = np.abs(residuals)
    routine = CLEARLY_LARGER * usual(state, sizes, sizes > BEYOND_NOISE * spread, clock, step)
    left: Floats = residuals - residuals.clip(-routine, routine)
    return left
