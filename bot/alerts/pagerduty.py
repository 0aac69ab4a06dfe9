"""PagerDuty's v3 webhooks. Three refusals in a row disable a subscription, so unwanted events are accepted."""

import re

import msgspec

from bot.alerts.alert import Alert
from bot.alerts.auth import check_signature
from bot.alerts.bounds import LONGEST_NAME
from bot.alerts.datadog import STATUS_TAGS
from bot.alerts.webhook import TEST, Post, Received, decode, seconds
from bot.config.web import SigningSender

_CLOUDWATCH_SUBJECT = re.compile(r'ALARM: "(.+)" in [^"]+')
_DATADOG_TAG_KEY = re.compile(r"(?:(?<= on )|(?<=,))[a-z][\w./-]*:(?=\w)")


class Service(msgspec.Struct):
    summary: str | None = None


class Incident(msgspec.Struct):
    id: str
    title: str
    created_at: str | None = None
    html_url: str | None = None
    service: Service | None = None


class Event(msgspec.Struct):
    event_type: str
    occurred_at: str = ""
    data: msgspec.Raw = msgspec.Raw(b"null")


class Envelope(msgspec.Struct):
    event: Event


def read(post: Post, settings: SigningSender) -> Received:
    check_signature(post, settings.secret, "X-PagerDuty-Signature", "v1=")
    event = decode(post.body, Envelope).event
    if event.event_type == "pagey.ping":
        return TEST
    if event.event_type not in {"incident.triggered", "incident.reopened", "incident.resolved"}:
        return Received(note="ignored: only triggered, reopened and resolved incidents are used")
    incident = decode(bytes(event.data), Incident)
    occurred = seconds(event.occurred_at, "occurred_at")
    began = incident.created_at if event.event_type != "incident.reopened" else None
    service = incident.service.summary if incident.service else None
    alert = Alert(
        sender="pagerduty",
        key=incident.id,
        name=_rule_name(incident.title),
        started=seconds(began or occurred, "created_at"),
        resolved=occurred if event.event_type == "incident.resolved" else None,
        # No label: a PagerDuty service is as often a team's rota or a whole Alertmanager as a component.
        summary=f"{incident.title} ({service})" if service else incident.title,
        link=incident.html_url or "",
    )
    return Received([alert])


def _rule_name(title: str) -> str:
    """Without what CloudWatch and Datadog wrap around it, so that it matches their own webhooks' alerts.

    >>> _rule_name('ALARM: "cart-5xx" in EU (Ireland)'), _rule_name("[Triggered] Errors on env:prod,host:web-3")
    ('cart-5xx', 'Errors on prod,web-3')
    """
    if alarm := _CLOUDWATCH_SUBJECT.fullmatch(title):
        return alarm[1]
    return _DATADOG_TAG_KEY.sub("", STATUS_TAGS.sub("", title[:LONGEST_NAME], count=1)) or title
