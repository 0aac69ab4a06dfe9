"""Sending the reply that a person is owed, to them alone or to their channel."""

import logging
from http import HTTPStatus
from typing import Any

from slack_sdk.webhook import WebhookClient

from bot.slack.calls import UPLOAD_SECONDS, Later, NoAnswer, Refused, ask, call, upload
from bot.slack.interactions import INVITE_ME, NO_REPLY, private
from bot.slack.posts import CANNOT_POST, PICTURE_RETRY_SECONDS, PICTURE_SECONDS, Deleted, Spot, place_with_picture
from bot.slack.views.blocks import Message, context, image
from bot.store.database import amend
from bot.store.slack import Asked, Interaction, Reply
from bot.tasks.runtime import SLACK_TIMEOUT_SECONDS, Runtime

log = logging.getLogger(__name__)


def send_reply(runtime: Runtime, interaction: Interaction) -> None:
    reply = interaction.reply
    if reply is None or not reply.text:
        return
    try:
        if reply.public:
            _show(runtime, interaction, reply)
        else:
            _whisper(runtime, interaction.asked, reply)
    except Refused as refused:
        _whisper(runtime, interaction.asked, private(INVITE_ME if refused.code in CANNOT_POST else str(refused)))
    except Deleted:
        pass
    amend(runtime.engine, interaction, reply=NO_REPLY)


def _show(runtime: Runtime, interaction: Interaction, reply: Reply) -> None:
    blocks = reply.blocks
    if reply.picture and not interaction.picture_file:
        try:
            file = upload(runtime, reply.picture, "chart.png")
            amend(runtime.engine, interaction, picture_file=file, picture_uploaded_at=runtime.clock())
        except NoAnswer:
            if runtime.clock() < interaction.received_at + UPLOAD_SECONDS:
                raise
            blocks = [*blocks, *context("The chart could not be uploaded to Slack.")]

    def render(picture: str) -> Message:
        return Message(reply.text, [*blocks, *image(picture, reply.text)])

    spot = Spot(f"answer {interaction.key}", interaction.asked.channel, interaction.asked.thread_ts)
    _, shown = place_with_picture(runtime, spot, render, [interaction.picture_file])
    if shown != interaction.picture_file and runtime.clock() < interaction.picture_uploaded_at + PICTURE_SECONDS:
        raise Later(runtime.clock() + PICTURE_RETRY_SECONDS)


def _whisper(runtime: Runtime, asked: Asked, reply: Reply) -> None:
    """A response URL works where the bot is not a member. Only `chat.postEphemeral` is sure to reach a thread."""
    content: dict[str, Any] = {"text": reply.text, "blocks": reply.blocks}
    # Slack does not show a private reply in a thread that has no other replies.
    thread = asked.thread_ts if asked.thread_ts != asked.message_ts else None
    if thread or not asked.response_url:
        try:
            call(runtime, "chat.postEphemeral", channel=asked.channel, user=asked.user, thread_ts=thread, **content)
            return
        except Refused as refused:
            log.warning("a private reply was refused: %s", refused.code, extra={"channel": asked.channel})
    if asked.response_url:
        hook = WebhookClient(asked.response_url, SLACK_TIMEOUT_SECONDS, retry_handlers=[])
        status = ask(
            "response_url", hook.send, response_type="ephemeral", replace_original=False, **content
        ).status_code
        if status >= HTTPStatus.INTERNAL_SERVER_ERROR or status == HTTPStatus.TOO_MANY_REQUESTS:
            raise NoAnswer("response_url", f"HTTP {status}")
