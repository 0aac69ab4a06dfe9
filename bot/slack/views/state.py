"""What people have done about an incident, as the views need it. Texts are plain, and users are Slack ids."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True, slots=True)
class Acknowledged:
    user: str
    time: int


@dataclass(frozen=True, slots=True)
class Labelled:
    user: str
    real: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class MuteEntry:
    id: int | str
    """Comes back as the subject of a click on Undo."""
    component: str
    metric: str
    user: str
    until: int | None
    """None lasts until retraining has absorbed the new level."""
    environment: str = ""


@dataclass(frozen=True, slots=True)
class Similar:
    """An earlier incident with findings like these."""

    time: int
    link: str
    cause: str = ""


@dataclass(frozen=True, slots=True)
class Doubt:
    """That an alert of the incident may be another outage's."""

    text: str
    incident: int
    alert: int


@dataclass(frozen=True, slots=True)
class Asker:
    """Slack does not show a slash command to the channel, so its answer says what was asked."""

    user: str
    component: str
    labels: Mapping[str, str]
    lookback: int | None
    at: int
    asked_at: int


@dataclass(frozen=True, slots=True, kw_only=True)
class IncidentState:
    id: int
    status: Literal["open", "recovered", "closed", "stopped", "answered"] = "open"
    """`closed` is an end without a recovery seen in the metrics; `answered` is a question that needed one look."""
    ended: int | None = None
    stopped_by: str = ""
    acknowledged: Mapping[str, Acknowledged] = field(default_factory=dict)
    """By line id, as are the labels."""
    labels: Mapping[str, Labelled] = field(default_factory=dict)
    mutes: Sequence[MuteEntry] = ()
    """Those made from this incident and still in force, oldest first."""
    chart: str = ""
    """The uploaded image's file id."""
    show_all: bool = False
    by_watch: bool = False
    """The watch raised it, not a page or a person."""
    asker: Asker | None = None
    page_url: str = ""
    similar: Similar | None = None
    cause: str = ""
    """The recorded answer to "What was the cause?"."""
    notes: Sequence[str] = ()
    """Warnings to show, such as which alert a page was taken for."""
    doubts: Sequence[Doubt] = ()
    failure: str = ""
    """Why the latest update failed, when an older report is being shown."""
