"""What the providers that discover metrics by name share, and the protocol's answers where they have none."""

import time
from collections.abc import Sequence
from typing import Literal, TypeVar

from bot.alerts.alert import Alert
from bot.providers.failure import Failure
from bot.providers.protocol import Check, PagedSignal, Plan, Query, Reply, Scope, Surroundings, Window
from detectors.frame import Series
from detectors.seconds import HOUR

T = TypeVar("T")

CATALOGUE_AGE = 600
"""Seconds for which a list of metrics is reused."""


class BaseProvider:
    name: str
    stamps: Literal["start", "end"] = "start"
    delay = 0
    concurrency = 1

    def step_for(self, start: int, end: int, wanted: int) -> int:
        return wanted

    def plan(self, scope: Scope, window: Window) -> Plan:
        return Plan(())

    def fetch(self, query: Query, window: Window, timeout: float) -> Reply:
        return Reply(())

    def surroundings(self, scope: Scope, window: Window) -> Surroundings:
        return Surroundings()

    def paged_signal(self, alert: Alert) -> PagedSignal | None:
        return None

    def firing(self, at: int) -> Sequence[Alert]:
        return ()

    def narrow(self, series: Series) -> Query:
        return Query(series.query, series)

    def breakdowns(self, series: Series, window: Window) -> Sequence[Query]:
        return ()

    def link(self, series: Series, window: Window) -> str:
        return ""

    def refresh(self) -> None:
        pass

    def check(self) -> Sequence[Check]:
        return ()


class Unusable(BaseProvider):
    """Stands in for a provider that could not be set up, so that it costs only its own series."""

    def __init__(self, name: str, failure: Failure) -> None:
        self.name = name
        self._failure = failure

    def plan(self, scope: Scope, window: Window) -> Plan:
        raise self._failure

    def fetch(self, query: Query, window: Window, timeout: float) -> Reply:
        raise self._failure

    def check(self) -> Sequence[Check]:
        raise self._failure


def within_budget(provider: str, metrics: Sequence[T], budget: int) -> tuple[Sequence[T], list[str], int]:
    """The first metrics, a phrase for the rest, and the budget that remains."""
    budget = max(budget, 0)
    over = len(metrics) - budget
    left_out = [f"{over:,} of {provider}'s {len(metrics):,} metrics (over its metric_budget)"] if over > 0 else []
    return metrics[:budget], left_out, max(-over, 0)


def unconfigured(provider: str, setting: str) -> Plan:
    """So that a provider which was given nothing to look for does not seem to have been checked."""
    return Plan((), [f"{provider}'s metrics (it has no `{setting}` and no signals)"])


def plan_check(provider: BaseProvider, fix: str) -> Check:
    now = int(time.time())
    plan = provider.plan(Scope(), Window(now - HOUR, now, 60))
    if not plan.queries:
        return Check(provider.name, False, "it answers, but no metrics were found", fix)
    left_out = "".join(f"; left out: {phrase}" for phrase in plan.left_out)
    return Check(provider.name, True, f"each investigation sends {len(plan.queries):,} queries{left_out}")
