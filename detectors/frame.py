"""The matrix that every detector works on."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]


class Kind(StrEnum):
    LATENCY = "latency"
    ERRORS = "errors"
    TRAFFIC = "traffic"
    SATURATION = "saturation"
    OTHER = "other"


class Bad(StrEnum):
    """The direction in which a series gets worse."""

    UP = "up"
    DOWN = "down"
    EITHER = "either"


@dataclass(slots=True)
class Series:
    """What one row of a frame measures. It is never changed, but a frozen one takes several times as long to make."""

    key: str
    """The column header, `name{label="value",...}`. Unique in a frame, and the same from one pull to the next."""
    name: str
    """The metric. With the component, it is what a mute covers."""
    labels: Mapping[str, str] = field(default_factory=dict)
    component: str = ""
    kind: Kind = Kind.OTHER
    bad: Bad = Bad.EITHER
    unit: str = ""
    """`s`, `ms`, `bytes`, `bytes/s`, `/s`, `ratio` (0 to 1), `percent` (0 to 100), `cores`, or empty."""
    title: str = ""
    """Plain words such as "p99 latency". Empty means the name."""
    caller: str = ""
    """Set when the series measures calls from this caller to the component."""
    traffic: str = ""
    """The key of the series that counts the requests behind this ratio or percentile, where known."""
    mix: str = ""
    """A label whose values divide one total: rows that differ only in it are compared as shares."""
    presence: bool = False
    """The series reports for as long as its target lives, so its disappearance is a finding in itself."""
    transient: bool = False
    """Its component comes and goes by design, as a Job or an autoscaled node does: neither is a finding."""
    generic: bool = False
    """Discovered with no knowledge of what it means, so it counts for less."""
    floor: float = 0
    """A move smaller than this, in its unit, matters to nobody, however steady the series was."""
    backend: bool = False
    """It measures a database or cache, which others may depend on though no call graph says so."""
    resolution: int = 0
    """Seconds between its points when its source is slower than the frame; the cells between are NaN."""
    window: int = 0
    """Seconds that each point averages over, which is how late a change can show."""
    delay: int = 0
    """Seconds that its source runs behind: missing points this recent mean nothing."""
    provider: str = ""
    query: str = ""
    """Selects this series alone, in its provider's language."""
    batch: str = ""
    """Shared by the series that one request returned, so that a refresh knows what it already has."""

    @property
    def histogram(self) -> bool:
        """It is one bucket of a histogram."""
        return self.mix == "le"


def series_key(name: str, labels: Mapping[str, str]) -> str:
    """
    >>> series_key("latency", {"service": "cart", "env": "prod"})
    'latency{env="prod",service="cart"}'
    """
    pairs = ",".join(f"{label}={json.dumps(labels[label], ensure_ascii=False)}" for label in sorted(labels))
    return f"{name}{{{pairs}}}" if pairs else name


@dataclass(frozen=True)
class Frame:
    """Series by time on one regular step, NaN where missing. A column is stamped with the end of its bucket."""

    start: int
    step: int
    values: Floats
    series: Sequence[Series]

    @property
    def times(self) -> Ints:
        return self.start + self.step * np.arange(self.values.shape[1], dtype=np.int64)

    @property
    def end(self) -> int:
        """The time of the last column: "now"."""
        return int(self.start + self.step * (self.values.shape[1] - 1))

    @cached_property
    def rows(self) -> dict[str, int]:
        """The row of each series' key."""
        return {series.key: row for row, series in enumerate(self.series)}

    @cached_property
    def kept(self) -> dict[object, Any]:
        """Work on a read-only frame that one analysis leaves for the next."""
        return {}

    def series_of(self, key: str) -> Series:
        return self.series[self.rows[key]]

    def column(self, time: float) -> int:
        """The first column at or after `time`, kept within the frame."""
        return int(np.clip(np.ceil((time - self.start) / self.step), 0, self.values.shape[1] - 1))

    def take(self, rows: Sequence[int]) -> "Frame":
        return Frame(self.start, self.step, self.values[list(rows)], [self.series[row] for row in rows])
