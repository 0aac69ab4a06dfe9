import pytest

from tests.bot.investigate.scripted import ONSET, of
from tests.fakes.provider import ScriptedProvider, steady


@pytest.fixture
def providers(monkeypatch):
    latency = [of("pay", steady(0.1, ONSET)), of("cart", steady(0.1)), of("pay", steady(9, ONSET), env="staging")]
    metrics = {"latency": latency, "requests": [of("pay", steady(50))], "widgets": [of("cart", steady(3))]}
    providers = [ScriptedProvider(metrics)]
    for module in ("pull", "lookup"):
        monkeypatch.setattr(f"bot.investigate.{module}.open_providers", lambda config: providers)
    return providers


@pytest.fixture
def main(providers):
    return providers[0]
