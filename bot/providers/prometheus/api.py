"""The HTTP API that Prometheus, VictoriaMetrics, Thanos and Mimir share."""

import hashlib
import struct
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Generic, TypeVar

import msgspec
import numpy as np

from bot.config.prometheus import PrometheusConfig
from bot.providers import limits
from bot.providers.failure import Failure, in_part, rejected, slow
from bot.providers.http import TIMEOUT, Http
from bot.providers.prometheus.promql import PART
from bot.providers.protocol import Window
from detectors.frame import Floats

T = TypeVar("T")
Labels = dict[str, str]

DECODED_AT_ONCE = 2000
"""Points. Enough that a refresh's few per series share the overhead, and few enough to stay in the cache."""
_NUMBERS = msgspec.json.Decoder(list[float])


@dataclass(slots=True)
class Row:
    """A series on the window's grid, NaN where it has no point."""

    labels: Labels
    values: Floats


class Sample(msgspec.Struct):
    metric: Labels
    value: tuple[float, float] = (0, np.nan)


class Rule(msgspec.Struct):
    name: str
    query: str
    type: str
    duration: float = 0
    labels: Labels | None = None


class _Histogram(msgspec.Struct):
    buckets: list[tuple[int, float, float, float]] = []
    """Which edges are closed, the lower and upper bounds, and the count."""


class _Range(msgspec.Struct):
    metric: Labels
    values: msgspec.Raw = msgspec.Raw(b"[]")
    histograms: list[tuple[float, _Histogram]] = []


class _Result(msgspec.Struct, Generic[T]):
    result: list[T] | None = None


class _Group(msgspec.Struct):
    rules: list[Rule] = []


class _Groups(msgspec.Struct):
    groups: list[_Group] | None = None


class _Metadata(msgspec.Struct):
    type: str = ""


class _Envelope(msgspec.Struct, Generic[T]):
    status: str
    data: T | None = None
    error: str = ""
    warnings: list[str] | None = None

    @property
    def losses(self) -> list[str]:
        """Thanos warns of a store that is down. Prometheus 3 adds remarks on the query, which lose nothing."""
        return [warning for warning in self.warnings or () if not warning.startswith("PromQL ")]


class Api:
    def __init__(self, name: str, settings: PrometheusConfig) -> None:
        headers = {header: value.get_secret_value() for header, value in settings.headers.items()}
        if settings.bearer_token:
            headers["Authorization"] = f"Bearer {settings.bearer_token.get_secret_value()}"
        password = settings.password.get_secret_value() if settings.password else ""
        auth = (settings.username, password) if settings.username else None
        self.name, self._concurrency = name, settings.concurrency
        self.http = Http(name, settings.url, headers=headers, auth=auth, ca_file=settings.ca_file)
        self.identity = hashlib.sha256(repr((str(settings.url), headers, auth)).encode()).hexdigest()
        """For cache keys: two tenants at one address see different data."""
        self.partial = False
        """Some reply lacked a part of the data."""

    @contextmanager
    def turn(self) -> Iterator[None]:
        """One of the provider's slots. Whoever calls `fetch` holds one already, so `range` takes none."""
        try:
            with limits.slot(f"requests:{self.name}", self._concurrency, TIMEOUT):
                yield
        except TimeoutError:
            raise slow(self.name) from None

    def range(self, query: str, window: Window, timeout: float = TIMEOUT) -> tuple[list[Row], list[str]]:
        """The rows, and why they may be partial."""
        # Without `nocache`, VictoriaMetrics moves the grid. The others ignore it.
        form = {"query": query, "start": window.start, "end": window.end, "step": window.step, "nocache": 1}
        reply = self._query("query_range", _Range, form, timeout)
        rows = _plain_rows([series for series in _results(reply) if not series.histograms], window)
        rows += [row for series in _results(reply) if series.histograms for row in _bucket_rows(series, window)]
        return rows, [in_part(self.name, self.http.quote(warning)) for warning in reply.losses[:1]]

    def instant(self, query: str, at: int, timeout: float = TIMEOUT) -> list[Sample]:
        with self.turn():
            return _results(self._query("query", Sample, {"query": query, "time": at}, timeout))

    def stored(self, selector: str, at: int, seconds: int) -> list[tuple[Labels, Floats]]:
        """The samples themselves, as (time, value) pairs."""
        with self.turn():
            reply = self._query("query", _Range, {"query": f"{selector}[{seconds}s]", "time": at}, TIMEOUT)
        return [
            (series.metric, np.array([(t, np.nan) for t, _ in series.histograms] or _points([series.values])))
            for series in _results(reply)
        ]

    def metric_names(self, start: int, end: int) -> list[str]:
        return self._get("label/__name__/values", list[str], {"start": start, "end": end}) or []

    def label_names(self, start: int, end: int, selectors: Sequence[str] = ()) -> list[str]:
        return self._get("labels", list[str], {"start": start, "end": end, "match[]": list(selectors)}) or []

    def metric_types(self) -> dict[str, str]:
        """Empty for back-filled data and for most long-term stores."""
        found = self._get("metadata", dict[str, list[_Metadata]], optional=True) or {}
        return {name: entries[0].type for name, entries in found.items() if entries}

    def rules(self) -> list[Rule]:
        found = self._get("rules", _Groups, optional=True)
        return [rule for group in (found and found.groups) or () for rule in group.rules]

    def _query(self, path: str, shape: type[T], form: Mapping[str, object], timeout: float) -> _Envelope[_Result[T]]:
        # Told the timeout, the server stops working on a query that nobody waits for any more.
        data = {**form, "timeout": f"{max(1, round(timeout))}s"}
        envelope = _Envelope[_Result[shape]]  # type: ignore[valid-type]
        return self._accepted(self.http.post(f"/api/v1/{path}", envelope, data=data, timeout=timeout))

    def _get(self, path: str, shape: type[T], params: object = None, *, optional: bool = False) -> T | None:
        envelope = _Envelope[shape]  # type: ignore[valid-type]
        try:
            with self.turn():
                return self._accepted(self.http.get(f"/api/v1/{path}", envelope, params)).data
        except Failure:
            if optional:
                return None
            raise

    def _accepted(self, reply: _Envelope[T]) -> _Envelope[T]:
        if reply.status != "success":
            raise rejected(self.name, self.http.quote(reply.error))
        self.partial |= bool(reply.losses)
        return reply


