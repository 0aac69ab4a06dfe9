"""The `slack` section."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, SecretStr, model_validator

from bot.config.section import Section
from bot.config.web import Secret


def _slack_id(advice: str) -> AfterValidator:
    def checked(value: str) -> str:
        if not (value.isalnum() and value.isupper()):
            raise ValueError(advice)
        return value

    return AfterValidator(checked)


def _fits_a_header(token: SecretStr) -> SecretStr:
    if not re.fullmatch(r"[ -~]+", token.get_secret_value()):
        raise ValueError("it holds a line break or a stray character; copy it again")
    return token


Token = Annotated[Secret, AfterValidator(_fits_a_header)]
ChannelId = Annotated[str, _slack_id("write the channel's id, such as C0123456789: it is at the foot of its About tab")]
UserId = Annotated[str, _slack_id("write the member's id, such as U0123456789: it is in the menu of their profile")]


class SlackConfig(Section):
    bot_token: Token
    app_token: Token | None = None
    """For Socket Mode."""
    signing_secret: Secret | None = None
    """For HTTP, at /slack/events."""
    channel: ChannelId
    """For incidents that have no page to reply to."""
    api_url: Annotated[str, Field(pattern=r"^https?://\S+$")] = "https://slack.com/api/"
    allowed_channels: list[ChannelId] = Field(default_factory=list)
    """When given, the bot works only in these and in `channel`."""
    shared_channels: list[ChannelId] = Field(default_factory=list)
    """Channels shared with another organisation that may see metrics, without narrowing the rest."""
    allowed_users: list[UserId] = Field(default_factory=list)
    """When given, only these people can ask or click."""

    @model_validator(mode="after")
    def _can_be_reached(self) -> Self:
        if not (self.app_token or self.signing_secret):
            raise ValueError("give `app_token` for Socket Mode, or `signing_secret` for HTTP")
        return self
