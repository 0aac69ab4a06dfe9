"""Matched granularity: a series' baseline and incident share one step, aggregation and alignment.

Each request is made on a step that its source can serve for the whole range. What comes back is put on the step that
it really has, stamped with the ends of its buckets, without those still filling. The frame takes the finest step of
all; a slower series keeps its own resolution, with gaps between its points. Nothing is ever interpolated.
"""

import math
import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bot.investigate.span import Span
from bot.providers.protocol import Points, Provider, Query, Window
from detectors.frame import Bad, Floats, Frame, Ints, Kind, Series

EDGE_GAPS = 8
"""Gaps at each end of a series from which its real step is read; all but two must agree."""
MAX_INTERMITTENT_STEP = 300
"""A series that has values only when something happens, and more rarely than this, is a regular job and not a slow
source: waiting for its buckets to fill would hide an incident."""


def window_for(provider: Provider, span: Span, template: Series | None = None) -> Window:
    """The whole, final buckets of the span. A template may say that its series are slower or later than the rest."""
    resolution, delay = (template.resolution, template.delay) if template else (0, 0)
    step = math.lcm(span.step, provider.step_for(span.start, span.end, max(span.step, resolution)))
    final = min(span.end, max(int(time.time()), span.end) - max(provider.delay, delay))
    end = final // step * step
    return Window(min(span.start // step * step, end), end, step)


def grid_of(frame: Frame) -> Window:
    return Window(frame.start, frame.end, frame.step)


def width(window: Window) -> int:
    return (window.end - window.start) // window.step + 1


def place_all(
    found: Sequence[Points], query: Query, window: Window, stamps: str, known_steps: Sequence[int]
) -> tuple[Floats, list[int]]:
    """A row and a step for each series. Most come with a point in every column, and are copied together."""
    columns = np.arange(window.start, window.end + 1, window.step) - window.step * (stamps == "start")
    clocks = {id(points.times): points.times for points in found}
    fitting = {clock for clock, times in clocks.items() if not query.per and np.array_equal(times, columns)}
    gaps = np.full(len(columns), np.nan)
    rows = [
        points.values if id(points.times) in fitting and window.step % known == 0 else gaps
        for points, known in zip(found, known_steps, strict=True)
    ]
    values, steps = np.array(rows, dtype=np.float64).reshape(-1, len(columns)), [window.step] * len(found)
    for row in np.flatnonzero(~np.isfinite(values).all(axis=1)).tolist():
        values[row] = np.nan
        steps[row] = place(values[row], found[row], query, window, stamps, known_steps[row])
    return values, steps


def place(row: Floats, points: Points, query: Query, window: Window, stamps: str, known_step: int) -> int:
    """Write a series into its row of the window, and return the step that it really has.

    `known_step` is a step that the series is already known to have: the reply's own, or that of its earlier points.
    """
    times, values = points.times, points.values
    finite = np.isfinite(values)
    padded = not finite.all()
    if padded:
        times, values = times[finite], values[finite]
    step = math.lcm(window.step, known_step)
    unbroken = len(times) > 0 and times[-1] - times[0] == (len(times) - 1) * window.step
    if unbroken and step == window.step and times[0] % step == 0:
        first = int(times[0] - window.start) // step + (stamps == "start")
        kept = values[max(-first, 0) : max(len(row) - first, 0)]
        row[max(first, 0) : max(first, 0) + len(kept)] = kept
    else:
        step = math.lcm(step, _real_step(times, intermittent=query.sparse or padded))
        ends = times // step + 1 if stamps == "start" else np.ceil(times / step)
        whole = _whole_buckets(window, step)
        buckets = ends.astype(np.int64) - (window.start + whole.start * window.step) // step
        _merge(row[whole], buckets, values, query.aggregate)
    if query.per:
        row *= query.per / step
    return step


def fill_zeros(block: Frame) -> None:
    """For counts that are sent only when they are not zero.

    No errors before the first one is a baseline; no traffic before the first request is a service that was not there.
    """
    for row, series in zip(block.values, block.series, strict=True):
        buckets = row[_whole_buckets(grid_of(block), series.resolution or block.step)]
        missing = np.isnan(buckets)
        missing[: 0 if (series.kind, series.bad) == (Kind.ERRORS, Bad.UP) else missing.argmin()] = False
        buckets[missing] = 0


def combine(blocks: Sequence[Frame], grid: Window) -> Frame:
    """Put frames of different steps and ends on one grid. Of two series with one key, the first is kept."""
    values = np.full((sum(len(block.series) for block in blocks), width(grid)), np.nan)
    kept: dict[str, Series] = {}
    for block in blocks:
        first, rows = len(kept), []
        for row, series in enumerate(block.series):
            if series.key not in kept:
                kept[series.key] = _timed(series, block, grid)
                rows.append(row)
        copy_columns(values[first : len(kept)], grid, block, rows)
    return Frame(grid.start, grid.step, values[: len(kept)], list(kept.values()))


def grid_for(blocks: Sequence[Frame], span: Span) -> Window:
    """The finest step of any series, from the first point of any: a young server's empty hours are no baseline."""
    blocks = [block for block in blocks if block.series]
    if not blocks:
        return Window(span.start // span.step * span.step, span.end // span.step * span.step, span.step)
    step = math.gcd(*{series.resolution or block.step for block in blocks for series in block.series})
    # Zero errors may only stand for no data, so they do not date the server, unless there is nothing else.
    only_errors = all(series.kind == Kind.ERRORS for block in blocks for series in block.series)
    start = min(_first_point(block, count_zero_errors=only_errors) for block in blocks)
    return Window(start // step * step, max(block.end for block in blocks) // step * step, step)


def copy_columns(target: Floats, grid: Window, source: Frame, rows: Sequence[int]) -> None:
    """Copy the source's rows, at the times that both have."""
    step = math.lcm(grid.step, source.step)
    first = math.ceil(max(grid.start, source.start) / step) * step
    last = min(grid.end, source.end)
    if first <= last:
        into = slice((first - grid.start) // grid.step, (last - grid.start) // grid.step + 1, step // grid.step)
        out = slice(
            (first - source.start) // source.step, (last - source.start) // source.step + 1, step // source.step
        )
        target[:, into] = source.values[rows, out]


def _first_point(block: Frame, *, count_zero_errors: bool) -> int:
    present = ~np.isnan(block.values)
    if not count_zero_errors:
        errors = [row for row, series in enumerate(block.series) if series.kind == Kind.ERRORS]
        present[errors] &= block.values[errors] != 0
    columns = np.flatnonzero(present.any(axis=0))
    return block.start + block.step * int(columns[0]) if len(columns) else block.end


def _timed(series: Series, block: Frame, grid: Window) -> Series:
    """Says how slow and how late the series is beside the frame, so that neither is taken for a change."""
    step = series.resolution or block.step
    resolution = step if step > grid.step else 0
    delay = max(grid.end - (block.end - series.delay) // step * step, 0)
    if (series.resolution, series.delay) == (resolution, delay):
        return series
    return replace(series, resolution=resolution, delay=delay)


def _real_step(times: Floats, *, intermittent: bool) -> int:
    """The coarser of the steady spacings at the series' two ends; 1 if it has none."""
    step = 1
    if len(times) > (EDGE_GAPS if intermittent else 2):
        for edge in (times[: EDGE_GAPS + 1], times[-EDGE_GAPS - 1 :]):
            gaps = sorted((edge[1:] - edge[:-1]).tolist())
            gap = round(gaps[len(gaps) // 2])
            steady = gaps.count(gap) >= min(len(gaps), EDGE_GAPS - 2)
            if steady and (not intermittent or gap <= MAX_INTERMITTENT_STEP):
                step = max(step, gap)
    return step


def _whole_buckets(window: Window, step: int) -> slice:
    """The window's columns at which a bucket of this step ends, having begun inside the window."""
    first = math.ceil((window.start - window.step) / step) * step + step
    return slice((first - window.start) // window.step, None, step // window.step)


def _merge(target: Floats, buckets: Ints, values: Floats, aggregate: str) -> None:
    inside = (buckets >= 0) & (buckets < len(target))
    buckets, values = buckets[inside], values[inside]
    if aggregate == "max":
        np.fmax.at(target, buckets, values)
        return
    counts = np.bincount(buckets, minlength=len(target))
    sums = np.bincount(buckets, values, minlength=len(target))
    np.divide(sums, counts if aggregate == "mean" else 1, out=target, where=counts > 0)
