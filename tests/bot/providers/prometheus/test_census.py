import pytest

from bot.providers.failure import slow
from bot.providers.prometheus.api import Sample
from bot.providers.prometheus.budget import BUDGETS_A_MINUTE, COUNTED_FOR_ONE, SharedBudget
from bot.providers.prometheus.census import FIRST_BATCH, MAX_FAILURES, Census, Effort

METRICS = [f"metric_{number}" for number in range(500)]


class Server:
    """Each metric costs one to count. After `answers` batches, it times out."""

    identity = "server"

    def __init__(self, answers):
        self.answers, self.asked = answers, 0

    def metric_names(self, start, end):
        return METRICS

    def label_names(self, start, end):
        return []

    def metric_types(self):
        return {}

    def instant(self, query, at, timeout):
        self.asked += 1
        if self.asked > self.answers:
            raise slow("prom")
        named = [name for name in METRICS if f"{name}|" in query.replace('"', "|")]
        return [Sample({"__name__": name, "n__": "1"}, (at, COUNTED_FOR_ONE)) for name in named]


def counted(api, seconds=120, cost=1000, budget=1000):
    census = Census(api, 0, 3600, Effort(seconds, cost), SharedBudget(api.identity, budget))
    census.count((name, name) for name in METRICS)
    return census


def test_a_struggling_server_is_left_alone_and_its_metrics_are_not_written_off():
    api = Server(answers=1)
    assert counted(api).catalogue.too_large == set()
    assert api.asked == 1 + MAX_FAILURES


@pytest.mark.parametrize("limit", [{"seconds": 0}, {"cost": FIRST_BATCH - 1}, {"budget": 1}])
def test_counting_stops_with_the_batch_that_passes_a_limit(limit):
    census = counted(Server(answers=100), **limit)
    assert len(census.catalogue.slices) == census.cost == FIRST_BATCH


def test_counting_is_taken_from_what_all_incidents_share():
    budget = len(METRICS) // BUDGETS_A_MINUTE
    assert len(counted(Server(answers=100), budget=budget).catalogue.slices) == len(METRICS)
    assert not SharedBudget(Server.identity, budget).take(1)
