"""Everything that an analysis is given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from detectors.frame import Frame


@dataclass(frozen=True, slots=True)
class ChangeEvent:
    """Something that people or their tools did: a deploy, a rollback, a flag or a config push."""

    time: int
    component: str
    """Empty when the change names none."""
    text: str
    """What follows the component's name on the timeline, such as "deployed v2.31"."""
    kind: str = "deploy"
    """`deploy`, `rollback`, `config` or `other`."""
    version: str = ""
    environment: str = ""
    source: str = ""
    link: str = ""


@dataclass(frozen=True, slots=True)
class Place:
    """A node, zone or region, and the components that ran there during the frame."""

    kind: str
    name: str
    """Also the component of the place's own series, if it has any."""
    components: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Muted:
    """A metric of a component whose change is expected."""

    component: str
    name: str
    level: float | None = None
    """Its value when it was muted: clearly worse than this, it is shown again."""


@dataclass(frozen=True)
class Case:
    frame: Frame
    alert_time: int
    """When the page fired or the person asked. The onset may be well before it."""
    alert_series: str | None = None
    """The key of the signal that paged."""
    alert_component: str = ""
    """The component that was paged on or asked about."""
    alert_lead: int = 0
    """Seconds that the alert's rule needs to fire (`for` plus its range), so the least age of the onset."""
    calls: Sequence[tuple[str, str]] = ()
    """(caller, callee) pairs."""
    events: Sequence[ChangeEvent] = ()
    places: Sequence[Place] = ()
    earlier: Mapping[int, Frame] = field(default_factory=dict)
    """The same hours, by how many days ago: the frame's step and width, for some or all of its keys."""
    muted: Sequence[Muted] = ()
    lookback: int = 0
    """Seconds before `alert_time` that a person asked about: a change in them counts even if it is over."""

    @property
    def paged_row(self) -> int | None:
        return self.frame.rows.get(self.alert_series or "")

    @property
    def paged_component(self) -> str:
        return self.alert_component or ("" if self.paged_row is None else self.frame.series[self.paged_row].component)
