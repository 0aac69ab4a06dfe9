import numpy as np
import pytest

from detectors.learning.noise import Episode, measure, patterns, silenced
from detectors.learning.watched import Watched
from detectors.seconds import DAY, HOUR

NIGHTLY = Episode(time=3 * HOUR, size=100, seconds=1200)


def heard(hour, deviations, noise=(NIGHTLY,), real=()):
    """The minute at which an alarm on a later day is heard, or None."""
    values = np.array(deviations, float)
    alarm = np.ones(len(values), bool)
    watched = Watched(int(9 * DAY + hour * HOUR), 60, values, np.zeros(len(values)), np.full(len(values), 80.0), alarm)
    quiet = silenced(watched, alarm, patterns(noise, real, 60))
    return None if quiet.all() else int(quiet.argmin())


@pytest.mark.parametrize(
    ("hour", "deviations", "minute"),
    [
        pytest.param(3, [100] * 20 + [0] * 30, None, id="the same again"),
        pytest.param(4, [130] * 30, None, id="a little later, larger and longer"),
        pytest.param(3, [40] * 20, None, id="smaller at its usual time"),
        pytest.param(14, [100] * 20, None, id="the same at another time"),
        pytest.param(3, [200] * 5, 0, id="clearly larger"),
        pytest.param(3, [100] * 5 + [300, 100, 100], 5, id="grows out of it"),
        pytest.param(3, [100] * 90, 43, id="clearly longer"),
        pytest.param(3, [-60] * 5, 0, id="the other way"),
        pytest.param(14, [40] * 20, 3, id="a smaller outage at another time"),
    ],
)
def test_one_noise_label(hour, deviations, minute):
    assert heard(hour, deviations) == minute


def test_a_real_anomaly_that_looked_the_same_confines_the_noise_to_its_hour():
    real = [Episode(14 * HOUR, 90, 900)]
    assert heard(3, [100] * 20, real=real) is None
    assert heard(18, [100] * 20, real=real) == 0


def test_the_later_word_counts():
    assert heard(3, [100] * 20, real=[Episode(DAY + 3 * HOUR, 100, 1200)]) == 0
    assert heard(3, [100] * 20, real=[Episode(-DAY + 3 * HOUR, 100, 1200)]) is None


def test_an_episode_is_measured_by_its_peak_and_its_time_beyond_half_of_it():
    assert measure(np.array([-60, -100, np.nan, -70, -20, 10]), 500, 60) == Episode(500, -100, 180)
