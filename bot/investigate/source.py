"""One query's answer as a block of rows, asking only for the points that an earlier pull does not hold."""

import hashlib
import json
import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from bot.investigate.granularity import copy_columns, fill_zeros, place_all, width, window_for
from bot.investigate.scope import Aliases
from bot.investigate.span import Span
from bot.providers import limits
from bot.providers.failure import slow
from bot.providers.protocol import Points, Provider, Query, Reply, Window
from detectors.frame import Frame, Series

OVERLAP = 120
"""Seconds before the end of the earlier pull that are asked for again, since samples can arrive late."""
NOTHING = np.empty(0)


@dataclass(frozen=True, eq=False)
class Job:
    query: Query
    span: Span
    accept: Callable[[Series], bool] = field(default=lambda series: True)
    role: str = ""
    """Empty for a planned query; else `paged`, or the key of the series that it adds detail to."""
    day: int = 0
    """How many days before the incident the span is."""


@dataclass(frozen=True)
class Answer:
    block: Frame
    warnings: Sequence[str] = ()
    left_out: Sequence[str] = ()


class Held:
    """The rows of an earlier pull, by the request that returned them."""

    def __init__(self, frames: Iterable[Frame] = ()) -> None:
        self._batches: dict[str, tuple[Frame, list[int]]] = {}
        self.add(frames)

    def add(self, frames: Iterable[Frame]) -> None:
        for frame in frames:
            rows = defaultdict(list)
            for row, series in enumerate(frame.series):
                rows[series.batch].append(row)
            self._batches |= {batch: (frame, found) for batch, found in rows.items()}

    def rows(self, batch: str, accept: Callable[[Series], bool]) -> Frame | None:
        if batch not in self._batches:
            return None
        frame, rows = self._batches[batch]
        rows = [row for row in rows if accept(frame.series[row])]
        return frame.take(rows) if rows else None


class Source:
    """A provider, with what makes its series fit beside the others'."""

    def __init__(self, provider: Provider, aliases: Aliases, *, first: bool) -> None:
        self.provider = provider
        self.name = provider.name
        self._aliases = aliases
        # Two servers may hold series with the same name and labels.
        self._mark = "" if first else f"via={json.dumps(provider.name, ensure_ascii=False)}}}"

    def key(self, key: str) -> str:
        if key.endswith(self._mark):
            return key
        return f"{key[:-1]},{self._mark}".replace("{,via=", "{via=") if key.endswith("}") else f"{key}{{{self._mark}"

    def answer(self, job: Job, held: Held, deadline: float) -> Answer:
        window = window_for(self.provider, job.span, job.query.template)
        identity = (self.name, job.query.text, job.query.template.name, window.step, job.role, job.day)
        batch = hashlib.sha256(repr(identity).encode()).hexdigest()[:12]
        earlier = held.rows(batch, job.accept)
        if earlier and (answer := self._extend(earlier, job, window, batch, deadline)):
            return answer
        reply, found = self._fetch(job, window, deadline)
        # A partial reply is not built upon: the next pull asks for all of it again.
        block = self._block(found, job.query, window, "" if reply.warnings else batch, reply.step, {})
        return Answer(_finished(block, job.query), reply.warnings, reply.left_out)

    def _extend(self, earlier: Frame, job: Job, window: Window, batch: str, deadline: float) -> Answer | None:
        """The earlier rows with the new points added; None if they turn out not to fit together."""
        coarsest = math.lcm(window.step, earlier.step, *{series.resolution or 1 for series in earlier.series})
        complete = min(earlier.end - max(series.delay for series in earlier.series), window.end)
        settled = (complete - max(OVERLAP, 2 * self.provider.delay)) // coarsest * coarsest
        if settled <= window.start:
            return None
        tail = Window(settled + window.step, window.end, window.step)
        reply, found = self._fetch(job, tail, deadline)
        known = {series.key: series for series in earlier.series}
        # A series that we do not hold would have no baseline.
        if reply.warnings or any(np.isfinite(found[key].values).any() for key in found.keys() - known.keys()):
            return None
        every = {key: found.get(key) or Points(series, NOTHING, NOTHING) for key, series in known.items()}
        new = self._block(every, job.query, tail, batch, math.lcm(reply.step or 1, earlier.step), known)
        if any(series.resolution > max(known[series.key].resolution, earlier.step) for series in new.series):
            return None
        values = np.full((len(every), width(window)), np.nan)
        copy_columns(values, window, earlier, range(len(known)))
        values[:, -width(tail) :] = new.values
        return Answer(_finished(Frame(window.start, window.step, values, new.series), job.query), (), reply.left_out)

    def _fetch(self, job: Job, window: Window, deadline: float) -> tuple[Reply, dict[str, Points]]:
        try:
            with limits.slot(f"requests:{self.name}", self.provider.concurrency, deadline - time.monotonic()):
                if time.monotonic() >= deadline:
                    raise TimeoutError
                reply = self.provider.fetch(job.query, window, deadline - time.monotonic())
        except TimeoutError:
            raise slow(self.name) from None
        wanted = (points for points in reply.points if job.accept(points.series))
        return reply, {self.key(points.series.key): points for points in wanted}

    def _block(
        self,
        found: Mapping[str, Points],
        query: Query,
        window: Window,
        batch: str,
        reply_step: int,
        known: Mapping[str, Series],
    ) -> Frame:
        known_steps = [math.lcm(reply_step or 1, one.resolution or 1 if one else 1) for one in map(known.get, found)]
        values, steps = place_all(list(found.values()), query, window, self.provider.stamps, known_steps)
        rows = []
        for (key, points), step in zip(found.items(), steps, strict=True):
            resolution = step if step > window.step else 0
            series = known.get(key)
            if not series or series.delay or series.resolution != resolution:
                series = replace(
                    points.series,
                    key=key,
                    component=self._aliases(points.series.component),
                    caller=self._aliases(points.series.caller),
                    traffic=points.series.traffic and self.key(points.series.traffic),
                    provider=self.name,
                    batch=batch,
                    resolution=resolution,
                    delay=0,
                )
            rows.append(series)
        return Frame(window.start, window.step, values, rows)


def sources_of(providers: Sequence[Provider], aliases: Mapping[str, Sequence[str]]) -> list[Source]:
    return [Source(provider, Aliases(aliases), first=provider is providers[0]) for provider in providers]


def _finished(block: Frame, query: Query) -> Frame:
    """A series with no point at all is dropped: it may as well be a misspelt name as a count of zero."""
    filled = ~np.isnan(block.values).all(axis=1)
    block = block if filled.all() else block.take(np.flatnonzero(filled).tolist())
    if query.sparse:
        fill_zeros(block)
    return block
