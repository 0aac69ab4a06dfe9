"""The `watch` section."""

from pydantic import Field

from bot.config.section import Duration, Section
from detectors.seconds import HOUR
from detectors.streaming.budget import DEFAULT_BUDGET


class Preference(Section):
    """The accuracy that a learned model aims for."""

    precision: float = Field(default=0.66, gt=0, le=1)
    recall: float = Field(default=0.66, gt=0, le=1)


class WatchConfig(Section):
    signals: list[str] = Field(default_factory=list)
    """Names from the `signals` section. Each of their series can open an incident."""
    components: list[str] = Field(default_factory=list)
    """Each can open an incident through its health score."""
    every: Duration = Field(default=60, ge=10, le=HOUR)
    false_alarms_per_week: float = Field(default=7 * DEFAULT_BUDGET, gt=0, le=1000)
    """The sensitivity: what one watched series or component may cost."""
    preference: Preference = Preference()

    @property
    def active(self) -> bool:
        return bool(self.signals or self.components)

    @property
    def budget(self) -> float:
        """False alarms a day."""
        return self.false_alarms_per_week / 7
