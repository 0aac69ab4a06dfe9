"""What each method is for, and the traps it must not fall into."""

from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from detectors.frame import Bad, Kind
from detectors.streaming.hourly_iqr import HOURLY_IQR
from detectors.streaming.monitor import Monitor
from detectors.streaming.shapes import Shape
from detectors.streaming.sigma_rules import SIGMA_RULES, false_alarms_a_year, rules_for
from detectors.streaming.streaming_median import STREAMING_MEDIAN
from tests.detectors.streaming.signals import (
    DAY_POINTS,
    MONDAY,
    daily,
    deviations,
    frame,
    named,
    noise,
    parts,
    raised_by,
    starts,
    watch,
)

AT = 6 * DAY_POINTS


def late_starts(readings, row=0, since=4 * DAY_POINTS):
    return [start for start in starts(readings.alarm[row]) if start >= since]


def test_a_spike_is_found_at_once_with_its_typical_value():
    values = noise(7 * DAY_POINTS)
    values[0, AT] = 140
    readings = watch(values)
    assert late_starts(readings) == [AT]
    assert readings.typical[0, AT] == pytest.approx(100, abs=1)
    assert readings.impact[0, AT] == -5
    assert not readings.alarm[0, AT + 45]


def test_a_shallow_sag_is_found_over_many_buckets():
    values = noise(7 * DAY_POINTS)
    values[0, AT : AT + 120] -= 4
    readings = watch(values)
    first = late_starts(readings)[0]
    assert AT < first < AT + 120
    assert readings.impact[0, first] > 2


def test_the_streaming_median_stands_still_until_recovery():
    values = noise(3 * DAY_POINTS)
    values[0, 2 * DAY_POINTS : 2 * DAY_POINTS + 200] += 30
    found = deviations(STREAMING_MEDIAN, values)[0]
    assert (found[2 * DAY_POINTS + 24 : 2 * DAY_POINTS + 200] > 1).all()
    assert np.abs(found[2 * DAY_POINTS + 230 :]).max() < 1


def test_the_hoeffding_bound_holds_on_zeros_and_ones():
    chance = np.r_[np.full(3 * DAY_POINTS, 0.1), np.full(60, 0.95)]
    found = deviations(STREAMING_MEDIAN, (np.random.default_rng(0).random((1, len(chance))) < chance) * 1.0)[0]
    assert np.nanmax(np.abs(found[: 3 * DAY_POINTS])) < 1 < found[-1]


def test_fences_are_narrow_at_calm_hours():
    night = np.arange(7 * DAY_POINTS) % DAY_POINTS < DAY_POINTS // 2
    values = 100 + (noise(7 * DAY_POINTS) - 100) * np.where(night, 0.2, 4)
    values[0, [AT + 200, AT + 900]] = 125
    found = deviations(HOURLY_IQR, values)[0]
    assert found[AT + 200] > 1 > found[AT + 900]


def test_the_morning_ramp_is_no_anomaly_but_its_absence_is():
    values, morning = daily(15 * DAY_POINTS), 14 * DAY_POINTS
    assert late_starts(watch(values)) == []
    values[0, morning : morning + 300] = noise(300, seed=1)
    assert morning < late_starts(watch(values))[0] < morning + 60


def test_weekends_are_learned():
    day = np.arange(6 * 7 * 96) // 96
    values = noise(len(day)) + np.where(day % 7 < 5, 300, 60) * np.sin(np.pi * np.arange(len(day)) / 96) ** 2
    assert late_starts(watch(values, 900), since=28 * 96) == []
    values[0, 37 * 96 : 38 * 96] = values[0, 33 * 96 : 34 * 96]
    assert late_starts(watch(values, 900), since=28 * 96)[0] // 96 == 37


@pytest.mark.parametrize("month,day", [(3, 16), (10, 12)])
def test_office_hours_stay_put_when_the_clocks_change(month, day):
    berlin = ZoneInfo("Europe/Berlin")
    start = int(datetime(2024, month, day, tzinfo=berlin).timestamp())
    clocks = [datetime.fromtimestamp(start + 300 * n, berlin) for n in range(17 * 288)]
    hours = np.array([clock.hour + clock.minute / 60 for clock in clocks])
    values = noise(len(hours)) + 300 * np.interp(hours, [7, 9, 17, 19], [0, 1, 1, 0])
    assert late_starts(watch(values, 300, start=start, zone=berlin), since=14 * 288) == []
    assert late_starts(watch(values, 300, start=start), since=14 * 288) != []


