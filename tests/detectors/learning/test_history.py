import numpy as np
import pytest

from detectors.learning.history import TooLongError
from detectors.seconds import DAY
from tests.detectors.learning.generated import calm, dips_among_spikes, first_half, learn, second_half_tally


def test_a_model_takes_over_and_finds_what_the_operators_meant():
    times, values, labels = dips_among_spikes()
    learned, readings = learn(times, values, first_half(labels))
    assert learned.outcome.model
    assert learned.outcome.learned.f1 > learned.outcome.unlearned.f1
    assert second_half_tally(learned.alarm, labels).f1 > 0.9
    assert second_half_tally(readings.alarm[0], labels).f1 < 0.7
    assert np.nanmin(learned.score) >= 0
    assert np.nanmax(learned.score) <= 100


def test_after_the_last_label_nothing_looks_ahead():
    times, values, labels = dips_among_spikes()
    whole, _ = learn(times, values, first_half(labels))
    cut = len(times) * 3 // 4
    part, _ = learn(times[:cut], values[:cut], first_half(labels)[:cut])
    np.testing.assert_allclose(part.score, whole.score[:cut], atol=1e-3)
    assert (part.alarm == whole.alarm[:cut]).all()


def test_labels_drawn_with_wide_margins_still_teach():
    times, values, labels = dips_among_spikes()
    dragged = np.convolve(labels, np.ones(31), "same").clip(max=1)
    learned, _ = learn(times, values, first_half(dragged))
    assert second_half_tally(learned.alarm, labels).f1 > 0.85


def test_the_unit_does_not_matter():
    times, values, labels = dips_among_spikes()
    learned, _ = learn(times, values * 1e9 + 1e12, first_half(labels))
    assert second_half_tally(learned.alarm, labels).f1 > 0.9


def test_gaps_and_jitter_are_no_obstacle():
    times, values, labels = dips_among_spikes()
    rng = np.random.default_rng(0)
    kept = (rng.random(len(times)) > 0.03) | (np.arange(len(times)) < 20)
    times = times + rng.integers(-20, 20, len(times)) * (np.arange(len(times)) > 20)
    times[len(times) // 4 :] += 7000 * DAY
    learned, _ = learn(times[kept], values[kept], first_half(labels[kept]))
    assert second_half_tally(learned.alarm, labels[kept]).f1 > 0.85


def test_a_component_is_learned_from_all_its_series():
    times, values, labels = dips_among_spikes()
    others = [calm(40, seed=seed)[1] for seed in (5, 6)]
    learned, _ = learn(times, np.array([others[0], values, others[1]]), first_half(labels))
    assert second_half_tally(learned.alarm, labels).f1 > 0.85


def test_an_outage_unlike_any_label_still_alarms_for_as_long_as_it_lasts():
    times, values, labels = dips_among_spikes()
    values[-200:-160] += 500
    learned, _ = learn(times, values, first_half(labels))
    assert learned.outcome.model
    assert learned.alarm[-199:-160].all()
    assert not learned.alarm[-100:-90].all()


@pytest.mark.parametrize("kind", ["none", "few", "only anomalies", "all anomalous"])
def test_few_labels_or_one_class_leave_the_unlearned_detectors_in_charge(kind):
    times, values, truth = dips_among_spikes()
    labels = np.full(len(times), 1.0 if kind == "all anomalous" else np.nan)
    if kind == "few":
        for dip in np.flatnonzero(truth)[:16:4]:
            labels[dip - 5 : dip + 9] = truth[dip - 5 : dip + 9]
    if kind == "only anomalies":
        labels[truth == 1] = 1
    learned, readings = learn(times, values, labels)
    assert learned.outcome.model is None
    np.testing.assert_array_equal(learned.score, readings.health[0])
    np.testing.assert_array_equal(learned.alarm, readings.health_alarm[0])


def test_a_model_that_does_no_better_on_later_data_does_not_take_over():
    times, values = calm(40)
    labels = np.zeros(len(times))
    for number, start in enumerate(range(1000, 11000, 1000)):
        labels[start : start + 3] = 1
        values[start : start + 3] += 60 * (number >= 6)
    learned, readings = learn(times, values, labels)
    assert learned.outcome.unlearned.found == 4
    assert learned.outcome.model is None
    assert learned.alarm[10000:10003].any()
    assert not (learned.alarm & ~readings.health_alarm[0]).any()


def test_labels_that_mean_nothing_put_no_model_in_charge():
    times, values = calm(30)
    learned, _ = learn(times, values, (np.random.default_rng(1).random(len(times)) < 0.01) * 1.0)
    assert learned.outcome.learned.f1 > learned.outcome.unlearned.f1
    assert learned.outcome.model is None


def test_a_false_alarm_that_recurs_in_normal_rows_stops_and_a_larger_one_does_not():
    times, values = calm(40)
    blips = np.arange(700, len(times) - 500, 1013)
    values[blips] += 50
    values[-100] += 150
    learned, readings = learn(times, values, first_half(np.zeros(len(times))))
    assert readings.alarm[0, blips[-3:]].any()
    assert not learned.alarm[blips[-5:]].any()
    assert learned.alarm[-100]


def test_too_long_a_history_is_refused():
    times = np.r_[0, 1, np.arange(1, 30) * DAY]
    with pytest.raises(TooLongError, match="1,000,000"):
        learn(times, np.ones(len(times)), np.zeros(len(times)))
