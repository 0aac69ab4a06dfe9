from collections import Counter
from itertools import combinations

import pytest
from msgspec.structs import replace

from bot.alerts.alert import Alert
from bot.incidents.outages import STORM
from bot.incidents.subjects import subject_of
from bot.investigate.scope import Aliases
from bot.slack.calls import LIMITS
from bot.store.models import StoredAlert
from bot.store.slack import Post
from tests.fakes.slack import text_of

STATE_METRICS = {"job": "kube-state-metrics", "service": "monitoring-kube-state-metrics", "instance": "10.0.0.9:8080"}


def incidents_after(bot, *alerts):
    for alert in alerts:
        bot.webhook(alert)
        bot.run(0.5)
    bot.run(20)
    return len(bot.all())


@pytest.mark.parametrize(
    ("name", "sender", "labels", "incidents"),
    [
        ("CheckoutSlow", "alertmanager", {"service": "checkout", "env": "prod"}, 1),
        ("Errors are high", "datadog", {"service": "checkout", "environment": "production"}, 1),
        ("PaymentsSlow", "grafana", {"service": "payments"}, 1),
        ("FrontendErrors", "alertmanager", {"service": "frontend"}, 1),
        ("Anomaly", "watch", {"service": "payments"}, 1),
        ("CheckoutLatency", "alertmanager", {"service": "checkout", "env": "staging"}, 2),
        ("CheckoutLatency", "alertmanager", {"service": "checkout", "namespace": "staging"}, 2),
        ("CheckoutLatency", "alertmanager", {"service": "search"}, 2),
        ("DiskFull", "alertmanager", {"job": "node", "instance": "db-1:9100"}, 2),
    ],
)
def test_a_second_alert(bot, name, sender, labels, incidents):
    bot.outage()
    first = bot.alert(service="checkout", env="prod")
    assert incidents_after(bot, first, bot.alert(name, sender, **labels)) == incidents


@pytest.mark.parametrize(
    ("title", "incidents"),
    [
        ("[FIRING:1] CheckoutLatency checkout", 1),
        ("[FIRING:1] CheckoutLatency checkout staging", 2),
        ("Mail is late", 2),
    ],
)
def test_a_pagers_webhook_has_only_its_title(bot, title, incidents):
    bot.outage()
    titled = Alert(sender="pagerduty", key="Q1", name=title, started=int(bot.now))
    assert incidents_after(bot, titled, bot.alert(service="checkout", env="prod")) == incidents


@pytest.mark.parametrize(
    ("calls", "ago", "incidents"),
    [(False, 300, 1), (False, 1200, 2), (True, 300, 2)],
    ids=["together", "apart", "mapped"],
)
def test_the_metrics_decide_when_the_labels_cannot(bot, calls, ago, incidents):
    bot.world.calls = bot.world.calls if calls else []
    bot.outage()
    bot.fault("search", "error_ratio", 10, ago=ago)
    assert incidents_after(bot, bot.alert(), bot.alert("SearchErrors", service="search")) == incidents


def test_a_storm_makes_one_summary_and_an_unrelated_outage_another(bot, slack):
    bot.outage()
    pages = []
    for second in range(50):
        alerts = [
            bot.alert(f"Rule{number % 4}", service=f"service-{number % 97}", pod=f"pod-{number}")
            for number in range(second * 20, second * 20 + 20)
        ]
        bot.webhook(*alerts)
        bot.webhook(*alerts, *alerts[:3])
        pages.append(bot.page(f"[FIRING:1] {alerts[0].name} {' '.join(alerts[0].labels.values())}"))
        if second == 25:
            bot.webhook(bot.alert("DiskFull", job="node", instance="db-1:9100"))
        bot.run(1.2)
        assert second != 31 or len(bot.all()) == 2  # it does not wait for the storm to end
    bot.run(30)
    assert len(bot.all(StoredAlert)) == 1001 and len(bot.all()) == 2
    replies = [reply for page in pages for reply in slack.replies(page)]
    assert ["series checked" in text_of(reply) for reply in replies] == [True] + [False] * 10
    assert all(len(slack.replies(page)) <= 1 for page in pages) and len(slack.messages()) == 12
    limit, sent = LIMITS["chat.postMessage"], sorted(post.attempted_at for post in bot.all(Post))
    assert all(b - a >= (j - i + 1 - limit.burst) * limit.every for (i, a), (j, b) in combinations(enumerate(sent), 2))


