"""The requests behind a ratio or a percentile. Two failed requests of two are weak evidence."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from detectors.frame import Floats, Frame, Ints, Kind
from detectors.naming import Trait, traits
from detectors.rows import lowest, median

ROUNDING = 1e-4
"""Values closer than this share of their level are the same count."""
DISTINCT_STEPS = 3
"""With fewer gaps between its values than this, a gap may be any number of requests."""


def traffic_rows(frame: Frame) -> Ints:
    """For each series, the row that counts the requests behind it, or -1."""
    counters = defaultdict(list)
    for row, series in enumerate(frame.series):
        if series.kind is Kind.TRAFFIC and not series.mix and Trait.REQUESTS in traits(series.name):
            counters[series.component].append(row)
    only = {component: rows[0] for component, rows in counters.items() if len(rows) == 1}
    # With a counter for each pod or route, only one with the same labels is known to be behind a series.
    alike = {component: _by_labels(frame, rows) for component, rows in counters.items() if len(rows) > 1}
    behind = [
        frame.rows.get(series.traffic, -1)
        if series.traffic
        else alike[series.component].get(frozenset(series.labels.items()), -1)
        if series.component in alike
        else only.get(series.component, -1)
        for series in frame.series
    ]
    return np.array(behind, dtype=np.int64)


def _by_labels(frame: Frame, rows: Sequence[int]) -> dict[frozenset[tuple[str, str]], int]:
    ordered = sorted(rows, key=lambda row: frame.series[row].name)
    return {frozenset(frame.series[row].labels.items()): row for row in ordered}


def one_request(counts: Floats) -> Floats:
    """What a single request adds to each row, in whatever unit; close to 0 when there are very many.

    Few events give themselves away: they move in whole steps, and their variance equals their mean.

    >>> one_request(np.array([[2.0, 2.5, 2.5, 1.5, 1.0, 1.0]]))
    array([0.5])
    """
    level = counts.mean(axis=1)
    gaps = np.diff(np.sort(counts, axis=1), axis=1)
    gaps[gaps <= ROUNDING * level[:, None]] = np.nan
    whole = np.where((gaps > 0).sum(axis=1) >= DISTINCT_STEPS, lowest(gaps), 0)
    noise = median(np.abs(np.diff(counts, axis=1)))
    return np.asarray(np.maximum(whole, np.divide(noise**2, level, out=np.zeros(len(level)), where=level > 0)))
