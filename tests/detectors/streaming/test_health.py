import numpy as np
import pytest

from detectors.frame import Series
from detectors.streaming.monitor import Monitor
from tests.detectors.streaming.signals import DAY_POINTS, frame, noise, starts, watch

AT = 3 * DAY_POINTS


@pytest.mark.parametrize("count", [2, 20, 200])
def test_it_does_not_grow_with_the_number_of_metrics(count):
    readings = watch(noise(3 * DAY_POINTS, count))
    assert np.nanmean(readings.health[0, DAY_POINTS:]) < 1
    assert not readings.health_alarm[0, DAY_POINTS:].any()


@pytest.mark.parametrize("count", [2, 20])
def test_a_lone_blip_is_ignored(count):
    values = noise(AT + 60, count)
    values[1, AT] += 1000
    readings = watch(values)
    assert readings.alarm[1, AT]
    assert not readings.health_alarm[0, AT:].any()


def test_metrics_that_move_together_are_found_and_ranked():
    values = noise(AT + 60, 20)
    values[[3, 8, 9, 15], AT] += [90, 50, -30, 15]
    readings = watch(values)
    assert starts(readings.health_alarm[0])[-1] == AT
    assert np.argsort(-readings.contribution[:, AT])[:3].tolist() == [3, 8, 9]
    assert readings.contribution[:, AT].sum() == pytest.approx(1)


def test_a_huge_anomaly_shrinks_no_other_score():
    values, series = noise(AT + 1, 2), [Series(name, name, component=name) for name in "ab"]
    values[0, AT] += 30
    alone = watch(values, series=series)
    values[1, AT] += 1e9
    both = watch(values, series=series)
    assert both.health[0, AT] == alone.health[0, AT] > 50
    assert both.health[1, AT] > 90


@pytest.mark.parametrize("days", [1, 5])
def test_an_expected_step_is_muted_absorbed_and_watched_again(days):
    step_at = days * DAY_POINTS
    values, monitor = noise(step_at + 2 * DAY_POINTS, 6), Monitor(60)
    values[0, step_at:] *= 3
    values[1, step_at + 100 : step_at + 120] += 60
    values[0, -10:] += 200

    spiked = monitor.update(frame(values[:, : step_at + 60]))
    assert spiked.health[0, -1] > 40
    assert spiked.health_alarm[0, -1]
    assert spiked.contribution[:, -1].argmax() == 0

    muted = monitor.update(frame(values[:, : step_at + DAY_POINTS // 2]), muted=["m0"])
    assert muted.health[0, 0] < 25
    assert not muted.health_alarm[0, 0]
    assert not muted.contribution[0].any()
    assert muted.health_alarm[0, 50]
    assert muted.contribution[:, 50].argmax() == 1
    assert muted.absorbed == []
    assert "m0" in monitor.update(frame(values[:, : step_at + DAY_POINTS + 1]), muted=["m0"]).absorbed

    unmuted = monitor.update(frame(values))
    assert not unmuted.health_alarm[0, :-10].any()
    assert unmuted.health_alarm[0, -1]


def test_muting_the_only_metric_calms_its_component():
    values, monitor = noise(DAY_POINTS + 20), Monitor(60)
    values[0, DAY_POINTS:] += 100
    assert monitor.update(frame(values[:, :-1])).health_alarm[0, -1]
    readings = monitor.update(frame(values), muted=["m0"])
    assert (readings.health[0, 0], readings.health_alarm[0, 0]) == (0, False)
