"""Handing due tasks to workers. APScheduler does it on one machine; on several, Procrastinate shares them out."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler
from sqlalchemy import Engine
from sqlalchemy.exc import OperationalError

from bot.config import Config
from bot.store import pending
from bot.store.database import first_line
from bot.tasks.metrics import DUE_TASKS, LAST_SWEEP
from bot.tasks.table import PERIODIC, Lane, lane_of
from bot.tasks.workers import CREWS, Workers

log = logging.getLogger(__name__)

SWEEP_SECONDS = 0.1  # one indexed read of a few rows. A new request does not wait for it; one booked for later does
AWAY_SECONDS = 1
STUCK_SECONDS = 30  # longer than any of a sweep's own timeouts

Offer = Callable[[Sequence[tuple[str, int]]], None]


@contextmanager
def running_tasks(config: Config, engine: Engine, workers: Workers) -> Iterator[None]:
    requested, swept, stopping = workers.requested, threading.Event(), threading.Event()
    pending.on_request(requested.set)
    scheduler = BackgroundScheduler(
        timezone=UTC,
        executors={lane: ThreadPoolExecutor(crew.size) for lane, crew in CREWS.items()},
        job_defaults={"misfire_grace_time": None, "coalesce": True, "max_instances": 1},
    )
    several_machines = engine.dialect.name == "postgresql"
    with ExitStack() as stack:
        if several_machines:
            from bot.tasks.replicas import sharing_tasks

            offer = stack.enter_context(sharing_tasks(config, engine, workers))
        else:
            offer = _offer_here(scheduler, workers)
        for name, periodic in PERIODIC.items():
            if (every := periodic.every(config)) and (periodic.on_every_replica or not several_machines):
                timing = {"seconds": every, "next_run_time": datetime.now(UTC)}
                scheduler.add_job(workers.run, "interval", [name], executor=Lane.BACKGROUND, **timing)
        scheduler.add_job(workers.warm_up)
        scheduler.start()
        threading.Thread(target=_keep_sweeping, args=(engine, offer, requested, swept, stopping), daemon=True).start()
        threading.Thread(target=_end_when_stuck, args=(swept, stopping), daemon=True).start()
        stack.callback(workers.stop)
        stack.callback(scheduler.shutdown, wait=False)
        stack.callback(stopping.set)
        yield


def _offer_here(scheduler: BackgroundScheduler, workers: Workers) -> Offer:
    def offer(due: Sequence[tuple[str, int]]) -> None:
        # A job's id is its lock: while one waits or runs, another of that id is dropped, and a later sweep repeats it.
        for name, subject in due:
            scheduler.add_job(
                workers.run, args=[name, subject], id=f"{name}:{subject}", executor=lane_of(name), replace_existing=True
            )

    return offer


def _keep_sweeping(
    engine: Engine, offer: Offer, requested: threading.Event, swept: threading.Event, stopping: threading.Event
) -> None:
    while not stopping.is_set():
        requested.clear()
        swept.set()
        try:
            _sweep(engine, offer)
        except OperationalError as error:
            log.warning("the database did not answer: %s", first_line(error))
            stopping.wait(AWAY_SECONDS)
        except Exception:
            # Nothing would ever run again if this thread ended.
            log.exception("due tasks were not handed out")
            stopping.wait(AWAY_SECONDS)
        requested.wait(SWEEP_SECONDS)


def _end_when_stuck(swept: threading.Event, stopping: threading.Event) -> None:
    """A proxy can keep a dead connection alive for ever. A restart loses nothing, and makes new ones."""
    while not stopping.wait(STUCK_SECONDS):
        if not swept.is_set():
            log.critical("the database has neither answered nor refused for %d s; exiting", STUCK_SECONDS)
            os._exit(1)
        swept.clear()


def _sweep(engine: Engine, offer: Offer) -> None:
    due = pending.due(engine, time.time())
    LAST_SWEEP.set_to_current_time()
    DUE_TASKS.set(len(due))
    if due:
        offer(due)
