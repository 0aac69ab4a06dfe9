"""What the monitor says about new columns."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from detectors.frame import Flags, Floats, Ints
from detectors.streaming.bank import BANK

DETECTORS = tuple(detector.name for detector in BANK)


@dataclass(frozen=True)
class Readings:
    """Matrices have a column for each time, and a row for each key or component."""

    times: Ints
    keys: Sequence[str]
    actual: Floats
    typical: Floats
    score: Floats
    """0 to 100; NaN where it cannot tell."""
    alarm: Flags
    silent: Flags
    """It has stopped reporting."""
    impact: Ints
    """From -5 (one bucket) to +5 (all multi-bucket)."""
    detector: Ints
    """The place in `DETECTORS` of the one that is most alarmed."""
    contribution: Floats
    """Its share, from 0 to 1, in its component's distance from normal."""
    components: Sequence[str]
    health: Floats
    health_alarm: Flags
    absorbed: Sequence[str] = ()
    """Muted series that a retraining found ordinary again, at their new level or their old one."""

    @classmethod
    def blank(cls, times: Ints, owners: dict[str, str]) -> "Readings":
        components = list(dict.fromkeys(owners.values()))
        shape, wide = (len(owners), len(times)), (len(components), len(times))
        return cls(
            times,
            list(owners),
            actual=np.full(shape, np.nan),
            typical=np.full(shape, np.nan),
            score=np.full(shape, np.nan),
            alarm=np.zeros(shape, np.bool_),
            silent=np.zeros(shape, np.bool_),
            impact=np.zeros(shape, np.int64),
            detector=np.zeros(shape, np.int64),
            contribution=np.zeros(shape),
            components=components,
            health=np.full(wide, np.nan),
            health_alarm=np.zeros(wide, np.bool_),
        )
