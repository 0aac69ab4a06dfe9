"""Generated outages, with the page 3 to 60 steps after the onset."""

import numpy as np
import pytest

from detectors.analysis import analyse
from detectors.case import ChangeEvent, Place
from detectors.frame import Bad, Kind
from tests.detectors.fleet import SERVICES, WEB_ERRORS, WEB_LATENCY, Fleet, finding, named

pytestmark = pytest.mark.parametrize("age", [3, 7, 20, 60])


@pytest.fixture
def fleet(age, seed):
    return Fleet(seed + age)


def test_a_slow_callee_is_named_and_its_callers_are_explained(fleet, age):
    fleet.scale("payments", "latency", 8, age)
    fleet.hurt_callers(["checkout", "web"], "latency", age)
    fleet.add("call_latency_ms", "ledger", 5, 0.05, labels={"caller": "payments"}, caller="payments")
    analysis = analyse(fleet.case(WEB_LATENCY))
    assert (named(analysis)[0], analysis.confidence) == ("payments", "high")
    assert analysis.suspects[0].victims == ["checkout", "web"]
    assert abs(analysis.onset - fleet.time(age)) <= fleet.step
    line = analysis.findings[0]
    assert (line.component, line.lead.shape, len(line.related)) == ("payments", "shift", 1)
    assert line.lead.after / line.lead.before == pytest.approx(8, rel=0.3)
    assert finding(analysis, "web", Kind.LATENCY).explained_by == "payments"
    assert analysis.paged.changed and not analysis.paged.recovered


def test_a_deploy_decides_between_equals_with_no_call_graph(fleet, age):
    for service in ("payments", "checkout", "web"):
        fleet.scale(service, "error", 20, age)
    deploy = ChangeEvent(fleet.time(age + 1), "payments", "deployed v2")
    bystander = ChangeEvent(fleet.time(age + 1), "search", "deployed v9")
    long_ago = ChangeEvent(fleet.time(age + 120), "checkout", "deployed v5")
    analysis = analyse(fleet.case(WEB_ERRORS, calls=[], events=[deploy, bystander, long_ago]))
    assert (named(analysis)[0], analysis.confidence) == ("payments", "high")
    assert [suspect.event for suspect in analysis.suspects] == [deploy, None, None]


def test_a_deployed_callee_that_shows_nothing_is_still_a_suspect(fleet, age):
    fleet.scale("checkout", "error", 20, age)
    analysis = analyse(fleet.case(events=[ChangeEvent(fleet.time(age + 1), "email", "deployed v2")]))
    assert named(analysis) == ["checkout", "email"]


def test_a_failover_points_at_the_region_that_lost_its_traffic(fleet, age):
    for service in SERVICES:
        for region in ("east", "west", "north"):
            fleet.add("region_requests_per_second", service, 100, 0.04, labels={"region": region})
    fleet.scale(None, "region_requests", 0.02, age, region="east")
    for region in ("west", "north"):
        fleet.scale(None, "region_requests", 1.49, age, region=region)
    analysis = analyse(fleet.case())
    assert (named(analysis)[0], analysis.suspects[0].place.kind) == ("east", "region")
    assert 'region="east"' in finding(analysis, "web", Kind.TRAFFIC).lead.key


@pytest.mark.parametrize("saw_tooth", [False, True])
def test_a_memory_leak(fleet, age, saw_tooth):
    if saw_tooth:
        fleet.scale(None, "memory", 1 + 0.3 * (-fleet.age % 10) / 10)
    fleet.scale("cart", "memory", fleet.ramp(3, age + 1))
    analysis = analyse(fleet.case())
    assert named(analysis) == ["cart"]
    line = analysis.findings[0]
    assert line.spread == (4, 4, "pod")
    assert abs(line.lead.onset - fleet.time(age)) <= (2 + age / 4) * fleet.step
    assert age < 20 or line.lead.shape == "ramp"


def test_a_leak_shows_through_the_morning_ramp(fleet, age):
    for name in ("requests", "cpu"):
        fleet.scale(None, name, fleet.ramp(2, 120))
    fleet.scale("cart", "memory", fleet.ramp(2.5, age + 1))
    assert named(analyse(fleet.case())) == ["cart"]


def test_a_crash_loop_after_a_leak_outranks_the_errors_that_it_causes(fleet, age):
    fleet.scale("cart", "memory", fleet.ramp(3, age + 40))
    fleet.add("oom_kills", "cart", 0)[fleet.age <= age] = 1
    for service in ("checkout", "web"):
        fleet.scale(service, "error", 40, age)
    assert named(analyse(fleet.case(("oom_kills", "cart"), calls=[])))[0] == "cart"