def grid(window: Window) -> Floats:
    return np.arange(window.start, window.end + 1, window.step, dtype=np.float64)


def by_part(samples: Sequence[Sample]) -> defaultdict[str, list[Sample]]:
    parts = defaultdict(list)
    for sample in samples:
        parts[sample.metric.pop(PART, "")].append(sample)
    return parts


def _results(reply: _Envelope[_Result[T]]) -> list[T]:
    return (reply.data and reply.data.result) or []


def _plain_rows(found: Sequence[_Range], window: Window) -> list[Row]:
    times = grid(window)
    values, size = np.empty((len(found), len(times))), max(1, DECODED_AT_ONCE // len(times))
    for first in range(0, len(found), size):
        texts, block = [series.values for series in found[first : first + size]], values[first : first + size]
        points = _points(texts)
        if len(points) == block.size and (points[:, 0].reshape(block.shape) == times).all():
            block[:] = points[:, 1].reshape(block.shape)
        else:
            _scatter(block, points, [bytes(text).count(b"]") - 1 for text in texts], window)
    return [Row(series.metric, row) for series, row in zip(found, values, strict=True)]


def _points(texts: Sequence[msgspec.Raw]) -> Floats:
    """Each `[[t,"v"],...]` in turn, as two columns. As one flat list, they take a quarter of the time that pairs do."""
    flat = b",".join(filter(None, (bytes(text).translate(None, b'[]" \t\r\n') for text in texts)))
    if b"N" in flat or b"n" in flat:  # NaN and Inf, which JSON has no word for
        points = np.array(flat.split(b","), dtype=np.float64)
        points[np.isinf(points)] = np.nan
    else:
        numbers = _NUMBERS.decode(b"[%b]" % flat)
        points = np.frombuffer(struct.pack(f"{len(numbers)}d", *numbers))
    return points.reshape(-1, 2)


def _scatter(block: Floats, points: Floats, counts: Sequence[int], window: Window) -> None:
    """`counts` says how many of the points belong to each row."""
    rows = np.repeat(np.arange(len(block)), np.array(counts, dtype=np.int64))
    columns = np.rint((points[:, 0] - window.start) / window.step).astype(np.int64)
    inside = (columns >= 0) & (columns < block.shape[1])
    block[:] = np.nan
    block[rows[inside], columns[inside]] = points[inside, 1]


def _bucket_rows(series: _Range, window: Window) -> list[Row]:
    """A native histogram as a row for each bound, of the observations between it and the bound below."""
    times = [time for time, _ in series.histograms]
    counts: defaultdict[float, Floats] = defaultdict(lambda: np.zeros(len(times)))
    for column, (_, histogram) in enumerate(series.histograms):
        for _, lower, upper, count in histogram.buckets:
            counts[lower][column] += 0  # empty buckets are left out, so the bound below must be kept
            counts[upper][column] += count
    block = np.empty((len(counts), len(grid(window))))
    points = np.column_stack([times * len(counts), np.ravel(list(counts.values()))])
    _scatter(block, points, [len(times)] * len(counts), window)
    return [Row({**series.metric, "le": repr(bound)}, row) for bound, row in zip(counts, block, strict=True)]
