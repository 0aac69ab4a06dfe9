"""From a file to a header and a grid of text cells."""

import csv
import gzip
import io
import json
import re
import zlib
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import polars as pl

from bot.errors import InputError

MAX_BYTES = 512 * 2**20
"""Unpacked. Room for 100,000 series of 360 points."""
MAX_CELLS = 100_000_000
"""Rows times columns, which a wide header over many short rows could make far larger than the file."""
HEADER_WITHIN = 50
"""Lines: room for a title and an export's preamble."""
SEPARATORS = "\t;,|"
"""A comma comes late because it may also be the decimal mark."""
TIME_HEADER = re.compile(
    r"[#_@ ]*(time|time[ _]?stamp|date[ _]?time|date|ts|epoch|unix[ _]?time)([ _]?(\(.*\)|\[.*\]|utc|ms|s))?", re.I
)
_LOOKS_LIKE_TIME = re.compile(r"\d{9,19}([.,]\d+)?|\d{1,4}[-/.]\d\d?[-/.]\d{2,4}\b.*")


@dataclass(frozen=True, slots=True)
class Cells:
    headers: list[str]
    columns: list[pl.Series]
    """Text, null where empty."""
    lines: pl.Series
    """The line of the file that each row came from."""
    time_column: int
    separator: str

    def where(self, column: int, row: int) -> str:
        """Names a cell in a message."""
        cell = self.columns[column][int(row)]
        return f"line {self.lines[int(row)]}: {cell[:60]!r} under {self.headers[column]!r}"


class Header(NamedTuple):
    separator: str
    names: list[str]
    time_column: int
    line: int


def read_cells(path: Path) -> Cells:
    text = _read_text(path)
    separator, headers, time_column, skipped = _find_header(text)
    if (text.count("\n") - skipped) * len(headers) > MAX_CELLS:
        raise InputError(f"more than the limit of {MAX_CELLS:,} cells; export fewer series or a shorter range")
    # The spare column catches rows that are longer than the header. The first row fixes the width for the reader.
    width = len(headers) + 1
    body = separator * (width - 1) + "\n" + "".join(text.split("\n", skipped)[skipped:])
    try:
        grid = pl.read_csv(
            body.encode(), has_header=False, separator=separator, infer_schema=False, truncate_ragged_lines=True
        )
    except pl.exceptions.PolarsError as error:
        raise InputError("not readable as CSV; look for a quote that is never closed") from error
    *columns, spare = grid.get_columns()
    lines = pl.int_range(skipped, skipped + grid.height, eager=True)
    if len(too_long := lines.filter(spare.str.strip_chars() != "")):
        raise InputError(
            f"line {too_long[0]} has more cells than the header's {len(headers)}; quote cells that hold {separator!r}"
        )
    return Cells(headers, columns, lines, time_column, separator)


def stem(path: Path) -> str:
    """`load` for load.csv and for load.csv.gz."""
    return Path(path.name.removesuffix(".gz")).stem


def _read_text(path: Path) -> str:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise InputError(f"larger than the limit of {MAX_BYTES >> 20} MiB; export fewer series or a shorter range")
        # Grafana's export for Excel is UTF-16, which its byte-order mark announces.
        return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data)).read()
    except UnicodeError as error:
        raise InputError('not UTF-8 text; save it as "CSV UTF-8"') from error
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(getattr(error, "strerror", None) or f"damaged: {error}") from error


def _find_header(text: str) -> Header:
    """The last row with a time heading before the data starts; or else a row above the first that holds a time."""
    head = [match[0] for match in islice(re.finditer(r".*\n|.+", text), HEADER_WITHIN)]
    if not text.strip():
        raise InputError("the file is empty")
    readings = [reading for separator in SEPARATORS if (reading := _header_by(separator, head))]
    if not readings:
        raise InputError(
            "no header with a time column; the first row should be like time,latency,errors, "
            "with Unix seconds or ISO dates beneath time"
        )
    named = [reading for reading in readings if TIME_HEADER.fullmatch(reading.names[reading.time_column])]
    # A label's value may hold another separator with a heading between.
    return min(named, key=lambda reading: reading.time_column, default=readings[0])


def _header_by(separator: str, head: list[str]) -> Header | None:
    if not any(separator in line for line in head):
        return None
    reader = csv.reader(head, delimiter=separator, skipinitialspace=True)
    named: Header | None = None
    unnamed: Header | None = None
    above: list[tuple[list[str], int]] = []
    with suppress(csv.Error):  # read with the wrong separator, a wide row is one overlong cell
        for row in reader:
            cells = [cell.strip() for cell in row]
            if named and re.match(r"\d", "".join(cells[named.time_column :])):
                break
            if len(cells) > 1 and (heading := _first(TIME_HEADER, cells)) is not None:
                named = Header(separator, cells, heading, reader.line_num)
            elif not (named or unnamed) and len(cells) > 1 and (stamp := _first(_LOOKS_LIKE_TIME, cells)) is not None:
                # The fullest row above the data is its header, not a title or a row of units.
                fitting = [(names, line) for names, line in above if len(names) == len(cells)]
                if fitting:
                    names, line = max(fitting, key=lambda one: sum(any(map(str.isalpha, name)) for name in one[0]))
                    unnamed = Header(separator, names, stamp, line)
            else:
                above.append((cells, reader.line_num))
    return named or unnamed


def _first(pattern: re.Pattern[str], cells: list[str]) -> int | None:
    return next((column for column, cell in enumerate(cells) if pattern.fullmatch(cell)), None)
