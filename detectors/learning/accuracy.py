"""Accuracy as the person on call meets it: by anomalies and by alarms, not by points."""

from dataclasses import dataclass

import numpy as np

from detectors.frame import Flags, Floats, Ints
from detectors.learning.watched import windows

PROMPT = 8
"""An alarm counts when it opens within this many points of the anomaly's start, the KPI literature's allowance."""
HOLD = 3
"""An alarm outlasts its last vote by this many points, so that a wavering vote makes one alarm."""


@dataclass(frozen=True, slots=True)
class Preference:
    precision: float
    recall: float


@dataclass(frozen=True, slots=True)
class Tally:
    found: int = 0
    missed: int = 0
    false: int = 0

    @property
    def precision(self) -> float:
        return self.found / max(self.found + self.false, 1)

    @property
    def recall(self) -> float:
        return self.found / max(self.found + self.missed, 1)

    @property
    def f1(self) -> float:
        return 2 * self.found / max(2 * self.found + self.missed + self.false, 1)

    def meets(self, preference: Preference) -> bool:
        return self.precision >= preference.precision and self.recall >= preference.recall

    def pc_score(self, preference: Preference) -> float:
        """F1, plus 1 if the preference is met.

        >>> Tally(found=3, missed=1, false=1).pc_score(Preference(0.7, 0.7))
        1.75
        """
        return self.f1 + self.meets(preference)

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.found + other.found, self.missed + other.missed, self.false + other.false)


class Truth:
    """Labels (1, 0, or NaN for unknown) as the anomalies that they mark."""

    def __init__(self, labels: Floats) -> None:
        self.labels = labels
        self.starts, self.stops = windows(labels == 1)
        self.normal: Flags = labels == 0
        """Where an alarm that opens is a false one."""
        for start in self.starts:
            self.normal[start : start + PROMPT] = False

    def tally(self, opened: Ints) -> Tally:
        """`opened` holds the points at which alarms opened, in order."""
        found = int((np.searchsorted(opened, self.starts + PROMPT) > np.searchsorted(opened, self.starts)).sum())
        return Tally(found, len(self.starts) - found, int(self.normal[opened].sum()))


def openings(votes: Floats, cutoff: float) -> Ints:
    """The points at which these votes open an alarm.

    >>> openings(np.array([0, 1, 0, 1, 0, 0, 0, 0, 1.0]), 0.5)
    array([1, 8])
    """
    over = np.flatnonzero(votes >= cutoff)
    return over[np.diff(over, prepend=-HOLD - 2) > HOLD + 1]
