"""Durations, dates and Unix times as people and their tools write them."""

import re
from datetime import datetime, tzinfo

from dateutil import parser

from bot.errors import InputError
from detectors.seconds import DAY, HOUR, WEEK

SECONDS_IN = {"s": 1, "m": 60, "h": HOUR, "d": DAY, "w": WEEK}
SPELLED_UNIT = re.compile(r"(?:(s)ec(?:ond)?|(m)in(?:ute)?|(h)(?:ou)?r|(d)ay|(w)eek)s?")
LATEST = 10**10
"""Unix seconds in the year 2286. Larger numbers count milliseconds, microseconds or nanoseconds."""

_DAY_OR_MONTH_FIRST = re.compile(r"(?<![\w/.:-])(\d\d?)([/.-])(\d\d?)(?:[/.-]\d{2,4}|(?= |$))")


def parse_duration(value: object) -> int:
    """Seconds in `90s`, `30m`, `1h30m`, `2 hours` or `1w`."""
    text = SPELLED_UNIT.sub(r"\1\2\3\4\5", str(value).strip().lower())
    if not re.fullmatch(r"(\d{1,9} ?[smhdw] ?)+", text):
        raise ValueError("write a duration with its unit, such as 90s, 30m, 2h or 1d")
    return sum(int(count) * SECONDS_IN[unit] for count, unit in re.findall(r"(\d+) ?([smhdw])", text))


def unix_seconds(number: float) -> float:
    """From seconds or milliseconds."""
    return number if number < LATEST else number / 1000


def day_comes_first(dates: list[str]) -> bool:
    """Whether 01/03 is in March. Any date that can be read only one way settles the others, and so do dots."""
    found = [date for text in dates if (date := _DAY_OR_MONTH_FIRST.search(text)) and int(date[1]) != int(date[3])]
    day_first = any(int(date[1]) > 12 or date[2] == "." for date in found)
    if found and day_first == any(int(date[3]) > 12 for date in found):
        raise InputError(f"{found[0][0]!r} could be day/month or month/day; write it like 2025-03-14")
    return day_first


def parse_date(text: str, default: datetime, day_first: bool) -> datetime:
    """Whatever `text` leaves out, its zone included, is as in `default`."""

    named: set[str] = set()

    def zone(name: str | None, offset: int | None) -> tzinfo | int | None:
        named.update([name] if name and offset is None else [])
        return default.tzinfo if offset is None else offset

    # dateutil would read the sign of UTC+2 the POSIX way round, and swap the day and month of 2025-03-01 too.
    words = re.sub(r"(UTC|GMT)(?=[+-])", "", text.upper())
    swapped = day_first and _DAY_OR_MONTH_FIRST.search(text) is not None
    moment = parser.parse(words, default=default, tzinfos=zone, dayfirst=swapped)
    if other := named - {moment.tzname()}:
        raise InputError(f"write the time zone {other.pop()!r} as an offset, such as 14:05 +02:00, or leave it out")
    return moment
