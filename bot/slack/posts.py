"""Making one message exist exactly once, with the content wanted. Slack has no idempotency key of its own."""

import hashlib
import logging
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
from sqlalchemy import select

from bot.slack.access import has_become_closed
from bot.slack.calls import Later, NoAnswer, Refused, call
from bot.slack.views.blocks import Message, context
from bot.store.database import amend, reading, writing
from bot.store.slack import Post
from bot.tasks.runtime import SLACK_TIMEOUT_SECONDS, Runtime

log = logging.getLogger(__name__)

CUT_SHORT = "Slack refused the rest of this message."
METADATA_TYPE = "whatchanged_post"
CLOCK_SKEW_SECONDS = 300
SEARCH_PAGE = 200
SEARCH_PAGES = 10
RECHECK_SECONDS = 2
PICTURE_SECONDS = 30  # Slack scans an upload before it lets a message show it
PICTURE_RETRY_SECONDS = 1.5
NOT_ALLOWED = "not_allowed_by_config"
CANNOT_POST = {
    NOT_ALLOWED,
    "not_in_channel",
    "channel_not_found",
    "is_archived",
    "is_inactive",  # what an edit gets in an archived channel
    "cannot_reply_to_message",
    "restricted_action",
    "restricted_action_non_threadable_channel",
    "restricted_action_read_only_channel",
    "restricted_action_thread_locked",
    "restricted_action_thread_only_channel",
}
BAD_BLOCKS = {"invalid_blocks", "msg_blocks_too_long"}  # Slack does not document the second limit
MESSAGE_GONE = {"message_not_found", "edit_window_closed", "cant_update_message"}


@dataclass(frozen=True)
class Spot:
    """Where a message goes, and the key that says what it is for."""

    key: str
    channel: str
    thread_ts: str = ""
    incident_id: int | None = None


class Deleted(Exception):
    """Someone deleted the message. The next `place` posts it again."""

    def __init__(self, times: int) -> None:
        self.times = times


def place(runtime: Runtime, spot: Spot, message: Message, can_wait: bool = False) -> Post:
    """Post the message, or edit it if it differs from what was sent. Safe to repeat after a crash at any point."""
    digest = hashlib.sha256(msgspec.json.encode(message)).hexdigest()
    with reading(runtime.engine) as session:
        post = session.scalar(select(Post).filter_by(key=spot.key))
    if post and not post.ts and post.attempted_at:
        _settle(runtime, post)
    if post and post.ts and post.digest == digest:
        return post
    if spot.incident_id and has_become_closed(runtime, spot.channel):
        raise Refused("a message", NOT_ALLOWED)
    if post is None or not post.ts:
        return _send(runtime, spot, message, digest, can_wait)
    _edit(runtime, post, message, digest)
    return post


def place_with_picture(
    runtime: Runtime, spot: Spot, render: Callable[[str], Message], pictures: Sequence[str]
) -> tuple[Post, str]:
    """Place the message with the first of these file ids that Slack accepts, or with none, and say which."""
    for picture in dict.fromkeys([*filter(None, pictures), ""]):
        try:
            return place(runtime, spot, render(picture)), picture
        except Refused as refused:
            if refused.code not in BAD_BLOCKS:
                raise
    log.warning("Slack refused a message's blocks, so only its opening is shown", extra={"post": spot.key})
    whole = render("")
    return place(runtime, spot, Message(whole.text, [*whole.blocks[:1], *context(CUT_SHORT)])), ""


def _settle(runtime: Runtime, post: Post) -> None:
    """An earlier attempt ended without word from Slack: find its message, or wait until it can no longer appear."""
    began = runtime.clock()

    def is_it(message: dict[str, Any]) -> bool:
        return bool(message.get("metadata", {}).get("event_payload", {}).get("token") == post.token)

    if ts := search(runtime, post.channel, post.thread_ts, post.attempted_at, is_it):
        amend(runtime.engine, post, ts=ts)
    elif began < post.attempted_at + SLACK_TIMEOUT_SECONDS + RECHECK_SECONDS:
        raise Later(began + RECHECK_SECONDS)


def search(
    runtime: Runtime, channel: str, thread_ts: str, since: float, is_it: Callable[[dict[str, Any]], bool]
) -> str:
    """The `ts` of a message that may have been sent, or nothing."""
    method, thread = ("replies", {"ts": thread_ts}) if thread_ts else ("history", {})
    arguments: dict[str, Any] = {"channel": channel, "include_all_metadata": True, "limit": SEARCH_PAGE, **thread}
    arguments["oldest"] = f"{since - CLOCK_SKEW_SECONDS:.6f}"
    for _ in range(SEARCH_PAGES):
        try:
            reply = call(runtime, f"conversations.{method}", **arguments)
        except Refused:
            # Where the bot cannot read, a second message is better than none.
            return ""
        if found := next(filter(is_it, reply["messages"]), None):
            return str(found["ts"])
        arguments["cursor"] = (reply.get("response_metadata") or {}).get("next_cursor")
        if not arguments["cursor"]:
            break
    return ""


def _send(runtime: Runtime, spot: Spot, message: Message, digest: str, can_wait: bool) -> Post:
    with writing(runtime.engine) as session:
        now = runtime.clock()
        post = session.scalar(select(Post).filter_by(key=spot.key)) or Post(**vars(spot), token=secrets.token_hex(8))
        # A replica that was given up for dead may still be running this task.
        if post.ts or now < (post.attempted_at or 0) + SLACK_TIMEOUT_SECONDS:
            raise Later(now + RECHECK_SECONDS)
        post.attempted_at, post.digest = now, digest
        session.add(post)
    try:
        reply = call(
            runtime,
            "chat.postMessage",
            can_wait=can_wait,
            channel=spot.channel,
            thread_ts=spot.thread_ts or None,
            metadata={"event_type": METADATA_TYPE, "event_payload": {"token": post.token}},
            unfurl_links=False,
            unfurl_media=False,
            **_content(message),
        )
    except (Later, Refused, NoAnswer) as error:
        if not (isinstance(error, NoAnswer) and error.sent):
            amend(runtime.engine, post, attempted_at=0)
        raise
    amend(runtime.engine, post, ts=reply["ts"], channel=reply["channel"])
    return post


def _edit(runtime: Runtime, post: Post, message: Message, digest: str) -> None:
    held = post.digest
    # If no answer comes, Slack may hold either content.
    amend(runtime.engine, post, digest="")
    try:
        call(runtime, "chat.update", channel=post.channel, ts=post.ts, **_content(message))
    except (Later, Refused) as error:
        if isinstance(error, Refused) and error.code in MESSAGE_GONE:
            deletions = post.deletions + (error.code == "message_not_found")
            amend(runtime.engine, post, ts="", attempted_at=0, token=secrets.token_hex(8), deletions=deletions)
            raise Deleted(deletions) from None
        amend(runtime.engine, post, digest=held)
        raise
    amend(runtime.engine, post, digest=digest)


def _content(message: Message) -> dict[str, Any]:
    return {"text": message.text, "blocks": message.blocks, "parse": "none"}
