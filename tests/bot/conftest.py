import pytest

from bot.store.database import open_database
from tests.servers.postgres import postgres_server


@pytest.fixture(scope="session")
def postgres():
    with postgres_server() as server:
        yield server


@pytest.fixture
def database(request, tmp_path):
    """A new database's URL: SQLite's, unless the test is parametrised with "postgresql"."""
    if getattr(request, "param", "") == "postgresql":
        return request.getfixturevalue("postgres").new_database()
    return f"sqlite:///{tmp_path}/bot.db"


@pytest.fixture
def engine(database):
    opened = open_database(database)
    yield opened
    opened.dispose()


@pytest.fixture
def bot(slack, database, engine, monkeypatch):
    """No task may fail, unless the test takes it out of `bot.failed`."""
    from tests.bot.harness import Bot

    running = Bot(slack, database, engine, monkeypatch)
    yield running
    assert running.failed == []