@pytest.mark.parametrize("calls", [{}, {"calls": []}])
def test_a_vanished_service(fleet, age, calls):
    fleet.scale("payments", "", np.nan, age)
    fleet.hurt_callers(["checkout", "web"], "error", age)
    analysis = analyse(fleet.case(WEB_ERRORS, **calls))
    lead = analysis.findings[0].lead
    assert (named(analysis)[0], lead.shape, lead.onset) == ("payments", "vanished", fleet.time(age))
    assert not lead.recovered


def test_a_target_that_vanished_is_a_finding_though_the_rest_report(fleet, age):
    for instance in "ab":
        fleet.add("up", "cart", 1, labels={"instance": instance}, presence=True)
    fleet.scale("cart", "up", np.nan, age, instance="b")
    (line,) = analyse(fleet.case()).findings
    assert (line.lead.shape, line.confined_to) == ("vanished", ("instance", "b"))


def test_one_bad_pod(fleet, age):
    fleet.scale("search", "cpu", 5, age, pod="search-2")
    (line,) = analyse(fleet.case()).findings
    assert (line.component, line.confined_to, line.spread) == ("search", ("pod", "search-2"), (1, 4, "pod"))


def test_one_bad_version_is_compared_with_the_one_it_replaces(fleet, age):
    for pod in "abc":
        fleet.add("http_error_ratio", "cart", 0.002, 0.2, labels={"version": "1", "pod": f"old-{pod}"})
        new = fleet.add("http_error_ratio", "cart", 0.2, 0.2, labels={"version": "2", "pod": f"new-{pod}"})
        new[fleet.age > age] = np.nan
    (line,) = analyse(fleet.case()).findings
    assert (line.confined_to, line.lead.onset) == (("version", "2"), fleet.time(age))
    assert line.lead.before == pytest.approx(0.002, rel=0.4)


def test_a_mix_shift_with_a_flat_total(fleet, age):
    for language, before, after in [("en", 610, 120), ("de", 200, 690), ("fr", 190, 190)]:
        fleet.add("plays", "web", before, 0.03, labels={"language": language}, mix="language")
        fleet.scale("web", "plays", after / before, age, language=language)
    (line,) = analyse(fleet.case()).findings
    assert (line.lead.shape, line.related, line.lead.onset) == ("mix", [], fleet.time(age))


def test_a_dirty_baseline_hides_nothing_and_what_has_recovered_is_not_blamed(fleet, age):
    fleet.scale("search", "latency", 50, age + 14, until=age + 6)
    fleet.scale("payments", "latency", 30, age + 40, until=age + 30)
    fleet.scale("payments", "latency", 4, age)
    analysis = analyse(fleet.case())
    assert named(analysis)[0] == "payments" and "search" not in named(analysis)
    assert abs(analysis.onset - fleet.time(age)) <= fleet.step


def test_a_shared_database_is_first_with_no_call_graph(fleet, age):
    fleet.add("pg_query_duration_ms", "db", 4, 0.08)
    fleet.add("pg_connections", "db", 40, 0.05)
    fleet.scale("db", "duration", 4, age)
    victims = ["cart", "checkout", "payments", "web"]
    for service in victims:
        fleet.scale(service, "latency", 6, age)
    analysis = analyse(fleet.case(WEB_LATENCY, calls=[]))
    assert (named(analysis)[0], analysis.suspects[0].victims) == ("db", victims)
    assert {line.explained_by for line in analysis.findings[1:]} == {"db"}


@pytest.mark.parametrize("node_reports", [True, False])
def test_a_node_accounts_for_its_workloads(fleet, age, node_reports):
    tenants = ("cart", "email", "ledger", "reports")
    places = [Place("node", "n1", tenants), Place("node", "n2", ("web", "checkout", "search", "payments", "catalog"))]
    if node_reports:
        fleet.add("node_not_ready", "n1", 0, kind=Kind.ERRORS, bad=Bad.UP)[fleet.age <= age] = 1
    for service in tenants:
        fleet.scale(service, "error", 50, age)
    analysis = analyse(fleet.case(calls=[], places=places))
    assert (analysis.suspects[0].place.name, analysis.confidence) == ("n1", "high")
    assert {line.component for line in analysis.findings if line.explained_by == "n1"} == set(tenants)


