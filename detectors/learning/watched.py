"""What learning is given: one series, and what the unlearned detectors made of it."""

from dataclasses import dataclass

import numpy as np

from detectors.frame import Flags, Floats, Ints


@dataclass(frozen=True)
class Watched:
    start: int
    step: int
    values: Floats
    typical: Floats
    score: Floats
    """0 to 100; NaN where the detectors could not tell."""
    alarm: Flags
    parts: Floats | None = None
    """When `values` is a component's health score: its series, one a row."""

    @property
    def times(self) -> Ints:
        return self.start + self.step * np.arange(len(self.values), dtype=np.int64)

    @property
    def deviation(self) -> Floats:
        """0 where it is not known."""
        return np.nan_to_num(self.values - self.typical)

    def cut(self, start: int, stop: int) -> "Watched":
        span = slice(start, stop)
        rows = self.values[span], self.typical[span], self.score[span], self.alarm[span]
        return Watched(
            self.start + start * self.step, self.step, *rows, None if self.parts is None else self.parts[:, span]
        )


def windows(flags: Flags) -> tuple[Ints, Ints]:
    """Where each run of true flags starts, and one past where it ends.

    >>> windows(np.array([True, True, False, True]))
    (array([0, 3]), array([2, 4]))
    """
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return edges[::2], edges[1::2]
