import numpy as np
import pytest

from detectors.learning.accuracy import Preference, Tally, Truth
from detectors.learning.cutoff import best_cutoff, predict_cutoff
from tests.detectors.learning.generated import PREFERENCE

WEEK = 2000


def week(real, false):
    """Votes and labels, with one event for each of these votes."""
    votes, labels = np.zeros(WEEK), np.zeros(WEEK)
    points = 20 * np.arange(1, len(real) + len(false) + 1)
    votes[points], labels[points[: len(real)]] = [*real, *false], 1
    return votes, labels


def test_alarms_are_counted_by_event():
    labels = np.zeros(200)
    labels[20:60] = labels[100:102] = labels[150:190] = 1
    labels[:10] = np.nan
    # Unknown; prompt; a repeat inside the anomaly; false; prompt though the anomaly is over; too late.
    assert Truth(labels).tally(np.array([5, 22, 40, 80, 105, 170])) == Tally(found=2, missed=1, false=1)


def test_the_preference_outranks_f1():
    votes, labels = week([0.91] * 12 + [0.31] * 8, [0.41] * 6)
    assert best_cutoff(votes, labels, PREFERENCE) < 0.31
    assert 0.41 < best_cutoff(votes, labels, Preference(precision=0.95, recall=0.5)) < 0.91


def test_each_period_moves_the_prediction_four_fifths_of_the_way():
    low, high = week([0.21] * 20, [0.11] * 20), week([0.91] * 20, [0.79] * 20)
    first = 0.8 * 0.2 + 0.2 * 0.5
    assert predict_cutoff(0.5, *low, WEEK, PREFERENCE) == pytest.approx(first)
    assert predict_cutoff(0.5, *np.hstack([low, high]), WEEK, PREFERENCE) == pytest.approx(0.8 * 0.8 + 0.2 * first)


def test_a_week_with_hardly_an_anomaly_moves_nothing():
    assert predict_cutoff(0.5, *week([0.1], []), WEEK, PREFERENCE) == 0.5
