import math

import msgspec
import numpy as np
import pytest

from bot.investigate.report import SHOWN, Report
from bot.investigate.snapshot import Rule, Snapshot
from bot.investigate.summary import summarise
from detectors.case import Case, ChangeEvent, Place
from detectors.frame import Frame, Series
from detectors.results import Suspect
from tests.bot.investigate.scenes import NOW, ONSET, change, finding, report_of
from tests.detectors.fleet import Fleet

DEPLOY = ChangeEvent(ONSET - 60, "payments", "deployed v2.31", version="v2.31")
PAYMENTS = [Suspect("payments", 1)]
RULE = Rule("Slow", ">", 1.0)


def shown(report):
    return [(line.component, line.text) for line in report.timeline if line.rank < SHOWN]


def test_the_message_for_a_bad_deploy():
    findings = [
        finding("payments", spread=(12, 12, "pod"), related=[change("payments")] * 11),
        finding("frontend", 120),
        finding("checkout", 120),
    ]
    suspect = Suspect("payments", 1, first=True, event=DEPLOY, victims=["checkout", "frontend"])
    case = {"events": [DEPLOY], "calls": [("checkout", "payments"), ("frontend", "payments")]}
    report = report_of(findings, [suspect], findings[2].lead, case=case, rule=RULE)
    assert report.headline == "Look first at payments (high confidence): deployed v2.31"
    assert report.reason == "It changed first, 1 min after its deploy, and the other 2 services that changed call it."
    assert report.paged == "Paged on checkout p99 latency > 1 s, now 2.4 s"
    assert shown(report)[:2] == [
        ("payments", "deployed v2.31"),
        ("payments", "p99 latency 120 ms → 2.4 s (20x) on 12 of 12 pods"),
    ]
    assert msgspec.json.decode(msgspec.json.encode(report), type=Report) == report


@pytest.mark.parametrize(
    ("fields", "text"),
    [
        ({"confined_to": ("region", "eu-1")}, "p99 latency 120 ms → 2.4 s (20x) only in region=eu-1"),
        ({"related": [change("payments")] * 5}, "p99 latency 120 ms → 2.4 s (20x), +5 related"),
        ({"lead": {"before": 0.0}}, "p99 latency 0 s → 2.4 s"),
        ({"lead": {"shape": "ramp"}}, "p99 latency climbing 120 ms → 2.4 s (20x)"),
        ({"lead": {"shape": "vanished", "after": math.nan}}, "p99 latency stopped reporting (was 120 ms)"),
        ({"lead": {"shape": "appeared", "before": math.nan}}, "p99 latency appeared, at 2.4 s"),
        ({"lead": {"recovered": True}}, "p99 latency 120 ms → 2.4 s (20x), now back to usual"),
    ],
)
def test_lines(fields, text):
    assert shown(report_of([finding("payments", **fields)], PAYMENTS)) == [("payments", text)]


@pytest.mark.parametrize(
    ("label", "value", "share"),
    [
        ("language", "en", "of language=en"),
        ("le", "0.25", "in the bucket up to 0.25"),
        ("le", "+Inf", "in the top bucket"),
    ],
)
def test_a_mix_is_worded_as_shares(label, value, share):
    mix = finding("payments", lead={"shape": "mix", "before": 0.61, "after": 0.12})
    report = report_of([mix], PAYMENTS, series={"mix": label, "labels": {label: value}, "title": "requests"})
    assert report.timeline[0].text == f"requests: share {share} fell from 61% to 12%"


@pytest.mark.parametrize(
    ("late", "options", "reason"),
    [
        (60, {}, "It changed at the same time as cart."),
        (240, {"series": {"resolution": 300}}, "It moved with cart."),
        (300, {"step": 300}, "It moved with cart."),
        (-180, {}, "It changed 3 min after cart."),
    ],
)
def test_order_is_claimed_only_where_the_signals_can_tell(late, options, reason):
    assert report_of([finding("payments"), finding("cart", late)], PAYMENTS, **options).reason == reason


def test_the_paged_line_and_the_deploy_are_never_crowded_out():
    findings = [finding(name) for name in ["payments", *"abcdefghi"]]
    others = [ChangeEvent(ONSET - 30, f"other-{number}", "deployed") for number in range(50)]
    report = report_of(findings, [Suspect("payments", 1, event=DEPLOY)], findings[-1].lead, case={"events": others})
    assert [component for component, _ in shown(report)] == ["payments", "payments", "i", "a", "b", "c"]
    assert [line.time for line in report.timeline] == sorted(line.time for line in report.timeline)


def test_victims_are_folded_beneath_a_place():
    victims = list("abcde")
    suspect = Suspect("n1", 1, victims=victims, place=Place("node", "n1", tuple(victims)))
    report = report_of([finding("n1"), *(finding(name, explained_by="n1") for name in victims)], [suspect])
    assert report.headline == "Look first at node n1 (high confidence)"
    assert shown(report)[1:] == [("n1", "affects 5 services that run there: a, b, c and 2 more")]
    assert len(report.timeline) == 7


@pytest.mark.parametrize(
    ("fields", "remark"),
    [
        ({"routine": True}, "now 2.4 s; it reaches this level most days, and nothing else moved"),
        ({"now": 0.12}, "now 120 ms; that is within its usual range, and nothing else moved"),
        ({"now": math.nan}, "now not reporting; nothing else moved"),
    ],
)
def test_the_signal_that_paged_is_shown_when_all_is_quiet(fields, remark):
    report = report_of(paged=change("checkout", changed=False, **fields), rule=RULE)
    assert (report.verdict, report.recovered) == ("quiet", False)
    assert report.paged == f"Paged on checkout p99 latency > 1 s, {remark}"


