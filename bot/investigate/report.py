"""The result of an investigation as plain data. Every text is plain: each surface escapes it for itself."""

from typing import Literal

import msgspec

from detectors.results import Confidence, Verdict

SHOWN = 6
"""Timeline lines that fit a phone."""
VICTIMS = "victims"
"""The kind of the event line that stands for the victims of a place or a shared dependency."""


class SuspectEntry(msgspec.Struct, frozen=True, kw_only=True):
    component: str
    reason: str
    score: float


class Line(msgspec.Struct, frozen=True, kw_only=True):
    """One line of the timeline."""

    id: str
    """Short, and the same from one refresh to the next."""
    type: Literal["finding", "event"]
    time: int
    component: str
    text: str
    """What follows the component: "p99 latency 120 ms → 2.4 s (20x), +5 related"."""
    rank: int
    """0 is the most telling. A surface with room for n lines shows the ranks below n, in time order."""
    key: str = ""
    """The series that leads the line."""
    metrics: list[str] = []
    """The names of every metric folded into the line, the leading one first: what Mute covers."""
    title: str = ""
    """The leading metric in plain words."""
    kind: str = ""
    before: float | None = None
    after: float | None = None
    usual: tuple[float, float] | None = None
    score: float = 0
    impact: int = -5
    paged: bool = False
    recovered: bool = False
    mix: bool = False
    """`before`, `after` and `usual` are shares of a total, from 0 to 1."""
    explained_by: str = ""
    link: str = ""


class Report(msgspec.Struct, frozen=True, kw_only=True):
    verdict: Verdict
    confidence: Confidence
    headline: str
    """ "Look first at payments (high confidence)": enough by itself for a notification."""
    reason: str = ""
    paged: str = ""
    """ "Paged on checkout errors > 1%, now 1.9%"."""
    paged_signal: Line | None = None
    """The signal that paged, whether or not it changed."""
    time: int
    """The end of the data."""
    step: int = 60
    """Seconds between points: changes this close together are a tie."""
    onset: int | None = None
    recovered: bool = False
    """The signal that paged and the leading findings are back to usual, with data and traffic behind them."""
    suspects: list[SuspectEntry] = []
    timeline: list[Line] = []
    """In time order."""
    correlations: list[str] = []
    """ "Errors now follow version=2.31; before they did not." """
    unseen: list[str] = []
    """What it could not see: failed providers, and what the budget left out."""
    checked: int = 0
    changed: int = 0
    muted: int = 0
    calls: list[tuple[str, str]] = []
    series_ranking: list[str] = []

    @property
    def findings(self) -> list[Line]:
        return [line for line in self.timeline if line.type == "finding"]
