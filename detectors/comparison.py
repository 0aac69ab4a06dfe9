"""Each series against its baseline, for one guess at the onset."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from detectors.baseline import level_before, move_lag, reaches
from detectors.frame import Flags, Floats, Ints, Kind
from detectors.rows import highest, lowest, median, without_blips
from detectors.signals import KINDS, LARGEST, Signals

LEVEL_FLOOR = 0.04
"""The least spread, as a share of the level, so that a trivial move of a steady series is not a large one."""
MOVE_FLOOR, JUMP_FLOOR = 0.045, 0.1
"""The least spread, as a share of the move, so that leaving a flat zero is not infinitely surprising."""
FROM_ZERO, NEAR_ZERO = 0.5, 0.02
"""Stand in for a level of zero, or one close to it, as shares of the move.

A rise from nothing has no known size, unless it is of errors that can be counted.
"""
FOR_THE_BETTER = 0.25
"""The weight of a move in the good direction."""
NEGLIGIBLE = np.log(1.15)
"""A smaller factor is no change, however steady the series was."""
SIGNS = np.array([[1], [-1]])
"""Both directions are measured, up in the first row and down in the second."""
BRIEF = 0.3
"""A change that fills only a share of the time since the onset counts for that share to this power."""


@dataclass(frozen=True)
class Comparison:
    """An entry for each series. Levels are on the scales of `Signals.levels`."""

    split: Ints
    """The column at which the baseline ends."""
    sign: Ints
    before: Floats
    move: Floats
    """The sustained distance from `before`; never negative."""
    peak: Floats
    """The furthest that it went since the page."""
    jump: Floats
    """Its largest sudden move since the page; measured only where the baseline ends at the page."""
    peak_reach: Floats
    reach: Floats
    """The usual reach of single buckets, with its floor."""
    slow_reach: Floats
    """The same for the mean of many buckets."""
    size: Floats
    """The move as the logarithm of a factor."""
    peak_size: Floats
    held: Ints
    """The columns over which the move was measured."""
    lasting: Floats
    """1 for a change that fills the time since the onset, less for a brief one."""

    @property
    def after(self) -> Floats:
        return self.before + self.sign * self.move

    @property
    def surprise(self) -> Floats:
        """The sustained move, in usual reaches."""
        return self.move / (self.reach + MOVE_FLOOR * self.move)

    @property
    def slow_surprise(self) -> Floats:
        return self.move / (self.slow_reach + MOVE_FLOOR * self.move)

    @property
    def jolt(self) -> Floats:
        """The jump, in usual reaches."""
        return self.jump / (self.peak_reach + JUMP_FLOOR * self.jump)

    def away(self, levels: Floats, rows: Ints, columns: slice = slice(None)) -> Floats:
        """How far these series were from their baseline, in the direction of their move."""
        return (levels[rows, columns] - self.before[rows, None]) * self.sign[rows, None]

    def moments(self, groups: Ints) -> Ints:
        """A number for each series, shared by those of one group whose baselines end together."""
        return np.unique(groups * (self.split.max() + 1) + self.split, return_inverse=True)[1]

    def copy(self) -> Self:
        return self.join([self])

    def by_split(self, rows: Ints) -> list[tuple[Flags, int]]:
        """Which of these rows share each split, so that they can be sliced alike."""
        return [(self.split[rows] == split, split) for split in np.unique(self.split[rows]).tolist()]

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    @classmethod
    def choose(cls, options: list[Self], choice: Ints) -> Self:
        rows = np.arange(len(choice))
        return cls(*(np.array([getattr(one, field.name) for one in options])[choice, rows] for field in fields(cls)))


class Comparer:
    """Compares some rows at one split after another. Only what is in force at `page`, or after it, is a change."""

    def __init__(self, signals: Signals, rows: slice, page: int, moment: int) -> None:
        """`moment` is the fewest columns over which a change counts as sustained."""
        self.page, self.moment = page, moment
        self.logged, self.slight, self.worse = signals.logged[rows], signals.slight[rows], signals.worse[rows]
        self.levels, self.grain = signals.levels[rows], signals.grain[rows]
        self.counted_errors = (signals.kind[rows] == KINDS.index(Kind.ERRORS)) & (self.grain > 0)
        self.smooth, self.paired = without_blips(self.levels), self.levels.copy()
        self.paired[:, 1:] = (self.levels[:, 1:] + self.levels[:, :-1]) / 2
        self.weights = np.where(self.worse == -SIGNS, FOR_THE_BETTER, 1)
        self.in_force, self.peaks = _extremes(self.smooth[:, page:]), _extremes(self.paired[:, page + 1 :])

    def at(self, split: int) -> Comparison:
        width, count = self.levels.shape[1], len(self.levels)
        level = level_before(self.levels, split)
        moves, lengths = self._moves(level, split)
        peaks = np.fmax(SIGNS * (self.peaks - level), moves)
        up = np.greater_equal(*((moves + peaks) * self.weights))
        sign, move, peak = np.where(up, 1, -1), np.where(up, moves[0], moves[1]), np.where(up, peaks[0], peaks[1])
        held = np.where(up, lengths[0], lengths[1])
        jump, size = np.zeros(count), self._size(level, sign, move)
        # Most series are much as they were at any earlier split, and measuring their reach is most of the work.
        rows: slice | Flags = (size >= NEGLIGIBLE) & (self.worse != -sign)
        if split == self.page:
            rows, lag = slice(None), move_lag(width, split)
            steps = self.paired[:, split + 1 :] - self.smooth[:, split + 1 - lag : width - lag]
            jump = np.fmin(np.fmax(highest(np.abs(steps)), 0), peak)

        floor = np.where(self.logged, LEVEL_FLOOR, LEVEL_FLOOR * np.abs(level) + self.slight) + 1 / LARGEST
        usual = np.full((3, count), np.nan)
        usual[:, rows] = reaches(self.levels[rows], self.smooth[rows], self.paired[rows], split, width - self.page)
        peak_reach, reach, slow_reach = np.where(
            np.isnan(usual + floor + level), np.inf, np.fmax(usual, self.grain) + floor
        )
        # The median of a series with two levels can flip while its mean, which the slow reach is of, stays put.
        before, since = self.levels[rows, max(0, 2 * split - width) : split], self.levels[rows, split:]
        mean_move = sign[rows] * (since.mean(axis=1) - before.mean(axis=1))
        slow_reach[rows] = np.where(mean_move >= move[rows] / 2, slow_reach[rows], reach[rows])
        return Comparison(
            split=np.full(count, split),
            sign=sign,
            before=level,
            move=move,
            peak=peak,
            jump=jump,
            peak_reach=peak_reach,
            reach=reach,
            slow_reach=slow_reach,
            size=size,
            peak_size=self._size(level, sign, peak) if split == self.page else size,
            held=held,
            lasting=(held / (width - split)) ** BRIEF,
        )

    def _moves(self, level: Floats, split: int) -> tuple[Floats, Ints]:
        """The sustained move up and down, and the columns over which each held."""
        width = self.levels.shape[1]
        moves, lengths = np.zeros_like(self.peaks), np.full(self.peaks.shape, width - split)
        for start, stop in _stretches(split, self.page, width, self.moment):
            held = np.minimum(SIGNS * (median(self.levels[:, start:stop]) - level), SIGNS * (self.in_force - level))
            better = held * (stop - start) ** BRIEF > moves * lengths**BRIEF
            moves, lengths = np.where(better, held, moves), np.where(better, stop - start, lengths)
        return moves, lengths

    def _size(self, level: Floats, sign: Ints, move: Floats) -> Floats:
        lower = np.minimum(np.abs(level), np.abs(level + sign * move))
        share = np.where((level == 0) & ~self.counted_errors, FROM_ZERO, NEAR_ZERO)
        stand_in = np.maximum(np.where(self.slight > 0, 2 * self.slight, share * move), 2 * self.grain)
        return np.where(self.logged | (move == 0), move, np.log1p(move / (lower + stand_in + 1 / LARGEST)))


def _extremes(values: Floats) -> Floats:
    return np.array([highest(values), lowest(values)])


def _stretches(split: int, page: int, width: int, moment: int) -> list[tuple[int, int]]:
    """All the time since the split; and parts of it, for a change that has ended or that began after the page."""
    stretches = [(split, width)]
    length = (width - page) // 2
    while length >= moment:
        stretches.append((split, page + length))
        if split == page:
            stretches.append((width - length, width))
        length //= 2
    return stretches
