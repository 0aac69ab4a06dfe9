"""From a table, whose times may be irregular, to a frame on one step."""

import numpy as np

from bot.files.table import Table, last_in_each, usual_step
from detectors.frame import Frame

COLUMNS_PER_ROW = 10
ALWAYS_ROOM_FOR = 500_000
"""A frame may be this many times wider than its table, or hold this many cells. Only huge gaps need more."""


def to_frame(table: Table, step: int | None = None) -> Frame:
    """The last row is the last column, and gaps are NaN. The frame starts after any gap too long to hold."""
    step = step or usual_step(table.times)
    age = np.rint((table.times[-1] - table.times) / step).astype(np.int64)
    first = int(np.argmax(age < max(COLUMNS_PER_ROW * len(age), ALWAYS_ROOM_FOR // len(table.headers))))
    oldest = int(age[first])
    values = last_in_each(oldest - age[first:], table.values[:, first:], oldest + 1)
    return Frame(int(table.times[-1]) - oldest * step, step, values, table.series)
