"""What the sequential loops share. Each keeps its state in a record array, one row a series, that starts as zeros."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from detectors.frame import Floats

State = NDArray[Any]
Row = Any
"""One record of a state."""
Function = TypeVar("Function", bound=Callable[..., Any])

TINY = 1e-30
"""Stands in for the spread of a series that has only ever been zero."""


def compiled(function: Function) -> Function:
    return cast(Function, numba.njit(cache=True, error_model="numpy")(function))


@compiled
def quantile(ordered: Floats, share: float) -> float:
    """The nearest rank: interpolating would let one outlier leak into a small sample's quantile."""
    return float(ordered[int(share * (len(ordered) - 1) + 0.5)])


@compiled
def in_order(sample: NDArray[Any]) -> Floats:
    """A sorted copy without the missing values. Samples hold a few dozen, where insertion is the fastest sort."""
    ordered, size = np.empty(len(sample)), 0
    for value in sample:
        if not np.isnan(value):
            insert(ordered, size, value)
            size += 1
    return ordered[:size]


@compiled
def insert(ordered: Floats, size: int, value: float) -> None:
    """Add a value to the first `size`, which are sorted."""
    while size > 0 and ordered[size - 1] > value:
        ordered[size] = ordered[size - 1]
        size -= 1
    ordered[size] = value


@compiled
def averaged(mean: float, value: float, count: int, memory: float) -> float:
    """The plain mean of `count` values at first, and then one that forgets over `memory` values."""
    return mean + (value - mean) / min(count, memory)
