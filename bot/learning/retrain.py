"""The scheduled task that trains each signal again after its labels have changed."""

import logging
from collections.abc import Sequence

import numpy as np
from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session, undefer

from bot.errors import ProviderError
from bot.learning import stored
from bot.learning.backfill import backfill, days_between
from bot.learning.labels import labels_of, painted
from bot.learning.past import forget_pruned
from bot.learning.points import STRETCH, load_points
from bot.learning.wording import as_aim
from bot.store.database import reading, writing
from bot.store.labels import Label, Signal, SignalPoints
from bot.tasks.runtime import Runtime
from detectors.learning import bank
from detectors.learning.history import MOST_POINTS, watch_series
from detectors.learning.noise import labelled_episodes
from detectors.learning.outcome import LEAST_ANOMALIES, Outcome
from detectors.learning.training import train
from detectors.seconds import DAY, HOUR, WEEK

log = logging.getLogger(__name__)

PERIOD = WEEK
"""Even with no new label: the points after the last one have come in, and old ones can go."""
RETRY = HOUR
"""After the provider failed to give the history."""
UNLABELLED_KEPT = DAY
"""For the points of a signal that was opened in the labelling tool and given no label."""


def retrain_due(runtime: Runtime) -> None:
    now = runtime.clock()
    with reading(runtime.engine) as session:
        labelled = select(Signal).where(Signal.revision > 0).order_by(Signal.trained_at)
        signals = session.scalars(labelled.options(undefer(Signal.training))).all()
    for signal in signals:
        stale = signal.revision != signal.trained_revision or now - signal.trained_at >= PERIOD
        if stale or stored.decode(signal.training, signal.step) is None:
            try:
                _retrain(runtime, signal, now)
            except Exception:
                # It keeps its last model and is tried again next time, and the other signals still get their turn.
                log.exception("could not train %s", signal.key)
    with writing(runtime.engine) as session:
        session.execute(delete(Signal).where(Signal.revision == 0, Signal.opened_at < now - UNLABELLED_KEPT))
    forget_pruned(runtime.engine)


def _retrain(runtime: Runtime, signal: Signal, now: float) -> None:
    with reading(runtime.engine) as session:
        labels = labels_of(session, signal.id)
    days = {day for label in labels for day in days_between(label.start - bank.LOOKBACK, label.end + DAY)}
    complete = True
    try:
        backfill(runtime.engine, runtime.config, signal, days, now)
    except ProviderError as error:
        log.warning("no history for %s yet: %s", signal.key, error)
        complete = False
    training = _train(runtime, signal, labels, now)
    with writing(runtime.engine) as session:
        row = session.get_one(Signal, signal.id)
        row.training, row.trained_revision = stored.encode(training), signal.revision
        row.trained_at = now if complete else now - PERIOD + RETRY
        _prune_points(session, signal.id, now - max(runtime.config.retention, bank.LOOKBACK))


def _train(runtime: Runtime, signal: Signal, labels: Sequence[Label], now: float) -> stored.Training:
    step, config = signal.step, runtime.config
    # Clicks on Noise work with no training, and most signals never get more than those.
    real_clicks = sum(label.mark == "real" for label in labels)
    if all(label.line_id for label in labels) and real_clicks < LEAST_ANOMALIES:
        return stored.Training(step=step, outcome=Outcome(real_clicks))
    with reading(runtime.engine) as session:
        first = session.scalar(select(func.min(SignalPoints.start)).filter_by(signal_id=signal.id)) or int(now)
        end = min(max(label.end for label in labels) + DAY, int(now))
        points = load_points(session, signal.id, min(max(first, end - MOST_POINTS * step), end), end, step)
    watched = watch_series(points.start, step, points.values, signal.series, config.timezone, config.watch.budget)
    drawn = painted([label for label in labels if not label.line_id], watched.times, step)
    noise, real = labelled_episodes(watched, drawn)

    # From the first label on, people were answering alarms: where none rang and nobody objected, all was well.
    calm = (watched.times >= min(label.start for label in labels)) & np.isfinite(watched.score) & ~watched.alarm
    marks = painted(labels, watched.times, step, beneath=np.where(calm, 0.0, np.nan))
    outcome, _ = train(watched, marks, as_aim(config.watch.preference))
    return stored.Training(step=step, outcome=outcome, noise=[] if outcome.model else noise, real=real)


def _prune_points(session: Session, signal_id: int, before: float) -> None:
    """Old points go, except those that some label's features are made from."""
    end = SignalPoints.start + SignalPoints.step * STRETCH
    needed = select(Label.id).where(
        Label.signal_id == signal_id, Label.start - bank.LOOKBACK <= end, Label.end + DAY >= SignalPoints.start
    )
    session.execute(delete(SignalPoints).where(SignalPoints.signal_id == signal_id, end < before, ~needed.exists()))
