"""The one writer of CSV files, which the reader takes back unchanged."""

from collections.abc import Sequence

import polars as pl

from bot.files.headers import LABEL, exported_headers
from detectors.frame import Floats, Ints, Series


def to_csv(times: Ints, series: Sequence[Series], values: Floats, labels: Floats | None = None) -> bytes:
    """Every digit is kept, so that a replay sees the very same numbers."""
    columns = {"time": times, **dict(zip(exported_headers(series), values, strict=True))}
    rows = pl.DataFrame(columns, nan_to_null=True)
    if labels is not None:
        rows.insert_column(rows.width, pl.Series(LABEL, labels, nan_to_null=True).cast(pl.Int8))
    return rows.write_csv().encode()
