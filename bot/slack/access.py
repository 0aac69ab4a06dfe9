"""Who may ask, and where metrics may be shown. Each check returns its refusal, or nothing."""

from typing import Any

from bot.config.slack import SlackConfig
from bot.providers.limits import cached, recall
from bot.slack.calls import Later, NoAnswer, Refused, call
from bot.slack.interactions import INVITE_ME
from bot.store.slack import Asked
from bot.tasks.runtime import Runtime
from detectors.seconds import DAY

RECHECK_SECONDS = 30  # within the minute between edits, and a storm's posts share one answer


def person_refusal(settings: SlackConfig, user: str, their_team: str | None, our_team: str | None) -> str:
    if not their_team or their_team != our_team:
        return "I answer only people of the workspace that I am installed in."
    if settings.allowed_users and user not in settings.allowed_users:
        return "You are not among the people I may answer. They are listed under slack.allowed_users in my config."
    return ""


def channel_refusal(settings: SlackConfig, channel: str, shared: bool | None) -> str:
    if _is_listed(settings, channel):
        return ""
    if settings.allowed_channels:
        return "I may not work in this channel. Those where I may are listed under slack.allowed_channels in my config."
    if shared:
        return (
            "This channel is shared with another organisation, so I show no metrics here. "
            "To allow it, list it under slack.shared_channels in my config."
        )
    return ""


def showing_refusal(runtime: Runtime, asked: Asked) -> str:
    """Before anything is shown to a whole channel. Only events say whether it is shared, so Slack may be asked."""
    shared = asked.shared
    if shared is None and not _is_listed(runtime.slack, asked.channel):
        try:
            channel = call(runtime, "conversations.info", channel=asked.channel)["channel"]
        except Refused as refused:
            if refused.code == "channel_not_found" or asked.channel.startswith("D"):
                return INVITE_ME
            return f"I cannot tell whether this channel is shared with another organisation ({refused.code})."
        if channel.get("is_member") is False:
            return INVITE_ME
        shared = _is_shared(channel)
    return channel_refusal(runtime.slack, asked.channel, shared)


def has_become_closed(runtime: Runtime, channel: str) -> bool:
    """While an incident lasts, a channel that was allowed can be shared, or be taken off the list."""
    key = f"shared {runtime.slack.api_url} {channel}"

    def ask_slack() -> bool:
        try:
            return _is_shared(call(runtime, "conversations.info", channel=channel)["channel"])
        except (Later, NoAnswer, Refused):
            # With no earlier answer, the page or question that led here has passed its own check.
            return bool(recall(key, bool, DAY))

    settled = _is_listed(runtime.slack, channel) or runtime.slack.allowed_channels
    shared = not settled and cached(key, bool, RECHECK_SECONDS, ask_slack)
    return bool(channel_refusal(runtime.slack, channel, shared))


def _is_shared(channel: dict[str, Any]) -> bool:
    return bool(channel.get("is_ext_shared") or channel.get("is_pending_ext_shared"))


def _is_listed(settings: SlackConfig, channel: str) -> bool:
    return channel in (settings.channel, *settings.allowed_channels, *settings.shared_channels)
