"""The say that models and Noise labels have on each tick of the watch."""

import logging
from collections.abc import Sequence

import numpy as np
from sqlalchemy import Engine, select
from sqlalchemy.orm import undefer

from bot.learning import stored
from bot.learning.labels import HAS_LABELS, labels_of
from bot.learning.points import load_points, save_points
from bot.store.database import reading, writing
from bot.store.labels import Label, Mark, Signal
from detectors.frame import Flags, Floats
from detectors.learning.bank import LOOKBACK
from detectors.learning.forest import UnreadableError
from detectors.learning.judging import judge
from detectors.learning.noise import LONGEST, Episode, patterns
from detectors.seconds import DAY
from detectors.streaming.readings import Readings

log = logging.getLogger(__name__)


def review(engine: Engine, readings: Readings, step: int) -> Flags:
    """The readings' alarms, changed for the series that have labels, whose history it keeps itself."""
    alarm, start, end = readings.alarm.copy(), int(readings.times[0]), int(readings.times[-1])
    rows = {key: row for row, key in enumerate(readings.keys)}
    with reading(engine) as session:
        labelled = session.execute(select(Signal.id, Signal.key).where(HAS_LABELS)).all()
    for signal_id, key in labelled:
        if (row := rows.get(key)) is not None:
            bands = np.array([readings.actual[row], readings.typical[row], readings.score[row], alarm[row]])
            _record(engine, signal_id, start, step, bands)
            _, judged = _judge(engine, signal_id, start, end, step)
            alarm[row] = judged[-len(readings.times) :]
    return alarm


def _record(engine: Engine, signal_id: int, start: int, step: int, bands: Floats) -> None:
    actual, typical, _, alarm = bands
    with writing(engine) as session:
        signal = session.get_one(Signal, signal_id)
        if signal.step != step:
            signal.step, signal.filled, signal.revision = step, [], signal.revision + 1
        save_points(session, signal_id, start, step, bands)
        for label in session.scalars(select(Label).filter_by(signal_id=signal_id, ongoing=True)):
            for column in np.flatnonzero(np.isfinite(actual)):
                time = start + int(column) * step
                away = alarm[column] and (actual[column] - typical[column]) * np.sign(label.size) > abs(label.size) / 2
                if label.ongoing and time > label.end:
                    label.ongoing = bool(away and time - label.start <= LONGEST)
                    label.end = time if label.ongoing else label.end


def _judge(engine: Engine, signal_id: int, start: int, end: int, step: int) -> tuple[Floats, Flags]:
    with reading(engine) as session:
        signal = session.get_one(Signal, signal_id, options=[undefer(Signal.training)])
        training = stored.decode(signal.training, step)
        model = training.outcome.model if training else None
        watched = load_points(session, signal_id, start - (LOOKBACK if model else DAY), end, step)
        clicked = [label for label in labels_of(session, signal_id) if label.line_id]
    noise = [*_episodes(clicked, "noise", step), *(training.noise if training else ())]
    real = [*_episodes(clicked, "real", step), *(training.real if training else ())]
    silence = patterns(noise, real, step)
    try:
        return judge(watched, model, silence)
    except UnreadableError:
        log.warning("the model of %s cannot be read, and will be trained again", signal.key)
        with writing(engine) as session:
            session.get_one(Signal, signal_id).training = None
        return judge(watched, None, silence)


def _episodes(labels: Sequence[Label], mark: Mark, step: int) -> list[Episode]:
    return [Episode(one.start, one.size, one.end - one.start + step) for one in labels if one.mark == mark]
