"""Things that look alarming and are not."""

from dataclasses import replace

import numpy as np
import pytest

from detectors.analysis import analyse
from detectors.case import Case, ChangeEvent
from detectors.frame import Frame
from detectors.seconds import DAY
from tests.detectors.fleet import SERVICES, START, Fleet, named, series

ages = pytest.mark.parametrize("age", [3, 7, 20, 60])
NOISES = {
    "normal": lambda rng, shape: rng.normal(100, 8, shape),
    "skewed": lambda rng, shape: rng.lognormal(0, 0.7, shape),
    "heavy": lambda rng, shape: 1 + rng.pareto(2, shape),
    "rare": lambda rng, shape: rng.poisson(0.002, shape).astype(float),
    "rare in a window": lambda rng, shape: smoothed(rng.poisson(0.001, shape)),
    "spiky in a window": lambda rng, shape: smoothed(rng.lognormal(0, 0.1, shape) + 30 * (rng.random(shape) < 0.001)),
    "wandering": lambda rng, shape: np.exp(rng.normal(0, 0.02, shape).cumsum(axis=1)),
}
NAMES = ["latency_p99", "errors", "cpu", "requests", "widgets"]


def smoothed(values):
    return sum(np.roll(values, shift, axis=1) for shift in range(5)) / 5


def noise(kind, count, seed, width=240):
    values = NOISES[kind](np.random.default_rng(seed), (count, width))
    labels = [series(NAMES[row % 5], f"s{row // 20}", labels={"pod": str(row)}) for row in range(count)]
    frame = Frame(START, 60, values, labels)
    return Case(frame, frame.end)


def assert_quiet(case):
    analysis = analyse(case)
    assert (analysis.verdict, [line.lead for line in analysis.findings], named(analysis)) == ("quiet", [], [])
    return analysis


@pytest.mark.parametrize("kind", NOISES)
@pytest.mark.parametrize("since_page", [0, 10])
@pytest.mark.parametrize("draw", range(3))
def test_ten_thousand_series_of_noise(kind, since_page, draw, seed):
    case = noise(kind, 10_000, seed + draw)
    analysis = assert_quiet(replace(case, alert_time=case.frame.end - 60 * since_page))
    assert analysis.checked == len(set(analysis.series_ranking)) == 10_000


@pytest.mark.parametrize("kind", ["normal", "skewed", "wandering"])
def test_twenty_series_of_noise(kind, seed):
    assert_quiet(noise(kind, 20, seed))


@pytest.mark.parametrize("kind", ["normal", "skewed", "spiky in a window"])
def test_one_real_change_is_found_among_ten_thousand(kind, seed):
    case = noise(kind, 10_000, seed)
    case.frame.values[[0, 5, 10, 15], -20:] *= 30
    assert named(analyse(case))[0] == "s0"


def morning(seed, age, steep=False):
    fleet = Fleet(seed)
    load = fleet.ramp(4, age + 1) if steep else fleet.ramp(1 + age / 25, age + 1)
    for name, follows in [("requests", 1), ("cpu", 1), ("latency", 0.2), ("memory", 0.1)]:
        fleet.scale(None, name, load**follows)
    return fleet


@ages
def test_the_morning_ramp_with_no_earlier_days(age, seed):
    assert_quiet(morning(seed, age).case())


@ages
def test_a_steep_ramp_that_earlier_days_had_too(age, seed):
    earlier = {ago: morning(seed + ago, age, steep=True).frame(ago) for ago in (1, 2, 7)}
    assert_quiet(morning(seed, age, steep=True).case(earlier=earlier))


def nightly(seed, age, factor=6):
    fleet = Fleet(seed)
    fleet.scale("reports", "cpu", factor, age)
    fleet.scale("reports", "latency", factor, age)
    return fleet


@ages
def test_a_nightly_batch_job_is_routine_until_it_is_far_worse(age, seed):
    earlier = {ago: nightly(seed + ago, age + ago % 3).frame(ago) for ago in range(1, 8)}
    paged = assert_quiet(nightly(seed, age).case(("latency_p99_ms", "reports"), earlier=earlier)).paged
    assert paged.routine and not paged.changed
    assert named(analyse(nightly(seed, age).case())) == ["reports"]
    assert named(analyse(nightly(seed, age, 40).case(earlier=earlier))) == ["reports"]


