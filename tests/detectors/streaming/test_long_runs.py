"""What only shows after a week or more: limits that mature, and what outages and routine leave behind."""

import numpy as np

from detectors.streaming.monitor import Monitor
from detectors.streaming.streaming_median import STREAMING_MEDIAN
from tests.detectors.streaming.signals import DAY_POINTS, daily, frame, noise, starts, watch

HOURS = np.arange(20 * DAY_POINTS) / 60 % 24


def test_a_nightly_job_stays_routine_while_the_limits_mature():
    values = noise(len(HOURS)) + 400 * ((HOURS >= 4) & (HOURS < 4.2))
    assert starts(watch(values).alarm[0, 4 * DAY_POINTS :]) == []


def test_office_hours_raise_nothing_and_do_not_hide_a_fall_at_noon():
    values, noon = noise(len(HOURS)) * (1 + 4 * ((HOURS >= 9) & (HOURS < 17))), 19 * DAY_POINTS + 700
    values[0, noon : noon + 30] *= 0.4
    assert starts(watch(values).alarm[0, 5 * DAY_POINTS :]) == [noon - 5 * DAY_POINTS]


def test_the_way_back_from_a_long_outage_does_not_deafen_it():
    values = np.random.default_rng(0).uniform(490, 510, (1, 30 * DAY_POINTS))
    values[0, 12 * DAY_POINTS : 17 * DAY_POINTS + 100] = 0
    values[0, -1] += 60
    assert watch(values).alarm[0, -2:].tolist() == [False, True]


def test_the_streaming_median_is_not_stranded_when_a_pattern_is_found():
    monitor = Monitor(60)
    monitor.update(frame(daily(6 * DAY_POINTS)))
    assert abs(monitor._series[STREAMING_MEDIAN.name]["median"][0]) < 10
