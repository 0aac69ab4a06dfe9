"""A frame on the scales on which its series can be compared."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from detectors.frame import Bad, Flags, Floats, Frame, Ints, Kind
from detectors.naming import Trait, traits
from detectors.rows import batches, first_and_last, highest, hold, lowest
from detectors.traffic import ROUNDING, traffic_rows
from detectors.turnover import inherit_baselines

Item = TypeVar("Item", bound=Hashable)

KINDS = list(Kind)
WORSE = {Bad.UP: 1, Bad.DOWN: -1, Bad.EITHER: 0}
WHOLE = {"ratio": 1.0, "percent": 100.0}
"""All of something, by unit."""
FEW_FAILURES = 0.001
"""A share of failed requests that nobody would be paged for."""
FEW_REPLICAS = 0.1
"""A share of instances that any rollout takes away."""
IDLE = 0.01
"""A share of a resource that is as good as none."""
IDLE_DISK = 1e6
"""Bytes that any disk moves without noticing."""
STEPPED = 0.8
"""A series that moves on a smaller share of its columns than this may be a count of few things."""
FEWEST_STEPS = 4
"""Fewer may be an earlier incident and this one, each in a single step of any size."""
LARGEST = 1e50
"""Beyond this a value is a sentinel, and sums of such would overflow."""


@dataclass(frozen=True)
class Signals:
    """Each array has an entry, or a row, for each series of the frame."""

    frame: Frame
    levels: Floats
    """Latency as its logarithm, success as the share that failed, the rest as it came. Gaps hold the last level."""
    seen: Flags
    first: Ints
    last: Ints
    """The first and last column with a point."""
    first_level: Ints
    """The first column with a level, which may be inherited from its siblings."""
    lateness: Ints
    """The columns by which the last point of a healthy series may trail the frame."""
    logged: Flags
    ceiling: Floats
    """What full success reads as; NaN unless the series measures success."""
    slight: Floats
    """A level too small to matter, where the meaning of the series says so; otherwise 0."""
    grain: Floats
    """One event or item, for a series that moves in whole steps; otherwise close to 0."""
    floor: Floats
    """The least move that matters, in the series' own unit, where its provider says so."""
    whole: Floats
    """What all of it reads as; NaN unless it is a share."""
    traits: Ints
    worse: Ints
    """1 where a higher level is worse, -1 where a lower one is, 0 for either."""
    kind: Ints
    metric: Ints
    component: Ints
    components: Sequence[str]
    behind: Ints
    """The row that counts the requests behind it, or -1."""

    def of_kind(self, *kinds: Kind) -> Flags:
        return np.array([kind in kinds for kind in KINDS])[self.kind]

    @property
    def symptoms(self) -> Flags:
        """What users feel, and what travels up to callers."""
        return self.of_kind(Kind.LATENCY, Kind.ERRORS)

    def having(self, trait: Trait) -> Flags:
        return _having(self.traits, trait)

    def to_levels(self, values: Floats, rows: Ints) -> Floats:
        """Other values of these series, such as yesterday's, on the same scales."""
        return _levels(values, self.logged[rows], self.ceiling[rows])

    def to_values(self, levels: Floats, rows: Ints) -> Floats:
        """One level for each of these series, back in its own unit."""
        values = np.where(np.isnan(self.ceiling[rows]), levels, (1 - levels) * self.ceiling[rows])
        return np.asarray(np.exp(levels.clip(max=np.log(LARGEST)), out=values, where=self.logged[rows]))


