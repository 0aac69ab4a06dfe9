"""GitHub's deployment_status events."""

import re
from urllib.parse import parse_qs

import msgspec

from bot.alerts.auth import check_signature
from bot.alerts.changes import change_words, short_revision
from bot.alerts.webhook import TEST, Post, Received, decode, seconds
from bot.config.web import GithubSender
from detectors.case import ChangeEvent

# A rollout can break things long before it succeeds, and one that fails may have replaced half of the pods.
UNDER_WAY = {"in_progress", "success", "failure", "error"}


class Status(msgspec.Struct):
    state: str
    created_at: str
    environment: str | None = None
    log_url: str | None = None
    target_url: str | None = None


class Deployment(msgspec.Struct):
    sha: str
    ref: str = ""
    environment: str = ""


class Repository(msgspec.Struct):
    full_name: str


class Delivery(msgspec.Struct):
    deployment_status: Status
    deployment: Deployment
    repository: Repository


def read(post: Post, settings: GithubSender) -> Received:
    check_signature(post, settings.secret, "X-Hub-Signature-256", "sha256=")
    name = post.headers.get("x-github-event")
    if name != "deployment_status":
        return TEST if name == "ping" else Received(note="ignored: only deployment_status is used")
    delivery = decode(_payload(post), Delivery)
    status, deployment, repository = delivery.deployment_status, delivery.deployment, delivery.repository.full_name
    if status.state not in UNDER_WAY:
        return Received(note="ignored: the deployment is not under way")
    # A branch names no version, but a tag does.
    version = deployment.ref if re.match(r"v?\d+\.\d", deployment.ref) else short_revision(deployment.sha)
    event = ChangeEvent(
        time=seconds(status.created_at, "created_at"),
        component=settings.components.get(repository) or repository.rpartition("/")[2],
        text=change_words("deploy", version, failed=status.state in {"failure", "error"}),
        version=version,
        environment=status.environment or deployment.environment,
        source="github",
        link=status.log_url or status.target_url or "",
    )
    return Received(events=[event])


def _payload(post: Post) -> bytes | str:
    """A new hook's content type is a form, unless its creator changes it."""
    if post.body.startswith(b"payload="):
        return parse_qs(post.body.decode(errors="replace")).get("payload", [""])[0]
    return post.body
