"""The tables of incidents and of what people said about them."""

from typing import Annotated, Any, Literal

import msgspec
from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from bot.alerts.alert import Alert
from bot.investigate.report import Report
from bot.slack.pages import Page
from bot.store.base import Base, Packed, Words
from detectors.case import ChangeEvent

State = Literal["open", "closed", "stopped"]
Key = Annotated[int, mapped_column(primary_key=True)]
OfIncident = Annotated[int, mapped_column(ForeignKey("incidents.id", ondelete="CASCADE"), index=True)]


class Told(msgspec.Struct, frozen=True):
    """What an incident's readers already know, so that it is not news again."""

    suspects: list[str] = []
    ailing: bool = False
    """They have seen it broken, so that its recovery is news."""
    levels: dict[str, float] = {}
    """By line: its value when it was first shown, acknowledged, or last called worse."""


class Incident(Base):
    __tablename__ = "incidents"
    # Buttons in old messages carry the id, so a pruned incident's id is never given out again.
    __table_args__ = (Index(None, "channel", "thread_ts"), {"sqlite_autoincrement": True})

    id: Mapped[Key]
    state: Mapped[State] = mapped_column(Words, default="open", index=True)
    opened_at: Mapped[float] = mapped_column(index=True)
    active_at: Mapped[float]
    """When it was last opened, paged or asked for: its time limits count from here."""
    closed_at: Mapped[float | None] = mapped_column(index=True)
    stopped_by: Mapped[str] = mapped_column(default="")

    at: Mapped[int]
    """When the page fired, or the moment that a person asked about."""
    lookback: Mapped[int | None]
    component: Mapped[str] = mapped_column(default="")
    labels: Mapped[dict[str, str]] = mapped_column(default=dict)
    """Typed by a person."""
    environment: Mapped[dict[str, str]] = mapped_column(default=dict)
    """Its cluster and environment labels."""
    elsewhere: Mapped[list[str]] = mapped_column(default=list)
    """Components that a person said belong to another outage."""
    asked_by: Mapped[str] = mapped_column(default="")
    """Empty when an alert opened it."""
    paged_on: Mapped[str] = mapped_column(default="", index=True)
    """A digest of its first alert's rule, subject and environment, for counting recurrences."""

    channel: Mapped[str] = mapped_column(default="")
    """With `thread_ts`, where the summary belongs. Empty until a page or the configured channel is chosen."""
    thread_ts: Mapped[str] = mapped_column(default="")
    permalink: Mapped[str] = mapped_column(default="")
    show_all: Mapped[bool] = mapped_column(default=False)

    report: Mapped[Report | None] = mapped_column(Packed(Report))
    """The latest one."""
    suspect: Mapped[str] = mapped_column(default="")
    """The latest report's first suspect."""
    chart: Mapped[bytes | None] = mapped_column(deferred=True)
    chart_drawn_at: Mapped[float] = mapped_column(default=0)
    chart_file: Mapped[str] = mapped_column(default="")
    """The chart's id in Slack, once it is uploaded."""
    chart_uploaded_at: Mapped[float] = mapped_column(default=0)
    chart_shown: Mapped[str] = mapped_column(default="")
    """The id of the last chart that Slack accepted, shown until the next one is ready."""
    failure: Mapped[str] = mapped_column(default="")
    """Why the latest attempt gave no report."""
    pull_at: Mapped[float | None] = mapped_column(default=0)
    """Until this time, or for ever, the stored snapshot is fresh enough."""
    recovered_at: Mapped[float | None]
    told: Mapped[Told] = mapped_column(Packed(Told), default=Told())


class StoredAlert(Base):
    __tablename__ = "alerts"

    id: Mapped[Key]
    key: Mapped[str] = mapped_column(unique=True)
    """The sender and its key. It is set aside when the sender uses that key for a new episode."""
    incident_id: Mapped[OfIncident | None]
    """None until it is grouped."""
    name: Mapped[str]
    started: Mapped[int]
    resolved: Mapped[int | None]
    received_at: Mapped[float]
    """The same for alerts that came in one request."""
    seen_at: Mapped[float] = mapped_column(index=True)
    """When its sender last repeated it."""
    alert: Mapped[Alert] = mapped_column(Packed(Alert))
    doubt: Mapped[str] = mapped_column(default="")
    """What to tell the reader when only timing ties it to its incident."""


class StoredPage(Base):
    """Another bot's message about an alert."""

    __tablename__ = "pages"
    __table_args__ = (Index(None, "channel", "ts", unique=True),)

    id: Mapped[Key]
    channel: Mapped[str]
    ts: Mapped[str]
    received_at: Mapped[float] = mapped_column(index=True)
    page: Mapped[Page] = mapped_column(Packed(Page))
    alert_id: Mapped[int | None] = mapped_column(ForeignKey("alerts.id", ondelete="CASCADE"), index=True)
    """None until it is matched. A page that matches nothing gets an alert made from its own words."""
    incident_id: Mapped[OfIncident | None]
    doubt: Mapped[str] = mapped_column(default="")
    """What to tell the reader when the match is not certain."""


class StoredReport(Base):
    """A report whose verdict differed from the one before."""

    __tablename__ = "reports"

    id: Mapped[Key]
    incident_id: Mapped[OfIncident]
    report: Mapped[Report] = mapped_column(Packed(Report))


class Acknowledgement(Base):
    __tablename__ = "acknowledgements"

    incident_id: Mapped[int] = mapped_column(ForeignKey("incidents.id", ondelete="CASCADE"), primary_key=True)
    line_id: Mapped[str] = mapped_column(primary_key=True)
    user: Mapped[str]
    at: Mapped[int]


class News(Base):
    """A reply that an incident's thread is owed."""

    __tablename__ = "news"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[Key]
    incident_id: Mapped[OfIncident]
    at: Mapped[float]
    kind: Mapped[str]
    text: Mapped[str]
    blocks: Mapped[list[dict[str, Any]]] = mapped_column(Packed(list[dict[str, Any]]))


class Mute(Base):
    __tablename__ = "mutes"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[Key]
    component: Mapped[str]
    metrics: Mapped[list[str]]
    """The leading metric, then those that were folded into its line."""
    title: Mapped[str]
    """The leading metric in plain words."""
    environment: Mapped[dict[str, str]] = mapped_column(default=dict)
    level: Mapped[float | None]
    """The leading metric's value when it was muted."""
    user: Mapped[str]
    created_at: Mapped[int]
    expires_at: Mapped[int] = mapped_column(index=True)
    """Undoing a mute sets this to that moment."""
    until_retrained: Mapped[bool] = mapped_column(default=False)
    incident_id: Mapped[int | None] = mapped_column(ForeignKey("incidents.id", ondelete="SET NULL"), index=True)


class StoredEvent(Base):
    __tablename__ = "change_events"

    id: Mapped[Key]
    time: Mapped[int] = mapped_column(index=True)
    event: Mapped[ChangeEvent] = mapped_column(Packed(ChangeEvent))
