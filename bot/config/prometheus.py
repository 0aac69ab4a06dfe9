"""A provider of type `prometheus`."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, HttpUrl, SecretStr, StringConstraints, model_validator

from bot.config.section import Duration, Section

HeaderName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_.-]+$")]


class PrometheusConfig(Section):
    """Prometheus, VictoriaMetrics, Thanos or Mimir."""

    type: Literal["prometheus"]
    url: HttpUrl
    link_url: HttpUrl | None = None
    username: str | None = None
    password: SecretStr | None = None
    bearer_token: SecretStr | None = None
    headers: dict[HeaderName, SecretStr] = Field(default_factory=dict)
    """For a tenant: `X-Scope-OrgID` (Mimir) or `THANOS-TENANT`."""
    ca_file: Path | None = None
    discover: bool = True
    """False leaves only the curated signals."""
    concurrency: int = Field(default=4, ge=1, le=64)
    series_budget: int = Field(default=120_000, ge=1)
    """Stored series that one investigation may scan."""
    delay: Duration = 2
    """How long samples take to arrive. A store that is written to remotely may need 30s or more."""
    packs: list[Path] = Field(default_factory=list)
    """Signal packs of your own."""

    @model_validator(mode="after")
    def one_way_to_sign_in(self) -> Self:
        if self.password and not self.username:
            raise ValueError("password needs a username")
        if self.username and self.bearer_token:
            raise ValueError("give username and password, or bearer_token, not both")
        return self
