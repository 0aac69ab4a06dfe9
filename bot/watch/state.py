"""A monitor between ticks. What is stored may be older than the outlook: a tick catches up from any age."""

import logging
import math

from sqlalchemy import Engine

from bot.store.blobs import drop_blob, load_blob, save_blob
from detectors.streaming.monitor import Monitor

log = logging.getLogger(__name__)

SERIES_SAVED_A_MINUTE = 1000  # some 20 MB


def load_monitor(engine: Engine, provider: str) -> Monitor | None:
    """None also for a state that this version cannot read: the provider's history teaches it all again."""
    state = load_blob(engine, _name(provider))
    try:
        return Monitor.from_bytes(state) if state else None
    except ValueError as error:
        log.warning("the watch learns anew: %s", error)
        return None


def unsaved_columns(monitor: Monitor) -> int:
    """How many columns pass between two saves."""
    return max(math.ceil(60 * len(monitor.keys) / SERIES_SAVED_A_MINUTE / monitor.step), 1)


def save_monitor(engine: Engine, provider: str, monitor: Monitor, stored_last: int | None) -> None:
    """Unless it is large, and little has passed since the last column of the stored one."""
    if monitor.last and monitor.last - (stored_last or 0) >= unsaved_columns(monitor) * monitor.step:
        save_blob(engine, _name(provider), monitor.to_bytes())


def drop_monitor(engine: Engine, provider: str) -> None:
    drop_blob(engine, _name(provider))


def _name(provider: str) -> str:
    return f"watch {provider}"
