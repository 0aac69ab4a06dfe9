import subprocess
import sys
from dataclasses import fields, replace
from itertools import pairwise
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from detectors.streaming import monitor as module
from detectors.streaming.monitor import Monitor
from detectors.streaming.readings import Readings
from tests.detectors.streaming.signals import DAY_POINTS, MONDAY, daily, frame, named, noise, parts, starts, watch

MATRICES = [field.name for field in fields(Readings) if field.name not in ("times", "keys", "components", "absorbed")]


@settings(max_examples=10)
@given(seed=st.integers(0, 1000), step=st.sampled_from([60, 900, 3600]), restart=st.integers(0, 200))
def test_tick_by_tick_equals_one_scan_across_a_restart(seed, step, restart):
    rng, zone = np.random.default_rng(seed), ZoneInfo("America/New_York")
    values = np.vstack([daily(1200, 96, seed), noise(1200, 4, seed), noise(1200, 1, seed).cumsum(axis=1)])
    values[rng.random(values.shape) < 0.003] *= 5
    values[rng.random(values.shape) < 0.05] = values[1, 300:900] = np.nan
    values[2, 500:] += 50
    series, start = [*named(3), *parts(2), replace(named(6)[5], component="db")], MONDAY + 60 * 86400
    whole = Monitor(step, zone).update(frame(values, step, series, start), ["m2"])

    monitor, ticks = Monitor(step, zone), []
    cuts = sorted({*range(450, 600), *rng.integers(0, 1200, 60).tolist(), 0, 1200})
    for number, (first, stop) in enumerate(pairwise(cuts)):
        monitor = Monitor.from_bytes(monitor.to_bytes()) if number == restart else monitor
        ticks.append(monitor.update(frame(values[:, first:stop], step, series, start + first * step), ["m2"]))
    assert whole.alarm.any()
    for name in MATRICES:
        np.testing.assert_allclose(np.hstack([getattr(tick, name) for tick in ticks]), getattr(whole, name), 1e-9, 1e-9)
    assert [key for tick in ticks for key in tick.absorbed] == whole.absorbed


def test_a_wide_frame_is_read_in_blocks_that_change_nothing(monkeypatch):
    values = noise(600, 5)
    values[:3, 500:] += 50
    whole = watch(values)
    monkeypatch.setattr(module, "BLOCK_CELLS", 35)
    np.testing.assert_allclose(watch(values).health, whole.health, 1e-9, 1e-9)


def noises(points):
    rng, shape = np.random.default_rng(1), (6, points)
    wandering = rng.normal(size=shape)
    for column in range(1, points):
        wandering[:, column] += 0.8 * wandering[:, column - 1]
    return {
        "normal": rng.normal(50, 5, shape),
        "autocorrelated": 50 + wandering,
        "skewed": rng.lognormal(0, 1, shape),
        "heavy": rng.standard_t(3, shape),
        "sparse": rng.poisson(0.02, shape),
    }


@pytest.mark.parametrize("budget", [0.05, 0.2, 2])
def test_false_alarms_keep_to_the_budget(budget):
    for kind, values in noises(20 * DAY_POINTS).items():
        alarm = watch(values, budget=budget).alarm[:, 4 * DAY_POINTS :]
        # So few series and days leave the rate this uncertain.
        allowed = budget + 0.1
        assert sum(len(starts(row)) for row in alarm) / (alarm.size / DAY_POINTS) <= allowed, kind


def test_the_first_day_is_about_as_quiet_as_the_budget():
    for kind, values in noises(30 * DAY_POINTS).items():
        alarm = watch(values.reshape(-1, DAY_POINTS)).alarm
        assert sum(len(starts(row)) for row in alarm) / len(alarm) <= 0.3, kind


def test_a_heavy_tail_excuses_a_lone_point_but_neither_two_nor_a_record():
    values, at = np.tile(np.random.default_rng(0).standard_t(3, 12 * DAY_POINTS), (3, 1)), 11 * DAY_POINTS
    record = np.abs(values[0, :at]).max()
    values[0, at] = values[1, at : at + 2] = 0.6 * record
    values[2, at] = 1.5 * record
    assert watch(values).alarm[:, at + 1].tolist() == [False, True, True]


def test_daily_trouble_at_a_five_minute_step_does_not_become_the_norm():
    values, troubles = daily(50 * 288, 288), np.arange(100, 50 * 288, 223)
    values[0, troubles] += 30
    assert watch(values, 300).alarm[0, troubles[-20:]].mean() > 0.8