@pytest.mark.parametrize(("together", "gap", "most"), [(4, 0.3, 1), (1, 1, 1), (1, 7, STORM)])
def test_a_storm_of_alerts_with_nothing_in_common_is_recognised(bot, together, gap, most):
    for first in range(0, 20, together):
        bot.webhook(*(bot.alert(f"Rule{n}", service=f"s{n}", team=f"t{n}") for n in range(first, first + together)))
        bot.run(gap)
    bot.run(20)
    assert 1 <= len(bot.all()) <= most and all(row.incident_id for row in bot.all(StoredAlert))


@pytest.mark.parametrize("led", [True, False], ids=["after its first alert", "all at once"])
def test_a_storm_takes_in_neither_an_earlier_nor_a_later_outage(bot, led):
    bot.webhook(bot.alert("DiskFull", job="node", instance="db-1:9100"))
    bot.run(720)
    bot.outage()
    if led:
        bot.fire("CheckoutLatency", "checkout")
    bot.webhook(*(bot.alert("HighErrors", service=f"s{number}") for number in range(40)))
    bot.run(300)
    bot.webhook(*(bot.alert("CertExpiry", service=f"vpn{number}") for number in range(3)))
    bot.run(30)
    assert Counter(row.incident_id for row in bot.all(StoredAlert)) == {1: 1, 2: 40 + led, 3: 3}


@pytest.mark.parametrize(("in_production", "swept"), [(STORM - 2, 0), (STORM + 2, STORM + 2)])
def test_a_storm_is_counted_in_one_environment(bot, in_production, swept):
    bot.webhook(bot.alert("DiskFull", job="node", instance="db-1:9100"))
    bot.run(5)
    bot.webhook(*(bot.alert(f"Trial{n}", service=f"t{n}", env="staging") for n in range(2)))
    bot.webhook(*(bot.alert(f"Rule{n}", service=f"s{n}", env="prod") for n in range(in_production)))
    bot.run(60)
    joined = [row.alert.labels.get("env") for row in bot.all(StoredAlert) if row.incident_id == 1]
    assert Counter(joined) == Counter({None: 1, "prod": swept})


def test_alerts_that_were_stored_just_before_a_restart_still_share_an_incident(bot):
    bot.outage()
    for service in ("checkout", "payments", "frontend"):
        bot.webhook(bot.alert(f"{service} is slow", service=service))
    bot.skip(60)
    bot.run(30)
    assert len(bot.all()) == 1


def test_a_sender_that_reuses_its_key_opens_a_new_incident_for_a_new_episode(bot):
    alarm = replace(bot.alert(sender="cloudwatch"), key="arn")
    bot.webhook(alarm, replace(alarm, started=alarm.started + 30))
    bot.run(5)
    bot.skip(7 * 3600)
    bot.skip(3600)
    bot.webhook(alarm)
    bot.run(5)
    assert [incident.state for incident in bot.all()] == ["closed"]
    bot.webhook(replace(alarm, started=int(bot.now)))
    bot.run(5)
    assert [incident.state for incident in bot.all()] == ["closed", "open"]


@pytest.mark.parametrize(
    ("labels", "name"),
    [
        (STATE_METRICS | {"pod": "cart-7d9f8b6c54-x2k9p", "namespace": "shop"}, "cart"),
        (STATE_METRICS | {"pod": "kube-state-metrics-5c8d7-b2b2b", "deployment": "cart"}, "cart"),
        (STATE_METRICS | {"pod": "kube-state-metrics-5c8d7-b2b2b", "node": "worker-3"}, "worker-3"),
        (STATE_METRICS | {"pod": "postgres-0"}, "postgres"),
        ({"job": "node", "instance": "db-1:9100"}, "db-1"),
        ({"service": "pay"}, "payments"),
    ],
)
def test_the_subject_is_never_the_collector(labels, name):
    alert = Alert(sender="alertmanager", key="k", name="Rule", started=0, labels=labels)
    assert subject_of(alert, Aliases({"payments": ["pay"]})).name == name
