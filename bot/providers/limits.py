"""Concurrency caps, budgets and a small cache, shared by all of this user's processes on one machine."""

import hashlib
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import msgspec
import platformdirs
from filelock import FileLock, Timeout

from bot.errors import ConfigError
from detectors.seconds import DAY

T = TypeVar("T")

DIRECTORY_VARIABLE = "WHATCHANGED_CACHE_DIR"
FORMAT_VERSION = 1
KEPT = 2 * DAY
"""Seconds after which no entry is of use to anyone."""
POLL = 0.01
"""Seconds between looks for a free slot: short beside any query."""


def directory() -> Path:
    """Private, since the cache names the user's metrics and services."""
    root = Path(os.environ.get(DIRECTORY_VARIABLE) or platformdirs.user_cache_dir("whatchanged"))
    folder = root / f"v{FORMAT_VERSION}"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not os.access(folder, os.W_OK):
            raise OSError(0, "read-only")
    except OSError as error:
        raise ConfigError(f"cannot write to {folder} ({error.strerror}): set {DIRECTORY_VARIABLE}") from None
    return folder


@contextmanager
def slot(key: str, count: int, timeout: float) -> Iterator[None]:
    """Hold one of `count` slots, or raise `TimeoutError`. A process that dies frees its slots."""
    deadline = time.monotonic() + timeout
    stem = _path(key)
    while True:
        for number in range(count):
            lock = FileLock(f"{stem}.{number}.lock")
            try:
                lock.acquire(blocking=False)
            except Timeout:
                continue
            try:
                yield
            finally:
                lock.release()
            return
        if time.monotonic() >= deadline:
            raise TimeoutError
        time.sleep(POLL)


def spend(key: str, cost: int, budget: int, period: float) -> bool:
    """Take `cost` from a budget for any `period` seconds. False, and nothing is taken, if it does not fit."""
    with FileLock(f"{_path(key)}.lock"):
        now = time.time()
        spent = [entry for entry in recall(key, list[tuple[float, int]], period) or [] if now - entry[0] < period]
        if cost + sum(amount for _, amount in spent) > budget:
            return False
        remember(key, [*spent, (now, cost)])
        return True


def recall(key: str, shape: type[T], max_age: float) -> T | None:
    """What was remembered under `key` in the last `max_age` seconds, if it still has this shape."""
    path = _path(key)
    try:
        if time.time() - path.stat().st_mtime > max_age:
            return None
        return msgspec.msgpack.decode(path.read_bytes(), type=shape)
    except (FileNotFoundError, msgspec.DecodeError):
        return None


def remember(key: str, value: object) -> None:
    path = _path(key)
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
        draft.write(msgspec.msgpack.encode(value))
    is_new = not path.exists()
    Path(draft.name).replace(path)
    if is_new:
        _sweep(path.parent)


def cached(key: str, shape: type[T], max_age: float, compute: Callable[[], T]) -> T:
    value = recall(key, shape, max_age)
    if value is None:
        value = compute()
        remember(key, value)
    return value


def _sweep(folder: Path) -> None:
    """Locks stay: one that was deleted while held could be taken twice."""
    for path in folder.iterdir():
        with suppress(FileNotFoundError):
            if not path.suffix and time.time() - path.stat().st_mtime > KEPT:
                path.unlink()


def _path(key: str) -> Path:
    return directory() / hashlib.sha256(key.encode()).hexdigest()[:32]
