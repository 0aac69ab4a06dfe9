"""Series with a daily pattern, anomalies that operators care about, and disturbances that they do not."""

import numpy as np

from detectors.frame import Series
from detectors.learning.accuracy import Preference, Truth
from detectors.learning.history import learn_history
from detectors.learning.watched import windows
from detectors.seconds import DAY
from detectors.streaming.monitor import Monitor

START = 1_750_032_000  # a midnight
PREFERENCE = Preference(precision=0.66, recall=0.66)
SERIES = Series("load", "load")


def calm(days, step=300, seed=0):
    times = START + step * np.arange(days * DAY // step)
    return times, 100 + 20 * np.sin(2 * np.pi * times / DAY) + np.random.default_rng(seed).normal(0, 1, len(times))


def dips_among_spikes(days=40, step=300, seed=0):
    """A dip a day is an anomaly. The larger spikes are not, though any unlearned detector would think so."""
    times, values = calm(days, step, seed)
    labels, rng, day = np.zeros(len(times)), np.random.default_rng(seed + 1), DAY // step
    for midnight in range(2 * day, len(times), day):
        dip, spike = midnight + rng.permutation(np.arange(20, day - 20, 40))[:2] + rng.integers(10)
        values[dip : dip + 4] -= rng.uniform(8, 14)
        labels[dip : dip + 4] = 1
        values[spike : spike + 2] += rng.uniform(20, 80)
    return times, values, labels


def first_half(labels):
    return np.where(np.arange(len(labels)) < len(labels) // 2, labels, np.nan)


def learn(times, values, labels):
    """What was learned, and the unlearned readings."""
    step, values = int(times[1] - times[0]), np.atleast_2d(values)
    series = [Series(f"load{row}", "load") for row in range(len(values))]
    readings = Monitor(step).advance(times, values, series)
    return learn_history(readings, step, labels, PREFERENCE), readings


def second_half_tally(alarm, labels):
    half = len(labels) // 2
    return Truth(labels[half:]).tally(windows(alarm[half:])[0])