def test_a_busy_workload_is_blamed_rather_than_its_node(fleet, age):
    fleet.add("node_cpu_ratio", "n1", 0.3, 0.05)
    fleet.scale("n1", "cpu", 3, age)
    fleet.scale("cart", "cpu", 8, age)
    assert named(analyse(fleet.case(places=[Place("node", "n1", tuple(SERVICES))]))) == ["cart", "n1"]


def test_a_slow_call_counts_against_the_callee_and_is_an_edge(fleet, age):
    fleet.add("client_latency_ms", "ledger", 5, 0.05, labels={"caller": "payments"}, caller="payments")
    fleet.scale("ledger", "client", 10, age)
    fleet.scale("payments", "latency", 10, age)
    analysis = analyse(fleet.case(calls=[]))
    assert (named(analysis)[0], analysis.suspects[0].victims) == ("ledger", ["payments"])


def test_the_first_to_change_leads_among_equals(fleet, age):
    fleet.scale("cart", "latency", 6, age + 3)
    fleet.scale("search", "latency", 6, age)
    analysis = analyse(fleet.case(calls=[]))
    assert [(suspect.component, suspect.first) for suspect in analysis.suspects] == [("cart", True), ("search", False)]


def test_two_equal_suspects_are_not_high_confidence(fleet, age):
    for service in ("cart", "search"):
        fleet.scale(service, "latency", 6, age)
    analysis = analyse(fleet.case(calls=[]))
    assert analysis.confidence == "low" and not any(suspect.first for suspect in analysis.suspects)


def test_a_generic_series_counts_for_less(fleet, age):
    fleet.add("lock_wait_ms", "cart", 5, 0.05, generic=True)
    fleet.add("lock_wait_ms", "search", 5, 0.05)
    fleet.scale("cart", "lock", 6, age)
    fleet.scale("search", "lock", 4, age)
    assert named(analyse(fleet.case(calls=[]))) == ["search", "cart"]


def test_failures_of_a_handful_of_requests_count_for_less(fleet, age):
    fleet.select("email", "requests")[0][:] = fleet.rng.poisson(3, fleet.width)
    fleet.scale("email", "error", 250, age)
    fleet.scale("cart", "error", 25, age)
    assert named(analyse(fleet.case(calls=[])))[0] == "cart"


def test_a_fall_of_traffic_by_a_third(fleet, age):
    fleet.scale("web", "requests", 0.65, age)
    assert named(analyse(fleet.case(("requests_per_second", "web")))) == ["web"]


def test_a_very_slow_callee_explains_the_errors_that_paged(fleet, age):
    fleet.scale("payments", "latency", 20, age + 2)
    for service in ("checkout", "web"):
        fleet.scale(service, "error", 15, age)
    top = analyse(fleet.case(WEB_ERRORS)).suspects[0]
    assert (top.component, top.first, top.victims) == ("payments", True, ["checkout", "web"])


def test_a_healthy_node_is_not_blamed_for_tenants_that_fail_together(fleet, age):
    tenants = ("payments", "checkout", "web")
    fleet.add("node_cpu_ratio", "n1", 0.3, 0.05)
    for service in tenants:
        fleet.scale(service, "error", 20, age)
    places = [Place("node", "n1", tenants), Place("node", "n2", tuple(set(SERVICES) - set(tenants)))]
    assert sorted(named(analyse(fleet.case(calls=[], places=places)))) == sorted(tenants)


def test_a_change_in_force_outranks_an_equal_one_that_is_over(fleet, age):
    fleet.scale("cart", "latency", 5, age + 10)
    fleet.scale("search", "latency", 6, age + 10, until=4)
    assert named(analyse(fleet.case(calls=[], alert_time=fleet.time(age + 5)))) == ["cart", "search"]


def test_a_fall_below_where_a_rising_series_used_to_be(fleet, age):
    fleet.scale(None, "requests", fleet.ramp(1.5, fleet.width))
    fleet.scale("web", "requests", 0.45, age)
    assert named(analyse(fleet.case())) == ["web"]


def test_a_relapse_after_a_long_outage_is_not_the_end_of_one(fleet, age):
    for language, before, after in [("en", 610, 120), ("de", 200, 690)]:
        fleet.add("plays", "payments", before, 0.03, labels={"language": language}, mix="language")
        fleet.scale("payments", "plays", after / before, age + 55, until=age + 16, language=language)
        fleet.scale("payments", "plays", after / before, age, language=language)
    fleet.scale("payments", "latency", 10, age + 55, until=age + 16)
    fleet.scale("payments", "latency", 10, age)
    analysis = analyse(fleet.case())
    assert [line.lead.onset for line in analysis.findings] == [fleet.time(age)] * 2
