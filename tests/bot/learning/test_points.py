import numpy as np
import pytest
from sqlalchemy import func, select

from bot.config import Config
from bot.learning.labels import add_label, open_signal
from bot.learning.points import load_points, save_points
from bot.learning.retrain import retrain_due
from bot.store.database import reading, writing
from bot.store.labels import Label, Signal, SignalPoints
from bot.tasks.runtime import Runtime
from detectors.frame import Series
from detectors.seconds import DAY
from tests.bot.configs import prometheus_at

T = 1_750_032_000
CONFIG = Config(providers=prometheus_at())


@pytest.fixture
def engine(engine):
    with writing(engine) as session:
        open_signal(session, Series("load", "load"), 60, T)
    return engine


def test_gaps_overwrite_nothing_and_finer_points_fill_only_gaps(engine):
    with writing(engine) as session:
        save_points(session, 1, T, 60, np.arange(600.0)[None])
        save_points(session, 1, T + 598 * 60, 60, np.array([[np.nan, -1]]))
        save_points(session, 1, T + 599 * 60, 30, np.array([[7.0, 10, 20]]))
        values = load_points(session, 1, T - 60, T + 601 * 60, 60).values
    np.testing.assert_array_equal(values, [np.nan, *range(599), -1, 15, np.nan])


def test_old_points_are_kept_only_around_labels(engine):
    with writing(engine) as session:
        save_points(session, 1, T, 60, np.ones((1, 60 * 1440)))
        add_label(
            session, Label(signal_id=1, mark="real", start=T + 30 * DAY, end=T + 30 * DAY, author="U1", created_at=T)
        )
    retrain_due(Runtime(CONFIG, engine, lambda: T + 400 * DAY))
    with reading(engine) as session:
        days = np.isfinite(load_points(session, 1, T, T + 60 * DAY, 60).values[::1440])
    assert np.flatnonzero(days).tolist() == list(range(8, 32))


def test_a_signal_that_was_only_looked_at_is_forgotten(engine):
    with writing(engine) as session:
        save_points(session, 1, T, 60, np.ones((1, 10)))
    retrain_due(Runtime(CONFIG, engine, lambda: T + 2 * DAY))
    with reading(engine) as session:
        assert [session.scalar(select(func.count()).select_from(table)) for table in (Signal, SignalPoints)] == [0, 0]
