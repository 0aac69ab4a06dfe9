import importlib
import math
import pkgutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, nullcontext
from pathlib import Path
from subprocess import PIPE
from unittest.mock import Mock

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import func, select, text

import bot.store
from bot.errors import ConfigError
from bot.investigate.report import Line, Report
from bot.investigate.snapshot import Snapshot
from bot.store import blobs, pending, snapshots
from bot.store.base import Base
from bot.store.blobs import Blob, BlobPart
from bot.store.database import open_database, reading, writing
from bot.store.models import Incident
from detectors.case import Case
from detectors.frame import Frame, Series
from tests.bot.configs import BOTH_DATABASES

pytestmark = BOTH_DATABASES


@pytest.fixture
def engine(engine):
    with writing(engine) as session:
        session.add(Incident(opened_at=0, active_at=0, at=0))
    return engine


def test_the_migration_matches_the_models(engine):
    for module in pkgutil.iter_modules([str(Path(bot.store.__file__).parent)]):
        importlib.import_module(f"bot.store.{module.name}")
    ours = {"include_name": lambda name, *_: not (name or "").startswith("procrastinate")}
    with engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection, opts=ours), Base.metadata) == []


def test_replicas_that_start_together_all_migrate(database):
    code = "import sys; from bot.store.database import open_database; import alembic.command; "
    code += "print(flush=True); input(); open_database(sys.argv[1]).dispose()"
    command = [sys.executable, "-c", code, database]
    with ExitStack() as stack:
        replicas = [
            stack.enter_context(subprocess.Popen(command, stdin=PIPE, stdout=PIPE, bufsize=0)) for _ in range(3)
        ]
        for replica in replicas:
            replica.stdout.readline()
        for replica in replicas:
            replica.stdin.write(b"\n")
        assert [replica.wait() for replica in replicas] == [0, 0, 0]


def test_a_newer_database_is_refused(engine, database):
    with writing(engine) as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(ConfigError, match="newer whatchanged") as refusal:
        open_database(database)
    assert "dummy-password" not in str(refusal.value)


def test_writers_take_turns(engine):
    def add_one(_):
        with writing(engine) as session:
            session.get(Incident, 1).at += 1

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(add_one, range(40)))
    with reading(engine) as session:
        assert session.get(Incident, 1).at == 40


def test_odd_values_survive(engine):
    line = Line(id="a", type="finding", time=0, component="a\0", text="", rank=0, usual=(math.nan, math.inf))
    with writing(engine) as session:
        incident = session.get(Incident, 1)
        incident.component, incident.at = "nul\0 \N{FIRE}", 2**40
        incident.report = Report(verdict="changed", confidence="low", headline="", time=0, timeline=[line])
    with reading(engine) as session:
        incident = session.get(Incident, 1)
    assert (incident.component, incident.at) == ("nul \N{FIRE}", 2**40)
    assert math.isnan(incident.report.timeline[0].usual[0])


def test_a_snapshot_is_replaced_whole_or_not_at_all(engine, monkeypatch):
    def snapshot(value):
        return Snapshot(Case(Frame(0, 60, np.full((1, 400), value), [Series("a", "a")]), 0))

    monkeypatch.setattr(blobs, "PART_BYTES", 1000)
    assert snapshots.load_snapshot(engine, 1) is None
    snapshots.save_snapshot(engine, 1, snapshot(1.0))
    with monkeypatch.context() as patch, pytest.raises(TimeoutError):
        patch.setattr(blobs, "slot", Mock(side_effect=[nullcontext(), TimeoutError]))
        snapshots.save_snapshot(engine, 1, snapshot(2.0))
    assert (snapshots.load_snapshot(engine, 1).case.frame.values == 1).all()
    snapshots.save_snapshot(engine, 1, snapshot(3.0))
    assert (snapshots.load_snapshot(engine, 1).case.frame.values == 3).all()
    with reading(engine) as session:
        assert session.scalar(select(func.count()).select_from(Blob)) == 1
        assert session.scalar(select(func.count(BlobPart.blob_id.distinct()))) == 1


def test_owed_work_outlives_a_crash_and_a_request_made_while_it_runs(engine):
    def request(at):
        with writing(engine) as session:
            pending.request(session, "deliver", 1, at)

    request(100)
    assert pending.due(engine, 99) == [] and pending.begin(engine, "deliver", 1, 100)
    assert not pending.begin(engine, "deliver", 1, 101)
    assert pending.begin(engine, "deliver", 1, 102)
    request(103)
    pending.finish(engine, "deliver", 1, None)
    assert pending.due(engine, 103) == [("deliver", 1)] and pending.begin(engine, "deliver", 1, 103)
    pending.finish(engine, "deliver", 1, None)
    assert pending.due(engine, 1e12) == []
