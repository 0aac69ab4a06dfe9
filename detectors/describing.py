"""Changes in their series' own units: from what, to what, since when, and in what shape."""

import math
from dataclasses import dataclass

import numpy as np

from detectors.baseline import LEVEL_POINTS
from detectors.comparison import Comparison
from detectors.frame import Flags, Floats, Ints
from detectors.presence import silent
from detectors.results import Change
from detectors.rows import median
from detectors.signals import LARGEST, Signals
from detectors.streaming.impact import impact
from detectors.streaming.scores import score

SPIKE = 2.0
"""A change that is over was a spike if its peak was this many times its sustained move."""
TAIL_POWER = 8.0
"""Turns surprise into a tail probability, with the heavy tail that operational data has."""
LARGE = math.log(5)
"""A smaller factor scores less, however certain it is. So does a rise from zero, whose size is unknown."""
CLIMBING, LONGEST_CLIMB = 0.03, 60
"""The least gain of each column in a steady climb, as a share of the move; and the most columns followed back."""
STEP = 0.5
"""The share of the move in one column that makes it a step, and no climb."""
SINGLE_FIRST = 3
"""Buckets that are unusual by themselves make their mean unusual too, which is no credit to the mean."""


@dataclass(frozen=True)
class Facts:
    """An entry for each of `rows`."""

    rows: Ints
    onset: Ints
    changed: Flags
    sustained: Flags
    ramp: Flags
    recovered: Flags
    routine: Flags


def describe_changes(signals: Signals, comparison: Comparison, facts: Facts) -> dict[int, Change]:
    frame, rows = signals.frame, facts.rows
    before, sign = comparison.before[rows], comparison.sign[rows]
    move, peak = comparison.move[rows], comparison.peak[rows]
    # The search measured from a guess at the onset, which may take in some of the baseline.
    since_onset = (_level_since(signals, rows, facts.onset) - before) * sign
    after = before + sign * np.where(facts.ramp, peak, np.fmax(move, since_onset))
    onset, before = _foot(signals, comparison, facts)
    now = np.where(silent(signals)[rows], np.nan, signals.levels[rows, -1])

    appeared = np.isnan(before) | ((signals.first[rows] >= facts.onset) & (before == 0))
    spike = facts.recovered & (~facts.sustained | (peak >= SPIKE * move))
    shapes = np.select([appeared, facts.ramp, spike], ["appeared", "ramp", "spike"], "shift")
    single, multi = comparison.surprise[rows], comparison.slow_surprise[rows]
    fields = zip(
        facts.changed.tolist(),
        shapes.tolist(),
        frame.times[onset].tolist(),
        np.where(appeared, np.nan, signals.to_values(before, rows)).tolist(),
        signals.to_values(np.where(np.isnan(after), now, after), rows).tolist(),
        signals.to_values(now, rows).tolist(),
        _usual(signals, before, comparison.reach[rows], rows),
        (score((1 + multi) ** -TAIL_POWER) * comparison.size[rows].clip(max=LARGE) ** 0.5 / LARGE**0.5).tolist(),
        facts.recovered.tolist(),
        facts.routine.tolist(),
        impact(SINGLE_FIRST * (single - 1), np.where(multi > single, multi - 1, 0)).tolist(),
        strict=True,
    )
    return {row: Change(frame.series[row].key, *values) for row, values in zip(rows.tolist(), fields, strict=True)}


def describe_absence(signals: Signals, row: int, column: int) -> Change:
    frame, last = signals.frame, signals.last[row]
    before = float(signals.to_values(median(signals.levels[[row], :column]), np.array([row]))[0])
    back = bool(last > column and last + signals.lateness[row] >= signals.levels.shape[1] - 1)
    now = float(frame.values[row, last]) if back else math.nan
    onset = frame.start + frame.step * column
    return Change(frame.series[row].key, True, "vanished", onset, before, math.nan, now, (before, before), 100, back)


def _foot(signals: Signals, comparison: Comparison, facts: Facts) -> tuple[Ints, Floats]:
    """The onset and the level before it. Where the search cut into the change, both are taken from its foot."""
    rows, onset = facts.rows, facts.onset.copy()
    before, start = comparison.before[rows], comparison.split[rows]
    for _ in range(LONGEST_CLIMB):
        gain = (signals.levels[rows, start - 1] - signals.levels[rows, (start - 2).clip(0)]) * comparison.sign[rows]
        share = gain / comparison.move[rows].clip(1 / LARGEST)
        climbing = (share > CLIMBING) & (share < STEP) & (start > 1)
        if not climbing.any():
            break
        start -= climbing
    inside = facts.sustained & (comparison.split[rows] - start > LEVEL_POINTS // 2)
    start = np.where(inside, np.minimum(start, onset), onset)
    early = facts.changed & (start < comparison.split[rows])
    for foot in np.unique(start[early]).tolist():
        level = median(signals.levels[rows, max(0, foot - LEVEL_POINTS) : foot])
        lower = (before - level) * comparison.sign[rows] > CLIMBING * comparison.move[rows]
        here = early & (start == foot) & lower
        onset[here], before[here] = foot, level[here]
    return onset, before


def _usual(signals: Signals, before: Floats, reach: Floats, rows: Ints) -> list[tuple[float, float]]:
    edges = [signals.to_values(before + side * np.where(np.isfinite(reach), reach, np.nan), rows) for side in (-1, 1)]
    lows = np.maximum(np.minimum(*edges), np.where(signals.to_values(before, rows) >= 0, 0, -np.inf))
    highs = np.minimum(np.maximum(*edges), np.nan_to_num(signals.ceiling[rows], nan=np.inf))
    return list(zip(lows.tolist(), highs.tolist(), strict=True))


def _level_since(signals: Signals, rows: Ints, onsets: Ints) -> Floats:
    levels = np.empty(len(rows))
    for onset in np.unique(onsets).tolist():
        levels[onsets == onset] = median(signals.levels[rows[onsets == onset], onset:])
    return levels
