"""Signed links that expire, each to one incident or one signal."""

import hashlib

import msgspec
from itsdangerous import BadData, URLSafeSerializer

from bot.config import Config
from bot.errors import InputError
from detectors.seconds import DAY

DAYS_VALID = 7
"""Long enough for the postmortem. Refresh on the summary makes a new link."""


class BadLinkError(InputError):
    pass


class Grant(msgspec.Struct, frozen=True, array_like=True):
    """What a link opens."""

    incident: int
    at: int
    """The incident's moment, since its id is given out again when a backup is restored."""
    expires: int
    line: str = ""
    """Empty for the incident's page; else the finding whose signal may be labelled."""
    author: str = ""


def incident_url(config: Config, incident_id: int, at: int, now: float) -> str:
    """Empty without a public URL."""
    return _url(config, "incident", Grant(incident_id, at, _expiry(now)))


def signal_url(config: Config, incident_id: int, at: int, line_id: str, author: str, now: float) -> str:
    return _url(config, "signal", Grant(incident_id, at, _expiry(now), line_id, author))


def sign(config: Config, page: str, grant: Grant) -> str:
    return _signer(config, page).dumps(msgspec.to_builtins(grant))


def verify(config: Config, page: str, token: str, now: float) -> Grant:
    try:
        grant = msgspec.convert(_signer(config, page).loads(token), Grant)
    except (BadData, msgspec.ValidationError):
        raise BadLinkError("This link is not valid. Open it again from the summary in Slack.") from None
    if now >= grant.expires:
        raise BadLinkError("This link has expired. Press Refresh on the summary in Slack for a new one.")
    return grant


def _url(config: Config, page: str, grant: Grant) -> str:
    base = config.http.public_url
    return f"{str(base).rstrip('/')}/{page}/{sign(config, page, grant)}/" if base else ""


def _expiry(now: float) -> int:
    # Whole days, so that a summary is not edited just because its link would differ.
    return (int(now) // DAY + DAYS_VALID + 1) * DAY


def _signer(config: Config, page: str) -> URLSafeSerializer:
    """The key is derived from the bot's token: every replica has it, and rotating it ends every link."""
    if config.slack is None:
        raise InputError("Links need the `slack` section of the config.")
    secret = config.slack.bot_token.get_secret_value()
    options = {"key_derivation": "hmac", "digest_method": hashlib.sha256}
    return URLSafeSerializer(secret, salt=f"whatchanged {page}", signer_kwargs=options)
