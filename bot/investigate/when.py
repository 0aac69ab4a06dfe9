"""Times as people type them, at the command line and in Slack."""

import re
from datetime import datetime, timedelta, tzinfo

from bot.errors import InputError
from bot.times import day_comes_first, parse_date, parse_duration, unix_seconds

EXAMPLES = "14:05, 2:05pm, yesterday 23:50, 2025-03-14 09:30, 20m ago, or Unix seconds"
SKEW = 90
"""Seconds by which a person's clock may be ahead of ours."""
LONGEST = 64
"""Characters. No time needs more."""

_CLOCK = re.compile(r"\d:\d\d|\d ?[ap]\.?m\b|\dT\d", re.I)
_DECIMAL = re.compile(r"(?<!\S)\d\d?\.\d\d?(?!\S)")
"""13.02 with no year, of which dateutil would keep only the 13."""
_WEEKDAY = re.compile(r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*\b")


def parse_time(text: str, now: int, tz: tzinfo) -> int:
    """Unix seconds. A time with no date is the latest such time, so 23:50 typed after midnight is yesterday's.

    >>> from datetime import UTC
    >>> parse_time("23:50", now=86400 + 600, tz=UTC), parse_time("20m ago", now=86400, tz=UTC)
    (85800, 85200)
    """
    try:
        time = _parse(" ".join(text[:LONGEST].lower().split()).removeprefix("at "), now, tz)
        if time < 0 or len(text) > LONGEST:
            raise ValueError(text)
    except (ValueError, ArithmeticError) as error:
        raise InputError(f"cannot read {text[:LONGEST]!r} as a time; write {EXAMPLES}") from error
    return time


def parse_past_time(text: str, now: int, tz: tzinfo) -> int:
    time = parse_time(text, now, tz)
    if time > now + SKEW:
        raise InputError(f"{text!r} is in the future; it is now {datetime.fromtimestamp(now, tz):%Y-%m-%d %H:%M} {tz}")
    return min(time, now)


def _parse(text: str, now: int, tz: tzinfo) -> int:
    if text == "now":
        return now
    if re.fullmatch(r"\d{9,10}(\.\d+)?|\d{12,13}", text):
        return int(unix_seconds(float(text)))
    if span := re.fullmatch(r"(?:now ?)?-(.+)|(.+) ago|((?:\d+ ?[smhdw] ?)+)", text):
        return now - parse_duration(span[1] or span[2] or span[3])
    return _on_the_clock(text, now, tz)


def _on_the_clock(text: str, now: int, tz: tzinfo) -> int:
    day = datetime.fromtimestamp(now, tz).replace(hour=0, minute=0, second=0)
    words = re.sub(r"\b(yesterday|today)\b", "", text).strip()
    if not _CLOCK.search(words) or _DECIMAL.search(words):
        raise ValueError(text)
    day_first = day_comes_first([words])

    def on(days_back: int) -> int:
        return int(parse_date(words, day - timedelta(days_back), day_first).timestamp())

    if "yesterday" in text or "today" in text:
        return on(int("yesterday" in text))
    # Whatever part of the date was left out is filled in so as to give the latest such time.
    days = (0, 6, 13) if _WEEKDAY.search(text) else (-1, 0, 1, 366)
    times = [on(back) for back in days]
    return max((time for time in times if time <= now + SKEW), default=min(times))
