"""Cells of text as numbers: plain, with decimal commas or grouped digits, or with the units that Grafana adds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from bot.errors import InputError
from bot.files.cells import Cells
from detectors.frame import Flags, Floats, Ints

MISSING = ["", "-", "--", "\u2013", "\u2014", "na", "n/a", "#n/a", "nan", "null", "none", "nil", "undefined", "no data"]
TRUTHS = {"true": 1.0, "false": 0.0}

_SIZES = {"B": 1.0} | {
    f"{prefix}{binary}B": float((1024 if binary else 1000) ** power)
    for power, prefixes in enumerate(("kK", "M", "G", "T", "P"), 1)
    for prefix in prefixes
    for binary in ("", "i")
}
_COUNTS = {"": 1.0, "k": 1e3, "K": 1e3, "M": 1e6, "Mil": 1e6, "Bil": 1e9, "Tri": 1e12}
_SECONDS = {"ns": 1e-9, "us": 1e-6, "\u00b5s": 1e-6, "\u03bcs": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "mins": 60.0}
_SECONDS |= {"hour": 3600.0, "hours": 3600.0, "day": 86400.0, "days": 86400.0}
SUFFIXES: dict[str, tuple[float, str]] = {
    "%": (1.0, "percent"),
    **{suffix: (scale, "") for suffix, scale in _COUNTS.items()},
    **{suffix: (scale, "s") for suffix, scale in _SECONDS.items()},
    **{suffix: (scale, "bytes") for suffix, scale in _SIZES.items()},
    **{f"{suffix}/s": (scale, "bytes/s") for suffix, scale in _SIZES.items()},
    **{f"{k}{what}/s": (scale, "/s") for k, scale in _COUNTS.items() for what in ("", "req", "ops", "c", "io", "p")},
}
"""Each one's scale and unit. Grafana changes suffix within a column: 950 ms, then 1.2 s."""
UNITS = sorted({unit for _, unit in SUFFIXES.values()})
"""No unit comes first."""

_NUMBER = r"^[-+]?(\d*|\d{1,3}(,\d{2,3})*,\d{3}|\d{1,3}(\.\d{3})+)([.,]\d+)?([eE][-+]?\d+)?$"
_SPACING = r"[\s'\u2019]"
"""What some countries put between thousands."""


@dataclass(frozen=True, slots=True)
class Numbers:
    values: Floats
    """Column by row, NaN where there is no number."""
    text: Flags
    """The cells that hold something else."""
    units: NDArray[np.int8]
    """The place in `UNITS` of what each number carries."""


def parse_numbers(grid: Cells) -> Numbers:
    """The columns are stacked into one, so that a wide file is as fast as a long one."""
    cells = pl.concat(grid.columns, rechunk=True)
    height = len(grid.lines)
    plain = cells.cast(pl.Float64, strict=False)
    odd = (plain.is_null() & cells.is_not_null()).arg_true()
    # Decimal commas are the common oddity, and need none of the slower work on the rest.
    with_comma = cells.gather(odd).str.replace(",", ".", literal=True).cast(pl.Float64, strict=False).is_not_null()
    odd = odd.filter(~with_comma)
    words = cells.gather(odd).str.strip_chars().str.to_lowercase()
    truths = {word: odd.filter(words == word).to_numpy() for word in TRUTHS}
    odd = odd.filter(~words.is_in([*MISSING, *TRUTHS]))
    values = plain.to_numpy(writable=True)
    text = np.zeros(len(cells), dtype=np.bool_)
    units = np.zeros(len(cells), dtype=np.int8)
    if len(odd) or with_comma.any() or grid.separator == ";":
        digits, suffix = _split_suffix(cells, odd)
        if _decimal_mark(digits, grid.separator, lambda cell: grid.where(*divmod(cell, height))) == ",":
            digits = digits.str.replace_all(".", "", literal=True).str.replace(",", ".", literal=True)
        else:
            digits = digits.str.replace_all(",", "", literal=True)
        values = digits.cast(pl.Float64, strict=False).to_numpy(writable=True)
        scales = suffix.replace_strict({name: scale for name, (scale, _) in SUFFIXES.items()}, default=1.0)
        values[odd.to_numpy()] *= scales.cast(pl.Float64).to_numpy()
        text[odd.to_numpy()] = np.isnan(values[odd.to_numpy()])
        carried = suffix.replace_strict({name: UNITS.index(unit) for name, (_, unit) in SUFFIXES.items()}, default=0)
        # A unit by itself, as in a row of them under the header, has scaled no number.
        units[odd.to_numpy()] = carried.cast(pl.Int8).to_numpy() * ~text[odd.to_numpy()]
    for word, places in truths.items():
        values[places] = TRUTHS[word]
    values[np.isinf(values)] = np.nan
    return Numbers(values.reshape(-1, height), text.reshape(-1, height), units.reshape(-1, height))