def test_a_new_series_still_alarms_on_a_clear_step():
    values = noise(200)
    values[0, 120:] += 40
    assert 120 <= starts(watch(values).alarm[0])[0] < 125


def test_a_larger_budget_is_more_sensitive():
    values = noise(5 * DAY_POINTS)
    values[0, -1] = 113
    assert [watch(values, budget=budget).alarm[0, -1] for budget in (0.001, 5)] == [False, True]


def test_flapping_makes_one_alarm():
    values = noise(3 * DAY_POINTS)
    values[0, 2 * DAY_POINTS : 2 * DAY_POINTS + 120 : 10] += 50
    assert starts(watch(values).alarm[0, DAY_POINTS:]) == [DAY_POINTS]


def test_an_alarm_on_a_square_wave_closes():
    values = np.resize([10.0, 10, 30, 30], 3 * DAY_POINTS)
    values[2 * DAY_POINTS] = 90
    alarm = watch(values).alarm[0]
    assert alarm[2 * DAY_POINTS]
    assert not alarm[2 * DAY_POINTS + 120 :].any()


def test_lost_data_is_news_and_not_recovery():
    values = noise(DAY_POINTS + 100, 2)
    values[0, DAY_POINTS - 1], values[0, DAY_POINTS:] = 500, np.nan
    values[1, np.arange(DAY_POINTS + 100) % 10 > 0] = np.nan
    readings = watch(values)
    assert starts(readings.silent[0]) == [DAY_POINTS + 4]
    assert readings.alarm[0, -1]
    assert not readings.silent[1].any()


def test_dead_series_are_dropped_and_new_ones_adopted():
    values, series, monitor = noise(3 * DAY_POINTS, 3), named(3), Monitor(60)
    monitor.update(frame(values[:2, :DAY_POINTS], series=series[:2]))
    readings = monitor.update(frame(values[1:], series=series[1:]))
    assert readings.keys == ["m1", "m2", "m0"]
    assert readings.silent[2, 10]
    assert monitor.keys == ["m1", "m2"]
    assert np.isnan(readings.score[1, 0])
    assert np.isfinite(readings.score[1, 60])


def test_an_adopted_history_is_as_good_as_having_watched():
    values, monitor = noise(DAY_POINTS + 1, 2), Monitor(60)
    values[1, -1] += 40
    monitor.update(frame(values[:1, :DAY_POINTS]))
    monitor.adopt([frame(values[1:, :end], series=named(2)[1:]) for end in (500, DAY_POINTS)])
    assert monitor.update(frame(values)).score[1, 0] == watch(values).score[1, -1] > 50


def test_old_columns_and_empty_frames_change_nothing():
    monitor = Monitor(60)
    assert monitor.update(replace(frame(np.empty((0, 5))), start=0)).keys == []
    monitor.update(frame(noise(100)))
    stored = monitor.to_bytes()
    assert len(monitor.update(frame(noise(100) * 9)).times) == 0
    assert len(monitor.to_bytes()) == len(stored)


def test_wild_values_leave_scores_within_range():
    values = noise(2 * DAY_POINTS, 3)
    values[0, 700:705], values[1], values[1, 900], values[2, 0] = [np.inf, -np.inf, 1e308, 1e29, 1e-320], 0, 1e29, -1e29
    readings = watch(values)
    assert np.isfinite(readings.score[:, -1]).all()
    assert 0 <= np.nanmin(readings.score) <= np.nanmax(readings.score) <= 100


def test_state_does_not_grow_with_uptime():
    sizes, monitor = [], Monitor(60)
    for days in (1, 30):
        monitor.update(frame(noise(days * DAY_POINTS)))
        sizes.append(len(monitor.to_bytes()))
    assert sizes[0] == sizes[1]


def test_other_state_is_refused(monkeypatch):
    stored = Monitor(60).to_bytes()
    for broken in (b"", b"rubbish", stored[:-50]):
        with pytest.raises(ValueError, match="cannot be read"):
            Monitor.from_bytes(broken)
    monkeypatch.setattr(module, "FORMAT", module.FORMAT + 1)
    with pytest.raises(ValueError, match="format"):
        Monitor.from_bytes(stored)


def test_the_shared_formulas_need_no_compiler():
    code = "import sys; from detectors.streaming import bounds, impact, scores; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
