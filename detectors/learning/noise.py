"""False alarms that someone has called noise. One label is enough, so this works long before a model can."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from detectors.frame import Flags, Floats
from detectors.learning.watched import Watched, windows
from detectors.seconds import DAY, HOUR

CLEARLY_LARGER = 1.5
CLEARLY_LONGER = 2
SLACK_POINTS = 3
"""Added to every length, since a blip of one point today may be two or three tomorrow."""
SAME_TIME = 5400
"""Seconds either side of a time of day: enough for a job that starts late, or a change to summer time."""
LONGEST = 6 * HOUR
"""No noise excuses more than this many seconds."""
MOST_PATTERNS = 200
"""The latest ones, from labels made in bulk."""


@dataclass(frozen=True, slots=True)
class Episode:
    time: int
    size: float
    """The furthest that it lay from the typical value; negative for a fall."""
    seconds: int
    """How long it stayed beyond half that size."""


@dataclass(frozen=True, slots=True)
class Noise:
    episode: Episode
    any_time: bool
    """False when a real anomaly looked the same at another time of day."""


def measure(deviation: Floats, start: int, step: int) -> Episode:
    """The episode in these deviations, the first of which is at `start`."""
    sizes, seconds = _so_far(np.nan_to_num(deviation), step)
    return Episode(start, float(sizes[-1]), int(seconds[-1]))


def patterns(noise: Sequence[Episode], real: Sequence[Episode], step: int) -> list[Noise]:
    """What to silence. Noise gives way to a real anomaly that it would hide, unless it is the later word on it."""
    times, sizes, seconds = _columns(real)
    return [
        Noise(episode, any_time=not _covers(Noise(episode, True), times, sizes, seconds, step).any())
        for episode in noise
        if not (_covers(Noise(episode, False), times, sizes, seconds, step) & (times > episode.time)).any()
    ]


def labelled_episodes(watched: Watched, labels: Floats) -> tuple[list[Episode], list[Episode]]:
    """The false alarms that recur in stretches labelled normal, and the labelled anomalies.

    A lone alarm in a long normal stretch may be one that the labeller overlooked, so it is not taken for noise.
    """
    deviation, step = watched.deviation, watched.step

    def episodes(flags: Flags, label: int) -> list[Episode]:
        spans = [(a, b) for a, b in zip(*windows(flags), strict=True) if (labels[a:b] == label).all()]
        return [measure(deviation[a:b], int(watched.start + a * step), step) for a, b in spans[-MOST_PATTERNS:]]

    false = episodes(watched.alarm, 0)
    times, sizes, seconds = _columns(false)
    recurring = [
        episode
        for episode in false
        if (_covers(Noise(episode, True), times, sizes, seconds, step) & _as_large(episode, sizes)).sum() > 1
    ]
    return recurring, episodes(labels == 1, 1)


def silenced(watched: Watched, alarm: Flags, noise: Sequence[Noise]) -> Flags:
    """The points of each alarm up to where it outgrows every noise that it resembled."""
    quiet = np.zeros(len(alarm), dtype=bool)
    if not noise:
        return quiet
    deviation = watched.deviation
    for start, stop in zip(*windows(alarm), strict=True):
        sizes, seconds = _so_far(deviation[start:stop], watched.step)
        opened = np.array(watched.start + start * watched.step)
        covered = np.any([_covers(each, opened, sizes, seconds, watched.step) for each in noise], axis=0)
        quiet[start:stop] = np.logical_and.accumulate(covered)
    return quiet


def _columns(episodes: Sequence[Episode]) -> Floats:
    return np.array([(each.time, each.size, each.seconds) for each in episodes], float).reshape(-1, 3).T


def _so_far(deviation: Floats, step: int) -> tuple[Floats, Floats]:
    """An episode's size and seconds as they stood at each of its points."""
    highest, lowest = np.maximum.accumulate(deviation), np.minimum.accumulate(deviation)
    sizes = np.where(highest >= -lowest, highest, lowest)
    return sizes, step * np.cumsum(deviation * np.sign(sizes) >= np.abs(sizes) / 2, dtype=float)


def _as_large(episode: Episode, sizes: Floats) -> Flags:
    return np.abs(sizes) >= abs(episode.size) / CLEARLY_LARGER


def _covers(noise: Noise, times: Floats, sizes: Floats, seconds: Floats, step: int) -> Flags:
    episode, slack = noise.episode, SLACK_POINTS * step
    within = (sizes * episode.size > 0) & (np.abs(sizes) <= CLEARLY_LARGER * abs(episode.size))
    within &= seconds <= min(CLEARLY_LONGER * episode.seconds, LONGEST) + slack
    same_time = np.abs((times - episode.time + DAY / 2) % DAY - DAY / 2) <= SAME_TIME
    # At another time of day, a smaller move that lasts is something else: a nightly job must not hide an outage.
    alike = _as_large(episode, sizes) | (seconds <= slack)
    covered: Flags = within & (same_time | (noise.any_time & alike))
    return covered
