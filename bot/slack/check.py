"""Slack's lines of `doctor`. Nothing is posted."""

from collections.abc import Iterator

from slack_sdk import WebClient

from bot.config import Config
from bot.config.slack import SlackConfig
from bot.providers.protocol import Check
from bot.slack.calls import NoAnswer, Refused, ask
from bot.slack.manifest import SCOPES
from bot.tasks.runtime import slack_client, slack_settings

INVITE = "Type /invite @whatchanged in it."


def check_slack(config: Config) -> list[Check]:
    settings = slack_settings(config)
    try:
        return list(_checks(settings, slack_client(settings)))
    except NoAnswer as error:
        return [Check("slack", False, str(error), "Check this machine's network and proxy, and slack.api_url.")]


def _checks(settings: SlackConfig, client: WebClient) -> Iterator[Check]:
    try:
        identity = ask("auth.test", client.auth_test)
    except Refused as refused:
        fix = "Copy the Bot User OAuth Token (xoxb-…) from the app's OAuth & Permissions page."
        yield Check("slack.bot_token", False, f"refused: {refused.code}", fix)
        return
    yield Check("slack.bot_token", True, f"installed in {identity.get('team') or identity['team_id']}")
    granted = {name.lower(): value for name, value in identity.headers.items()}.get("x-oauth-scopes")
    if granted and (missing := [scope for scope in SCOPES if scope not in granted.replace(" ", "").split(",")]):
        needs = "; ".join(f"{scope}, to {SCOPES[scope]}" for scope in missing)
        yield Check("slack scopes", False, f"missing {needs}", "Add them under OAuth & Permissions, and reinstall.")
    yield _transport(settings, client)
    for channel in dict.fromkeys([settings.channel, *settings.allowed_channels, *settings.shared_channels]):
        yield check_channel(client, channel)


def _transport(settings: SlackConfig, client: WebClient) -> Check:
    if settings.app_token is None:
        return Check("slack.signing_secret", True, "set; only a request from Slack to /slack/events can prove it")
    try:
        ask("apps.connections.open", client.apps_connections_open, app_token=settings.app_token.get_secret_value())
    except Refused as refused:
        fix = "Under Basic Information, make an app-level token (xapp-…) with the scope connections:write."
        return Check("slack.app_token", False, f"refused: {refused.code}", fix)
    return Check("slack.app_token", True, "Socket Mode is available")


def check_channel(client: WebClient, channel: str) -> Check:
    subject = f"channel {channel}"
    try:
        found = ask("conversations.info", client.conversations_info, channel=channel)["channel"]
    except Refused as refused:
        return Check(subject, False, f"cannot be seen: {refused.code}", f"Check its id. If it is private: {INVITE}")
    name = f"#{found.get('name', channel)}"
    if found.get("is_archived"):
        return Check(subject, False, f"{name} is archived", "Choose another channel.")
    if not found.get("is_member"):
        return Check(subject, False, f"the bot is not in {name}", INVITE)
    shared = ", which another organisation can read" if found.get("is_ext_shared") else ""
    return Check(subject, True, f"the bot is in {name}{shared}")
