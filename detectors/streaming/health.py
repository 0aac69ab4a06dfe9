"""One score for each component, from all its metrics.

Two distances are taken, each judged against its own past, so that neither grows with the number of metrics.
"Together" standardises the metrics' jumps, damps them with a log, and keeps one dimension of the last few columns.
"Lasting" is the worst metric that has stayed beyond its own limits, so that one metric's step counts and its blip
does not. Source: Overseer Labs, "Our challenges in building a useful anomaly detection system".
"""

from dataclasses import dataclass

import numpy as np

from detectors.frame import Flags, Floats, Ints
from detectors.streaming import alarms, limits, routine
from detectors.streaming.compiled import TINY, Row, State, averaged, compiled
from detectors.streaming.detector import Block
from detectors.streaming.memory import Memory

COLUMNS = 3
LASTING_POINTS = 3
"""More than a blip, and soon enough to matter."""
METRIC_STATE = np.dtype(
    [
        ("jumps", "i8"),
        ("variance", "f8"),
        ("damped", "f8", (COLUMNS,)),
        ("count", "i8"),
        ("excess", "f8", (LASTING_POINTS,)),
    ]
)
LAYOUT = {"together": limits.STATE, "lasting": limits.STATE, "routine": routine.STATE, "alarms": alarms.STATE}

VARIANCE_MEMORY = 2000
LEAST_JUMPS = 24
"""Before a variance means anything."""
SIGMAS = 7.0
"""The unit of a standardised jump. The log damps what is larger."""
LARGEST_JUMP = 10.0
"""Units. Beyond it, what counts is how many metrics jump."""
LEAD = 2.0
"""The largest jump counts as no more than this many times the second, so that a lone blip is ignored."""
POWER_STEPS = 4
"""Enough for a matrix this small, with no negative entry."""
TOGETHER_MARGIN = 1.4
"""Times the median peak."""
LEAST_TOGETHER = 0.15
"""Where every metric is still, this much must move: two of a hundred, say, by two units or more."""
LARGEST_LASTING = 5.0
"""Low, so that it falls silent in a component where some metric or other steps most days."""
LASTING_MARGIN = 4.0
LEAST_LASTING = 1.0
"""A metric within its own limits raises no alarm for its component."""
CLEARLY_LARGER = 1.05
"""Than a routine job's distance. It is small because the distance is a log."""


@dataclass(frozen=True)
class Health:
    score: Floats
    alarm: Flags
    """Components by time."""
    contribution: Floats
    """Series by time."""


@compiled
def standardised(state: State, jumps: Floats, floor: Floats) -> Floats:
    """The log of each jump's size, in its metric's own unit."""
    found = np.full(jumps.shape, np.nan)
    for series, column in np.ndindex(jumps.shape):
        row: Row = state[series]
        size = float(abs(jumps[series, column]))
        if np.isnan(size):
            continue
        unit = SIGMAS * np.sqrt(row["variance"])
        if row["jumps"] >= LEAST_JUMPS:
            found[series, column] = np.log1p(min(size / max(unit, floor[series, column]), LARGEST_JUMP))
            if unit > floor[series, column]:  # One wild value must not deafen it for days.
                size = min(size, LARGEST_JUMP * unit)
        row["jumps"] += 1
        row["variance"] = averaged(row["variance"], size**2, row["jumps"], VARIANCE_MEMORY)
    return found


@compiled
def lasting_excess(state: State, excess: Floats) -> Floats:
    """The least of each metric's last few excesses."""
    lasting = np.full(excess.shape, np.nan)
    for series, column in np.ndindex(excess.shape):
        if not np.isnan(excess[series, column]):
            row = state[series]
            row["excess"][row["count"] % LASTING_POINTS] = excess[series, column]
            row["count"] += 1
            lasting[series, column] = min(row["excess"].min(), LARGEST_LASTING)
    return lasting


@compiled
def add_column(state: State, rows: Ints, jumps: Floats, products: Floats) -> int:
    """Fill `products` with those of the last few columns with each other, and count the metrics that took part."""
    highest = second = 0.0
    for series in rows:
        if jumps[series] > second:
            highest, second = max(highest, jumps[series]), min(highest, jumps[series])
    products[:], count = 0.0, 0
    for series in rows:
        if np.isnan(jumps[series]):
            continue
        damped, count = state[series]["damped"], count + 1
        for age in range(COLUMNS - 1, 0, -1):
            damped[age] = damped[age - 1]
        damped[0] = min(jumps[series], LEAD * second)
        for one, other in np.ndindex(products.shape):
            products[one, other] += damped[one] * damped[other]
    return count


@compiled
def together(state: State, jumps: Floats, members: Ints, bounds: Ints) -> Floats:
    """The root mean square of the newest column, in the best rank-one approximation of the last few."""
    found = np.empty((len(bounds) - 1, jumps.shape[1]))
    products, direction, image = np.empty((COLUMNS, COLUMNS)), np.empty(COLUMNS), np.empty(COLUMNS)
    for component, column in np.ndindex(found.shape):
        count = add_column(state, members[bounds[component] : bounds[component + 1]], jumps[:, column], products)
        direction[:], eigenvalue = 1.0, 0.0
        for _ in range(POWER_STEPS):
            image[:] = 0.0
            for one, other in np.ndindex(products.shape):
                image[one] += products[one, other] * direction[other]
            eigenvalue = 0.0
            for entry in image:
                eigenvalue = np.hypot(eigenvalue, entry)
            np.divide(image, eigenvalue + TINY, direction)
        found[component, column] = np.sqrt(eigenvalue / count) * direction[0]
    return found


def assess(
    memory: Memory, metrics: State, owners: Ints, jumps: Floats, excess: Floats, block: Block, budget: float
) -> Health:
    """`owners` gives each metric's row in `memory`. Muted metrics come as NaN."""
    members = np.argsort(owners, kind="stable")
    bounds = np.searchsorted(owners[members], np.arange(len(memory.rows) + 1))
    damped = standardised(metrics, jumps, block.floor)
    # Many metrics bring many incidents, and the median stretch must hold none.
    stretches = np.full(len(memory.rows), limits.stretch_for(block.step) // 2)

    def judged(name: str, distance: Floats, least: float, margin: float, tame: bool) -> Floats:
        return limits.judge(memory[name], distance, np.full(distance.shape, least), margin, budget, stretches, tame)

    jointly = judged("together", together(metrics, damped, members, bounds), LEAST_TOGETHER, TOGETHER_MARGIN, True)
    jointly[0] = routine.discount(memory["routine"], jointly[0], block.clock, block.step, CLEARLY_LARGER)
    lasting = np.fmax.reduceat(lasting_excess(metrics, excess)[members], bounds[:-1])
    # Squared, the damped distance is on the scale of the others again.
    worst, novelty = np.fmax(
        jointly * np.fmax(jointly, 1), judged("lasting", lasting, LEAST_LASTING, LASTING_MARGIN, False)
    )

    squares = np.fmax(np.fmax(np.log1p(excess), damped), 0) ** 2
    contribution = squares / (np.add.reduceat(squares[members], bounds[:-1])[owners] + TINY)
    # On a log scale most real trouble is just past the limit, so marginal alarms are no cause for caution here.
    worst, alarm = alarms.hold(memory["alarms"], worst, block.times, block.step, np.inf)
    return Health(alarms.score(worst, novelty), alarm, contribution)
