"""Targets that stopped reporting. A pod that another replaced is no loss, and nor is a source that runs late."""

from collections import defaultdict

import numpy as np

from detectors.baseline import FEWEST_POINTS
from detectors.frame import Flags, Ints
from detectors.signals import Signals
from detectors.turnover import role

LOST_DATA = 0.8
"""When this share of the components goes silent, it is the monitoring that has failed."""


def silent(signals: Signals) -> Flags:
    """The series whose last point is older than their source can explain."""
    return np.asarray(signals.last < signals.levels.shape[1] - 1 - signals.lateness)


def blind(signals: Signals) -> bool:
    """Whether nearly everything that should go on reporting has stopped."""
    expected = (signals.last >= 0) & [not series.transient for series in signals.frame.series]
    reported = np.unique(signals.component[expected])
    return len(np.unique(signals.component[~silent(signals)])) <= (1 - LOST_DATA) * len(reported)


def absences(signals: Signals, page: int, earliest: int) -> dict[int, int]:
    """The first silent column of each series that stands for a lost target, in force at `page` or since.

    That is a `presence` series with no replacement, or one series of a component that went silent altogether.
    """
    frame, seen = signals.frame, signals.seen
    gappy = ~seen[:, page:].all(axis=1) & (signals.last >= 0)
    targets = defaultdict(list)
    for row, series in enumerate(frame.series):
        if series.presence:
            targets[role(series)].append(row)
    lost: dict[int, int] = {}
    for rows in (np.array(rows) for rows in targets.values() if gappy[rows].any()):
        # A rollout replaces each pod, so the number that report comes back to what it was.
        missing = {row: start for row in rows[gappy[rows]].tolist() if (start := _gap(signals, np.array([row]), page))}
        replacements = int((signals.first[rows] >= min(missing.values(), default=0) - 2 * FEWEST_POINTS).sum())
        if len(missing) > replacements:
            lost |= missing

    dark = np.bincount(signals.component, ~gappy & (signals.last >= 0)) == 0
    dark[signals.component[list(lost)]] = False
    dark[signals.component[[series.transient for series in frame.series]]] = False
    order = np.argsort(signals.component, kind="stable")
    by_component = np.split(order, np.bincount(signals.component).cumsum()[:-1])
    for rows in (by_component[component] for component in np.flatnonzero(dark)):
        if start := _gap(signals, rows, page, throughout=True):
            fullest = rows[seen[rows].sum(axis=1) == seen[rows].sum(axis=1).max()]
            lost[min(fullest.tolist(), key=lambda row: frame.series[row].key)] = start
    return {row: start for row, start in lost.items() if start >= earliest}


def _gap(signals: Signals, rows: Ints, page: int, throughout: bool = False) -> int:
    """Where a silence of all these series began that is far longer than any before it; 0 if there is none."""
    points = np.flatnonzero(signals.seen[rows].any(axis=0))
    allowed, width = int(signals.lateness[rows].min()), signals.seen.shape[1]
    if len(points) < FEWEST_POINTS or (throughout and points[0] > allowed):
        return 0
    gaps = np.diff(points, append=width) - 1
    recent = points + gaps >= page
    recent[: FEWEST_POINTS - 1] = False
    usual = gaps[~recent].max(initial=0)
    long = np.flatnonzero(recent & (gaps > allowed) & (gaps > 3 * usual))
    return int(points[long[0]]) + 1 if len(long) else 0
