"""Which of an organisation's Datadog metrics are worth a query, and what each one is."""

import re
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import msgspec

from bot.config.providers import DatadogConfig
from bot.providers import limits
from bot.providers.base import CATALOGUE_AGE
from bot.providers.datadog_query import is_plain
from bot.providers.failure import Failure
from bot.providers.http import Http
from bot.providers.protocol import Scope
from bot.providers.series import by_usefulness, guessed
from detectors.frame import Bad, Kind, Series
from detectors.seconds import DAY, HOUR

ACTIVE_WITHIN = 6 * HOUR
METADATA_AGE = DAY
UNITS = {
    "second": "s",
    "millisecond": "ms",
    "byte": "bytes",
    "percent": "percent",
    "fraction": "ratio",
    "core": "cores",
}
_APM_EXTRAS = re.compile(r"trace\..*\.(by_\w+|by\..*|apdex|duration(\..*)?)")
"""They repeat the hits, errors and latency, split another way."""


class _Names(msgspec.Struct):
    metrics: list[str] = []


class _Metadata(msgspec.Struct):
    type: str | None = None
    unit: str | None = None


class Catalogue:
    def __init__(self, http: Http, settings: DatadogConfig) -> None:
        self._http = http
        self._settings = settings
        self._key = f"datadog:{http.url}:{settings.api_key.get_secret_value()}:{settings.app_key.get_secret_value()}"

    def names(self, scope: Scope) -> list[str]:
        """Most useful first: APM's, which show every service, then the paged component's, and Datadog's own last."""
        settings = self._settings
        if not settings.discover or (scope.only and not scope.components):
            return []
        prefixes = tuple(settings.prefixes or ([""] if settings.tags else ["trace."]))
        names = [name for name in self._active(settings.tags) if name.startswith(prefixes) and is_plain(name)]
        names = [name for name in names if not _APM_EXTRAS.fullmatch(name)]
        own = set()
        if len(names) > settings.metric_budget and scope.components and is_plain(scope.components[0]):
            own = set(self._active([*settings.tags, f"{settings.component_tag}:{scope.components[0]}"]))

        def rank(name: str) -> tuple[int, Kind]:
            tiers = (name.startswith("trace."), name in own, not name.startswith("datadog."), True)
            return tiers.index(True), _template(name).kind

        return by_usefulness(sorted(names), rank)

    def describe(self, names: Sequence[str], selection: str) -> list[tuple[str, Series]]:
        """Each metric's query, given its filter and grouping, and its template."""
        with ThreadPoolExecutor(self._settings.concurrency) as pool:
            described = list(pool.map(self._metadata, names))
        found = []
        for name, metadata in zip(names, described, strict=True):
            template = _template(name)
            template = replace(template, unit=UNITS.get(metadata.unit or "", template.unit))
            if metadata.type in ("count", "rate"):
                found.append((f"sum:{name}{selection}.as_count()", template))
            else:
                # Percentiles must be switched on for each distribution, but APM's always have them.
                found.append((f"{'p99' if name.startswith('trace.') else 'avg'}:{name}{selection}", template))
        return found

    def _active(self, tags: Sequence[str]) -> list[str]:
        params = {"from": int(time.time()) - ACTIVE_WITHIN} | ({"tag_filter": " AND ".join(tags)} if tags else {})

        def ask() -> list[str]:
            return self._http.get("/api/v1/metrics", _Names, params).metrics

        return limits.cached(f"{self._key}:names:{tags}", list[str], CATALOGUE_AGE, ask)

    def _metadata(self, name: str) -> _Metadata:
        if name.startswith("trace."):
            return _Metadata("count" if name.endswith((".hits", ".errors")) else "distribution")

        def ask() -> _Metadata:
            try:
                return self._http.get(f"/api/v1/metrics/{name}", _Metadata)
            except Failure as failure:
                if failure.status == 404:
                    return _Metadata()
                raise

        return limits.cached(f"{self._key}:metadata:{name}", _Metadata, METADATA_AGE, ask)


def _template(name: str) -> Series:
    if not name.startswith("trace."):
        return guessed(name)
    span = name.removeprefix("trace.").removesuffix(".hits").removesuffix(".errors")
    if name.endswith(".hits"):
        return Series("", name, kind=Kind.TRAFFIC, title=f"{span} calls")
    measured = Series("", name, bad=Bad.UP, traffic=f"trace.{span}.hits")
    if name.endswith(".errors"):
        return replace(measured, kind=Kind.ERRORS, title=f"{span} errors")
    return replace(measured, kind=Kind.LATENCY, unit="s", title=f"{span} p99 latency")
