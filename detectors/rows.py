"""Statistics along each row of a matrix with gaps. NumPy's own NaN-aware quantiles loop over rows in Python."""

from functools import reduce

import numpy as np

from detectors.frame import Flags, Floats, Ints

BATCH = 250_000
"""Cells worked on at a time, so that intermediate results stay in the processor's cache."""


def batches(values: Floats) -> list[slice]:
    size = max(1, BATCH // max(1, values.shape[1]))
    return [slice(row, row + size) for row in range(0, len(values), size)]


def quantiles(values: Floats, *shares: float) -> list[Floats]:
    """Each row's quantiles over the points that it has; NaN for a row with none.

    >>> quantiles(np.array([[1.0, np.nan, 3.0], [np.nan, np.nan, np.nan]]), 0.5)
    [array([ 2., nan])]
    """
    if not values.shape[1]:
        return [np.full(len(values), np.nan) for _ in shares]
    ordered = np.sort(values, axis=1)
    rows: slice | Ints = slice(None)
    last = np.array(values.shape[1] - 1)
    if np.isnan(ordered[:, -1]).any():
        rows, last = np.arange(len(values)), (last - np.isnan(ordered).sum(axis=1)).clip(0)
    found = []
    for share in shares:
        place = share * last
        below, above = ordered[rows, place.astype(int)], ordered[rows, np.ceil(place).astype(int)]
        found.append(below + (above - below) * (place % 1))
    return found


def median(values: Floats) -> Floats:
    return quantiles(values, 0.5)[0]


def highest(values: Floats) -> Floats:
    return np.asarray(np.fmax.reduce(values, axis=1, initial=np.nan))


def lowest(values: Floats) -> Floats:
    return np.asarray(np.fmin.reduce(values, axis=1, initial=np.nan))


def first_and_last(seen: Flags) -> tuple[Ints, Ints]:
    """Each row's first and last true column; the width and -1 for a row with none."""
    width, any_seen = seen.shape[1], seen.any(axis=1)
    return np.where(any_seen, seen.argmax(axis=1), width), np.where(any_seen, width - 1 - seen[:, ::-1].argmax(1), -1)


def last_run(flags: Flags, length: int) -> Ints:
    """The column at which each row's last `length` true columns in a row begin; -1 for a row with none.

    >>> last_run(np.array([[True, True, True, False, True], [True, False, True, False, True]]), 2)
    array([ 1, -1])
    """
    counts = np.pad(flags, ((0, 0), (1, 0))).cumsum(axis=1)
    runs = counts[:, length:] - counts[:, :-length] == length
    return np.asarray((runs * np.arange(1, runs.shape[1] + 1)).max(axis=1, initial=0) - 1)


def hold(values: Floats) -> Floats:
    """A copy in which each gap carries the value before it.

    >>> hold(np.array([[np.nan, 1.0, np.nan, 2.0]]))
    array([[nan,  1.,  1.,  2.]])
    """
    held, missing = values.copy(), np.isnan(values)
    gappy = np.flatnonzero(missing.any(axis=1))
    source = np.maximum.accumulate(np.where(missing[gappy], 0, np.arange(values.shape[1])), axis=1)
    held[gappy] = np.take_along_axis(values[gappy], source, axis=1)
    return held


def without_blips(values: Floats) -> Floats:
    """The median of each point and its two neighbours; the ends stay as they are.

    >>> without_blips(np.array([[1.0, 9.0, 1.0, 5.0, 5.0]]))
    array([[1., 1., 5., 5., 5.]])
    """
    left, middle, right = values[:, :-2], values[:, 1:-1], values[:, 2:]
    smooth = values.copy()
    smooth[:, 1:-1] = np.fmax(np.fmin(left, middle), np.fmin(np.fmax(left, middle), right))
    return smooth


def block_peaks(values: Floats, length: int) -> Floats:
    """The highest of every `length` columns, counted back from the last."""
    return reduce(np.fmax, _interleaved(values, length))


def block_means(values: Floats, length: int) -> Floats:
    """The mean of every `length` columns, counted back from the last."""
    return reduce(np.add, _interleaved(values, length)) / length


def _interleaved(values: Floats, length: int) -> list[Floats]:
    # Many times faster than reducing a short last axis.
    return [values[:, values.shape[1] % length + offset :: length] for offset in range(length)]
