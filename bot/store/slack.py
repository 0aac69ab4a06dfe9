"""The tables of what Slack sent, and of what was sent to it."""

from typing import Any, Literal

import msgspec
from sqlalchemy.orm import Mapped, mapped_column

from bot.store.base import Base, Packed
from bot.store.models import Key, OfIncident


class Asked(msgspec.Struct, frozen=True, kw_only=True):
    """A person's command, mention, shortcut or click."""

    kind: Literal["command", "shortcut", "click"]
    user: str
    channel: str
    thread_ts: str = ""
    message_ts: str = ""
    """The message that a shortcut or a click was on."""
    text: str = ""
    """A command's words, or a click's value."""
    response_url: str = ""
    shared: bool | None = None
    """Whether the channel is shared with another organisation; None when Slack did not say."""


class Reply(msgspec.Struct, frozen=True, kw_only=True):
    """With no text, nothing is sent."""

    text: str = ""
    blocks: list[dict[str, Any]] = []
    public: bool = False
    picture: bytes = b""


class Interaction(Base):
    __tablename__ = "interactions"

    id: Mapped[Key]
    key: Mapped[str] = mapped_column(unique=True)
    """The same when Slack delivers it again."""
    received_at: Mapped[float] = mapped_column(index=True)
    asked: Mapped[Asked] = mapped_column(Packed(Asked))
    incident_id: Mapped[OfIncident | None]
    """The incident that it opened."""
    reply: Mapped[Reply | None] = mapped_column(Packed(Reply))
    """Stored together with the interaction's effect, so that a retry only sends it. Emptied once it is sent."""
    picture_file: Mapped[str] = mapped_column(default="")
    picture_uploaded_at: Mapped[float] = mapped_column(default=0)


class Post(Base):
    """One message of ours. The row is written before the message is sent."""

    __tablename__ = "posts"

    id: Mapped[Key]
    key: Mapped[str] = mapped_column(unique=True)
    """What the message is for."""
    incident_id: Mapped[OfIncident | None]
    token: Mapped[str]
    """Sent as the message's metadata, so that it can be found if its `ts` was never recorded."""
    channel: Mapped[str]
    thread_ts: Mapped[str]
    attempted_at: Mapped[float] = mapped_column(index=True)
    ts: Mapped[str] = mapped_column(default="", index=True)
    digest: Mapped[str] = mapped_column(default="")
    """Of the content that Slack holds."""
    deletions: Mapped[int] = mapped_column(default=0)


def summary_key(incident_id: int, channel: str, thread_ts: str) -> str:
    return f"summary {incident_id} {channel} {thread_ts}"


def pointer_key(incident_id: int, channel: str, thread_ts: str) -> str:
    return f"pointer {incident_id} {channel} {thread_ts}"


class Pace(Base):
    """One of Slack's rate limits, shared by every process and replica."""

    __tablename__ = "paces"

    key: Mapped[str] = mapped_column(primary_key=True)
    clear_at: Mapped[float]
    """When the calls made so far will all have been paid for."""
