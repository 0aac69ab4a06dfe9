"""What every streaming detector is given, and what it says about itself."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from detectors.frame import Floats, Ints
from detectors.streaming.compiled import State
from detectors.streaming.shapes import Shape


@dataclass(frozen=True)
class Block:
    """New columns, series by time."""

    step: int
    times: Ints
    clock: Ints
    """Each column's wall-clock time, as seconds since 1970 in the team's time zone."""
    values: Floats
    level: Floats
    """The slow average."""
    residuals: Floats
    """The values less what is typical at that time."""
    unusual: Floats
    """The residuals less what is routine at that time of day."""
    spread: Floats
    """The usual size of a residual. Never zero."""
    floor: Floats
    """The smallest move worth telling."""
    risk: float
    """The chance of a false alarm that one detector may take at one point."""
    traits: State
    """A row for each series, as `traits.STATE` describes."""


@dataclass(frozen=True)
class Detector:
    """Turns values into signed deviations. How large a deviation raises an alarm is learned from each series' past."""

    name: str
    state: np.dtype[Any]
    deviations: Callable[[State, Block], Floats]
    """Advances the state. NaN where it cannot tell."""
    suits: Shape
    margin: float
    """Its limit, as a multiple of the largest deviation in an ordinary stretch. Chosen on labelled series: low for
    sudden moves, which are trouble each time, and high for slow ones, which seldom are unless they set a record."""
    bounded: bool = False
    """Deviations are multiples of a bound from theory, so never alarming below 1. Otherwise they are in the
    series' own unit."""
    single: bool = True
    """It judges one bucket, not a run of them."""
    sudden: bool = False
    """It compares a point with those just before it."""
    retrain: Callable[[State], None] | None = None
    follows_baseline: bool = False
    """It remembers residuals, so it starts again when the baseline is moved to a new level."""
