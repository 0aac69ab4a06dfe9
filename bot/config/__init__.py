"""The whole config."""

from typing import Self
from zoneinfo import ZoneInfo

from pydantic import Field, field_validator, model_validator

from bot.config.providers import ProviderConfig
from bot.config.section import Duration, Section
from bot.config.signals import SignalConfig
from bot.config.slack import SlackConfig
from bot.config.watch import WatchConfig
from bot.config.web import HttpConfig, WebhooksConfig
from detectors.seconds import DAY


class Config(Section):
    providers: dict[str, ProviderConfig] = Field(min_length=1)
    slack: SlackConfig | None = None
    database: str = Field(default="sqlite:///whatchanged.db", repr=False)
    http: HttpConfig = HttpConfig()
    webhooks: WebhooksConfig = WebhooksConfig()
    signals: list[SignalConfig] = Field(default_factory=list)
    watch: WatchConfig = WatchConfig()
    calls: dict[str, list[str]] = Field(default_factory=dict)
    """Each caller's callees."""
    aliases: dict[str, list[str]] = Field(default_factory=dict)
    """Each component's other names."""
    timezone: ZoneInfo = ZoneInfo("UTC")
    """The team's: for daily patterns, charts and typed times."""
    deadline: Duration = 20
    """For pulling metrics. What has not come by then is left out, and the summary says so."""
    retention: Duration = 90 * DAY
    ignore_alerts: list[str] = Field(default_factory=lambda: ["Watchdog", "InfoInhibitor"])
    ignore_severities: list[str] = Field(default_factory=lambda: ["none", "info", "informational"])

    @property
    def metric_providers(self) -> dict[str, ProviderConfig]:
        """Those that have series, and not only change events."""
        return {name: settings for name, settings in self.providers.items() if settings.type != "grafana"}

    def signals_of(self, provider: str) -> list[SignalConfig]:
        if provider not in self.metric_providers:
            return []
        return [signal for signal in self.signals if signal.provider in (provider, None)]

    @field_validator("retention")
    @classmethod
    def _is_not_months(cls, seconds: int) -> int:
        if seconds < DAY:
            raise ValueError("keep at least 1d; `m` is minutes, so write six months as 180d")
        return seconds

    @model_validator(mode="after")
    def _each_signal_has_a_provider(self) -> Self:
        names = list(self.metric_providers)
        for signal in self.signals:
            if signal.provider not in names and (signal.provider or len(names) != 1):
                raise ValueError(f"signal {signal.name!r} needs `provider` to be one of: {', '.join(names)}")
        return self

    @model_validator(mode="after")
    def _each_watched_signal_is_defined(self) -> Self:
        if unknown := set(self.watch.signals) - {signal.name for signal in self.signals}:
            raise ValueError(f"watch.signals lists {', '.join(sorted(unknown))}, which `signals` does not define")
        return self
