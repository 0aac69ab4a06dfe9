"""Generated series, and short ways to watch them."""

import numpy as np

from detectors.frame import Frame, Series
from detectors.learning.watched import windows
from detectors.streaming import bank
from detectors.streaming.memory import Memory
from detectors.streaming.monitor import Monitor
from detectors.streaming.readings import DETECTORS
from detectors.streaming.traits import traits

MONDAY = 1_704_067_200
DAY_POINTS = 1440
"""At a one-minute step."""


def noise(points, series=1, seed=0):
    return np.random.default_rng(seed).normal(100, 2, (series, points))


def daily(points, day=DAY_POINTS, seed=0):
    return noise(points, seed=seed) + 50 * np.sin(2 * np.pi * np.arange(points) / day)


def named(count, **fields):
    return [Series(f"m{number}", f"m{number}", component="api", **fields) for number in range(count)]


def parts(count):
    return [Series(f"p{n}", "requests", {"lang": str(n)}, "api", mix="lang") for n in range(count)]


def frame(values, step=60, series=None, start=MONDAY):
    values = np.atleast_2d(values).astype(float)
    return Frame(start, step, values, series or named(len(values)))


def watch(values, step=60, series=None, start=MONDAY, **settings):
    return Monitor(step, **settings).update(frame(values, step, series, start))


def starts(alarm):
    return windows(alarm)[0].tolist()


def raised_by(readings, column, row=0):
    return DETECTORS[readings.detector[row, column]]


def deviations(detector, values, series=None, width=480):
    """One detector's output, fed `width` columns at a time and retrained every 480."""
    memory, found = Memory(bank.LAYOUT), []
    series = series or named(len(values))
    memory.find([one.key for one in series])
    memory["traits"][:] = traits(series, 60)
    for first in range(0, values.shape[1], width):
        if first % 480 == 0:
            nobody = np.zeros(len(series), bool)
            bank.retrain(memory, nobody, nobody)
        columns = values[:, first : first + width].copy()
        times = MONDAY + 60 * (first + np.arange(columns.shape[1]))
        found.append(detector.deviations(memory[detector.name], bank.observe(memory, columns, times, times, 60, 0.2)))
    return np.hstack(found)
