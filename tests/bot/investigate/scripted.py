"""The times, series and config of the tests that ask a scripted provider."""

from bot.config import Config
from tests.bot.configs import NOWHERE

PAGE = 1_750_000_200
ONSET = PAGE - 300


def of(service, function, env="prod"):
    return {"service": service, "env": env}, function


def key(name, service):
    return f'{name}{{env="prod",service="{service}"}}'


def config(**more):
    return Config(providers={"main": {"type": "prometheus", "url": NOWHERE}}, **{"deadline": "90s", **more})
