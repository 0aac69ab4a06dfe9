"""When the first suspect may be only a victim, or belong to another outage."""

import pytest

from detectors.analysis import analyse
from detectors.case import ChangeEvent
from tests.detectors.fleet import CALLS, WEB_ERRORS, WEB_LATENCY, Fleet, named


def slow_payments(seed):
    fleet = Fleet(seed)
    fleet.scale("payments", "latency", 10, 10)
    fleet.scale("checkout", "latency", 3, 10)
    fleet.scale("web", "latency", 2, 10)
    return fleet


def test_a_slow_caller_is_not_certain_and_its_silent_callee_is_offered(seed):
    analysis = analyse(slow_payments(seed).case(WEB_LATENCY))
    assert (named(analysis)[:2], analysis.confidence) == (["payments", "ledger"], "medium")


def test_a_slow_service_is_not_certain_when_its_callees_are_unknown(seed):
    fleet = Fleet(seed)
    fleet.scale("payments", "latency", 10, 10)
    analysis = analyse(fleet.case(calls=[]))
    assert (named(analysis), analysis.confidence) == (["payments"], "medium")


@pytest.mark.parametrize("cleared_by", ["timed call", "other caller", "few requests", "own cause"])
def test_a_callee_can_be_cleared(cleared_by, seed):
    fleet, calls = slow_payments(seed), CALLS
    if cleared_by == "timed call":
        fleet.add("call_latency_ms", "ledger", 5, 0.05, labels={"caller": "payments"}, caller="payments")
    elif cleared_by == "other caller":
        calls = [*CALLS, ("reports", "ledger")]
    elif cleared_by == "few requests":
        fleet.select("ledger", "requests")[0][:] = fleet.rng.poisson(5, fleet.width) / 60
    else:
        fleet.scale("payments", "cpu", 4, 10)
    analysis = analyse(fleet.case(WEB_LATENCY, calls=calls))
    assert (named(analysis)[0], analysis.confidence) == ("payments", "high")
    assert "ledger" not in named(analysis)


def test_the_silent_callee_of_two_slow_callers_is_first_but_not_certain(seed):
    fleet = Fleet(seed)
    for caller in ("payments", "reports"):
        fleet.scale(caller, "latency", 10, 10)
    analysis = analyse(fleet.case(calls=[*CALLS, ("reports", "ledger")]))
    assert (named(analysis)[0], analysis.confidence) == ("ledger", "medium")


def two_outages(seed, since=10):
    fleet = Fleet(seed)
    fleet.scale("web", "error", 10, 10)
    for name in ("error", "latency", "cpu"):
        fleet.scale("reports", name, 30, since)
    return fleet


def test_with_no_graph_a_simultaneous_outage_is_not_certain(seed):
    analysis = analyse(two_outages(seed).case(WEB_ERRORS, calls=[]))
    assert (named(analysis), analysis.confidence, analysis.suspects[0].untied) == (["reports", "web"], "medium", True)


def test_a_call_ties_it_to_the_page(seed):
    analysis = analyse(two_outages(seed).case(WEB_ERRORS, calls=[("web", "reports")]))
    assert (analysis.confidence, analysis.suspects[0].untied) == ("high", False)


@pytest.mark.parametrize(("since", "confidence"), [(11, "high"), (25, "medium"), (5, "medium")])
def test_so_does_a_deploy_that_broke_it_just_as_the_trouble_began(since, confidence, seed):
    fleet = two_outages(seed, since)
    deploy = ChangeEvent(fleet.time(since + 1), "reports", "deployed v2")
    analysis = analyse(fleet.case(WEB_ERRORS, calls=[], events=[deploy]))
    assert (named(analysis)[0], analysis.confidence) == ("reports", confidence)


def test_a_latency_that_did_not_change_is_held_against_no_callee(seed):
    fleet = Fleet(seed)
    fleet.scale("payments", "requests", 0.6, 10)
    fleet.scale("payments", "latency", 1.14, 10)
    assert named(analyse(fleet.case(("requests_per_second", "payments")))) == ["payments"]
