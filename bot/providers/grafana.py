"""Grafana's annotations, as change events. It has no series."""

import time
from collections.abc import Sequence

import msgspec

from bot.config import Config
from bot.config.providers import GrafanaConfig
from bot.providers.annotations import change_event
from bot.providers.base import BaseProvider
from bot.providers.http import Http
from bot.providers.protocol import Check, Scope, Surroundings, Window
from detectors.case import ChangeEvent
from detectors.seconds import DAY

LIMIT = 1000
"""The API has no paging, and gives 100 unless told."""
CHECKED_DAYS = 7


class _Annotation(msgspec.Struct):
    time: int
    text: str = ""
    tags: list[str] | None = None


class GrafanaProvider(BaseProvider):
    def __init__(self, name: str, settings: GrafanaConfig, config: Config) -> None:
        self.name = name
        self._tags = settings.tags
        headers = {"Authorization": f"Bearer {settings.token.get_secret_value()}"}
        self._http = Http(name, settings.url, headers=headers, ca_file=settings.ca_file)

    def surroundings(self, scope: Scope, window: Window) -> Surroundings:
        return Surroundings(events=self._events(window.start, window.end + window.step))

    def check(self) -> Sequence[Check]:
        now = int(time.time())
        count = len(self._events(now - CHECKED_DAYS * DAY, now))
        return [Check(self.name, True, f"{count} annotations tagged {' or '.join(self._tags)} in {CHECKED_DAYS} days")]

    def _events(self, start: int, end: int) -> list[ChangeEvent]:
        # Without `type`, alerts' changes of state are mixed in; without `matchAny`, every tag is required.
        params = {"from": start * 1000, "to": end * 1000, "tags": self._tags, "matchAny": True, "type": "annotation"}
        found = self._http.get("/api/annotations", list[_Annotation], {**params, "limit": LIMIT})
        return [change_event(each.time // 1000, each.text, each.tags or (), self.name) for each in found]
