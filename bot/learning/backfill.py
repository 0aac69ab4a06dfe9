"""Fetching the history behind a signal's labels while its provider still has it."""

from itertools import groupby

import numpy as np
from sqlalchemy import Engine

from bot.config import Config
from bot.errors import ProviderError
from bot.learning.points import save_points
from bot.store.database import writing
from bot.store.labels import Signal
from detectors.seconds import DAY

POINTS_A_QUERY = 10_000
"""Prometheus refuses more than 11,000."""


def backfill(engine: Engine, config: Config, signal: Signal, days: set[int], now: float) -> None:
    """Store those of `days`, counted from the epoch, that are not stored whole yet. The newest go first."""
    from bot.investigate.lookup import fetch_frame
    from bot.providers.registry import open_providers

    missing = sorted((day for day in days - set(signal.filled) if day * DAY <= now), reverse=True)
    name, step = signal.series.provider, signal.step
    if not missing or name not in config.providers:
        return
    providers = open_providers(config)
    query = next(provider for provider in providers if provider.name == name).narrow(signal.series)
    batch = max(POINTS_A_QUERY * step // DAY, 1)
    for _, group in groupby(missing, lambda day: day // batch):
        asked = list(group)
        start, end = asked[-1] * DAY, min((asked[0] + 1) * DAY - 1, int(now))
        fetched = fetch_frame(providers, [(name, query)], start, end, step, config.deadline)
        if fetched.failures or fetched.left_out:
            raise ProviderError("; ".join(fetched.failures or [f"left out: {fetched.left_out[0]}"]))
        frame = fetched.frame
        with writing(engine) as session:
            if frame.series:
                values = frame.values[[frame.rows.get(signal.key, 0)]]
                save_points(session, signal.id, frame.start, frame.step, np.asarray(values))
            stored = session.get_one(Signal, signal.id)
            if stored.step == step:
                stored.filled = sorted({*stored.filled, *(day for day in asked if (day + 1) * DAY < now)})


def days_between(start: float, end: float) -> set[int]:
    return set(range(int(start // DAY), int(end // DAY) + 1))
