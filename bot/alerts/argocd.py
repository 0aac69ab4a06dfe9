"""Argo CD notifications. The user writes the body, from the template in docs/webhooks.md."""

import msgspec

from bot.alerts.auth import check_token
from bot.alerts.changes import change_words, short_revision
from bot.alerts.webhook import Name, Post, Received, decode, past
from bot.config.web import TokenSender
from detectors.case import ChangeEvent

UNSET = "<no value>"
"""What a Go template prints for a field that the application lacks."""


class Sync(msgspec.Struct):
    app: Name
    phase: str = "Succeeded"
    revision: str = ""
    started_at: str = ""
    finished_at: str = ""
    environment: str = ""
    link: str = ""


def read(post: Post, settings: TokenSender) -> Received:
    check_token(post, settings.token)
    sync = decode(post.body.replace(UNSET.encode(), b""), Sync)
    version = short_revision(sync.revision)
    event = ChangeEvent(
        # Pods start to be replaced when the sync starts.
        time=past(sync.started_at or sync.finished_at, "started_at", post.now),
        component=sync.app,
        text=change_words("deploy", version, failed=sync.phase in {"Failed", "Error"}),
        version=version,
        environment=sync.environment,
        source="argocd",
        link=sync.link,
    )
    return Received(events=[event])
