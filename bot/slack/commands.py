"""What a person asked for, by slash command or mention."""

import difflib
import re
from dataclasses import dataclass, field
from typing import Any
from zoneinfo import ZoneInfo

from bot.errors import InputError
from bot.slack.words import TYPOGRAPHY, Arguments, Token, as_typed, first_word, read_arguments, tokenise
from detectors.seconds import DAY, HOUR

LONGEST_WINDOW = 7 * DAY
LONGEST_MUTE = 30 * DAY
"""A change that is expected for longer is the new normal: `until retrained` is for that."""
DEFAULT_MUTE = HOUR
PREPOSITIONS = {"in", "on", "with", "for", "around"}
"""As in "what changed in checkout?"."""
ENVIRONMENT = re.compile(r"""(?<!\S)env(?:ironment)?=(?:["\u201c][^"\u201d]*["\u201d]|\S+)""")
EVENT_ADVICE = "Name a component and say what was done. For example: event checkout deployed v2.31"
SUBCOMMANDS = ("investigate", "why", "graph", "map", "health", "mute", "unmute", "mutes", "event", "export", "help")


@dataclass(frozen=True, slots=True, kw_only=True)
class Question:
    at: int | None = None
    """None is now, or the incident's moment when asked in its thread."""
    lookback: int | None = None
    labels: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True, kw_only=True)
class Investigate(Question):
    component: str = ""
    resembles: str = ""
    """The subcommand to suggest if there turns out to be no such component."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Map(Question):
    component: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Health(Question):
    component: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Why(Question):
    words: tuple[str, ...]
    """They name a metric, and perhaps its component."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Graph(Question):
    words: tuple[str, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Mute:
    component: str
    metric: str
    seconds: int | None = DEFAULT_MUTE
    """None lasts until retrained."""
    labels: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True, kw_only=True)
class Unmute:
    component: str
    metric: str = ""
    """Empty means all of the component's."""
    labels: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True, kw_only=True)
class Mutes:
    component: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Event:
    component: str
    text: str
    at: int
    environment: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Export:
    incident: int | None = None
    """None is the thread's incident, or the channel's latest."""


@dataclass(frozen=True, slots=True)
class Help:
    pass


Command = Investigate | Map | Health | Why | Graph | Mute | Unmute | Mutes | Event | Export | Help


def parse(text: str, now: int, tz: ZoneInfo) -> Command:
    """Raises `InputError`, with plain text that says what to type instead."""
    typed = as_typed(text)
    first, rest = first_word(typed)
    if [token.keyword for token in first] == ["event"]:
        return _event(rest, now, tz)
    tokens = tokenise(typed)
    if [token.keyword for token in tokens[:2]] == ["what", "changed"]:
        tokens = tokens[3 if tokens[3:] and tokens[2].keyword in PREPOSITIONS else 2 :]
    name = tokens[0].keyword if tokens else ""
    if name in {"help", "-h", "?"}:
        return Help()
    if name not in SUBCOMMANDS:
        return _investigate(read_arguments(tokens, now, tz), _resembled(name))
    arguments = read_arguments(tokens[1:], now, tz)
    words = arguments.words
    match name:
        case "investigate":
            return _investigate(arguments, "")
        case "map" | "health":
            return (Map if name == "map" else Health)(component=_one_component(words), **_scope(arguments))
        case "why" | "graph":
            if not words:
                raise InputError(f"Which metric? For example: {name} checkout latency")
            return (Why if name == "why" else Graph)(words=tuple(words), **_scope(arguments))
        case "mute":
            return _mute(arguments)
        case "unmute":
            if not words:
                raise InputError("Unmute what? For example: unmute checkout latency. Type mutes for the list.")
            return Unmute(component=words[0], metric=" ".join(words[1:]), labels=arguments.labels)
        case "mutes":
            return Mutes(component=_one_component(words))
        case "event":
            raise InputError(EVENT_ADVICE)
    return _export(arguments)


def _resembled(word: str) -> str:
    return next(iter(difflib.get_close_matches(word, SUBCOMMANDS, 1, 0.65)), "")


def _investigate(arguments: Arguments, resembles: str) -> Investigate:
    if resembles and len(arguments.words) > 1:
        raise InputError(f"I have no command {arguments.words[0]}. Did you mean {resembles}?")
    return Investigate(component=_one_component(arguments.words), resembles=resembles, **_scope(arguments))


def _one_component(words: list[str]) -> str:
    if len(words) > 1:
        raise InputError(
            f"I read {words[0]} as the component, and cannot place {words[1]}. "
            f"Try: {words[0]} 30m, {words[0]} at 14:05, why {words[0]} errors, or help."
        )
    return words[0] if words else ""


def _scope(arguments: Arguments) -> dict[str, Any]:
    """The fields that every `Question` has."""
    if (arguments.duration or 0) > LONGEST_WINDOW:
        raise InputError(f"I look at {LONGEST_WINDOW // DAY} days at most. For an older moment, write at and a time.")
    return {"at": arguments.at, "lookback": arguments.duration, "labels": arguments.labels}


def _mute(arguments: Arguments) -> Mute:
    words = list(arguments.words)
    seconds: int | None = arguments.duration or DEFAULT_MUTE
    lowered = [word.lower() for word in words]
    if arguments.duration is None and lowered[-2:] in (["until", "retrained"], ["until", "retraining"]):
        words, seconds = words[:-2], None
    elif arguments.at is not None or {"until", "forever"} & set(lowered[2:]) or (lowered and lowered[-1].isdigit()):
        raise InputError("A mute lasts for one duration, such as 1h or 1d, or until retrained.")
    if len(words) < 2:
        raise InputError("Name a component and one of its metrics. For example: mute checkout latency 1h")
    if (seconds or 0) > LONGEST_MUTE:
        raise InputError(f"A mute lasts {LONGEST_MUTE // DAY} days at most. For a lasting change: until retrained")
    return Mute(component=words[0], metric=" ".join(words[1:]), seconds=seconds, labels=arguments.labels)


def _event(typed: str, now: int, tz: ZoneInfo) -> Event:
    """Its text stays as typed, but for a closing time, and an environment if it names just one."""
    environment = ""
    if len(places := ENVIRONMENT.findall(typed)) == 1:
        environment, typed = tokenise(places[0])[0].text, ENVIRONMENT.sub("", typed)
    component, note = first_word(typed)
    words, at = note.split(), now
    tokens = [Token(word.translate(TYPOGRAPHY)) for word in words]
    for start in range(1, len(tokens) - 1):
        tail = tokens[start:]
        timed = tail[0].keyword == "at" and re.match(r"\d\d?:|\d{4}-|\d\d? ?[ap]m|yesterday|today", tail[1].keyword)
        if timed or (tail[0].keyword[:1].isdigit() and len(tail) <= 3 and tail[-1].keyword == "ago"):
            when = read_arguments(tail, now, tz)
            if when.at is not None and not (when.words or when.labels or when.duration):
                at, words = when.at, words[:start]
                break
    if not words or len(component) != 1 or component[0].label:
        raise InputError(EVENT_ADVICE)
    return Event(component=component[0].text, text=" ".join(words), at=at, environment=environment)


def _export(arguments: Arguments) -> Export:
    number = re.fullmatch(r"(?:incident ?)?(?:#?([0-9]{1,9}))?", " ".join(arguments.words).lower())
    if not number or arguments.at or arguments.duration or arguments.labels:
        raise InputError("Write export in an incident's thread, or give the incident's number, as in export 12.")
    return Export(incident=int(number[1]) if number[1] else None)