def test_sigma_rules_apply_only_to_normal_noise():
    skewed = np.random.default_rng(0).lognormal(0, 1, (1, 2 * DAY_POINTS))
    assert np.isnan(deviations(SIGMA_RULES, skewed)).all()
    values = noise(2 * DAY_POINTS)
    values[0, -2:] = 108.5
    once, twice = deviations(SIGMA_RULES, values)[0, -2:]
    assert once < 1 < twice


def test_the_rules_spend_the_risk_they_are_given():
    expected = sum(false_alarms_a_year(*rule, 60) for rule in rules_for(1e-5))
    assert expected == pytest.approx(1e-5 * 365 * DAY_POINTS)


def mix(total, shares):
    rng = np.random.default_rng(0)
    return np.hstack([rng.multinomial(total, each, points).T for each, points in shares]).astype(float)


def test_a_mix_moves_under_a_flat_total_and_recovers():
    usual = [0.6, 0.3, 0.1]
    readings = watch(mix(2000, [(usual, DAY_POINTS), ([0.1, 0.6, 0.3], 30), (usual, 60)]), series=parts(3))
    assert starts(readings.alarm[0]) == [DAY_POINTS + 1]
    assert raised_by(readings, DAY_POINTS + 1) == "mix"
    assert readings.health_alarm[0, DAY_POINTS + 20]
    assert not readings.alarm[:, -1].any()


def test_small_counts_do_not_move_a_mix():
    assert not watch(mix(6, [([0.6, 0.4], DAY_POINTS), ([0.1, 0.9], 3)]), series=parts(2)).alarm.any()


def test_a_counter_may_reset_but_not_stall():
    rates = noise(7 * DAY_POINTS)[0]
    rates[AT : AT + 10] = 0
    counter = rates.cumsum()
    counter[5 * DAY_POINTS :] -= counter[5 * DAY_POINTS]
    readings = watch(counter)
    assert late_starts(readings) == [AT]
    assert raised_by(readings, AT) == "slope"


def test_a_heap_may_be_collected_but_not_leak():
    points = np.arange(7 * DAY_POINTS)
    heap = 500 + 10 * (points % 37) + noise(len(points))[0] / 4
    assert late_starts(watch(heap)) == []
    assert AT < late_starts(watch(heap + 1.5 * (points - AT).clip(0)))[0] < AT + 180


def test_a_stuck_signal_is_found():
    values = noise(7 * DAY_POINTS)
    values[0, AT:] = 100
    readings = watch(values)
    assert raised_by(readings, late_starts(readings)[0]) == "roughness"


def test_a_nightly_job_is_routine_until_it_grows():
    values = noise(10 * DAY_POINTS)
    values[0, (np.arange(10 * DAY_POINTS) % DAY_POINTS - 180) // 10 == 0] += 60
    values[0, 9 * DAY_POINTS + 180 : 9 * DAY_POINTS + 190] += 120
    assert late_starts(watch(values)) == [9 * DAY_POINTS + 180]


def test_an_earlier_outage_does_not_hide_a_smaller_one():
    values = noise(12 * DAY_POINTS)
    values[0, AT : AT + 200] *= 100
    values[0, 9 * DAY_POINTS + 700] += 30
    assert 9 * DAY_POINTS + 700 in late_starts(watch(values))


def test_a_trivial_move_of_a_still_series_is_no_news():
    values = np.full((3, 2 * DAY_POINTS), 1000.0)
    values[:, DAY_POINTS:] = [[1001], [1100], [1100]]
    series = [*named(2), named(3, floor=200)[2]]
    assert [starts(alarm) for alarm in watch(values, series=series).alarm] == [[], [DAY_POINTS + 1], []]


def test_faster_answers_are_no_news():
    values = noise(2 * DAY_POINTS, 2)
    values[:, DAY_POINTS : DAY_POINTS + 30] += [[-50], [50]]
    readings = watch(values, series=named(2, kind=Kind.LATENCY, bad=Bad.UP))
    assert readings.alarm[:, DAY_POINTS + 5].tolist() == [False, True]


def test_shapes_are_told_apart():
    points, monitor = np.arange(6 * DAY_POINTS), Monitor(60)
    rows = [noise(len(points))[0], daily(len(points))[0], points % 200 == 0, points % 30, points * 2.0]
    monitor.update(frame(np.array(rows), start=MONDAY))
    expected = [Shape.CONTINUOUS, Shape.PERIODIC, Shape.STEPPED, Shape.SAWTOOTH, Shape.COUNTER]
    assert [monitor.shape(key) for key in monitor.keys] == expected
