"""Change events in plain JSON: one curl line from any CI."""

from typing import Literal

import msgspec

from bot.alerts.auth import check_token
from bot.alerts.changes import change_words, short_revision
from bot.alerts.webhook import Name, Post, Received, decode, past
from bot.config.web import TokenSender
from detectors.case import ChangeEvent


class PlainEvent(msgspec.Struct, forbid_unknown_fields=True):
    component: Name
    kind: Literal["deploy", "rollback", "config", "other"] = "deploy"
    version: str | int = ""
    text: str = ""
    environment: str = ""
    time: str | float | None = None
    link: str = ""


def read(post: Post, settings: TokenSender) -> Received:
    check_token(post, settings.token)
    sent = decode(post.body, PlainEvent)
    version = short_revision(str(sent.version))
    event = ChangeEvent(
        time=past(sent.time, "time", post.now),
        component=sent.component,
        text=sent.text or change_words(sent.kind, version),
        kind=sent.kind,
        version=version,
        environment=sent.environment,
        source="json",
        link=sent.link,
    )
    return Received(events=[event])
