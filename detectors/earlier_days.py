"""What happens at this hour on most days is routine: the morning ramp, the nightly batch job."""

from collections.abc import Iterator

import numpy as np

from detectors.case import Case
from detectors.comparison import Comparison
from detectors.frame import Flags, Floats, Ints
from detectors.rows import highest, median, quantiles, without_blips
from detectors.seconds import DAY
from detectors.signals import LARGEST, Signals
from detectors.streaming.bounds import iqr_fences

MOST_DAYS = 7
SLACK = 900
"""Seconds by which a daily job may start earlier than it did today."""
MOST_OF_THE_WAY = 0.65
"""An earlier day that made this share of today's move did the same thing."""
DAYS_FOR_FENCES, FENCE_REACH = 4, 1.5
"""With enough days for quartiles, a job that varies from day to day is routine within Tukey's fence."""


def routine(case: Case, signals: Signals, comparison: Comparison, rows: Ints) -> Flags:
    """For each of these series, whether earlier days went as far at the same hour."""
    flags = np.zeros(len(rows), dtype=bool)
    for here, split in comparison.by_split(rows):
        group = rows[here]
        since = signals.levels.shape[1] - split
        sign, before, move = comparison.sign[group], comparison.before[group], comparison.move[group]
        start = max(0, split - SLACK // case.frame.step)
        reached = []
        for day in _days(case, signals, group, split):
            furthest = highest(without_blips(day)[:, start:] * sign[:, None]) * sign
            level = median(day[:, max(0, start - since) : start + 1])
            # A weekday and a weekend differ in level, but a ramp has the same proportions on both.
            scalable = ~signals.logged[group] & (level > 1 / LARGEST) & (before > 0)
            scale = np.divide(before, level, out=np.ones(len(group)), where=scalable).clip(0.5, 2)
            reached.append(np.maximum((furthest - before) * sign, (furthest - level) * sign * scale))
        if reached:
            flags[here] = _most_days(np.array(reached).T, move, signals.symptoms[group])
    return flags


def _most_days(reached: Floats, move: Floats, symptom: Flags) -> Flags:
    days = (~np.isnan(reached)).sum(axis=1)
    alike = (reached >= MOST_OF_THE_WAY * move[:, None]).sum(axis=1)
    # A tie excuses load, but not errors: yesterday may have had the same incident.
    most = np.where(symptom, 2 * alike > days, 2 * alike >= days.clip(1))
    first, middle, third = quantiles(reached, 0.25, 0.5, 0.75)
    fenced = (days >= DAYS_FOR_FENCES) & (move <= iqr_fences(first, third, FENCE_REACH)[1]) & (middle >= move / 3)
    return np.asarray(most | fenced)


def _days(case: Case, signals: Signals, rows: Ints, split: int) -> Iterator[Floats]:
    """The levels of these series on each earlier day, column for column with today's."""
    frame, width = case.frame, signals.levels.shape[1]
    for ago in sorted({*case.earlier, *range(1, MOST_DAYS + 1)}):
        shift = round(ago * DAY / frame.step)
        if ago not in case.earlier and not 0 < shift < width:
            continue
        day = np.full((len(rows), width), np.nan)
        if earlier := case.earlier.get(ago):
            sources = np.array([earlier.rows.get(frame.series[row].key, -1) for row in rows.tolist()])
            shared = min(width, earlier.values.shape[1])
            day[sources >= 0, :shared] = earlier.values[sources[sources >= 0], :shared]
            yield signals.to_levels(day, rows)
        else:
            # An incident that has lasted for days is not its own excuse, nor are the hours that led up to it.
            usable = max(0, min(split - shift // 4, width - shift))
            day[:, shift : shift + usable] = signals.levels[rows, :usable]
            yield day
