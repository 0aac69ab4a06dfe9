"""Opening the database, and its two kinds of transaction."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from sqlite3 import Connection as SqliteConnection

from sqlalchemy import URL, Connection, Engine, create_engine, event, func, inspect, make_url, select
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.orm import Session

from bot.errors import ConfigError

WRITE_LOCK = int.from_bytes(b"whatchgd")  # any number that other users of the database are unlikely to pick
BUSY_SECONDS = 10
CONNECT_SECONDS = 3
# After a failover the old connections may only go silent, which the kernel takes a quarter of an hour to decide.
POSTGRES_OPTIONS = {
    "connect_timeout": CONNECT_SECONDS,
    "tcp_user_timeout": 15_000,
    "keepalives_idle": 5,
    "keepalives_interval": 5,
    "keepalives_count": 2,
}
# A replica that vanishes in mid-transaction must not keep the write lock from the others.
ABANDONED_TRANSACTION_MS = 30_000


def connect(url: str) -> Engine:
    """An engine on a database that is already migrated."""
    parsed = _parse(url)
    if parsed.get_backend_name() == "sqlite":
        engine = create_engine(parsed, hide_parameters=True, connect_args={"timeout": BUSY_SECONDS}, max_overflow=-1)
        event.listen(engine, "connect", _prepare_sqlite)
        return engine
    try:
        return create_engine(
            parsed.set(drivername="postgresql+psycopg"),
            hide_parameters=True,
            pool_pre_ping=True,
            connect_args=POSTGRES_OPTIONS,
        )
    except ImportError:
        raise ConfigError("PostgreSQL needs an extra: pip install 'whatchanged[postgres]'") from None


def open_database(url: str, create: bool = True) -> Engine:
    """An engine on the database, created or migrated as needed. Replicas that start together take turns."""
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    engine = connect(url)
    if not create and is_missing(engine):
        raise ConfigError(f"there is no database at {describe(engine)}; run this where `serve` runs")
    settings = Config()
    settings.set_main_option("script_location", str(_migrations()).replace("%", "%%"))
    try:
        if engine.dialect.name == "sqlite":
            with engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        with writing(engine) as session:
            settings.attributes["connection"] = session.connection()
            command.upgrade(settings, "head")
    except DBAPIError as error:
        engine.dispose()
        raise ConfigError(f"cannot open the database {describe(engine)}: {first_line(error)}") from None
    except CommandError:
        engine.dispose()
        raise ConfigError(f"the database {describe(engine)} was written by a newer whatchanged: upgrade") from None
    return engine


def reading(engine: Engine) -> Session:
    """A session for a `with` block. What it loads stays readable afterwards."""
    return Session(engine, expire_on_commit=False)


@contextmanager
def writing(engine: Engine, durable: bool = True) -> Iterator[Session]:
    """A transaction that runs alone among all writers, on either database, so read-then-write needs no more care.

    Keep it short, do not nest it, and call no other service from inside it. One that is not `durable` holds the
    lock without waiting for the disk: it survives a crash of the bot, but perhaps not a loss of power.
    """
    with reading(engine) as session, session.begin():
        _lock(session.connection(), durable)
        yield session


def amend(engine: Engine, row: object, **values: object) -> None:
    """Change these columns of a row that was read earlier, and no others. Only for what can be found out again."""
    with writing(engine, durable=False) as session:
        stored = session.get_one(type(row), inspect(row, raiseerr=True).identity)
        for name, value in values.items():
            setattr(stored, name, value)
            setattr(row, name, value)


def is_missing(engine: Engine) -> bool:
    return engine.dialect.name == "sqlite" and not Path(engine.url.database or "").exists()


def describe(engine: Engine) -> str:
    """The database's address without its secrets."""
    return engine.url.set(query={}).render_as_string(hide_password=True)


def first_line(error: DBAPIError) -> str:
    return str(error.orig).partition("\n")[0]


def _lock(connection: Connection, durable: bool) -> None:
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        limit = func.set_config("idle_in_transaction_session_timeout", str(ABANDONED_TRANSACTION_MS), True)
        haste = [] if durable else [func.set_config("synchronous_commit", "off", True)]
        connection.execute(select(limit, *haste, func.pg_advisory_xact_lock(WRITE_LOCK)))


def _parse(url: str) -> URL:
    try:
        parsed = make_url(url)
    except (ArgumentError, ValueError):
        parsed = None
    if parsed and parsed.get_backend_name() in ("postgres", "postgresql"):
        # The rest of the password would be taken for the host, and shown.
        if url.split(":", 2)[-1].count("@") > 1:
            raise ConfigError("database: write each @ in the password as %40")
        return parsed
    if parsed and parsed.get_backend_name() == "sqlite" and parsed.database not in (None, "", ":memory:"):
        return parsed
    raise ConfigError("database: write sqlite:///FILE or postgresql://USER:PASSWORD@HOST/NAME")


def _prepare_sqlite(connection: SqliteConnection, _record: object) -> None:
    connection.execute("PRAGMA foreign_keys = ON")
    # Some builds zero every freed page, which would double the cost of replacing a snapshot.
    connection.execute("PRAGMA secure_delete = FAST")


def _migrations() -> Path:
    """Inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / "migrations" if (package / "migrations").is_dir() else package.parent / "migrations"
