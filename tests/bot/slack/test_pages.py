from datetime import UTC, datetime

import httpx
import pytest

from bot.alerts.alert import Alert
from bot.slack.matching import Match, components_named, match_page
from bot.slack.pages import read_page
from tests.fakes.slack import CHANNEL
from tests.fakes.slack.pages import alertmanager, datadog, grafana, pagerduty
from tests.fakes.slack.server import BOT_TOKEN
from tests.servers.process import eventually
from tests.servers.prometheus import alertmanager_server

NOW = 1_772_619_400


def page(fields):
    return read_page({"type": "message", "channel": CHANNEL, "ts": f"{NOW}.000100", "text": "", **fields})


def alert(name="HighErrors", ago=40, sender="alertmanager", key="", resolved=None, **labels):
    key = key or repr((name, labels))
    return Alert(sender=sender, key=key, name=name, started=NOW - ago, resolved=resolved, labels=labels)


@pytest.mark.parametrize(
    ("fields", "sender", "title", "resolved"),
    [
        (alertmanager("[FIRING:2] HighErrors cart (prod)"), "alertmanager", "HighErrors cart (prod)", False),
        (alertmanager("[RESOLVED] HighErrors cart (prod)"), "alertmanager", "HighErrors cart (prod)", True),
        (alertmanager("Cart errors > 1%"), "alertmanager", "Cart errors > 1%", False),
        ({"bot_id": "B1", "text": ":fire: [prod] *[FIRING:1] Disk db-1*"}, "alertmanager", "Disk db-1", False),
        (grafana("[FIRING:1, RESOLVED:1] CartLatency Shop"), "grafana", "CartLatency Shop", False),
        (datadog("Triggered: Cart errors on host:web-3"), "datadog", "Cart errors on host:web-3", False),
        (datadog("[P1] [Recovered on {host:web-3}] Cart errors"), "datadog", "Cart errors {host:web-3}", True),
        (pagerduty("Cart is failing"), "pagerduty", "Cart is failing", False),
        (pagerduty("Resolved addresses are stale"), "pagerduty", "Resolved addresses are stale", False),
        (pagerduty("[FIRING:1] HighErrors cart", "Resolved"), "pagerduty", "HighErrors cart", True),
        (
            {"bot_id": "B1", "text": "Triggered <https://x.pagerduty.com/incidents/Q1|#812>: Cart is failing"},
            "pagerduty",
            "Cart is failing",
            False,
        ),
    ],
)
def test_pages_are_recognised(fields, sender, title, resolved):
    found = page(fields)
    assert (found.sender, found.title, found.resolved, found.time) == (sender, title, resolved, NOW)


@pytest.mark.parametrize(
    "fields",
    [
        {"user": "U1", "text": "[FIRING:1] HighErrors cart"},
        {"bot_id": "B1", "text": "Triggered: deploy of cart by CI"},
        {"bot_id": "B1", "text": "Pull request merged: Fix the [FIRING:1] title"},
        {"bot_id": "B1", "text": "Postmortem for <https://x.pagerduty.com/incidents/Q1|the outage> is due"},
        {"bot_id": "B1", "username": "PagerDuty", "text": "You are now on call for cart"},
        {"bot_id": "B1", "username": "Datadog", "text": "Snapshot of <https://app.datadoghq.com/dashboard/x|Cart>"},
        {"thread_ts": "1.0", **pagerduty("Cart is failing", "Acknowledged")},
        datadog("Triggered: [TEST] Cart errors"),
        grafana("[FIRING:1] TestAlert Grafana"),
        {"subtype": "message_deleted"},
    ],
)
def test_chatter_is_not_a_page(fields):
    assert page(fields) is None


def test_an_edit_speaks_for_the_message_that_was_edited():
    edited = page({"subtype": "message_changed", "message": {"ts": "5.000001", **pagerduty("Cart", "Resolved")}})
    assert (edited.thread, edited.resolved, edited.edited, edited.reference) == ("5.000001", True, True, "Q1CART9")