@ages
def test_a_frame_of_several_days_is_its_own_history(age, seed):
    fleet = Fleet(seed, width=3 * 288 + 100, step=300, services=["reports"])
    fleet.scale("reports", "cpu", np.where(fleet.age % (DAY // 300) <= age, 6, 1))
    assert_quiet(fleet.case())


@ages
def test_the_same_incident_on_one_earlier_day_is_not_routine(age, seed):
    earlier = {1: nightly(seed + 1, age).frame(1), 2: Fleet(seed + 2).frame(2), 7: Fleet(seed + 7).frame(7)}
    assert named(analyse(nightly(seed, age).case(earlier=earlier))) == ["reports"]


def test_a_job_that_runs_every_half_hour(seed):
    fleet = Fleet(seed)
    fleet.scale("reports", "cpu", np.where(fleet.age % 30 < 3, 6, 1))
    assert_quiet(fleet.case())


@ages
def test_a_near_constant_metric(age, seed):
    fleet = Fleet(seed)
    fleet.add("disk_used_bytes", "cart", 4e10)[fleet.age <= age] *= 1.02
    fleet.add("availability", "cart", 100)[fleet.age <= age] = 99.99
    fleet.add("timeout_ratio", "cart", 0)[fleet.age <= age] = 1e-5
    fleet.add("disk_wait_ms", "cart", 0.1, floor=5)[fleet.age <= age] = 0.9
    assert_quiet(fleet.case())


@pytest.mark.parametrize("phase", range(0, 40, 5))
def test_saw_toothed_memory(phase, seed):
    fleet = Fleet(seed)
    fleet.scale(None, "memory", 1 + (phase - fleet.age) % 40 / 20)
    assert_quiet(fleet.case())


@ages
def test_a_healthy_rolling_restart(age, seed):
    fleet = Fleet(seed)
    for pod in range(4):
        swap = max(0, age - pod)
        old, new = {"pod": f"cart-{pod}"}, {"pod": f"cart-new-{pod}"}
        fleet.add("up", "cart", 1, labels=old, presence=True)
        fleet.add("pod_latency_ms", "cart", 30, 0.05, labels=old)
        fleet.scale("cart", "", np.nan, swap, **old)
        for name, level in [("up", 1), ("cpu_cores", 2.5), ("memory_bytes", 6e8), ("pod_latency_ms", 30)]:
            row = fleet.add(name, "cart", level, 0 if name == "up" else 0.05, labels=new, presence=name == "up")
            row[fleet.age > swap] = np.nan
    fleet.add("replicas_available", "cart", 4)[(fleet.age <= age) & (fleet.age > age - 4)] = 3
    fleet.add("heap_bytes", "cart", 2e9, 0.01)[fleet.age <= age] *= 0.3
    assert_quiet(fleet.case(events=[ChangeEvent(fleet.time(age), "cart", "restarted", kind="config")]))


@ages
def test_an_earlier_incident_that_is_over(age, seed):
    fleet = Fleet(seed)
    for name, factor in [("latency", 20), ("requests", 0.3), ("cpu", 4)]:
        fleet.scale("search", name, factor, age + 10, until=age + 2)
    assert_quiet(fleet.case())


def test_slow_and_late_sources_have_not_vanished(seed):
    fleet = Fleet(seed)
    for service in SERVICES:
        slow = fleet.add("queue_depth", f"{service}-queue", 50, 0.1, resolution=300, delay=600, presence=True)
        slow[(fleet.age % 5 != 2) | (fleet.age < 10)] = np.nan
    assert_quiet(fleet.case())


@pytest.mark.parametrize("points", [1, 2])
def test_a_lone_blip(points, seed):
    fleet = Fleet(seed)
    fleet.scale("cart", "p99", 10, points, until=1)
    assert_quiet(fleet.case())


def test_a_job_that_has_finished(seed):
    fleet = Fleet(seed)
    fleet.add("cpu_cores", "backup", 1, 0.05, transient=True)[fleet.age < 10] = np.nan
    assert_quiet(fleet.case())
