"""What an investigation was asked."""

import msgspec

from bot.alerts.alert import Alert
from detectors.case import ChangeEvent

AFTERMATH_SECONDS = 900
"""How far the data reaches beyond a moment that is long past."""


class Request(msgspec.Struct, frozen=True, kw_only=True):
    at: int
    """When the page fired, or the moment that a person asked about."""
    until: int
    """Now, or shortly after `at` when that is long past."""
    lookback: int | None = None
    """Seconds before `at` in which the person expects the change."""
    component: str = ""
    labels: dict[str, str] = {}
    """Typed by a person, so they restrict the scope."""
    alerts: list[Alert] = []
    """The incident's alerts, first one first."""
    events: list[ChangeEvent] = []
    """Change events that were reported to the bot."""