def prepare(frame: Frame) -> Signals:
    series = frame.series
    kind = np.array([KINDS.index(one.kind) for one in series])
    worse = np.array([WORSE[one.bad] for one in series])
    errors = kind == KINDS.index(Kind.ERRORS)
    success = errors & (worse < 0)
    logged = kind == KINDS.index(Kind.LATENCY)
    # Lag and offsets can be negative, and have no logarithm.
    logged[logged] = ~(frame.values[logged] < 0).any(axis=1)
    ceiling = np.full(len(series), np.nan)
    measured = frame.values[success]
    ceiling[success] = highest(np.where((measured > 1 / LARGEST) & (measured < LARGEST), measured, np.nan))

    levels, seen = np.empty(frame.values.shape), np.empty(frame.values.shape, dtype=bool)
    for rows in batches(levels):
        scaled = _levels(frame.values[rows], logged[rows], ceiling[rows])
        levels[rows], seen[rows] = hold(scaled), ~np.isnan(scaled)
    first, last = first_and_last(seen)
    inherit_baselines(levels, series, first)
    components, component = numbered(one.component for one in series)
    names, name = numbered(one.name for one in series)
    named = np.array([traits(one) for one in names], dtype=np.int64)[name]
    whole = np.array([WHOLE.get(one.unit, np.nan) for one in series])
    floor, in_bytes = np.array([one.floor for one in series]), [one.unit.startswith("bytes") for one in series]
    slight = np.select(
        [success & _having(named, Trait.REPLICAS), success, errors, kind != KINDS.index(Kind.LATENCY)],
        [FEW_REPLICAS, FEW_FAILURES, whole * FEW_FAILURES, whole * IDLE],
    )
    # One crash or one lost instance is news, however often the count has moved by one.
    countable = ~logged & ~success & ~(errors & _having(named, Trait.CRASHES))
    return Signals(
        frame=frame,
        levels=levels,
        seen=seen,
        first=first,
        last=last,
        first_level=np.isnan(levels).argmin(axis=1),
        lateness=np.array([-(-(one.delay + 2 * max(one.resolution, frame.step)) // frame.step) for one in series]),
        logged=logged,
        ceiling=ceiling,
        slight=np.nan_to_num(slight),
        grain=np.concatenate([_grain(levels[rows]) for rows in batches(levels)]) * countable,
        floor=np.where(floor == 0, IDLE_DISK * (_having(named, Trait.TRANSFERS) & in_bytes), floor),
        whole=whole,
        traits=named,
        worse=np.where(np.isnan(ceiling), worse, 1),
        kind=kind,
        metric=name * len(KINDS) + kind,
        component=component,
        components=components,
        behind=traffic_rows(frame),
    )


def numbered(items: Iterable[Item]) -> tuple[list[Item], Ints]:
    """The distinct items, and the place of each item among them."""
    numbers: dict[Item, int] = {}
    found = [numbers.setdefault(item, len(numbers)) for item in items]
    return list(numbers), np.array(found, dtype=np.int64)


def _having(named: Ints, trait: Trait) -> Flags:
    return np.asarray(named & trait.value > 0)


def _levels(values: Floats, logged: Flags, ceiling: Floats) -> Floats:
    levels = np.where(np.abs(values) < LARGEST, values, np.nan).astype(np.float64, copy=False)
    latencies = levels[logged]
    # A latency of zero means that there were no requests to time.
    levels[logged] = np.log(np.where(latencies > 0, latencies, np.nan))
    success = ~np.isnan(ceiling)
    levels[success] = 1 - levels[success] / ceiling[success, None]
    return levels


def _grain(levels: Floats) -> Floats:
    moves = (levels[:, 1:] != levels[:, :-1]).sum(axis=1)
    rows = np.flatnonzero(moves < STEPPED * levels.shape[1])
    steps, grain = np.diff(levels[rows], axis=1), np.zeros(len(levels))
    # A steady climb moves in equal steps too, but never back.
    wanders, steps = (steps > 0).any(axis=1) & (steps < 0).any(axis=1), np.abs(steps)
    steps[steps <= ROUNDING * np.abs(levels[rows, 1:])] = np.nan
    grain[rows] = np.where(wanders & ((steps > 0).sum(axis=1) >= FEWEST_STEPS), lowest(steps), 0)
    return grain
