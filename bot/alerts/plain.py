"""Alerts in plain JSON, from anything that can run curl."""

from typing import Literal

import msgspec

from bot.alerts.alert import Alert
from bot.alerts.auth import check_token
from bot.alerts.webhook import TEST, Name, Post, Received, decode, fingerprint, past
from bot.config.web import TokenSender


class PlainAlert(msgspec.Struct, forbid_unknown_fields=True):
    name: Name
    status: Literal["firing", "resolved", "test"] = "firing"
    id: str | int = ""
    component: str = ""
    labels: dict[str, str] = {}
    time: str | float | None = None
    summary: str = ""
    query: str = ""
    language: Literal["promql", "datadog", "wavefront"] = "promql"
    link: str = ""


def read(post: Post, settings: TokenSender) -> Received:
    check_token(post, settings.token)
    sent = decode(post.body, PlainAlert)
    time = past(sent.time, "time", post.now)
    if sent.status == "test":
        return TEST
    labels = sent.labels | ({"service": sent.component} if sent.component else {})
    alert = Alert(
        sender="json",
        key=str(sent.id) or fingerprint(labels | {"alertname": sent.name}),
        name=sent.name,
        started=time,
        resolved=time if sent.status == "resolved" else None,
        labels=labels,
        summary=sent.summary,
        expression=sent.query,
        language=sent.language if sent.query else "",
        link=sent.link,
    )
    return Received([alert])
