"""What the pipeline asks of a source of metrics. Every method may raise `ProviderError`."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from bot.alerts.alert import Alert
from detectors.case import ChangeEvent, Place
from detectors.frame import Floats, Series


@dataclass(frozen=True, slots=True)
class Window:
    """Buckets that end at start, start + step, ... end. Both are multiples of the step."""

    start: int
    end: int
    step: int


@dataclass(frozen=True, slots=True)
class Scope:
    restrict: Mapping[str, str] = field(default_factory=dict)
    """Cluster and environment labels, and those a person typed. Each applies only to series that carry it."""
    prefer: Mapping[str, str] = field(default_factory=dict)
    """The alert's other labels: they decide what is looked at first."""
    components: Sequence[str] = ()
    """The component asked about and its known neighbours, to be looked at first."""
    only: bool = False
    """Of what is discovered, only those components are wanted; with none, only the curated signals."""


@dataclass(frozen=True, slots=True)
class Query:
    """One request's worth of series."""

    text: str
    template: Series
    """What its series mean. The provider fills in each one's key, labels, component and query."""
    priority: int = 0
    """Lower goes first, across providers."""
    cost: int = 1
    """Stored series that it scans, or metrics that it is billed for."""
    aggregate: Literal["mean", "sum", "max"] = "mean"
    """How its points merge into a coarser bucket."""
    detail: object = None
    """Whatever else the provider that planned it needs to run it."""
    sparse: bool = False
    """A count that is sent only when it is not zero."""
    per: int = 0
    """Sums are rescaled to this many seconds, so that they do not depend on the step: 1 makes a rate."""


@dataclass(frozen=True, slots=True)
class Plan:
    queries: Sequence[Query]
    left_out: Sequence[str] = ()
    """What the budget had no room for, as phrases for the summary."""
    component: str = ""
    """The component that the scope's preferred labels point at."""
    spare: int = 0
    """Cost that the budget still has room for: whole queries are repeated for earlier days only within it."""
    labels: Collection[str] | None = None
    """The name of every label that the provider has, if it can tell."""


@dataclass(slots=True)
class Points:
    """One series as it came back: Unix seconds in rising order, stamped as the provider stamps them."""

    series: Series
    times: Floats
    values: Floats


@dataclass(frozen=True, slots=True)
class Reply:
    points: Sequence[Points]
    warnings: Sequence[str] = ()
    """Why the reply may be partial, as phrases for the summary."""
    left_out: Sequence[str] = ()
    """What a cap of our own cut off. Unlike a warning, it is no failure."""
    step: int = 0
    """The step that the provider says it used, if it says."""


@dataclass(frozen=True, slots=True)
class Surroundings:
    calls: Sequence[tuple[str, str]] = ()
    places: Sequence[Place] = ()
    events: Sequence[ChangeEvent] = ()
    left_out: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class PagedSignal:
    """An alert's own expression, less its threshold."""

    query: Query
    comparison: str = ""
    """`>`, `<`, `==` and so on; empty when the rule has no threshold."""
    threshold: float | None = None
    lead: int = 0
    """The rule's `for` plus its range, in seconds."""
    fallback: Query | None = None
    """The alert's own state, for when the expression has no series with the alert's labels."""


@dataclass(frozen=True, slots=True)
class Check:
    """One line of `doctor`."""

    subject: str
    ok: bool
    detail: str
    fix: str = ""


class Provider(Protocol):
    name: str
    stamps: Literal["start", "end"]
    """Which edge of its bucket a point's time marks."""
    concurrency: int

    @property
    def delay(self) -> int:
        """Seconds after a bucket ends until its value is final."""

    def step_for(self, start: int, end: int, wanted: int) -> int:
        """The finest step of at least `wanted` that it can serve for the whole range."""

    def plan(self, scope: Scope, window: Window) -> Plan:
        """The curated and discovered queries that fit the budget, most useful first."""

    def fetch(self, query: Query, window: Window, timeout: float) -> Reply: ...

    def surroundings(self, scope: Scope, window: Window) -> Surroundings: ...

    def paged_signal(self, alert: Alert) -> PagedSignal | None:
        """None when the alert's expression is not this provider's."""

    def firing(self, at: int) -> Sequence[Alert]:
        """The alerts that it knows to be firing, for matching a page that came with no webhook."""

    def narrow(self, series: Series) -> Query:
        """A query for this series alone, under the same key: for history, graphs and watches."""

    def breakdowns(self, series: Series, window: Window) -> Sequence[Query]:
        """A rolled-up series, and the traffic behind it, split by each label that it was rolled up over.

        Each query's `template.mix` names its label; those for the traffic are of kind `traffic`.
        """

    def link(self, series: Series, window: Window) -> str:
        """Where a person can open the series; empty if nowhere."""

    def refresh(self) -> None:
        """Renew in the background whatever an investigation would otherwise wait for."""

    def check(self) -> Sequence[Check]: ...
