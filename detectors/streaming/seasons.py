"""What each series did at this time on earlier days, and on this weekday in earlier weeks.

Slots follow the wall clock, so a pattern that follows people stays in place when daylight saving starts or ends.
"""

import numpy as np

from detectors.frame import Floats
from detectors.seconds import DAY
from detectors.streaming.compiled import Row, compiled, in_order

SLOTS = 48
DAYS = 28
"""Four of each weekday, so that one holiday is outvoted."""
RECENT_DAYS = 9
"""The daily pattern's sample: ordinary days outnumber two weekends."""
MEMORY = SLOTS * DAYS

STATE = np.dtype(
    [
        ("means", "f4", (MEMORY,)),
        ("slot", "i8"),
        ("total", "f8"),
        ("count", "i8"),
        ("daily", "f8", (3,)),
        ("weekly", "f8", (3,)),
    ]
)


@compiled
def middle(sample: Floats, nearest: float) -> float:
    """The median. Of two middle values, the one nearer to `nearest`, since the other may be an incident."""
    ordered = in_order(sample)
    if len(ordered) < 2:
        return np.nan
    low, high = ordered[(len(ordered) - 1) // 2], ordered[len(ordered) // 2]
    return float(low if abs(low - nearest) < abs(high - nearest) else high)


@compiled
def enter(row: Row, slot: int, stride: int) -> None:
    """Close the open slot, and look up the pattern for the new one and its two neighbours."""
    means = row["means"]
    for skipped in range(max(row["slot"], slot - MEMORY), slot):
        means[skipped % MEMORY] = np.nan
    if row["count"] > 0 and slot - row["slot"] < MEMORY:
        means[row["slot"] % MEMORY] = row["total"] / row["count"]
    known = 2 if slot == row["slot"] + stride else 0
    row["slot"], row["total"], row["count"] = slot, 0.0, 0
    sample = np.empty(RECENT_DAYS)
    for side in range(3):
        if side < known:
            row["daily"][side], row["weekly"][side] = row["daily"][side + 1], row["weekly"][side + 1]
            continue
        at = slot + (side - 1) * stride
        for day in range(RECENT_DAYS):
            sample[day] = means[(at - (day + 1) * SLOTS) % MEMORY]
        row["daily"][side] = middle(sample, 0.0)
        weeks = DAYS // 7 - (side == 0)  # The slot just closed has overwritten its oldest week.
        for week in range(weeks):
            sample[week] = means[(at - (week + 1) * 7 * SLOTS) % MEMORY]
        row["weekly"][side] = middle(sample[:weeks], row["daily"][side])


@compiled
def between(pattern: Floats, position: float) -> float:
    """Follow the line towards the nearer neighbour, so that a ramp is not a staircase."""
    neighbour = pattern[2] if position > 0 else pattern[0]
    return float(pattern[1] if np.isnan(neighbour) else pattern[1] + abs(position) * (neighbour - pattern[1]))


@compiled
def expect(row: Row, clock: int, step: int) -> tuple[float, float]:
    """The daily and the weekly pattern at this time; NaN until two earlier days or weeks have been seen."""
    width = DAY // SLOTS
    slot = clock // width
    if slot > row["slot"]:
        enter(row, slot, max(1, step // width))
    elif slot < row["slot"]:  # The clock went back: the repeated hour stands still at the end of its first pass.
        return between(row["daily"], 0.0), between(row["weekly"], 0.0)
    position = (clock % width + step / 2) / width - 0.5 if step < width else 0.0
    return between(row["daily"], position), between(row["weekly"], position)


@compiled
def remember(row: Row, value: float) -> None:
    row["total"] += value
    row["count"] += 1
