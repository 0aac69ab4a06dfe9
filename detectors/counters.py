"""Raw cumulative counters, as an export of a metrics endpoint has them, turned into rates."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from detectors.frame import Bad, Floats, Frame, Kind, Series
from detectors.naming import Trait, traits
from detectors.rows import hold

FEWEST_RISES = 5
"""Over all series of a metric. Fewer may be a step in what is a rate already, whatever its name says."""
FALLS_PER_RISE, DIPS_PER_RISE = 0.1, 0.01
"""A counter seldom falls, and then most of the way to zero. A sum over pods dips when one of them restarts."""
UNNAMED_RISES, UNNAMED_SHARE = 30, 0.9
"""Requests or errors with no counter's suffix are one if they rise this many times, and on this share of steps."""
RATE_SECONDS = 60
"""Spans a few scrapes, so that a counter sampled faster than it is scraped does not become a comb."""
RATE_SHARE = 0.1
"""The most of a short frame that the window takes."""


def as_rates(frame: Frame) -> Frame:
    """The frame with each counter as its rise a second, under the same key. A restart from zero is no fall.

    >>> counter = Series("jobs_total", "jobs_total")
    >>> values = np.array([[0, 60, 120, 180, 240, 300, 360, 420, 480, 540, 600, 30.0]])
    >>> as_rates(Frame(0, 60, values, [counter])).values[0, -3:]
    array([1. , 1. , 0.5])
    """
    metrics = defaultdict(list)
    for row, one in enumerate(frame.series):
        if Trait.CUMULATIVE in traits(one.name) or (one.kind in (Kind.TRAFFIC, Kind.ERRORS) and not one.unit):
            metrics[one.name].append(row)
    counters = [rows for name, rows in metrics.items() if _counts(frame.values[rows], Trait.CUMULATIVE in traits(name))]
    if not counters:
        return frame
    lag = max(1, min(RATE_SECONDS // frame.step, int(RATE_SHARE * frame.values.shape[1])))
    values, series = frame.values.copy(), list(frame.series)
    for rows in counters:
        values[rows] = _rise(frame.values[rows], lag) / frame.step
        for row in rows:
            series[row] = _as_rate(series[row], lag * frame.step)
    _divide_sums(values, series, [row for rows in counters for row in rows])
    return replace(frame, values=values, series=series)


def _steps(values: Floats) -> tuple[Floats, Floats]:
    held = hold(np.where(np.isfinite(values), values, np.nan))
    return held[:, :-1], held[:, 1:]


def _counts(values: Floats, named: bool) -> bool:
    before, after = _steps(values)
    rises, falls = (after > before).sum(), after < before
    dips = (falls & (after > before / 2)).sum()
    if rises < (FEWEST_RISES if named else max(UNNAMED_RISES, UNNAMED_SHARE * np.isfinite(values).sum())):
        return False
    return bool(falls.sum() <= FALLS_PER_RISE * rises and dips <= DIPS_PER_RISE * rises and not (values < 0).any())


def _rise(values: Floats, lag: int) -> Floats:
    """The mean rise a column over the last `lag`; what a gap hid is spread over it."""
    rises = np.full(values.shape, np.nan)
    for row, points in enumerate(values):
        columns = np.flatnonzero(np.isfinite(points))
        if len(columns) < 2:
            continue
        before, after = points[columns[:-1]], points[columns[1:]]
        gained = np.where(after > before / 2, (after - before).clip(0), after)
        since = np.searchsorted(columns, columns[1:] - lag, "right") - 1
        total, whole = np.r_[0, gained.cumsum()], since >= 0
        means = (total[1:] - total[since])[whole] / (columns[1:] - columns[since])[whole]
        rises[row, columns[1:][whole]] = means
    return rises


def _as_rate(series: Series, window: int) -> Series:
    unit = "bytes/s" if series.unit == "bytes" else "cores" if "cpu" in series.name.lower() else "/s"
    if series.name.endswith("bucket") or (series.bad is Bad.DOWN and series.kind is Kind.ERRORS):
        # These count requests: so many were fast enough, or succeeded.
        series = replace(series, kind=Kind.TRAFFIC, bad=Bad.EITHER)
    return replace(series, unit=series.unit if series.kind is Kind.LATENCY else unit, window=window)


def _divide_sums(values: Floats, series: list[Series], rows: list[int]) -> None:
    """The `_sum` of a histogram over its `_count` is the mean, in place."""
    by_name = {(series[row].name, frozenset(series[row].labels.items())): row for row in rows}
    for (name, labels), row in by_name.items():
        count = by_name.get((name.removesuffix("sum") + "count", labels))
        if count is not None and series[row].kind is Kind.LATENCY:
            values[row] /= np.where(values[count] > 0, values[count], np.nan)
            series[row] = replace(series[row], title="mean latency", traffic=series[count].key)
