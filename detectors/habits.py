"""Moves that a series' own past in the frame accounts for: a habit, the end of an incident, a lone blip."""

import numpy as np

from detectors.baseline import HISTORY
from detectors.comparison import Comparison
from detectors.frame import Flags, Ints, Kind
from detectors.rows import hold, median, quantiles
from detectors.signals import Signals

OFTEN, OFTEN_FOR_PEAKS = 4, 16
"""Earlier episodes. Fewer may be earlier incidents, and brief ones of those are common."""
AS_FAR, AS_LONG = 0.7, 0.5
"""The shares of this episode's move and duration that make an earlier one its like."""
LONG_RUN = 60
"""Columns that say what its level was before an earlier incident."""
NEARLY_ALWAYS = 0.75
"""The share of its past that latency or errors must have spent at a worse level, for that to be their usual one."""
CLOSE = 0.25
"""The share of the move within which two levels are the same."""
BLIP_WINDOW, BLIP_SECONDS = 60, 120
"""Seconds. One odd scrape lasts a step longer than the window that smooths it, but five minutes are an incident."""


def habitual(signals: Signals, comparison: Comparison, rows: Ints, sustained: Flags) -> Flags:
    """Whether each has done the same again and again, as under a cron job or a garbage collector."""
    flags = np.zeros(len(rows), dtype=bool)
    for here, split in comparison.by_split(rows):
        group, start = rows[here], max(0, split - HISTORY)
        away = comparison.away(signals.levels, group, np.s_[start:])
        move = comparison.move[group, None]
        # An episode ends only well back toward the baseline, or noise around one level would count as many.
        out = hold(np.where(away >= AS_FAR * move, 1, np.where(away <= (1 - AS_FAR) * move, 0, np.nan))) == 1
        past, now = out[:, : split - start], out[:, split - start :]
        episodes = (past[:, 1:] & ~past[:, :-1]).sum(axis=1)
        flags[here] = (episodes >= np.where(sustained[group], OFTEN, OFTEN_FOR_PEAKS)) & (
            past.sum(axis=1) >= AS_LONG * episodes * now.sum(axis=1)
        )
    return flags


def returning(signals: Signals, comparison: Comparison, rows: Ints) -> Flags:
    """Whether each move is only the end of an earlier incident, back to the level that the series long kept."""
    flags = np.zeros(len(rows), dtype=bool)
    for here, split in comparison.by_split(rows):
        group, since = rows[here], signals.levels.shape[1] - split
        run = max(LONG_RUN, 3 * since)
        apart = np.abs(signals.levels[group, max(0, split - max(run, HISTORY)) : split] - comparison.after[group, None])
        close = CLOSE * comparison.move[group]
        # Going back to where a long incident had it is a relapse.
        relapse = (signals.symptoms & (signals.worse == comparison.sign))[group]
        relapse[relapse] = quantiles(apart[relapse], NEARLY_ALWAYS)[0] >= close[relapse]
        flags[here] = (median(apart[:, -run:]) < close) & ~relapse
    return flags


def lone_blip(signals: Signals, comparison: Comparison, rows: Ints) -> Flags:
    """Whether each was out for a moment, is back, and is the only one of these rows in its component."""
    flags = np.bincount(signals.component[rows])[signals.component[rows]] == 1
    most = min(BLIP_WINDOW // signals.frame.step + 1, BLIP_SECONDS // signals.frame.step)
    for here, split in comparison.by_split(rows):
        group = rows[here]
        away = comparison.away(signals.levels, group, np.s_[max(0, split - most) :])
        out = away > (1 - AS_FAR) * comparison.move[group, None]
        flags[here] &= (out.sum(axis=1) <= most) & ~out[:, -1]
    return np.asarray(flags & ~signals.of_kind(Kind.OTHER)[rows])
