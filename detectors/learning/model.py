"""A trained model, and how its votes become scores and alarms."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from detectors.frame import Flags, Floats
from detectors.learning import trailing
from detectors.learning.accuracy import HOLD, PROMPT
from detectors.learning.forest import Forest
from detectors.learning.noise import CLEARLY_LARGER
from detectors.learning.onsets import level_before
from detectors.learning.watched import Watched, windows

SCORE_AT_CUTOFF = 50
LEAST_REACH = 0.05
"""Of the known range, on either side: below a series that rests on zero, any wobble would be unheard of."""


@dataclass(frozen=True)
class Model:
    forest: Forest
    cutoff: float
    known: Sequence[float]
    """How far below and above the typical value it has examples: any normal point, or the usual anomaly."""

    def judge(self, watched: Watched, votes: Floats) -> tuple[Floats, Flags]:
        """Each point's score and alarm, given the forest's votes."""
        votes = np.where(np.isfinite(watched.values), votes, 0)
        alarm = trailing.maximum((votes >= self.cutoff).astype(float), HOLD + 1) > 0
        # Trees know only what they were shown: a first total outage must not pass because all labels were spikes.
        least = LEAST_REACH * (self.known[1] - self.known[0])
        low, high = CLEARLY_LARGER * min(self.known[0], -least), CLEARLY_LARGER * max(self.known[1], least)
        unseen = watched.alarm & ((watched.deviation < low) | (watched.deviation > high))
        lasting = _lasting(watched, alarm | unseen)
        score = np.interp(votes, [0, self.cutoff, 1], [0, SCORE_AT_CUTOFF, 100])
        score = np.where(lasting & ~alarm, np.fmax(score, watched.score), score)
        return np.where(np.isfinite(watched.values), score, np.nan), lasting


def _lasting(watched: Watched, alarm: Flags) -> Flags:
    """The forest votes on onsets. Its alarm then stays open while the series is still away from where it was."""
    values = trailing.carried(watched.values)
    lasting = alarm.copy()
    _, unlearned_stops = windows(watched.alarm)
    for start, stop in zip(*windows(alarm), strict=True):
        if stop == len(alarm) or not watched.alarm[stop] or lasting[stop]:
            continue
        level = level_before(values, start)
        onset = values[start : min(start + PROMPT, stop)] - level
        size = onset[np.abs(onset).argmax()]
        end = unlearned_stops[np.searchsorted(unlearned_stops, stop, side="right")]
        away = (values[stop:end] - level) * np.sign(size) > abs(size) / 2
        lasting[stop:end] |= np.logical_and.accumulate(away)
    return lasting
