"""What an analysis found, as numbers. Turning them into words is the caller's job."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from detectors.case import ChangeEvent, Place
from detectors.frame import Kind

Verdict = Literal["changed", "quiet", "no_data"]
Confidence = Literal["high", "medium", "low"]


@dataclass(frozen=True, slots=True)
class Change:
    """How one series compares with its baseline."""

    key: str
    changed: bool
    shape: Literal["shift", "ramp", "spike", "vanished", "appeared", "mix"]
    onset: int
    before: float
    """The typical value in the baseline; NaN if it appeared. For a mix, the share from 0 to 1."""
    after: float
    """The typical value while the change was in force; NaN if it vanished."""
    now: float
    """The latest level; NaN if it no longer reports."""
    usual: tuple[float, float]
    """The range that the baseline keeps to."""
    score: float
    """0 to 100."""
    recovered: bool = False
    """Back in its usual range, with data arriving and, where known, traffic behind it."""
    routine: bool = False
    """It reaches this level on most earlier days."""
    impact: int = -5
    """From -5 (each bucket is unusual by itself) to +5 (unusual only over many buckets)."""


@dataclass(frozen=True, slots=True)
class Finding:
    """One line of the timeline: a change, however many pods and percentiles show it."""

    id: str
    """The same from one refresh to the next."""
    component: str
    kind: Kind
    lead: Change
    related: Sequence[Change] = ()
    confined_to: tuple[str, str] | None = None
    """The label and value (region, zone, version, pod) whose siblings did not change."""
    spread: tuple[int, int, str] | None = None
    """Changed, of how many, of which label: (12, 12, "pod")."""
    explained_by: str = ""
    """The component or place whose trouble accounts for this one."""


@dataclass(frozen=True, slots=True)
class Suspect:
    """A component or place, and the facts that speak for it."""

    component: str
    score: float
    first: bool = False
    """It changed more than a step before every other component, on signals fast enough to tell."""
    largest: bool = False
    event: ChangeEvent | None = None
    """Its own change event, shortly before its onset."""
    victims: Sequence[str] = ()
    """Changed components that call it, directly or not, or that run in this place."""
    place: Place | None = None
    untied: bool = False
    """Nothing shows that what paged depends on it. Told only of the first suspect."""


@dataclass(frozen=True, slots=True)
class Analysis:
    verdict: Verdict
    confidence: Confidence
    onset: int | None = None
    """Where the baseline ends."""
    suspects: Sequence[Suspect] = ()
    """Best first; empty unless the verdict is `changed`."""
    findings: Sequence[Finding] = ()
    """Most telling first; empty unless the verdict is `changed`."""
    paged: Change | None = None
    """The signal that paged, changed or not, muted or not."""
    series_ranking: Sequence[str] = ()
    """Every key, most changed first."""
    checked: int = 0
    changed: int = 0
    muted: int = 0
    """Changed series that a mute kept out."""
    stirring: Change | None = None
    """When it is quiet, the move that came nearest to being trouble."""


def line_id(*parts: object) -> str:
    """Short enough for a button's value, and the same in every process."""
    return hashlib.blake2s(ascii(parts).encode(), digest_size=6).hexdigest()
