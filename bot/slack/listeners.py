"""Bolt's listeners. Each records what came and returns; Slack is acknowledged only once it is stored."""

import logging
import re
import secrets
import zlib
from collections.abc import Callable
from typing import Any

from slack_bolt import Ack, App, BoltContext, BoltResponse, Respond
from sqlalchemy.exc import OperationalError

from bot.incidents.intake import receive_page
from bot.slack import feedback
from bot.slack.access import channel_refusal, person_refusal
from bot.slack.interactions import record
from bot.slack.manifest import SHORTCUT
from bot.slack.pages import read_page
from bot.store.slack import Asked
from bot.tasks.runtime import Runtime

log = logging.getLogger(__name__)

Payload = dict[str, Any]
ANYTHING = re.compile("")
NOT_RECORDED = "My database did not answer, so nothing was done. Please try again in a moment."


def create_bolt_app(runtime: Runtime) -> App:
    secret = runtime.slack.signing_secret
    app = App(
        client=runtime.client,
        signing_secret=secret.get_secret_value() if secret else None,
        process_before_response=True,
    )

    @app.use
    def admit(body: Payload, context: BoltContext, next_: Callable[[], None]) -> BoltResponse | None:
        """Runs before every listener."""
        if refusal := _refusal(runtime, body, context):
            log.info("refused a request", extra={"user": context.user_id, "channel": context.channel_id})
            if context.channel_id:
                record(runtime.engine, *_read(body), runtime.clock(), refusal)
            return BoltResponse(status=200)
        next_()
        return None

    def on_message(body: Payload, event: Payload) -> None:
        if page := read_page(event):
            if refusal := channel_refusal(runtime.slack, page.channel, body.get("is_ext_shared_channel")):
                log.info("left a page unanswered: %s", refusal, extra={"channel": page.channel})
            else:
                receive_page(runtime.engine, page, runtime.clock())

    def on_mention(body: Payload, event: Payload) -> None:
        # Another bot that quotes our name is not asking, and two bots could answer each other for ever.
        if not event.get("bot_id"):
            record(runtime.engine, *_read(body), runtime.clock())

    def on_request(ack: Ack, body: Payload, respond: Respond) -> None:
        ack()
        try:
            record(runtime.engine, *_read(body), runtime.clock())
        except OperationalError:
            # Slack delivers an event again, but not a command or a click.
            respond(text=NOT_RECORDED, response_type="ephemeral", replace_original=False)

    app.event("message")(on_message)
    app.event("app_mention")(on_mention)
    app.event(ANYTHING)(lambda: None)
    app.command(ANYTHING)(on_request)
    app.shortcut(SHORTCUT)(on_request)
    feedback.register(app, runtime)
    app.action(ANYTHING)(on_request)
    return app


def _refusal(runtime: Runtime, body: Payload, context: BoltContext) -> str:
    event = body.get("event")
    if event is None:
        team = body.get("user", {}).get("team_id") or context.team_id
    elif event["type"] == "app_mention" and not event.get("bot_id"):
        team = (
            event.get("user_team")
            or event.get("team")
            or (None if body.get("is_ext_shared_channel") else body["team_id"])
        )
    else:
        return ""
    ours = context.authorize_result.team_id if context.authorize_result else None
    refusal = person_refusal(runtime.slack, context.user_id or "", team, ours)
    if refusal or not context.channel_id:
        return refusal
    return channel_refusal(runtime.slack, context.channel_id, body.get("is_ext_shared_channel"))


def _read(body: Payload) -> tuple[str, Asked]:
    """A key that stays the same when Slack delivers it again, and what was asked."""
    if event := body.get("event"):
        # A mention that is edited comes again, and its new words are a new question.
        return f"{event['channel']} {event['ts']} {zlib.crc32(event.get('text', '').encode())}", Asked(
            kind="command",
            user=event.get("user", ""),
            channel=event["channel"],
            thread_ts=event.get("thread_ts") or event["ts"],
            message_ts=event["ts"],
            text=event.get("text", ""),
            shared=body.get("is_ext_shared_channel"),
        )
    key, url = body.get("trigger_id") or secrets.token_hex(8), body.get("response_url", "")
    if "command" in body:
        return key, Asked(
            kind="command",
            user=body["user_id"],
            channel=body["channel_id"],
            text=body.get("text", ""),
            response_url=url,
        )
    message = body.get("container", {}) | body.get("message", {})
    ts = message.get("ts") or message.get("message_ts", "")
    action = body.get("actions", [{}])[0]
    return key, Asked(
        kind="click" if action else "shortcut",
        user=body["user"]["id"],
        channel=body.get("channel", {}).get("id") or message.get("channel_id", ""),
        thread_ts=message.get("thread_ts") or ("" if message.get("is_ephemeral") else ts),
        message_ts=ts,
        text=(action.get("selected_option") or action).get("value") or "",
        response_url=url,
    )
