"""What a scan leaves behind: the scores, a chart and a few lines of text."""

from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from bot.errors import InputError, writing_to
from bot.files.cells import stem
from bot.investigate.terminal import printable
from bot.investigate.units import format_duration, format_pair, plural
from bot.watch.scan import Scan
from bot.watch.scan_chart import scan_chart
from detectors.seconds import DAY
from detectors.streaming import sigma_rules, silence
from detectors.streaming.bank import risk_a_point
from detectors.streaming.monitor import Monitor
from detectors.streaming.readings import DETECTORS
from detectors.streaming.scores import band
from detectors.streaming.slope import SLOPE

LISTED = 5
"""Alarms worth a line each; the CSV file has them all."""


def outputs_for(files: Sequence[Path], folder: Path) -> list[Path]:
    """Where each file's scores go. What would be lost or fail is refused before any work is done."""
    outputs: dict[Path, Path] = {}
    inputs = {path.resolve() for path in files}
    for path in files:
        if not path.exists():
            raise InputError(f"{path}: no such file")
        output = folder / f"{stem(path)}.csv"
        if output in outputs:
            raise InputError(f"{outputs[output]} and {path} would both be written to {output}; rename one")
        if output.resolve() in inputs:
            raise InputError(f"the scores would overwrite {output}; give --out another folder")
        outputs[output] = path
    return list(outputs)


def write_scan(scan: Scan, output: Path, zone: ZoneInfo) -> None:
    columns = {"time": scan.readings.times, "score": scan.score, "alarm": scan.alarm.astype(np.int8)}
    with writing_to(output.parent):
        output.parent.mkdir(parents=True, exist_ok=True)
        with output.open("wb") as file:
            pl.DataFrame(columns, nan_to_null=True).write_csv(file, float_precision=2)
        output.with_suffix(".png").write_bytes(scan_chart(scan, output.stem, zone))


def summary(scan: Scan, output: Path, zone: ZoneInfo) -> str:
    times, starts = scan.readings.times, scan.starts
    span = int(times[-1] - times[0]) + scan.monitor.step
    if np.isnan(scan.score).all():
        return f"{output}: too few points to tell; the detectors need about 50 of a series"
    rate = f", {len(starts) * DAY / span:.2g} a day" if len(starts) and span >= DAY else ""
    lines = [f"{output}: {plural(len(starts), 'alarm')} in {format_duration(span)}{rate}"]
    scores = np.nan_to_num(scan.score) * scan.alarm
    peaks = [start + scores[start:stop].argmax() for start, stop in pairwise([*starts, len(times)])]
    for place in sorted(np.argsort(-scores[peaks], kind="stable")[:LISTED]):
        when, peak = _when(times[starts[place]], zone), peaks[place]
        later = f", after {format_duration(times[peak] - times[starts[place]])}" if peak > starts[place] else ""
        lines.append(f"  {when}  {band(scores[peak]):8}  {_cause(scan, peak)}{later}")
    if len(starts) > LISTED:
        lines.append(f"  and {len(starts) - LISTED:,} with lower scores")
    lines += _silences(scan, zone)
    if len(scan.series) == 1:
        lines.append(f"  {_method(scan.monitor, scan.series[0].key)}")
    return "\n".join(lines)


def _cause(scan: Scan, column: int) -> str:
    readings = scan.readings
    if readings.silent[:, column].all():
        return "stopped reporting"
    row = int(readings.contribution[:, column].argmax())
    series, detector = scan.series[row], DETECTORS[readings.detector[row, column]]
    typical, actual = format_pair(readings.typical[row, column], readings.actual[row, column], series.unit)
    others = int(readings.alarm[:, column].sum() - readings.alarm[row, column])
    # A counter has no typical level.
    move = "changed its rate of climb" if detector == SLOPE.name else f"{actual}, typically {typical}"
    return f"{printable(series.key)} {move} ({detector})" + f", +{others} more" * (others > 0)


def _silences(scan: Scan, zone: ZoneInfo) -> list[str]:
    """What the watch would have told, and the alarm column cannot: it has no row for a gap, and none for one series."""
    times, step, lines = scan.readings.times, scan.monitor.step, []
    # Rows are looked at again just before each one arrives.
    instants, rows = np.c_[times - 1, times].ravel(), np.tile([np.nan, 0.0], (1, len(times)))
    gaps = np.flatnonzero(silence.silent(np.zeros(1, silence.STATE), rows, instants, step, np.zeros(1, int))[0, ::2])
    if len(gaps):
        end = gaps[(times[gaps] - times[gaps - 1]).argmax()]
        longest = f"{format_duration(times[end] - times[end - 1])} from {_when(times[end - 1], zone)}"
        lines.append(f"  The watch would also tell of {plural(len(gaps), 'gap')} with no rows; the longest: {longest}")
    silent = scan.readings.silent & ~scan.readings.silent.all(axis=0)
    if len(stopped := np.flatnonzero(silent.any(axis=1))):
        first = f"{printable(scan.series[stopped[0]].key)} at {_when(times[silent[stopped[0]].argmax()], zone)}"
        others = f", and {len(stopped) - 1:,} more" * (len(stopped) > 1)
        lines.append(f"  Stopped reporting while others went on: {first}{others}")
    return lines


def _when(time: int, zone: ZoneInfo) -> str:
    return f"{datetime.fromtimestamp(time, zone):%Y-%m-%d %H:%M}"


def _method(monitor: Monitor, key: str) -> str:
    text = f"Watched as a {str(monitor.shape(key).name).lower()} series"
    if not monitor.is_normal(key):
        return f"{text}."
    rules = sigma_rules.rules_for(risk_a_point(monitor.budget, monitor.step))
    expected = sum(sigma_rules.false_alarms_a_year(*rule, monitor.step) for rule in rules)
    return f"{text} with normal noise: expect at most {expected:.2g} false alarms a year from the sigma rules."
