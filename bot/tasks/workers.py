"""Worker processes. Decoding a provider's reply holds the interpreter for seconds, and Slack waits for three."""

import gc
import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from dataclasses import dataclass
from multiprocessing.connection import Connection
from queue import LifoQueue

from bot.config import Config
from bot.logs import start_logging
from bot.store import pending
from bot.store.database import connect
from bot.tasks.metrics import RUNNING_TASKS, TASK_RUNS, TASK_SECONDS, WORKER_DEATHS
from bot.tasks.run import run_task
from bot.tasks.runtime import Runtime
from bot.tasks.table import PERIODIC, Lane, lane_of
from detectors.seconds import HOUR

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Crew:
    size: int
    niceness: int
    """Mild, since a worker that is starved while it holds the write lock holds up everyone."""
    patience: int
    """Seconds beyond the pull's deadline after which a task is taken to hang, and its process is killed."""


CREWS = {
    Lane.REPLIES: Crew(size=2, niceness=0, patience=120),
    Lane.INVESTIGATIONS: Crew(size=4, niceness=2, patience=180),
    Lane.QUESTIONS: Crew(size=3, niceness=3, patience=180),
    # One each, so that retraining cannot hold up a watch.
    Lane.BACKGROUND: Crew(size=len(PERIODIC), niceness=8, patience=HOUR),
}
COLLECT_AFTER_OBJECTS = 50_000  # a pull makes many objects and few cycles; the default spends a fifth of it collecting
STOP_GRACE_SECONDS = 3  # enough to finish a call to Slack; anything longer is picked up after the restart

# A fork server is a spawned process that has imported the heavy libraries. Its children start warm and share its
# memory. Only on Linux is it safe to fork after those imports.
if sys.platform == "linux":
    PROCESSES = multiprocessing.get_context("forkserver")
    PROCESSES.set_forkserver_preload(["bot.tasks.preload"])
else:
    PROCESSES = multiprocessing.get_context("spawn")


class Worker:
    def __init__(self, config: Config, lane: Lane) -> None:
        self.pipe, theirs = PROCESSES.Pipe()
        self.process = PROCESSES.Process(target=_work, args=(theirs, config, lane), name=lane, daemon=True)
        self.process.start()
        theirs.close()

    def run(self, name: str, subject: int, patience: int, requested: threading.Event) -> str:
        """The outcome. Before it, the process sends None each time that it has requested another task."""
        deadline = time.monotonic() + patience
        try:
            self.pipe.send((name, subject))
            while self.pipe.poll(max(deadline - time.monotonic(), 0)):
                if (ended_well := self.pipe.recv()) is not None:
                    return "done" if ended_well else "failed"
                requested.set()
        except (EOFError, OSError):
            pass
        self.kill()
        return "killed"

    def kill(self) -> None:
        self.process.kill()
        self.process.join()


class Workers:
    """Every lane's processes. Each starts when it is first needed, and again if it has died."""

    def __init__(self, config: Config) -> None:
        self.requested = threading.Event()
        """Set when a task has requested another."""
        self._config = config
        self._idle: dict[Lane, LifoQueue[Worker | None]] = {lane: LifoQueue() for lane in Lane}
        self._started: set[Worker] = set()
        self._stopping = False
        self.is_warm = False
        for lane, crew in CREWS.items():
            for _ in range(crew.size):
                self._idle[lane].put(None)

    def warm_up(self) -> None:
        """So that the first page finds its workers waiting."""
        for lane in (Lane.REPLIES, Lane.INVESTIGATIONS):
            self._idle[lane].put(self._alive(self._idle[lane].get(), lane))
        self.is_warm = True

    def run(self, name: str, subject: int = 0) -> None:
        """Run a task in its lane, and wait for it."""
        lane = lane_of(name)
        worker = self._idle[lane].get()
        try:
            if not self._stopping:
                worker = self._alive(worker, lane)
                patience = self._config.deadline + CREWS[lane].patience
                with TASK_SECONDS.labels(name).time(), RUNNING_TASKS.labels(name).track_inprogress():
                    outcome = worker.run(name, subject, patience, self.requested)
                TASK_RUNS.labels(name, outcome).inc()
        finally:
            self._idle[lane].put(worker)

    def stop(self) -> None:
        self._stopping = True
        deadline = time.monotonic() + STOP_GRACE_SECONDS
        while self._idle[Lane.REPLIES].qsize() < CREWS[Lane.REPLIES].size and time.monotonic() < deadline:
            time.sleep(0.02)
        for worker in list(self._started):
            worker.process.kill()

    def _alive(self, worker: Worker | None, lane: Lane) -> Worker:
        if worker and worker.process.is_alive():
            return worker
        if worker:
            log.warning("replacing a worker process", extra={"lane": lane, "exit_code": worker.process.exitcode})
            WORKER_DEATHS.inc()
            self._started.discard(worker)
            worker.pipe.close()
        self._started.add(worker := Worker(self._config, lane))
        log.info("started a worker process", extra={"lane": lane, "pid": worker.process.pid})
        return worker


def _work(pipe: Connection, config: Config, lane: Lane) -> None:
    # Ctrl-C reaches every process of the terminal, and the parent decides when its workers stop.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.nice(CREWS[lane].niceness)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    start_logging(config)
    runtime = Runtime(config, connect(config.database))
    pending.on_request(lambda: pipe.send(None))
    gc.freeze()
    gc.set_threshold(COLLECT_AFTER_OBJECTS)
    try:
        while True:
            pipe.send(run_task(runtime, *pipe.recv()))
    except (EOFError, BrokenPipeError):
        return


def _end_with_parent() -> None:
    """After `kill -9` of the parent, a worker that carried on would race with the one that takes over its task."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
