"""Numbers as a person would say them."""

import math
from collections.abc import Sequence
from datetime import datetime, tzinfo

from detectors.seconds import DAY, HOUR

_SECONDS = ((DAY, " d"), (HOUR, " h"), (60.0, " min"), (1.0, " s"), (1e-3, " ms"), (1e-6, " \u00b5s"))
_BYTES = ((2.0**40, " TiB"), (2.0**30, " GiB"), (2.0**20, " MiB"), (2.0**10, " KiB"), (1.0, " B"))
_COUNTS = ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1.0, ""))
MOST_DIGITS = 7


def format_value(value: float, unit: str, digits: int = 2) -> str:
    """To `digits` significant digits, though never rounding away a whole number's first three.

    >>> [format_value(*pair) for pair in [(0.12, "s"), (2400, "ms"), (0.019, "ratio"), (4123, "/s"), (3e9, "bytes")]]
    ['120 ms', '2.4 s', '1.9%', '4,120/s', '2.8 GiB']
    """
    if not math.isfinite(value):
        return "no data"
    if unit in ("ratio", "percent"):
        share = value * 100 if unit == "ratio" else value
        # 99.97% available is not 100%.
        while share < 100 and _number(share, digits) == "100" and digits < MOST_DIGITS:
            digits += 1
        return f"{_number(share, digits)}%"
    if unit in ("s", "ms"):
        seconds = value / 1000 if unit == "ms" else value
        # People say 90 s and 90 min, so the longer units start at two.
        scales = [(size, name) for size, name in _SECONDS if size <= 1 or abs(seconds) >= 2 * size]
        return _scaled(seconds, scales, digits) if value else f"0 {unit}"
    if unit in ("bytes", "bytes/s"):
        return _scaled(value, _BYTES, digits) + unit.removeprefix("bytes")
    return _scaled(value, _COUNTS, digits) + (unit if unit in ("", "/s") else f" {unit}")


def format_pair(before: float, after: float, unit: str) -> tuple[str, str]:
    """With as many digits as it takes to tell the two apart."""
    close = abs(after - before) < 0.1 * max(abs(before), abs(after))
    for digits in range(3 if close else 2, MOST_DIGITS):
        pair = format_value(before, unit, digits), format_value(after, unit, digits)
        if pair[0] != pair[1]:
            return pair
    return format_value(before, unit), format_value(after, unit)


def format_duration(seconds: float) -> str:
    """
    >>> [format_duration(seconds) for seconds in (45, 60, 5400, 7200)]
    ['45 s', '1 min', '90 min', '2 h']
    """
    if seconds < 60:
        return f"{seconds:.0f} s"
    if seconds < 2 * HOUR:
        return f"{seconds / 60:.0f} min"
    return format_value(seconds, "s")


def format_clock(time: int, tz: tzinfo, now: int | None = None, seconds: bool = False) -> str:
    """With the date if it is more than half a day from `now`."""
    date = "%b %d " if now is not None and abs(now - time) > DAY / 2 else ""
    return datetime.fromtimestamp(time, tz).strftime(date + ("%H:%M:%S" if seconds else "%H:%M"))


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"


def _scaled(value: float, scales: Sequence[tuple[float, str]], digits: int) -> str:
    size, name = next((scale for scale in scales if abs(value) >= scale[0] * 0.9995), scales[-1])
    return _number(value / size, digits) + name


def _number(value: float, digits: int) -> str:
    if value == 0:
        return "0"
    magnitude = math.floor(math.log10(abs(value)))
    if not -7 < magnitude < 7:
        return f"{value:.{digits}g}"
    decimals = max(digits, min(3, magnitude + 1)) - magnitude - 1
    text = f"{round(value, decimals):,.{max(decimals, 0)}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text