CART, CART_DB = alert(service="cart", env="prod"), alert(service="cart-db", env="prod", ago=20)
STAGING = alert(service="cart", env="staging")


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        (alertmanager("[FIRING:1] HighErrors (prod cart)"), [CART]),
        (alertmanager("[FIRING:1] HighErrors (prod cart-db)"), [CART_DB]),
        (alertmanager("[FIRING:1] HighErrors (staging monitoring/k8s cart)"), [STAGING]),
        (alertmanager("[FIRING:2] HighErrors (prod monitoring/k8s)"), [CART_DB, CART]),
        (alertmanager("[FIRING:1] HighErrors", text="env: staging, service: cart"), [STAGING]),
        (alertmanager("[FIRING:1] HighErrors (prod checkout)"), []),
        (alertmanager("[FIRING:1] DiskFull (prod cart)"), []),
        (pagerduty("[FIRING:1] HighErrors (prod cart-db)", service="Shop"), [CART_DB]),
        (pagerduty("cart-db is failing", service="Shop"), [CART_DB]),
    ],
)
def test_a_page_is_matched_by_its_words(fields, expected):
    assert match_page(page(fields), [CART, CART_DB, STAGING]) == Match(expected)


def test_a_page_for_another_service_does_not_take_the_only_alert_of_its_rule():
    assert not match_page(page(alertmanager("[FIRING:1] HighErrors checkout (prod)")), [CART]).alerts


def test_only_alerts_that_were_firing_then_are_matched():
    others = [alert(service="cart", ago=9000, resolved=NOW - 3600), alert(service="cart", ago=-600)]
    repeated = alert(service="cart", ago=4 * 3600)
    assert match_page(page(alertmanager("[FIRING:1] HighErrors cart")), [*others, repeated]) == Match([repeated])


def test_ambiguity_is_told():
    match = match_page(page(alertmanager("[FIRING:1] HighErrors")), [CART, CART_DB])
    assert match.alerts == [CART_DB]
    assert "took it for HighErrors (prod, cart-db), but it could be HighErrors (prod, cart)" in match.doubt


def test_one_alert_from_two_senders_is_not_ambiguous():
    twice = [CART, alert(service="cart", env="prod", sender="prometheus")]
    assert match_page(page(alertmanager("[FIRING:1] HighErrors cart prod")), twice) == Match(twice)


def test_a_pagerduty_page_is_matched_by_its_incident_and_else_by_time():
    ours, other = (alert("Shop is down", sender="pagerduty", key=key) for key in ("Q1CART9", "Q2"))
    posted = page(pagerduty("Shop is down", service="Shop"))
    assert match_page(posted, [other, ours]) == Match([ours])
    by_time = match_page(posted, [CART, alert("DiskFull", ago=3000)])
    assert by_time.alerts == [CART]
    assert "Only its time" in by_time.doubt


def test_a_datadog_page_is_matched_to_its_monitors_group():
    groups = [alert("Errors", sender="datadog", key=f"4410/{host}/c", host=host) for host in ("web-2", "web-3")]
    assert match_page(page(datadog("Triggered: Errors on host:web-3")), groups) == Match(groups[1:])


@pytest.mark.parametrize(
    ("title", "named"),
    [("cart-db is slow", ["cart-db"]), ("CheckoutErrorsHigh", ["shop/checkout"]), ("Something broke", [])],
)
def test_components_are_found_in_a_title(title, named):
    assert components_named(page(grafana(title)), ["cart", "cart-db", "shop/checkout"]) == named


def test_a_real_alertmanagers_page_is_recognised_and_matched(tmp_path, slack):
    credentials = {"authorization": {"credentials": BOT_TOKEN}}
    receiver = {"api_url": slack.api_url + "chat.postMessage", "channel": CHANNEL, "http_config": credentials}
    with alertmanager_server(tmp_path, {"slack_configs": [receiver]}) as server:
        firing = {"labels": {"alertname": CART.name, **CART.labels}, "startsAt": datetime.now(UTC).isoformat()}
        httpx.post(f"{server.url}/api/v2/alerts", json=[firing]).raise_for_status()
        [posted] = eventually(lambda: slack.called("chat.postMessage"))
    assert match_page(page({"bot_id": "B1", **posted}), [CART, CART_DB, STAGING]) == Match([CART])
