"""Series that are bursty, idle or counted in ones must neither raise an alarm nor hide one."""

from dataclasses import replace

import numpy as np
import pytest

from detectors.analysis import analyse
from tests.detectors.fleet import Fleet, finding, named
from tests.detectors.test_quiet import NOISES, assert_quiet, noise


@pytest.mark.parametrize("kind", NOISES)
def test_three_hundred_series_of_noise_seldom_raise_an_alarm(kind, seed):
    assert sum(analyse(noise(kind, 300, seed + draw)).verdict == "changed" for draw in range(20)) <= 3


def test_one_more_of_something_counted_in_ones(seed):
    fleet = Fleet(seed)
    fleet.add("errors", "email", 0)[np.isin(fleet.age // 5, [0, 17, 30])] = 1 / 300
    fleet.add("threads", "cart", 3)[np.isin(fleet.age // 10, [0, 9, 15])] = 4
    assert_quiet(fleet.case())


def test_the_page_cache_is_no_incident(seed):
    fleet = Fleet(seed)
    fleet.add("container_memory_cache", "cart", 8192)[fleet.age < 20] *= 40
    assert_quiet(fleet.case())


def test_a_percentile_of_a_few_requests_moves_by_a_bucket(seed):
    fleet = Fleet(seed)
    fleet.add("requests_per_second", "jobs", 0)[:] = fleet.rng.poisson(1, fleet.width) / 60
    fleet.add("latency_p99", "jobs", 2.5)[fleet.age < 6] = 5
    assert_quiet(fleet.case())


def test_one_slow_scrape_on_a_fine_step(seed):
    fleet = Fleet(seed, width=600, step=1)
    fleet.scale("cart", "p99", 10, 90, until=30)
    assert_quiet(fleet.case())


def test_bursty_disks_do_not_excuse_a_cpu_hog(seed):
    fleet = Fleet(seed, services=[])
    for service in (f"s{number}" for number in range(40)):
        fleet.add("cpu", service, 5, 0.05)
        fleet.add("mem", service, 3e8, 0.01)
        fleet.add("diskio", service, 1e4, 0.3)[:] *= np.repeat(fleet.rng.random(fleet.width // 10) < 0.1, 10)
        fleet.scale(service, "diskio", 0, 20)
    fleet.scale("s7", "cpu", 8, 6)
    assert named(analyse(fleet.case())) == ["s7"]


def test_memory_leaves_a_wandering_past_behind(seed):
    fleet = Fleet(seed, width=110, step=2)
    path = np.interp(np.arange(110), [0, 48, 60, 79, 88, 96], [0.1, 0.03, 0.14, 0.19, 0.03, 0.4])
    fleet.add("memory_ratio", "vm", 1, 0.02)[:] *= path
    assert finding(analyse(fleet.case()), "vm", "saturation").lead.after == pytest.approx(0.4, rel=0.1)


def test_a_steady_climb_is_told_from_its_foot(seed):
    fleet = Fleet(seed, step=30)
    fleet.add("disk_used_ratio", "db", 0.5)[:] *= fleet.ramp(1.9, 14)
    line = finding(analyse(fleet.case()), "db", "saturation").lead
    assert (line.before, line.onset) == (0.5, pytest.approx(fleet.time(13), abs=60))


@pytest.mark.parametrize("requests", [1, 12])
def test_more_packets_count_only_without_more_requests(requests, seed):
    fleet = Fleet(seed)
    fleet.add("network_packets", "ledger", 900, 0.03)
    fleet.scale("ledger", "network", 12, 10)
    fleet.scale("ledger", "requests", requests, 10)
    fleet.scale("search", "cpu", 1.7, 10)
    assert named(analyse(fleet.case()))[0] == ("ledger" if requests == 1 else "search")


def failing(seed, since):
    fleet = Fleet(seed)
    fleet.scale("payments", "error", 230, since)
    fleet.scale("web", "error", 70, since)
    return fleet


def test_with_no_graph_the_largest_share_of_failures_leads(seed):
    assert named(analyse(failing(seed, 10).case(("error_ratio", "payments"), calls=[])))[:2] == ["payments", "web"]


@pytest.mark.parametrize(("step", "since"), [(30, 1), (10, 2)])
def test_the_first_seconds_of_an_incident_are_never_certain(step, since, seed):
    fleet = Fleet(seed, step=step)
    fleet.scale("web", "error", 70, since)
    analysis = analyse(fleet.case(calls=[]))
    assert (named(analysis), analysis.confidence) == (["web"], "medium")


def test_an_earlier_day_that_breaks_off_in_an_incident_excuses_nothing(seed):
    yesterday = failing(seed + 1, 100).frame(1)
    yesterday.values[:, -80:] = np.nan
    case = replace(failing(seed, 10).case(), earlier={1: yesterday})
    assert named(analyse(case))[0] == "payments"


def test_a_larger_change_with_no_tie_to_the_page_is_not_certain(seed):
    fleet = Fleet(seed)
    fleet.scale("cart", "cpu", 2, 10)
    fleet.scale("search", "latency", 50, 10)
    fleet.scale("search", "cpu", 8, 10)
    analysis = analyse(fleet.case(calls=[], alert_component="cart"))
    assert (named(analysis), analysis.confidence) == (["search", "cart"], "medium")


def test_two_minutes_on_a_fine_step_are_no_blip(seed):
    fleet = Fleet(seed, width=120, step=5)
    fleet.scale("cart", "p50", 300, 26, until=3)
    assert named(analyse(fleet.case())) == ["cart"]
