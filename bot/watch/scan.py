"""The watch's detectors over a file's history."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from zoneinfo import ZoneInfo

from bot.errors import InputError
from bot.files.table import read_table
from detectors.frame import Flags, Floats, Ints, Series
from detectors.learning.watched import windows
from detectors.streaming.monitor import Monitor
from detectors.streaming.readings import Readings

MOST_SERIES = 20_000
"""The detectors keep about 20 kB for each."""


@dataclass(frozen=True)
class Scan:
    """A column for each time in the file."""

    series: Sequence[Series]
    monitor: Monitor
    readings: Readings
    score: Floats
    alarm: Flags
    notes: Sequence[str] = ()

    @property
    def starts(self) -> Ints:
        """The columns at which an alarm opens."""
        return windows(self.alarm)[0]


def scan_file(path: Path, zone: ZoneInfo, budget: float, learn: bool = False) -> Scan:
    table = read_table(path, zone)
    if len(table.headers) > MOST_SERIES:
        raise InputError(f"{path}: {len(table.headers):,} series are more than the limit of {MOST_SERIES:,}")
    if learn and table.labels is None:
        raise InputError(f"{path}: --learn needs a label column, with 1, 0 or nothing in each row")
    series = [replace(one, component="") for one in table.series]
    monitor = Monitor(table.step, zone, budget)
    readings = monitor.advance(table.times, table.values, series)
    score, alarm, notes = readings.health[0], readings.health_alarm[0], list[str]()
    if learn and table.labels is not None:
        score, alarm, notes = _learn(path, readings, table.step, table.labels)
    return Scan(series, monitor, readings, score, alarm | readings.silent.all(axis=0), notes)


def _learn(path: Path, readings: Readings, step: int, labels: Floats) -> tuple[Floats, Flags, list[str]]:
    from bot.config.watch import Preference
    from bot.learning.wording import as_aim, describe_outcome
    from detectors.learning.history import TooLongError, learn_history

    try:
        learned = learn_history(readings, step, labels, as_aim(Preference()))
    except TooLongError as error:
        raise InputError(f"{path}: {error}") from error
    notes = [f"In charge: {describe_outcome(learned.outcome, Preference())}."]
    if learned.noise:
        notes.append(f"Alarms like the {len(learned.noise)} that recur in rows labelled 0 are left out.")
    return learned.score, learned.alarm, notes
