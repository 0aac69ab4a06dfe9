"""Reading, packing and drawing, in CPU seconds. Reading is set against NumPy's reader of the same clean file."""

import tempfile
from dataclasses import replace
from datetime import UTC
from pathlib import Path

import numpy as np
import polars as pl

from bot.demo.outage import generate
from bot.files.packing import pack, unpack
from bot.files.table import read_table
from bot.investigate.charts.service_map import service_map
from bot.investigate.charts.timeline import timeline_chart
from bot.investigate.summary import word
from detectors.analysis import analyse
from tests.benchmarks.timing import timed


def reading(folder, columns, rows):
    values = np.random.default_rng(0).lognormal(size=(rows, columns)).round(5)
    times = pl.Series("time", 1_700_000_000 + 60 * np.arange(rows))
    table = pl.from_numpy(values).insert_column(0, times)
    clean, local = folder / "clean.csv", folder / "local.csv"
    table.write_csv(clean)
    table.replace_column(0, pl.from_epoch(times)).write_csv(local, separator=";", decimal_comma=True)
    size = f"{columns:,} x {rows:,}"
    timed(f"{size}: numpy.loadtxt", np.loadtxt, clean, delimiter=",", skiprows=1)
    timed(f"{size}: read_table", read_table, clean)
    timed(f"{size}: read_table, ISO dates and decimal commas", read_table, local)


def main():
    with tempfile.TemporaryDirectory() as folder:
        for columns, rows in ((10_000, 360), (1, 300_000), (20, 300_000)):
            reading(Path(folder), columns, rows)
    snapshot = generate()
    report = timed("demo: wording", word, snapshot, analyse(snapshot.case))
    timed("demo: timeline chart", timeline_chart, snapshot, report, UTC)
    timed("demo: service map", service_map, report)
    today = replace(snapshot, case=replace(snapshot.case, earlier={}))
    timed("demo: unpack", unpack, timed("demo: pack", pack, today))


if __name__ == "__main__":
    main()
