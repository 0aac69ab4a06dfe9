"""Watches many series on one step. One column at a time or a year at once, the readings are the same."""

import io
import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import pairwise
from zipfile import BadZipFile
from zoneinfo import ZoneInfo

import numpy as np

from detectors.frame import Flags, Floats, Frame, Ints, Series
from detectors.seconds import HOUR
from detectors.streaming import alarms, bank, blips, health, limits, routine, silence
from detectors.streaming.budget import DEFAULT_BUDGET
from detectors.streaming.impact import impact
from detectors.streaming.memory import Memory
from detectors.streaming.readings import Readings
from detectors.streaming.shapes import Shape
from detectors.streaming.sigma_rules import SIGMA_RULES
from detectors.streaming.traits import traits

FORMAT = 1
UTC = ZoneInfo("UTC")
LAYOUT = bank.LAYOUT | {
    "routine": routine.STATE,
    "blips": blips.STATE,
    "alarms": alarms.STATE,
    "silence": silence.STATE,
    "health": health.METRIC_STATE,
    "mutes": np.dtype([("muted", "?"), ("since", "i8")]),
}
SETTLED = 5 * HOUR
"""How long a series must have been off before retraining takes that as its new normal."""
SHOWN = 3.0
"""For the health score, a series is at most this many times as far off as its newest bucket alone shows."""
BLOCK_CELLS = 500_000
"""Read at once. The detectors need some 400 bytes for each."""
LARGEST_VALUE = 1e30
"""Memories are single precision."""
QUARTER_HOUR = 900
"""Clocks change only on one."""


