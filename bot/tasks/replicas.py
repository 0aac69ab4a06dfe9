"""Sharing tasks among replicas, with Procrastinate's queue, locks and periodic jobs."""

import asyncio
import logging
import math
import os
import threading
from collections import deque
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial

from procrastinate import App, JobContext, PsycopgConnector
from procrastinate.exceptions import AlreadyEnqueued, ProcrastinateException
from procrastinate.jobs import Status
from sqlalchemy import Engine

from bot.config import Config
from bot.store.database import CONNECT_SECONDS, POSTGRES_OPTIONS
from bot.tasks.scheduler import Offer
from bot.tasks.table import PERIODIC, Lane, lane_of
from bot.tasks.workers import CREWS, Workers
from detectors.seconds import HOUR

log = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 2
STALLED_SECONDS = 10  # five missed heartbeats, and a replica's tasks go to the others
POLL_SECONDS = 0.3  # a job that waited for a lock is announced to nobody
RESTART_SECONDS = 1
STOP_SECONDS = 5
JOBS_REMEMBERED = 1000


@contextmanager
def sharing_tasks(config: Config, engine: Engine, workers: Workers) -> Iterator[Offer]:
    replica = Replica(config, engine, workers)
    thread = threading.Thread(target=_serve_or_exit, args=(replica,), daemon=True)
    thread.start()
    try:
        yield replica.offer
    finally:
        replica.stopping.set()
        thread.join(STOP_SECONDS)


def _serve_or_exit(replica: "Replica") -> None:
    """Without its queue, the process would go on accepting work that it never does."""
    try:
        asyncio.run(replica.serve())
    except Exception:
        if not replica.stopping.is_set():
            log.critical("the queue could not be opened; exiting", exc_info=True)
            os._exit(1)


def cron(every: int) -> str:
    """The slowest schedule that has a tick at each multiple of `every` seconds."""
    if every % 60:
        return f"* * * * * */{math.gcd(every, 60)}"
    return f"*/{math.gcd(every // 60, 60)} * * * *" if every % HOUR else "*/60 * * * *"


class Replica:
    def __init__(self, config: Config, engine: Engine, workers: Workers) -> None:
        self.stopping = threading.Event()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._threads = ThreadPoolExecutor(sum(crew.size for crew in CREWS.values()))
        self._ended: deque[int | None] = deque(maxlen=JOBS_REMEMBERED)
        address = dict(engine.dialect.create_connect_args(engine.url)[1])
        address.pop("context", None)  # SQLAlchemy's own type adapters
        self._app = App(
            connector=PsycopgConnector(
                kwargs=address | POSTGRES_OPTIONS,
                min_size=1,
                max_size=4,
                timeout=CONNECT_SECONDS,
                reconnect_timeout=CONNECT_SECONDS,
            )
        )

        @self._app.task(name="run", pass_context=True)
        async def run(context: JobContext, name: str, subject: int = 0, every: int = 1, timestamp: int = 0) -> None:
            if timestamp % every == 0:
                await asyncio.wrap_future(self._threads.submit(workers.run, name, subject))
            self._ended.append(context.job.id)

        self._run = run
        for name, periodic in PERIODIC.items():
            if (every := periodic.every(config)) and not periodic.on_every_replica:
                self._app.periodic_registry.register_task(
                    run,  # type: ignore[arg-type]  # the timestamp is passed by name, not first
                    cron(every),
                    periodic_id=name,
                    configure_kwargs={
                        "queue": Lane.BACKGROUND,
                        "lock": name,
                        "queueing_lock": name,
                        "task_kwargs": {"name": name, "every": every},
                    },
                )

    def offer(self, due: Sequence[tuple[str, int]]) -> None:
        if self._loop and not self.stopping.is_set():
            # Whatever is not queued now is offered again by the next sweep.
            with suppress(ProcrastinateException, TimeoutError):
                asyncio.run_coroutine_threadsafe(self._defer(due), self._loop).result(STOP_SECONDS)

    async def serve(self) -> None:
        async with self._app.open_async():
            self._loop = asyncio.get_running_loop()
            duties: list[Callable[[], Awaitable[None]]] = [
                self._release_stalled,
                *(partial(self._work, lane) for lane in Lane),
            ]
            running = [asyncio.create_task(_keep_running(duty)) for duty in duties]
            await asyncio.to_thread(self.stopping.wait)
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)

    async def _defer(self, due: Sequence[tuple[str, int]]) -> None:
        waiting = {job.queueing_lock for job in await self._app.job_manager.list_jobs_async(status="todo")}
        for name, subject in due:
            if (lock := f"{name}:{subject}") not in waiting:
                job = self._run.configure(queue=lane_of(name), lock=lock, queueing_lock=lock)
                with suppress(AlreadyEnqueued):
                    await job.defer_async(name=name, subject=subject)

    async def _work(self, lane: Lane) -> None:
        await self._app.run_worker_async(
            queues=[lane],
            name=lane,
            concurrency=CREWS[lane].size,
            delete_jobs="always",
            install_signal_handlers=False,
            fetch_job_polling_interval=POLL_SECONDS,
            update_heartbeat_interval=HEARTBEAT_SECONDS,
        )

    async def _release_stalled(self) -> None:
        """Procrastinate leaves a job `doing`, with its lock held, if its replica dies or cannot record its end."""
        jobs = self._app.job_manager
        ended = set(self._ended)
        # After the database has been away every heartbeat is old, so the living get time to renew theirs.
        await asyncio.sleep(2 * HEARTBEAT_SECONDS)
        stalled = {job.id for job in await jobs.get_stalled_jobs(seconds_since_heartbeat=STALLED_SECONDS)}
        for job in await jobs.list_jobs_async(status="doing"):
            if job.id in stalled | ended:
                log.warning("releasing a stalled job", extra={"lock": job.lock})
                await jobs.finish_job(job, Status.FAILED, delete_job=True)


async def _keep_running(duty: Callable[[], Awaitable[None]]) -> None:
    """A Procrastinate worker stops when it loses the database."""
    task = asyncio.current_task()
    while task and not task.cancelling():
        try:
            await duty()
        except Exception as error:
            log.warning("the queue did not answer: %s", error.__cause__ or error)
        await asyncio.sleep(RESTART_SECONDS)