def units_of(grid: Cells, numbers: Numbers, columns: Sequence[int], rows: Ints) -> list[str]:
    """Of the series that each column holds in these rows. Beside 1.2 s, a bare 950 could be in any unit."""
    series = np.ix_(np.array(columns), rows)
    carried = numbers.units[series]
    shared = carried.max(axis=1)
    if shared.any() and len(odd := np.argwhere((carried != shared[:, None]) & (np.abs(numbers.values[series]) > 0))):
        at, row = odd[0]
        one, other = (grid.where(columns[at], rows[each]) for each in (row, carried[at].argmax()))
        raise InputError(f"{one} is not in the unit of {other}; give every number of a series its unit, or none")
    return [UNITS[unit] for unit in shared.tolist()]


def _split_suffix(cells: pl.Series, odd: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The digits of every cell, null where it holds no number; and the suffix of each odd one."""
    tidy = cells.gather(odd).str.replace_all(_SPACING, "").str.replace("\u2212", "-", literal=True)
    suffix = tidy.str.strip_chars_start("0123456789.,+-eE")
    digits = tidy.str.strip_suffix(suffix).set(~suffix.is_in(list(SUFFIXES)), None)
    return cells.clone().scatter(odd, digits.set(~digits.str.contains(_NUMBER).fill_null(False), None)), suffix


def _decimal_mark(digits: pl.Series, separator: str, where: Callable[[int], str]) -> str:
    """A file has one decimal mark, and any number that can be read only one way shows which."""
    comma, point = (_showing(mark, other, digits) for mark, other in (",.", ".,"))
    if len(comma) and len(point):
        raise InputError(f"{where(comma[0])} has a decimal comma but {where(point[0])} a decimal point; use one")
    if len(comma) or len(point):
        return "," if len(comma) else "."
    # Semicolons are used where the comma is the decimal mark.
    if separator == ";" and digits.str.contains(",", literal=True).any():
        return ","
    doubtful = digits.str.contains(r"^[-+]?[1-9]\d{0,2}" + ("[.]" if separator == ";" else ",") + r"\d{3}$")
    if doubtful.any():
        raise InputError(
            f"{where(doubtful.arg_true()[0])} could be a decimal or a thousand; "
            "save the file with commas between cells, decimal points and no thousands separators"
        )
    return "."


def _showing(mark: str, other: str, digits: pl.Series) -> pl.Series:
    """The cells that show `mark` to be the decimal mark: it cannot be grouping thousands, or the other is."""
    not_thousands = rf"^[-+]?(0|\d{{4,}})?[{mark}]\d+$|^[^{mark}]*[{mark}](\d?\d|\d{{4,}}|\d+[eE].*)$"
    other_groups = rf"^[-+]?\d+([{other}]\d{{2,3}})+([{mark}]\d+|[{other}]\d{{3}})$"
    return digits.str.contains(f"{not_thousands}|{other_groups}").arg_true()
