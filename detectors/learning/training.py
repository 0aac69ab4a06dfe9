"""Training a model, and the trial that it must win before it takes over from the unlearned detectors."""

from itertools import pairwise

import numpy as np
from scipy import special

from detectors.frame import Flags, Floats
from detectors.learning import bank, trailing
from detectors.learning.accuracy import PROMPT, Preference, Tally, Truth
from detectors.learning.bank import Features
from detectors.learning.cutoff import best_cutoff, predict_cutoff
from detectors.learning.forest import grow
from detectors.learning.model import Model
from detectors.learning.noise import measure
from detectors.learning.onsets import tightened
from detectors.learning.outcome import LEAST_ANOMALIES, Outcome
from detectors.learning.watched import Watched, windows
from detectors.seconds import WEEK

FOLDS = 5
LEAST_TO_LEARN_FROM = 3
CHANCE = 0.05
"""A model must find more anomalies than alarms as frequent as its own would find this often by accident."""


def train(watched: Watched, labels: Floats, preference: Preference) -> tuple[Outcome, Features | None]:
    """`labels` holds 1, 0, or NaN for unknown. The features come back too, if the labels were worth making them."""
    count = len(Truth(labels).starts)
    if count < LEAST_ANOMALIES:
        return Outcome(count), None
    features = bank.features(watched)
    return _trial(watched, features, labels, count, preference), features


def _trial(watched: Watched, features: Features, labels: Floats, count: int, preference: Preference) -> Outcome:
    """Nothing after the last label is used."""
    end = int(np.flatnonzero(np.isfinite(labels))[-1]) + 1
    watched, features, labels = watched.cut(0, end), features[:, :end], tightened(labels[:end], watched.values[:end])
    splits = _splits(Truth(labels), LEAST_TO_LEARN_FROM)
    week, first = max(WEEK // watched.step, 1), splits[0]
    later = Truth(labels[first:])
    if not later.normal.any():
        return Outcome(count)

    # The trial replays history: each fold is judged by a model, and a cut-off, that knew only the folds before it.
    cutoff = best_cutoff(cross_validate(features[:, :first], labels[:first]), labels[:first], preference)
    votes, alarm = np.zeros(end), np.zeros(end, dtype=bool)
    for start, stop in pairwise([*splits, end]):
        forest = grow(features[:, :start], labels[:start])
        if forest is None:
            return Outcome(count)
        predicted = predict_cutoff(cutoff, votes[first:start], labels[first:start], week, preference)
        model = Model(forest, predicted, _known_range(watched, labels[:start]))
        votes[start:stop] = forest.votes(features[:, start:stop])
        _, alarm[start:stop] = model.judge(watched.cut(start, stop), votes[start:stop])
    learned, unlearned = (later.tally(windows(each[first:])[0]) for each in (alarm, watched.alarm))
    wins = learned.pc_score(preference) > unlearned.pc_score(preference) and _beats_chance(
        learned, alarm[first:], later
    )
    forest = grow(features, labels) if wins else None
    if forest is None:
        return Outcome(count, learned, unlearned)

    cutoff = best_cutoff(cross_validate(features, labels), labels, preference)
    cutoff = predict_cutoff(cutoff, votes[first:], labels[first:], week, preference)
    return Outcome(count, learned, unlearned, Model(forest, cutoff, _known_range(watched, labels)))


def cross_validate(features: Features, labels: Floats) -> Floats:
    """Each point's vote from a forest that did not see its fold. Folds are stretches of time with equal anomalies."""
    votes = np.zeros(len(labels))
    for start, stop in pairwise([0, *_splits(Truth(labels)), len(labels)]):
        others = labels.copy()
        others[start:stop] = np.nan
        if forest := grow(features, others):
            votes[start:stop] = forest.votes(features[:, start:stop])
    return votes


def _beats_chance(tally: Tally, alarm: Flags, truth: Truth) -> bool:
    """Where the unlearned detectors find nothing that was labelled, even a model that guesses would beat them."""
    guessing = trailing.maximum(alarm.astype(float), PROMPT)[truth.normal].mean()
    return bool(special.bdtrc(tally.found - 1, tally.found + tally.missed, guessing) < CHANCE)


def _splits(truth: Truth, least: int = 1) -> list[int]:
    """The points between folds, each with at least that many anomalies before it."""
    firsts = sorted({max(len(truth.starts) * fold // FOLDS, least) for fold in range(1, FOLDS)})
    return [int(max(truth.stops[n - 1], truth.starts[n] - PROMPT)) for n in firsts if n < len(truth.starts)]


def _known_range(watched: Watched, labels: Floats) -> list[float]:
    deviation = watched.deviation[: len(labels)]
    spans = zip(*windows(labels == 1), strict=True)
    sizes = np.array([measure(deviation[start:stop], 0, watched.step).size for start, stop in spans])
    # One anomaly in a direction teaches the trees next to nothing about it.
    usual = [np.median(side) for side in (sizes[sizes < 0], sizes[sizes > 0]) if len(side) > 1]
    known = np.r_[deviation[labels == 0], usual]
    return [float(known.min()), float(known.max())]
