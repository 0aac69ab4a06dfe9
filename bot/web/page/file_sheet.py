"""A CSV file in the labelling tool. The user's own file is never written to: labels go to a copy beside it."""

import os
import tempfile
import threading
from collections.abc import Sequence
from dataclasses import replace
from datetime import tzinfo
from pathlib import Path

import numpy as np

from bot.errors import InputError, writing_to
from bot.files.cells import stem
from bot.files.grid import to_frame
from bot.files.table import Table, read_table
from bot.files.writing import to_csv
from bot.learning.labels import AS_NUMBER
from bot.store.labels import Mark
from bot.web.page.curves import Curve, curve_of
from detectors.frame import Floats, Ints

SUFFIX = ".labelled.csv"
MOST_UNDOS = 100


class FileSheet:
    def __init__(self, path: Path, tz: tzinfo) -> None:
        table = read_table(path, tz)
        self._table = table if table.labels is not None else replace(table, labels=np.full(len(table.times), np.nan))
        self.path = path.with_name(stem(path) + SUFFIX)
        if path.name.endswith(SUFFIX) and path.read_bytes() == _as_csv(self._table):
            self.path = path
        elif self.path.exists():
            self._resume()
        self._frame, self._stamp = to_frame(table), self._stamp_now()
        self._before: list[Table] = []
        self._lock = threading.Lock()
        self.title, self.names = path.name, table.headers
        self.note = f"Labels are saved as you go, to {self.path.name}."

    def curve(self, series: int) -> Curve:
        frame = self._frame
        return curve_of(frame.start, frame.step, frame.values[series], frame.series[series].unit)

    def marks(self) -> tuple[Ints, Floats]:
        return self._table.times, np.array(self._table.labels, dtype=float)

    def paint(self, spans: Sequence[tuple[int, int]], mark: Mark) -> None:
        with self._lock:
            before, (times, labels) = self._table, self.marks()
            for start, end in spans:
                labels[np.searchsorted(times, start) : np.searchsorted(times, end, "right")] = AS_NUMBER[mark]
            self._save(replace(before, labels=labels))
            self._before = [*self._before, before][-MOST_UNDOS:]

    def undo(self) -> None:
        with self._lock:
            if not self._before:
                raise InputError("There is nothing to undo.")
            self._save(self._before[-1])
            self._before.pop()

    def _resume(self) -> None:
        """Carry on from the copy, provided that writing it again would lose nothing that it holds."""
        saved, (times, labels) = read_table(self.path), self.marks()
        rows = np.searchsorted(times, saved.times).clip(max=len(times) - 1)
        if not (
            saved.labels is not None
            and np.array_equal(times[rows], saved.times)
            and np.array_equal(self._table.values[:, rows], saved.values, equal_nan=True)
            and self.path.read_bytes() == _as_csv(saved)
        ):
            raise InputError(f"{self.path} holds other data or was edited; label that file, or move it away")
        labels[rows] = saved.labels
        self._table = replace(self._table, labels=labels)

    def _save(self, table: Table) -> None:
        if self._stamp_now() != self._stamp:
            raise InputError(f"Something else has changed {self.path.name}. Start `whatchanged label` again.")
        # Written whole and then renamed, so that a crash or a full disk leaves the last copy intact.
        with writing_to(self.path), tempfile.TemporaryDirectory(dir=self.path.parent, prefix=".whatchanged-") as folder:
            draft = Path(folder, self.path.name)
            with draft.open("wb") as file:
                file.write(_as_csv(table))
                file.flush()
                os.fsync(file.fileno())
            draft.replace(self.path)
        self._table, self._stamp = table, self._stamp_now()

    def _stamp_now(self) -> tuple[int, int] | None:
        return (self.path.stat().st_mtime_ns, self.path.stat().st_size) if self.path.exists() else None


def _as_csv(table: Table) -> bytes:
    # Exporting marks a header that a spreadsheet would run; one read back from the copy is marked already.
    series = [replace(one, key=one.key.removeprefix("'")) for one in table.series]
    return to_csv(table.times, series, table.values, table.labels)
