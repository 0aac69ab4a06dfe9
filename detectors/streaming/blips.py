"""Where one point alone proves little, an anomaly must be larger, or show twice in a row.

That holds for a new series, which sets records all day, and for one whose noise has a heavy tail.
"""

import numpy as np

from detectors.frame import Floats
from detectors.seconds import DAY
from detectors.streaming.budget import DEFAULT_BUDGET
from detectors.streaming.compiled import Row, State, averaged, compiled

STATE = np.dtype(
    [
        ("count", "i8"),
        ("moves", "i8"),
        ("value", "f8"),
        ("single", "f8"),
        ("jumps", "i8"),
        ("noise", "f8"),
        ("rate", "f8"),
    ]
)
"""`noise` is the size of the recent jumps, and `rate` the share of jumps that are blips."""
SHOWN = 2.0
"""A blip lingers in the detectors of many buckets, so each of the two points must go half of the way by itself."""

YOUNG = 3 * DAY
TWICE = 0.5
ONCE = 6.0
"""The shares by which a new series' limits are raised at first, for two points in a row and for a lone one."""

NOISE_MEMORY = 24
"""Points: so few that a series which is only rougher by day than by night has no blips."""
SMALLEST, LARGEST = 4.0, 10.0
"""A blip, in multiples of the noise. Trouble mostly goes further, and a heavy tail mostly does not."""
RATE_MEMORY = 4000
LIGHT_RATE = 0.008
LIGHT_A_DAY = 12
"""More blips than both of these are neither normal noise nor incidents. At twice as many, the tail is fully heavy."""
HEAVY = 1.7
"""The factor on a lone point's limit then, at the default budget: under a cubic tail, a fifth of the alarms."""
HEAVY_TAIL = 0.25
"""How much faster than a normal tail's that limit must follow the budget, as a power."""
RECORD = 1.15
"""Times the record: a lone point this large is news whatever the tail."""
RECORD_AGE = 10 * DAY
"""A cubic tail breaks a younger record more often than the budget allows, so it must be broken by more."""


@compiled
def note_jump(row: Row, jump: float) -> None:
    noise = row["noise"]
    blip = 1.0 if SMALLEST * noise < jump <= LARGEST * noise else 0.0
    row["jumps"] += 1
    row["rate"] = averaged(row["rate"], blip, row["jumps"], RATE_MEMORY)
    if noise > 0 and row["jumps"] > NOISE_MEMORY:
        jump = min(jump, SMALLEST * noise)
    row["noise"] = averaged(noise, jump, row["jumps"], NOISE_MEMORY)


@compiled
def temper(
    state: State,
    excess: Floats,
    novelty: Floats,
    single: Floats,
    jumps: Floats,
    values: Floats,
    step: int,
    budget: float,
) -> Floats:
    """`single` is the excess among the detectors of one bucket, negative below the typical value."""
    tempered = excess.copy()
    light = max(LIGHT_RATE, LIGHT_A_DAY * step / DAY)
    heavy = max(HEAVY * (DEFAULT_BUDGET / budget) ** HEAVY_TAIL, 1.0)
    for series, column in np.ndindex(excess.shape):
        row, size, shown = state[series], excess[series, column], single[series, column]
        if np.isnan(size):
            continue
        youth, tail = max(1 - row["count"] * step / YOUNG, 0.0), min(max(row["rate"] / light - 1, 0.0), 1.0)
        both = min(abs(shown), abs(row["single"])) if shown * row["single"] > 0 else 0.0
        twice = min(size, SHOWN * both) / (1 + TWICE * youth)
        once = size
        if tail > 0:
            record = max(RECORD, np.cbrt(RECORD_AGE / (row["count"] * step)))
            once = max(size / heavy**tail, min(size, novelty[series, column] / record))
        once /= 1 + ONCE * youth**2
        # The first events of a sparse series have nothing to be measured against.
        tempered[series, column] = twice if youth > 0 and 2 * row["moves"] < row["count"] else max(once, twice)
        row["moves"] += values[series, column] != row["value"]
        row["count"], row["value"], row["single"] = row["count"] + 1, values[series, column], shown
        if not np.isnan(jumps[series, column]):
            note_jump(row, float(abs(jumps[series, column])))
    return tempered
