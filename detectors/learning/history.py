"""Learning from a stretch of history whose rows carry labels."""

from dataclasses import dataclass
from zoneinfo import ZoneInfo

import numpy as np

from detectors.frame import Flags, Floats, Frame, Ints, Series
from detectors.learning import trailing
from detectors.learning.accuracy import Preference
from detectors.learning.judging import judge
from detectors.learning.noise import Episode, labelled_episodes, patterns
from detectors.learning.outcome import Outcome
from detectors.learning.training import train
from detectors.learning.watched import Watched
from detectors.seconds import DAY, WEEK
from detectors.streaming.budget import DEFAULT_BUDGET
from detectors.streaming.monitor import UTC, Monitor
from detectors.streaming.readings import Readings

MOST_POINTS = 1_000_000
"""Gaps included: two years of minutes, whose features take half a gigabyte."""


class TooLongError(ValueError):
    pass


@dataclass(frozen=True)
class Learned:
    score: Floats
    alarm: Flags
    outcome: Outcome
    noise: list[Episode]


def watch_series(
    start: int, step: int, values: Floats, series: Series, zone: ZoneInfo = UTC, budget: float = DEFAULT_BUDGET
) -> Watched:
    """What the watch would have made of these values."""
    readings = Monitor(step, zone, budget).update(Frame(start, step, values[None], [series]))
    return Watched(start, step, readings.actual[0], readings.typical[0], readings.score[0], readings.alarm[0])


def learn_history(readings: Readings, step: int, labels: Floats, preference: Preference) -> Learned:
    """The one component's score and alarm for each column of the readings, after learning from `labels`."""
    slots = _slots(readings.times, step)
    if slots[-1] >= MOST_POINTS:
        raise TooLongError(f"more than the limit of {MOST_POINTS:,} steps to learn from; use a shorter range")
    watched, marks = on_grid(readings, step, labels)
    outcome, features = train(watched, marks, preference)
    noise, real = labelled_episodes(watched, marks)
    # A model has been trained on these very false alarms, and weighs them against the anomalies.
    noise = [] if outcome.model else noise
    score, alarm = judge(watched, outcome.model, patterns(noise, real, step), features)
    return Learned(score[slots], alarm[slots], outcome, noise)


def on_grid(readings: Readings, step: int, labels: Floats) -> tuple[Watched, Floats]:
    """The component and its labels on a regular step. An alarm or an anomaly carries on across a gap."""
    slots = _slots(readings.times, step)
    latest = np.searchsorted(slots, np.arange(slots[-1] + 1), "right") - 1

    def placed(rows: Floats) -> Floats:
        grid = np.full((*rows.shape[:-1], slots[-1] + 1), np.nan)
        grid[..., slots] = rows
        return grid

    start, score, alarm = int(readings.times[0]), placed(readings.health[0]), readings.health_alarm[0][latest]
    marks = placed(labels)
    marks[(labels[latest] == 1) & (labels[np.minimum(latest + 1, len(labels) - 1)] == 1)] = 1
    if len(readings.keys) == 1:
        return Watched(start, step, placed(readings.actual[0]), placed(readings.typical[0]), score, alarm), marks
    # A score is bounded, so it cannot tell large from clearly larger. The series' own deviations can.
    deviation = np.abs(np.nan_to_num(readings.actual - readings.typical))
    usual = np.array([trailing.earlier(trailing.mean(row, max(WEEK // step, 1)), 1) for row in deviation])
    distance = np.sqrt(np.divide(deviation, usual, out=np.zeros_like(usual), where=usual > 0)).mean(axis=0) ** 2
    values = placed(np.where(np.isnan(readings.actual).all(axis=0), np.nan, distance))
    return Watched(start, step, values, np.zeros(len(values)), score, alarm, placed(readings.actual)), marks


def _slots(times: Ints, step: int) -> Ints:
    """Each time gets a slot of its own, on the step where it can. Whole weeks are taken out of long gaps."""
    gaps = np.diff(times, prepend=times[0])
    skipped = np.cumsum(np.maximum(gaps // WEEK - 1, 0) * WEEK) if step < DAY else 0
    wanted, order = np.rint((times - times[0] - skipped) / step).astype(np.int64), np.arange(len(times))
    return np.maximum.accumulate(wanted - order) + order
