"""What every sender is given and gives back, and the reading of bodies that they share."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, TypeVar

import msgspec

from bot.alerts.alert import Alert
from bot.errors import InputError
from bot.times import unix_seconds
from detectors.case import ChangeEvent

Shape = TypeVar("Shape")
Name = Annotated[str, msgspec.Meta(min_length=1)]

EARLIEST, LATEST = 946_684_800, 4_102_444_800
"""The years 2000 and 2100. Go writes "no time" as the year 1."""
CLOCK_SKEW = 300


@dataclass(frozen=True, slots=True)
class Post:
    headers: Mapping[str, str]
    """Looked up by lower-case name."""
    body: bytes
    now: int


@dataclass(frozen=True, slots=True)
class Received:
    alerts: Sequence[Alert] = ()
    events: Sequence[ChangeEvent] = ()
    note: str = ""
    """Why there is nothing to store, for the sender's delivery log."""


TEST = Received(note="test received")


def decode(body: bytes | str, shape: type[Shape]) -> Shape:
    try:
        # PowerShell starts its files with a byte-order mark.
        return msgspec.json.decode(
            body if isinstance(body, str) else body.decode("utf-8-sig"), type=shape, strict=False
        )
    except msgspec.ValidationError as error:
        raise InputError(f"the body is not in this sender's format: {str(error)[:300]}") from None
    except UnicodeError:
        raise InputError("the body is not UTF-8 text") from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"the body is not JSON: {error}") from None


def seconds(written: str | float, field: str) -> int:
    """Unix seconds from an ISO 8601 time with its zone, or from Unix seconds or milliseconds."""
    try:
        if isinstance(written, str) and not re.fullmatch(r"[0-9]+(\.[0-9]+)?", written):
            moment = datetime.fromisoformat(written)
            if moment.tzinfo is None:
                raise InputError(f"{field} has no time zone: end it with Z or an offset such as +01:00")
            time = moment.timestamp()
        else:
            time = unix_seconds(float(written))
    except (ValueError, OverflowError):
        raise InputError(f"{field} is not a time: write it as 2026-03-04T10:15:30Z or in Unix seconds") from None
    if not EARLIEST <= time <= LATEST:
        raise InputError(f"{field} is not between the years 2000 and 2100")
    return int(time)


def past(written: str | float | None, field: str, now: int) -> int:
    """For times that people's scripts write: now when left out, and never the future."""
    time = seconds(written, field) if written else now
    if time > now + CLOCK_SKEW:
        raise InputError(f"{field} is in the future: check its time zone")
    return time


def fingerprint(labels: Mapping[str, str]) -> str:
    return hashlib.sha256(msgspec.json.encode(labels, order="sorted")).hexdigest()[:16]