def test_a_lone_change_says_that_nothing_else_moved():
    lone = finding("payments")
    assert report_of([lone], PAYMENTS, lone.lead).reason == "It changed, and nothing else moved."


def test_a_failed_provider_is_never_nothing_unusual():
    report = report_of(paged=change("checkout", changed=False), failures=["Datadog did not answer"])
    assert (report.verdict, report.headline) == ("no_data", "Cannot tell: Datadog did not answer")
    assert "nothing" not in (report.reason + report.paged).lower()
    assert report.unseen == ["Datadog did not answer"]


@pytest.mark.parametrize("rows", [0, 1])
def test_an_empty_result_is_never_nothing_unusual(rows):
    frame = Frame(NOW, 60, np.full((rows, 30), np.nan), [Series("a", "a")] * rows)
    report = summarise(Snapshot(Case(frame, NOW)))
    assert (report.verdict, report.headline, report.recovered) == (
        "no_data",
        "Cannot tell: no metrics came back",
        False,
    )


@pytest.mark.parametrize(
    ("lead", "options", "recovered"),
    [
        ({}, {}, True),
        ({"recovered": False}, {}, False),
        ({"now": math.nan}, {}, False),
        ({}, {"failures": ["prom did not answer"]}, False),
        ({}, {"rule": Rule("Slow", ">", 0.1)}, False),
    ],
)
def test_recovery_needs_data_that_shows_it(lead, options, recovered):
    back = finding("payments", lead={"recovered": True, "now": 0.12} | lead)
    assert report_of([back], PAYMENTS, back.lead, **options).recovered is recovered


@pytest.mark.parametrize(
    ("options", "levels", "words"),
    [
        ({"rule": RULE}, {"after": 1.04, "now": 1.04}, "> 1 s, now 1.04 s"),
        ({"series": {"unit": ""}}, {"before": 100.0, "after": 99.6, "now": 99.6}, "usually 100, now 99.6"),
    ],
)
def test_the_signal_that_paged_is_never_rounded_to_its_threshold_or_usual_level(options, levels, words):
    paged = finding("payments", lead=levels)
    assert report_of([paged], PAYMENTS, paged.lead, **options).paged.endswith(words)


def test_a_caller_that_changed_at_the_same_time_is_named_once():
    suspect = Suspect("payments", 1, victims=["cart"])
    report = report_of([finding("payments"), finding("cart")], [suspect], case={"calls": [("cart", "payments")]})
    assert report.reason == "It changed at the same time as cart, which calls it."


def test_the_victims_line_stands_beneath_the_suspects_own():
    victims = list("abcde")
    findings = [finding("db"), finding("other"), *(finding(name, 120) for name in victims)]
    assert [name for name, _ in shown(report_of(findings, [Suspect("db", 1, victims=victims)]))] == [
        "db",
        "db",
        "other",
    ]


def test_a_bystanders_blip_that_is_over_is_kept_for_show_all():
    report = report_of([finding("payments"), finding("mail", -600, lead={"recovered": True})], PAYMENTS)
    assert ([name for name, _ in shown(report)], len(report.timeline)) == (["payments"], 2)


def test_a_lone_column_is_not_compared_with_nothing():
    values = np.random.default_rng(0).normal(10, 0.1, (1, 120))
    values[0, -8:] += 40
    report = summarise(Snapshot(Case(Frame(NOW - 119 * 60, 60, values, [Series("cpu", "cpu", component="cpu")]), NOW)))
    assert (report.reason, shown(report)) == ("It changed; nothing else was checked.", [("cpu", "10 → 50 (5x)")])


def test_folding_victims_does_not_promote_a_faint_bystander():
    victims = list("abcdef")
    report = report_of([*map(finding, ["db", *victims, "faint"])], [Suspect("db", 1, victims=victims)])
    assert [name for name, _ in shown(report)] == ["db", "db"]


def test_a_late_suspects_reason_opens_with_what_speaks_for_it():
    findings = [finding("db"), finding("web", 60), finding("mail", -180)]
    report = report_of(findings, [Suspect("db", 1, victims=["web"])], case={"calls": [("web", "db")]})
    assert report.reason == "Its caller web changed too, though it changed 3 min after mail."


def test_a_suspect_with_no_tie_to_the_page_says_so():
    findings = [finding("reports"), finding("web")]
    report = report_of(findings, [Suspect("reports", 1, untied=True)], findings[1].lead)
    assert report.reason == "It changed at the same time as web. Nothing shows that web depends on it."


def test_a_silent_callee_is_offered_for_its_network():
    suspects = [Suspect("web", 1), Suspect("db", 0.5, victims=["web"])]
    report = report_of([finding("web")], suspects, case={"calls": [("web", "db")]})
    assert report.suspects[1].reason == (
        "No change was seen in its own signals, but its caller web changed too; the network to it may be slow."
    )


def test_a_quiet_report_names_its_nearest_miss_and_a_short_history():
    fleet = Fleet(width=48, step=5, services=["cart"])
    fleet.add("queue_depth", "cart", 100)[fleet.age <= 20] = 200
    assert summarise(Snapshot(fleet.case())).reason == (
        "No change stands out in 13 series, with only 4 min of data to go by. "
        "The nearest to one: cart queue_depth 100 → 200 (2x)."
    )


def test_a_signal_whose_data_stops_short_of_the_page_is_not_called_usual():
    report = report_of(paged=change("checkout", changed=False, now=0.12), rule=RULE, series={"delay": 150})
    assert "its data ends 30 s before the page" in report.paged and "usual" not in report.paged
