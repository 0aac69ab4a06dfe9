"""A snapshot's `incident.json`."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from bot.alerts.changes import change_words
from bot.errors import InputError
from bot.files.packing import VERSION, check_version, decode_matrix, encode_numpy
from bot.times import LATEST, unix_seconds
from detectors.case import Case, ChangeEvent

INCIDENT = "incident.json"

T = TypeVar("T")


class _Event(msgspec.Struct):
    time: float | datetime
    component: str | None = None
    service: str | None = None
    text: str | None = None
    kind: str = "deploy"
    version: str = ""
    environment: str = ""
    source: str = ""
    link: str = ""


class _Stored(msgspec.Struct):
    """It has no `cause`, so the answer cannot reach a replay."""

    alert_time: float | datetime
    version: int = VERSION
    alert_series: str | None = None
    calls: list[tuple[str, str]] | None = None
    events: list[_Event] | None = None


class Cause(msgspec.Struct, omit_defaults=True):
    components: list[str] = []
    """Naming any of them is right. With none, and no series either, nothing happened."""
    series: list[str] = []


class _Answer(msgspec.Struct):
    cause: dict[str, Any] | list[str] | str | None = None


@dataclass(frozen=True, slots=True)
class Incident:
    alert_time: int
    alert_series: str | None
    calls: list[tuple[str, str]]
    events: list[ChangeEvent]


def read_incident(path: Path, tz: tzinfo) -> Incident:
    stored = decode_file(path, _Stored)
    try:
        check_version(stored.version)
        events = [_change_event(event, tz) for event in stored.events or ()]
        return Incident(_seconds(stored.alert_time, tz), stored.alert_series or None, stored.calls or [], events)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def read_cause(path: Path) -> Cause | None:
    cause = decode_file(path, _Answer).cause
    if isinstance(cause, str):
        return Cause([cause])
    if not isinstance(cause, dict):
        return None if cause is None else Cause(cause)
    # A misspelt key must not be counted as "nothing happened".
    if cause and not cause.keys() & set(Cause.__struct_fields__):
        raise InputError(f'{path}: write the cause as {{"components": ["payments"]}}')
    try:
        return msgspec.convert(cause, Cause)
    except msgspec.ValidationError as error:
        raise InputError(f"{path}: in cause: {error}") from error


def encode_incident(case: Case, cause: Sequence[str]) -> bytes:
    public = {name: getattr(case, name) for name in ("alert_time", "alert_series", "calls", "events")}
    if cause:
        public["cause"] = Cause(list(cause))
    return msgspec.json.format(msgspec.json.encode({"version": VERSION, **public}, enc_hook=encode_numpy)) + b"\n"


def decode_file(path: Path, shape: type[T]) -> T:
    try:
        # People edit these files, and the standard reader says on which line a mistake is.
        document = json.loads(path.read_bytes())
        return msgspec.convert(document, shape, strict=False, str_keys=True, dec_hook=decode_matrix)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not valid JSON: {error.msg}") from error
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from error


def _change_event(event: _Event, tz: tzinfo) -> ChangeEvent:
    text = event.text or change_words(event.kind, event.version)
    component = event.component or event.service or ""
    time = _seconds(event.time, tz)
    return ChangeEvent(time, component, text, event.kind, event.version, event.environment, event.source, event.link)


def _seconds(time: float | datetime, tz: tzinfo) -> int:
    if isinstance(time, datetime):
        return round(time.replace(tzinfo=time.tzinfo or tz).timestamp())
    if not 0 <= unix_seconds(time) < LATEST:
        raise InputError(f"{time} is not a time; write Unix seconds")
    return round(unix_seconds(time))
