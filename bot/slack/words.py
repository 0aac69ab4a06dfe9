"""A typed command, taken apart: its words, `label=value` pairs, a duration and a time."""

import re
from dataclasses import dataclass, field
from zoneinfo import ZoneInfo

from dateutil.parser import parserinfo

from bot.errors import InputError
from bot.investigate.when import parse_past_time
from bot.slack.markup import unformat
from bot.times import parse_duration

LONGEST_COMMAND = 1000
MOST_LABELS = 20

# Phones and Slack's own clients put these in place of what was typed.
QUOTES = str.maketrans(
    dict.fromkeys("\u201c\u201d\u201e\u201f\u00ab\u00bb", '"') | dict.fromkeys("\u2018\u2019\u201a\u201b", "'")
)
TYPOGRAPHY = QUOTES | str.maketrans(dict.fromkeys("\u2010\u2011\u2013\u2212", "-") | {"\N{EM DASH}": "--"})
INVISIBLE = re.compile("[\u200b\u2060\ufeff]")
LEADING_MENTION = re.compile(r"\s*<@\w+(?:\|[^<>]*)?>[:,]?")
TOKEN = re.compile(r"""(?:([^\s="'`]+)=)?(?:(["'`])(.*?)\2(?=[\s,]|$),?|(\S*))""", re.DOTALL)
LABEL_NAME = re.compile(r"[A-Za-z_][\w./-]{0,127}")
DURATION_LEADS = {"for", "last", "past"}
DATE_FILLER = {"", *parserinfo.JUMP}


@dataclass(frozen=True, slots=True)
class Token:
    text: str
    label: str = ""
    quoted: bool = False

    @property
    def keyword(self) -> str:
        """Empty for quoted text, which is how a component named `help` or `at` is written."""
        return "" if self.quoted or self.label else re.sub(r"^--|(?<=\w)\?$", "", self.text.lower())


@dataclass(slots=True)
class Arguments:
    words: list[str] = field(default_factory=list)
    labels: dict[str, str] = field(default_factory=dict)
    duration: int | None = None
    at: int | None = None


def as_typed(text: str) -> str:
    """Without the bot's name, Slack's markup, or code formatting around the whole."""
    if len(text) > LONGEST_COMMAND:
        raise InputError(f"That is {len(text):,} characters long, and a command may have {LONGEST_COMMAND:,}.")
    mention = LEADING_MENTION.match(text)
    typed = INVISIBLE.sub("", unformat(text[mention.end() if mention else 0 :])).strip()
    return re.sub(r"\A`([^`]*)`\Z", r"\1", typed)


def first_word(typed: str) -> tuple[list[Token], str]:
    """With the rest, untouched."""
    typed = typed.lstrip()
    end = next(TOKEN.finditer(typed.translate(QUOTES))).end()
    return tokenise(typed[:end]), typed[end:]


def tokenise(typed: str) -> list[Token]:
    tokens = []
    for label, quote, inside, bare in TOKEN.findall(typed.translate(TYPOGRAPHY)):
        if bare.startswith('"') and bare.count('"') == 1:
            raise InputError(f"The quote in {bare} is never closed.")
        if label or quote or bare:
            # Code formatting says "this is a command", not "this is one word".
            if quote == "`" and not label and "`" not in inside:
                tokens += tokenise(inside)
            else:
                tokens.append(Token(inside if quote else bare, label, bool(quote)))
    return tokens


def read_arguments(tokens: list[Token], now: int, tz: ZoneInfo) -> Arguments:
    arguments = Arguments()
    rest = [token for token in tokens if not token.label]
    for token in tokens:
        if token.label:
            _add_label(arguments.labels, token)
    while rest:
        if rest[0].keyword == "at":
            arguments.at, rest = _take_time(rest[1:], now, tz)
        elif rest[0].keyword == "since" and rest[1:]:
            start, rest = _take_time(rest[1:], now, tz)
            arguments.duration = max(now - start, 1)
        elif re.fullmatch(r"\d\d?:\d\d(?:[ap]m)?|\d\d?[ap]m|\d{4}-\d\d-\d\d(?:t.*)?|yesterday|today", rest[0].keyword):
            arguments.at, rest = _take_time(rest, now, tz)
        elif taken := _take_duration(rest):
            seconds, rest = taken
            if rest and rest[0].keyword == "ago":
                arguments.at, rest = parse_past_time(f"{seconds}s ago", now, tz), rest[1:]
            elif arguments.duration is None:
                arguments.duration = seconds
            else:
                arguments.duration += seconds
        else:
            arguments.words.append(_word(rest.pop(0)))
    return arguments


def _word(token: Token) -> str:
    if not token.quoted and re.search(r"[{}=]|\(.*\[", token.text):
        raise InputError(f"I cannot read {token.text}. I take names and label=value pairs, not queries.")
    if re.fullmatch(r"-?\d+\.\d+[smhdw]|-\d+[smhdw]", token.keyword):
        raise InputError(f"I cannot read {token.text}. Write a duration in whole units, such as 90m or 1h30m.")
    # Bold comes along when a name is copied from a summary.
    return token.text if token.quoted else token.text.strip("*").rstrip(",?") or token.text


def _add_label(labels: dict[str, str], token: Token) -> None:
    name = token.label.removeprefix("--")
    value = token.text if token.quoted else token.text.removesuffix(",")
    if not LABEL_NAME.fullmatch(name) or (not token.quoted and value.startswith(("~", "="))):
        raise InputError(f"I cannot read {token.label}={token.text}. I take plain label=value pairs, not queries.")
    if not value:
        raise InputError(f"{name}= has no value. Write it with no spaces, as in env=prod.")
    if labels.setdefault(name, value) != value:
        raise InputError(f"{name} is given twice. A label takes one value.")
    if len(labels) > MOST_LABELS:
        raise InputError(f"A command may have {MOST_LABELS} labels.")


def _take_duration(tokens: list[Token]) -> tuple[int, list[Token]] | None:
    start = int(tokens[0].keyword in DURATION_LEADS)
    words = [token.keyword for token in tokens[start : start + 2]]
    length = 2 if words and words[0].isdigit() else 1
    if start and words and words[0] in {"minute", "hour", "day", "week"}:
        words[0] = f"1{words[0]}"
    try:
        seconds = parse_duration("".join(words[:length]))
    except ValueError:
        return None
    if not seconds:
        raise InputError("A duration must be longer than zero.")
    return seconds, tokens[start + length :]


def _take_time(tokens: list[Token], now: int, tz: ZoneInfo) -> tuple[int, list[Token]]:
    """A time may be several words, as in `yesterday 2:05 pm UTC`: the longest reading wins."""
    refusals = []
    for length in range(min(len(tokens), 5), 0, -1):
        # In `at 14:05 30m`, the duration is not part of the time.
        if any(_take_duration(tokens[n:length]) for n in range(1, length)):
            continue
        # Nor is a component that the date parser would skip as filler, such as `ad`.
        if length > 1 and tokens[length - 1].keyword in DATE_FILLER:
            continue
        typed = " ".join(token.text for token in tokens[:length]).rstrip("?")
        try:
            return parse_past_time(typed, now, tz), tokens[length:]
        except InputError as error:
            refusals.append(error)
    raise refusals[0] if refusals else InputError("Give a time after at, as in at 14:05.")
