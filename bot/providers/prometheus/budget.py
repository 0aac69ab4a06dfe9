"""How much of the server the bot may use, in stored series read over the usual window."""

import math

from bot.investigate.span import USUAL_HISTORY
from bot.providers import limits
from bot.providers.protocol import Window

BUDGETS_A_MINUTE = 5
"""All incidents together may scan this many investigations' worth."""
COUNTED_FOR_ONE = 20
"""Counting reads one sample of a series, which takes Prometheus a twentieth of the time that the window does."""
COUNTING_SHARE = 0.25
"""Of an investigation's budget, the most that goes to series that are not in the catalogue yet."""
DRILLING_SHARE = 0.1
"""Of the budget, kept for breaking the top findings down by label."""


class SharedBudget:
    """What all of the bot's processes have scanned of one server in the last minute."""

    def __init__(self, server: str, series_budget: int) -> None:
        self._limit = BUDGETS_A_MINUTE * series_budget
        self._key = f"scans:{server}:{self._limit}"

    def take(self, cost: int) -> bool:
        return limits.spend(self._key, cost, self._limit, 60)


def cost_of_reading(series: int, window: Window) -> int:
    """A refresh reads little of each series, and pays as little."""
    return math.ceil(series * min(1, (window.end - window.start + window.step) / USUAL_HISTORY))


def cost_of_counting(series: int) -> int:
    return math.ceil(series / COUNTED_FOR_ONE)
