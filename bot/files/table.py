"""The one reader of CSV files."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, tzinfo
from pathlib import Path

import numpy as np

from bot.errors import InputError
from bot.files.cells import MAX_CELLS, TIME_HEADER, Cells, read_cells
from bot.files.headers import LABEL, distinct, series_from_header
from bot.files.long_form import long_header, series_rows
from bot.files.numbers import parse_numbers, units_of
from bot.files.times import parse_times, split_time
from detectors.frame import Flags, Floats, Ints, Series

FIRST_ROWS = 12
"""Enough for the usual interval to outvote a gap or two."""

NUMBERED_LABELS = re.compile(r"(\w+_)?(code|status|id|port|shard|partition|version|le|quantile)", re.I)
ROWS_A_TIME = 1.5
"""With this many, such columns say which series a row belongs to. With fewer, a few times merely repeat."""

NO_NUMBERS = "no column of numbers beside the time"
_QUANTITY = r"^(\W{1,3}\d[\d.,]*\D{0,12}|\d[\d.,]*\D{1,12})$"
"""Such as 250m, $12 or (3.1)."""


@dataclass(frozen=True)
class Table:
    times: Ints
    """Unix seconds, rising, each once. They need not be regular."""
    headers: Sequence[str]
    values: Floats
    """A row for each header and a column for each time, NaN where missing."""
    units: Sequence[str]
    """For each header, the unit that its cells carried, or empty."""
    labels: Floats | None = None
    """The `label` column: 1, 0, or NaN for unknown."""
    unread: Sequence[str] = ()
    """The headers of columns whose words vary and name no series."""

    @property
    def step(self) -> int:
        """From the first rows only, so that rows added later cannot change it."""
        return usual_step(self.times[:FIRST_ROWS])

    @property
    def series(self) -> list[Series]:
        return [series_from_header(header, unit) for header, unit in zip(self.headers, self.units, strict=True)]


def usual_step(times: Ints) -> int:
    """The median interval, or a minute when there is only one time."""
    intervals = np.sort(np.diff(times))
    return int(intervals[(len(intervals) - 1) // 2]) if len(intervals) else 60


def read_table(path: Path, tz: tzinfo = UTC) -> Table:
    """Sorted by time; of a repeated time, the last value is kept. Dates that carry no offset are in `tz`."""
    try:
        return _table(read_cells(path), tz)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def last_in_each(slots: Ints, values: Floats, width: int) -> Floats:
    """Move each column of `values` to its slot. Where several share one, the last value that is not missing wins."""
    placed = np.full((len(values), width), np.nan)
    if np.bincount(slots).max() == 1:
        placed[:, slots] = values
        return placed
    order = np.argsort(slots, kind="stable")
    used, starts = np.unique(slots[order], return_index=True)
    ordered = values[:, order]
    last = np.maximum.reduceat(np.where(np.isnan(ordered), starts[0], np.arange(len(slots))), starts, axis=1)
    placed[:, used] = np.take_along_axis(ordered, np.maximum(last, starts), axis=1)
    return placed


def _table(cells: Cells, tz: tzinfo) -> Table:
    stamps, cells = split_time(cells)
    if not cells.columns:
        raise InputError(NO_NUMBERS)
    numbers = parse_numbers(cells)
    present = ~np.isnan(numbers.values)
    blank = (stamps.fill_null("") == "").to_numpy()
    if len(untimed := np.flatnonzero(blank & present.any(axis=0))):
        raise InputError(f"line {cells.lines[int(untimed[0])]} has values but no time")
    # Exports that were joined end to end repeat their header.
    timed = ~blank & ~stamps.str.contains(f"(?i)^(?:{TIME_HEADER.pattern})$").fill_null(False).to_numpy()
    if not timed.any():
        raise InputError("no rows beneath the header")
    times, slots = np.unique(parse_times(stamps.filter(timed), cells.lines.filter(timed), tz), return_inverse=True)

    words = _columns_of_words(cells, numbers.text & timed, present)
    values = numbers.values[:, timed]
    marks = [column for column, header in enumerate(cells.headers) if header.lower() == LABEL][:1]
    if len(wrong := np.argwhere(present[marks] & ~np.isin(numbers.values[marks], (0, 1)))):
        raise InputError(f"{cells.where(marks[0], wrong[0, 1])} should be 1, 0 or empty")
    labels = last_in_each(slots, values[marks], len(times))[0] if marks else None

    repeats = len(times) < len(slots)
    stacked = len(slots) >= ROWS_A_TIME * len(times)
    numbered = [n for n, header in enumerate(cells.headers) if stacked and NUMBERED_LABELS.fullmatch(header)]
    names = {cells.headers[n]: cells.columns[n].filter(timed) for n in [*words, *numbered]}
    groups = series_rows(slots, names) if names and repeats else []
    naming = [n for n in [*words, *numbered] if groups and cells.headers[n] in groups[0][0]]
    unread = _unread(cells, [n for n in words if n not in naming], timed)

    skipped = {*words, *naming, *marks}
    kept = [n for n, header in enumerate(cells.headers) if n not in skipped and (header or _is_measured(values[n]))]
    if not kept:
        raise InputError(NO_NUMBERS)
    headers, values, timed_rows = [cells.headers[n] or "value" for n in kept], values[kept], np.flatnonzero(timed)
    if not groups:
        units = units_of(cells, numbers, kept, timed_rows)
        return Table(times, distinct(headers), last_in_each(slots, values, len(times)), units, labels, unread)
    if len(groups) * len(headers) * len(times) > MAX_CELLS:
        raise InputError(f"its {len(groups):,} series make more than the limit of {MAX_CELLS:,} cells")
    headers = [long_header(header, which) for which, _ in groups for header in headers]
    values = np.vstack([last_in_each(slots[rows], values[:, rows], len(times)) for _, rows in groups])
    units = [unit for _, rows in groups for unit in units_of(cells, numbers, kept, timed_rows[rows])]
    return Table(times, distinct(headers), values, units, labels, unread)


def _columns_of_words(cells: Cells, text: Flags, present: Flags) -> list[int]:
    """Those with text and no number. Text in any other column is an error: dropping it could hide a change."""
    columns: list[int] = np.flatnonzero(text.any(axis=1)).tolist()
    for column in columns:
        if present[column].any() or cells.headers[column].lower() == LABEL:
            raise _not_a_number(cells, column, int(np.argmax(text[column])))
    return columns


def _unread(cells: Cells, columns: list[int], timed: Flags) -> list[str]:
    """The headers of those whose words vary. Quantities in a form that is not known are an error."""
    varying = [column for column in columns if cells.columns[column].filter(timed).n_unique() > 1]
    for column in varying:
        quantities = cells.columns[column].str.contains(_QUANTITY)
        if quantities.sum() > quantities.count() / 2:
            raise _not_a_number(cells, column, quantities.arg_true()[0])
    return [cells.headers[column] for column in varying if not TIME_HEADER.fullmatch(cells.headers[column])]


def _not_a_number(cells: Cells, column: int, row: int) -> InputError:
    if re.search(_QUANTITY, cells.columns[column][row]):
        advice = 'has an unknown unit or sign; write plain numbers (in Grafana, turn off "Formatted data")'
    else:
        advice = "is not a number; correct it or leave the cell empty"
    return InputError(f"{cells.where(column, row)} {advice}")


def _is_measured(values: Floats) -> bool:
    """False for what a column with no header often is: empty, or a data frame's row numbers."""
    return bool(np.isfinite(values).any() and not (np.diff(np.sort(values)) == 1).all())
