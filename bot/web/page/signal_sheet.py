"""A signal in the labelling tool. Its labels and points go to the database."""

from collections.abc import Callable, Sequence

import numpy as np
from sqlalchemy import Engine

from bot.config import Config
from bot.errors import InputError, ProviderError
from bot.investigate.wording import full_name
from bot.learning.backfill import backfill, days_between
from bot.learning.labels import add_label, labels_of, open_signal, painted, undo_label
from bot.learning.points import load_points, save_points
from bot.store.database import reading, writing
from bot.store.labels import Label, Mark
from bot.web.page.curves import Curve, curve_of
from detectors.frame import Floats, Frame, Ints
from detectors.seconds import DAY

SHOWN = 35 * DAY
"""A month, and a week before it to compare with."""
MOST_POINTS = 200_000


class SignalSheet:
    def __init__(self, engine: Engine, config: Config, known: Frame, author: str, clock: Callable[[], float]) -> None:
        """`known` is the one series, with the points that are already at hand."""
        self._engine, self._config, self._known, self._author, self._clock = engine, config, known, author, clock
        with writing(engine) as session:
            self._signal = open_signal(session, known.series[0], config.watch.every, clock())
        self.title = full_name(known.series[0])
        self.names: Sequence[str] = [known.series[0].key]
        self.note = "Labels are saved as you go, and the watch is trained on them within minutes."

    def curve(self, series: int) -> Curve:
        signal, (start, end) = self._signal, self._range()
        with writing(self._engine) as session:
            save_points(session, signal.id, self._known.start, self._known.step, self._known.values)
        try:
            backfill(self._engine, self._config, signal, days_between(start, end), self._clock())
        except ProviderError as error:
            self.note = f"Only stored points are shown: {error}."
        with reading(self._engine) as session:
            points = load_points(session, signal.id, start, end, signal.step)
        first = int(np.isfinite(points.values).argmax())
        return curve_of(int(points.times[first]), signal.step, points.values[first:], signal.series.unit)

    def marks(self) -> tuple[Ints, Floats]:
        (start, end), step = self._range(), self._signal.step
        times = step * np.arange(start // step, end // step + 1)
        with reading(self._engine) as session:
            return times, painted(labels_of(session, self._signal.id), times, step)

    def paint(self, spans: Sequence[tuple[int, int]], mark: Mark) -> None:
        common = {"signal_id": self._signal.id, "mark": mark, "author": self._author, "created_at": self._clock()}
        with writing(self._engine) as session:
            for start, end in spans:
                add_label(session, Label(start=start, end=end, **common))

    def undo(self) -> None:
        with writing(self._engine) as session:
            labels = labels_of(session, self._signal.id)
            own = [label for label in labels if label.author == self._author and not label.line_id]
            if not own:
                raise InputError("You have nothing to undo here.")
            for label in own:
                if label.created_at == own[-1].created_at:
                    undo_label(session, label, self._author)

    def _range(self) -> tuple[int, int]:
        """Up to now, or for an old incident, to half of the range after it."""
        length = min(SHOWN, MOST_POINTS * self._signal.step)
        end = min(int(self._clock()), self._known.end + length // 2)
        return end - length, end
