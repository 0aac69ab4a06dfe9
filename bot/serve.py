"""The listening process: it records what arrives, answers at once, and leaves the work to worker processes."""

import logging
import signal
import socket
from contextlib import AbstractContextManager, nullcontext

import uvicorn
from filelock import FileLock, Timeout
from sqlalchemy import Engine, func, select
from sqlalchemy.exc import OperationalError

from bot.config import Config
from bot.errors import ConfigError
from bot.incidents.intake import receive
from bot.logs import start_logging
from bot.slack.connection import SlackConnection
from bot.store.database import describe, open_database, reading
from bot.store.models import Incident
from bot.tasks.metrics import OPEN_INCIDENTS, SLACK_CONNECTED
from bot.tasks.runtime import Runtime, slack_settings
from bot.tasks.scheduler import running_tasks
from bot.tasks.workers import Workers
from bot.web.app import create_app
from bot.web.page.routes import page_routes

log = logging.getLogger(__name__)

DRAIN_SECONDS = 5
EXIT_SECONDS = 20


def serve(config: Config) -> None:
    slack_settings(config)
    start_logging(config)
    listener = _listen(config)
    runtime = Runtime(config, open_database(config.database))
    slack, workers = SlackConnection(runtime), Workers(config)
    app = create_app(
        config,
        receive=lambda alerts, events: receive(runtime.engine, config, alerts, events, runtime.clock()),
        ready=lambda: workers.is_warm and _open_incidents(runtime) >= 0,
        routes=[*slack.routes, *page_routes(runtime)],
    )
    OPEN_INCIDENTS.set_function(lambda: _open_incidents(runtime))
    SLACK_CONNECTED.set_function(slack.is_connected)
    server = uvicorn.Server(
        uvicorn.Config(app, log_config=None, access_log=False, ws="none", timeout_graceful_shutdown=DRAIN_SECONDS)
    )
    # Uvicorn raises the signal again after it has stopped. This keeps that from ending the process in mid-clean-up.
    for stopping in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stopping, server.handle_exit)
    with _alone_on_sqlite(runtime.engine), slack, running_tasks(config, runtime.engine, workers):
        log.info("serving", extra={"listen": config.http.listen, "database": describe(runtime.engine)})
        server.run([listener])
        signal.alarm(EXIT_SECONDS)  # a thread that waits for a silent database would hold up the exit for ever
    log.info("stopped")


def _listen(config: Config) -> socket.socket:
    family = socket.AF_INET6 if ":" in config.http.host else socket.AF_INET
    try:
        return socket.create_server((config.http.host, config.http.port), family=family, backlog=2048)
    except OSError as error:
        raise ConfigError(f"cannot listen on {config.http.listen}: {error.strerror}. Change http.listen.") from None


def _alone_on_sqlite(engine: Engine) -> AbstractContextManager[object]:
    """APScheduler's locks hold within one process, so a second would run every task again."""
    if engine.dialect.name != "sqlite":
        return nullcontext()
    try:
        return FileLock(f"{engine.url.database}-lock").acquire(blocking=False)
    except Timeout:
        raise ConfigError(f"another `serve` is using {describe(engine)}. Replicas need PostgreSQL.") from None


def _open_incidents(runtime: Runtime) -> float:
    """NaN while the database is away."""
    try:
        with reading(runtime.engine) as session:
            return session.scalar(select(func.count()).where(Incident.state == "open")) or 0
    except OperationalError:
        return float("nan")
