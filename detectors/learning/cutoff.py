"""The vote at which a model alarms: chosen by the PC-score, and predicted for the next period by EWMA."""

import numpy as np

from detectors.frame import Floats
from detectors.learning.accuracy import Preference, Truth, openings

DEFAULT = 0.4
"""The best cut-off for calibrated votes is half the F1 that they reach, which is about 0.8."""
CANDIDATES = np.linspace(0.05, 0.95, 37)
SMOOTHING = 0.8
"""The weight of the last period's best cut-off in the next prediction, as in the paper."""
LUCK = 1.5
"""Over the number of anomalies, the F1 that about three of them are worth: a smaller lead may be luck."""
MOST_LUCK = 0.25
PERIOD_ANOMALIES = 15
"""A period is as many whole weeks as it takes to hold this many anomalies; fewer say nothing about a cut-off."""


def best_cutoff(votes: Floats, labels: Floats, preference: Preference, near: float = DEFAULT) -> float:
    """The cut-off with the highest PC-score. Of those within luck of it, the closest to `near`."""
    truth = Truth(labels)
    scores = np.array([truth.tally(openings(votes, cutoff)).pc_score(preference) for cutoff in CANDIDATES])
    luck = min(LUCK / max(len(truth.starts), 1), MOST_LUCK)
    good = CANDIDATES[scores >= scores.max() - luck]
    return float(good[np.abs(good - near).argmin()])


def predict_cutoff(first: float, votes: Floats, labels: Floats, week: int, preference: Preference) -> float:
    """The next period's cut-off, from the prediction `first` and the periods of `week` points that followed it."""
    prediction, start = first, 0
    for stop in range(len(labels) % week or week, len(labels) + 1, week):
        if len(Truth(labels[start:stop]).starts) >= PERIOD_ANOMALIES:
            best = best_cutoff(votes[start:stop], labels[start:stop], preference, near=prediction)
            prediction, start = SMOOTHING * best + (1 - SMOOTHING) * prediction, stop
    return prediction
