"""What the watch knows of one provider's series between ticks, beside its detectors' state."""

import msgspec

from bot.alerts.alert import Alert
from detectors.frame import Series

BLIND = "blind"
"""The subject of the alert that says that the watch cannot see."""


class Latest(msgspec.Struct, frozen=True):
    """One series at the last tick."""

    series: Series
    values: list[float]
    """Its last few: those that the stored monitor may not have seen."""
    typical: float
    contribution: float
    silent: bool
    muted: bool


class Outlook(msgspec.Struct, frozen=True, kw_only=True):
    watching: str = ""
    """The part of the config that the detectors were trained for."""
    latest: list[Latest] = []
    times: list[int] = []
    health: dict[str, list[float]] = {}
    """Each component's recent scores, at `times`."""
    episodes: dict[str, Alert] = {}
    """The alerts that are open, by what each is about."""
    blind_since: int | None = None
    blind_because: str = ""
