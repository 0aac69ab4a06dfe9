"""Real moves that are no trouble, each beside its nearest relative that is."""

import numpy as np
import pytest

from bot.demo.outage import generate
from detectors.analysis import analyse
from detectors.frame import Kind
from tests.detectors.fleet import SERVICES, Fleet, finding, named
from tests.detectors.test_quiet import assert_quiet


@pytest.mark.parametrize(
    ("name", "stirring", "trouble"),
    [
        ("memory", (1.35, 30), (2, 30)),
        ("cpu", (2.2, 2), (2.2, 20)),
        ("cpu", (2.2, 2), (10, 2)),
        ("disk_io", (3, 8), (30, 8)),
    ],
)
def test_a_lone_move_of_a_resource_has_to_be_large_or_to_last(name, stirring, trouble, seed):
    def case(factor, since):
        fleet = Fleet(seed)
        fleet.add("disk_io", "cart", 500, 0.05)
        fleet.scale("cart", name, factor, since)
        return fleet.case()

    assert name in assert_quiet(case(*stirring)).stirring.key
    assert named(analyse(case(*trouble))) == ["cart"]


def test_a_stirring_gets_its_line_beside_harm(seed):
    fleet = Fleet(seed)
    fleet.scale("cart", "memory", 1.35, 30)
    fleet.scale("cart", "latency", 3, 30)
    assert finding(analyse(fleet.case()), "cart", Kind.SATURATION).lead.changed


def test_the_signal_that_paged_is_never_a_stirring(seed):
    fleet = Fleet(seed)
    fleet.add("heap_bytes", "cart", 1e9, 0.01)[fleet.age <= 30] *= 1.35
    assert named(analyse(fleet.case(("heap_bytes", "cart")))) == ["cart"]


def test_a_small_step_in_many_services_at_once_is_a_change(seed):
    fleet = Fleet(seed)
    fleet.scale(None, "memory", 1.35, 30)
    assert sorted(named(analyse(fleet.case()))) == sorted(SERVICES)


@pytest.mark.parametrize(("before", "verdict"), [(0.3, "quiet"), (0.72, "changed")])
def test_a_small_step_matters_when_it_takes_the_room_that_was_left(before, verdict, seed):
    fleet = Fleet(seed)
    fleet.add("disk_used_ratio", "cart", before, 0.002)[fleet.age <= 30] *= 1.3
    assert analyse(fleet.case()).verdict == verdict


@pytest.mark.parametrize(("written", "verdict"), [(2e4, "quiet"), (2e8, "changed")])
def test_a_disk_that_wakes_up_is_judged_in_bytes(written, verdict, seed):
    fleet = Fleet(seed)
    fleet.add("disk_write_bytes", "cart", written, 0.1)[fleet.age > 8] = 0
    assert analyse(fleet.case()).verdict == verdict


@pytest.mark.parametrize(("factor", "verdict"), [(2, "quiet"), (10, "changed")])
def test_two_minutes_of_history_have_not_shown_what_is_usual(factor, verdict, seed):
    fleet = Fleet(seed, width=48, step=5)
    fleet.scale("ledger", "latency", factor, 24)
    analysis = analyse(fleet.case())
    assert (analysis.verdict, analysis.confidence == "low") == (verdict, verdict == "quiet")


def test_one_crash_is_news_with_any_history(seed):
    fleet = Fleet(seed, width=24, step=5)
    fleet.add("restarts", "cart", 0)[fleet.age < 12] = 1
    assert named(analyse(fleet.case())) == ["cart"]


def test_the_days_rise_does_not_make_a_fall_of_traffic_look_commonplace(seed):
    line = finding(analyse(generate(seed).case), "frontend", Kind.TRAFFIC).lead
    assert line.after / line.before == pytest.approx(0.69, abs=0.05)


@pytest.mark.parametrize(("moved", "verdict"), [(2, "quiet"), (12, "changed")])
def test_many_unnamed_metrics_that_each_stray_a_little(moved, verdict, seed):
    fleet = Fleet(seed, width=600, services=[])
    for number in range(20):
        row = fleet.add(f"m{number}", "server", 100, 0.05)
        row[np.isin(fleet.age, [8, 9])] = 122 if number < moved else 100
    assert analyse(fleet.case(alert_time=fleet.time(12))).verdict == verdict
