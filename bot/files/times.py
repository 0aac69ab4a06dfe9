"""A column of text as Unix seconds."""

from dataclasses import replace
from datetime import datetime, tzinfo

import numpy as np
import polars as pl

from bot.errors import InputError
from bot.files.cells import TIME_HEADER, Cells
from bot.times import LATEST, day_comes_first, parse_date
from detectors.frame import Floats, Ints

_NOT_UNIX = {
    r"^\d([.,]\d{1,7})?[eE]": "has lost digits; save the column as whole numbers",
    r"^(\d{5}[.,]\d*[1-9]|20\d\d[01]\d[0-3]\d(\d{4}|\d{6})?$)": "is not Unix seconds; write 2025-03-14 09:30:00",
}
"""Numbers that would pass for a time in the 1970s, or for all the same time: spreadsheet days, and 20250314."""
_PAST_THE_HOUR = r"(\d):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?"


def split_time(cells: Cells) -> tuple[pl.Series, Cells]:
    """Each row's time as text, and the columns that are not about time."""
    heading, stamps = cells.headers[cells.time_column], cells.columns[cells.time_column]
    copies = {column for column, header in enumerate(cells.headers) if heading and header == heading}
    if not all(cells.columns[column].equals(stamps) for column in copies):
        raise InputError(f'two {heading!r} columns differ; in Grafana, export "Series joined by time"')
    used = {cells.time_column, *copies}
    timing = {header.lower(): column for column, header in enumerate(cells.headers) if TIME_HEADER.fullmatch(header)}
    if "date" in timing and len(timing) > 1:
        both = timing.pop("date"), min(timing.values())
        date, clock = (cells.columns[column].str.strip_chars() for column in both)
        stamps = date + " " + clock if clock.str.contains(r"^\d\d?:").any() else clock
        used |= set(both)
    rest = [column for column in range(len(cells.headers)) if column not in used]
    headers, columns = [cells.headers[column] for column in rest], [cells.columns[column] for column in rest]
    return stamps.str.strip_chars(), replace(cells, headers=headers, columns=columns)


def parse_times(cells: pl.Series, lines: pl.Series, tz: tzinfo) -> Ints:
    """Dates that carry no offset are in `tz`."""
    seconds = _dates(cells, lines, tz) if _as_numbers(cells[:1])[0] is None else _unix(cells, lines)
    return np.asarray(np.floor(seconds + 0.5), np.int64)


def _unix(cells: pl.Series, lines: pl.Series) -> Floats:
    numbers = _as_numbers(cells)
    _refuse(~numbers.is_between(0, LATEST * 1e9).fill_null(False), cells, lines, "is not a time like the first row's")
    for pattern, problem in _NOT_UNIX.items():
        if (wrong := cells.str.contains(pattern)).sum() > len(cells) / 2:
            _refuse(wrong, cells, lines, problem)
    values = numbers.to_numpy()
    for _ in ("milliseconds", "microseconds", "nanoseconds"):
        values = np.where(values >= LATEST, values / 1000, values)
    return values


def _dates(cells: pl.Series, lines: pl.Series, tz: tzinfo) -> Floats:
    """dateutil reads any form, but slowly, so it is given each hour once."""
    hours = cells.str.replace(_PAST_THE_HOUR, "${1}:00")
    _, minutes, seconds = cells.str.extract_groups(_PAST_THE_HOUR).struct.unnest()
    past = 60 * _as_numbers(minutes).fill_null(0) + _as_numbers(seconds).fill_null(0)
    written = hours.unique(maintain_order=True).to_list()
    day_first = day_comes_first(written)
    starts = []
    for hour in written:
        if not (start := _start(hour, tz, day_first)):
            _refuse(hours == hour, cells, lines, "is not a time; write every row as Unix seconds or 2025-03-14 09:30")
        starts.append(start)
    first, second = (hours.replace_strict(written, passing) + past for passing in zip(*starts, strict=True))
    _refuse(second < first, cells, lines, f"does not exist in {tz}, where the clocks went forward")
    # When the clocks go back an hour repeats, and its second pass is the one that follows a later time.
    order = slice(None, None, 1 if first[0] <= first[-1] else -1)
    again = (first[order] <= first[order].cum_max().shift()).fill_null(False)[order]
    return second.zip_with(again, first).to_numpy()


def _start(hour: str, tz: tzinfo, day_first: bool) -> tuple[float, ...]:
    """On the first pass of the clock and on the second, which differ only where the clocks change."""
    no_year = datetime(2, 1, 1, tzinfo=tz)
    try:
        start = parse_date(hour, no_year, day_first)
        return (start.timestamp(), start.replace(fold=1).timestamp()) if start.year >= 1970 else ()
    except (ValueError, ArithmeticError):
        return ()


def _as_numbers(cells: pl.Series) -> pl.Series:
    return cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)


def _refuse(wrong: pl.Series, cells: pl.Series, lines: pl.Series, problem: str) -> None:
    if wrong.any():
        row = wrong.arg_true()[0]
        raise InputError(f"line {lines[row]}: {cells[row][:60]!r} {problem}")