class Monitor:
    """
    >>> noise = np.random.default_rng(0).normal(100, 1, (1, 600))
    >>> noise[0, 500:] += 40
    >>> readings = Monitor(60).update(Frame(0, 60, noise, [Series("load", "load")]))
    >>> int(readings.alarm[0].argmax()), bool(readings.alarm[0, -1])
    (500, True)
    """

    def __init__(self, step: int, zone: ZoneInfo = UTC, budget: float = DEFAULT_BUDGET) -> None:
        """`budget` is the false alarms a day that one series or component may raise."""
        if step < 1 or not budget > 0:
            raise ValueError("the step and the false-alarm budget must be positive")
        self.step, self.zone, self.budget = step, zone, budget
        self.last: int | None = None
        """The time of the last column seen."""
        self._owners: dict[str, str] = {}
        self._series, self._components = Memory(LAYOUT), Memory(health.LAYOUT)

    @property
    def keys(self) -> list[str]:
        return list(self._series.rows)

    @property
    def period(self) -> int:
        """Seconds between retrainings. They fall on its multiples, by the data's own clock."""
        return limits.stretch_for(self.step) * self.step

    def shape(self, key: str) -> Shape:
        return Shape(int(bank.current_shapes(self._series)[self._series.rows[key]]))

    def is_normal(self, key: str) -> bool:
        """Whether its residuals passed the test of normality at the last retraining."""
        normal = self._series[SIGMA_RULES.name]["normal"][self._series.rows[key]]
        return bool(normal and self.shape(key) in SIGMA_RULES.suits)

    def update(self, frame: Frame, muted: Collection[str] = ()) -> Readings:
        """Unknown series are adopted, known ones that the frame lacks are missing, and old columns are skipped."""
        if frame.step != self.step:
            raise ValueError(f"the monitor's step is {self.step} s, and the frame's is {frame.step} s")
        return self.advance(frame.times, frame.values, frame.series, muted)

    def advance(self, times: Ints, values: Floats, series: Sequence[Series], muted: Collection[str] = ()) -> Readings:
        """As `update`, for rising times that may be irregular."""
        first = 0 if self.last is None else int(np.searchsorted(times, self.last, "right"))
        times, values = times[first:], values[:, first:]
        given = {one.key: one.component for one in series}
        readings = Readings.blank(times, given | self._owners | given)
        if not len(times):
            return readings
        readings.actual[: len(series)] = np.where(np.abs(values) < LARGEST_VALUE, values, np.nan)
        known, absorbed = traits(series, self.step), []
        places = {key: place for place, key in enumerate(readings.keys)}
        retrainings = 1 + np.flatnonzero(np.diff(times // self.period))
        blocks = range(0, len(times), max(BLOCK_CELLS // max(len(places), 1), 1))
        for start, stop in pairwise(sorted({*blocks, *retrainings.tolist(), len(times)})):
            if self.last is not None and times[start] // self.period > self.last // self.period:
                absorbed += self.retrain()
            self._owners |= given
            rows = self._series.find(list(given))
            self._series["traits"][rows] = known
            if self._owners:
                rows = np.array([places[key] for key in self._series.rows])
                self._read(readings, rows, slice(start, stop), self._series.among(muted))
            self.last = int(times[stop - 1])
        return replace(readings, absorbed=absorbed)

    def adopt(self, history: Iterable[Frame]) -> None:
        """Learn the past of new series, up to the last column seen, so that they are watched from their first tick."""
        pupil = Monitor(self.step, self.zone, self.budget)
        for frame in history:
            pupil.update(frame)
        pupil._components.drop(pupil._components.among(self._components.rows))
        self._owners |= pupil._owners
        self._series.absorb(pupil._series)
        self._components.absorb(pupil._components)

    def retrain(self) -> list[str]:
        """Runs by itself every `period`. It needs no data: each detector keeps its own cleaned summary of the past.

        Returns the keys that it absorbed.
        """
        now, series = self.last or 0, self._series
        series.drop(silence.dead(series["silence"], now, self.step))
        self._owners = {key: self._owners[key] for key in series.rows}

        alarmed, mutes = series["alarms"]["wait"] > 0, series["mutes"]
        reporting = now - series["silence"]["time"] < self.period / 2
        absorbed = mutes["muted"] & reporting & ~alarmed & (now - mutes["since"] >= SETTLED)
        bank.retrain(series, alarmed, alarmed & reporting & (now - series["alarms"]["since"] >= SETTLED))
        return series.keys(absorbed)

    def to_bytes(self) -> bytes:
        """An .npz file of plain arrays."""
        head = {"format": FORMAT, "step": self.step, "zone": self.zone.key, "budget": self.budget, "last": self.last}
        head |= {"owners": self._owners, "series": self.keys, "components": list(self._components.rows)}
        arrays = {
            f"{kind}/{name}": table for kind, memory in self._memories.items() for name, table in memory.tables.items()
        }
        file = io.BytesIO()
        np.savez(file, allow_pickle=False, head=np.frombuffer(json.dumps(head).encode(), np.uint8), **arrays)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Monitor":
        """Raises ValueError for anything that this version did not write."""
        try:
            with np.load(io.BytesIO(stored), allow_pickle=False) as arrays:
                head = json.loads(arrays["head"].tobytes())
                if head["format"] != FORMAT:
                    raise ValueError(f"it has format {head['format']}, and this version reads {FORMAT}")
                monitor = cls(head["step"], ZoneInfo(head["zone"]), head["budget"])
                monitor.last, monitor._owners = head["last"], head["owners"]
                for kind, memory in monitor._memories.items():
                    memory.restore(head[kind], {name: arrays[f"{kind}/{name}"] for name in memory.tables})
        except (ValueError, KeyError, EOFError, BadZipFile) as error:
            raise ValueError(f"the stored detector state cannot be read: {error}") from error
        return monitor

    @property
    def _memories(self) -> dict[str, Memory]:
        return {"series": self._series, "components": self._components}

    def _read(self, readings: Readings, rows: Ints, columns: slice, muted: Flags) -> None:
        """Fill in the columns of one block. `rows` gives each known series' row in the readings."""
        series, times, values = self._series, readings.times[columns], readings.actual[rows, columns]
        block = bank.observe(series, values, times, wall_clock(times, self.zone), self.step, self.budget)
        verdicts = bank.run(series, block, self.budget)
        excess = routine.discount(series["routine"], verdicts.excess, block.clock, self.step, routine.CLEARLY_LARGER)
        single, novelty = np.copysign(verdicts.single, block.residuals), verdicts.novelty
        excess = blips.temper(series["blips"], excess, novelty, single, verdicts.jump, values, self.step, self.budget)
        excess, alarm = alarms.hold(series["alarms"], excess, times, self.step, self.budget)
        score = alarms.score(excess, novelty)
        silent = silence.silent(series["silence"], values, times, self.step, block.traits["delay"])
        readings.typical[rows, columns] = verdicts.typical
        readings.score[rows, columns], readings.alarm[rows, columns] = score, alarm
        readings.silent[rows, columns] = silent & (block.traits["mix"] == 0)[:, None]
        readings.impact[rows, columns] = impact(verdicts.single**2, verdicts.multi**2)
        readings.detector[rows, columns] = verdicts.detector

        self._components.drop(~self._components.among(self._owners.values()))
        owners = self._components.find([self._owners[key] for key in series.rows])
        self._note_mutes(muted, owners, int(times[0]))
        # A blip lingers in the detectors of many buckets, but only what each bucket shows is lasting.
        excess = np.minimum(excess, SHOWN * verdicts.single)
        jumps = np.where(verdicts.jump * block.traits["harmless"][:, None] > 0, 0.0, verdicts.jump)
        jumps, excess = (np.where(muted[:, None], np.nan, each) for each in (jumps, excess))
        found = health.assess(self._components, series["health"], owners, jumps, excess, block, self.budget)
        # With one metric there is nothing to denoise.
        sole = np.bincount(owners)[owners] == 1
        found.score[owners[sole]], found.alarm[owners[sole]] = score[sole], alarm[sole]
        all_muted = np.bincount(owners, ~muted) == 0
        found.score[all_muted], found.alarm[all_muted] = 0, False
        places = {component: place for place, component in enumerate(readings.components)}
        order = [places[component] for component in self._components.rows]
        readings.health[order, columns], readings.health_alarm[order, columns] = found.score, found.alarm
        readings.contribution[rows, columns] = found.contribution

    def _note_mutes(self, muted: Flags, owners: Ints, time: int) -> None:
        mutes, waits = self._series["mutes"], self._components["alarms"]["wait"]
        new = muted & ~mutes["muted"]
        mutes["muted"], mutes["since"][new] = muted, time
        # The alarm that the muted metric raised need not wait out its calm spell.
        waits[owners[new]] = np.minimum(waits[owners[new]], 1)


def wall_clock(times: Ints, zone: ZoneInfo) -> Ints:
    quarters, places = np.unique(times // QUARTER_HOUR, return_inverse=True)
    offsets = (datetime.fromtimestamp(quarter * QUARTER_HOUR, zone).utcoffset() for quarter in quarters.tolist())
    return times + np.array([offset.total_seconds() if offset else 0 for offset in offsets], np.int64)[places]
