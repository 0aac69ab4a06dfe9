"""Asks a provider for everything that it plans, as an investigation does."""

from bot.alerts.alert import Alert
from bot.config import Config
from bot.providers.prometheus import PrometheusProvider
from bot.providers.protocol import Scope
from tests.bot.configs import prometheus_at


def config_for(url, signals=(), **settings):
    return Config.model_validate({"providers": prometheus_at(url, **settings), "signals": list(signals)})


def provider_for(url, signals=(), **settings):
    config = config_for(url, signals, **settings)
    return PrometheusProvider("prom", config.providers["prom"], config)


def fetch_all(provider, window, scope=None):
    queries = provider.plan(scope or Scope(), window).queries
    return [points for query in queries for points in provider.fetch(query, window, 60).points]


def fetch_alone(provider, series, window):
    """By the series' own query."""
    (points,) = provider.fetch(provider.narrow(series), window, 60).points
    return points


def alert_on(expression, started, labels=None, name="Page"):
    rule = {"expression": expression, "language": "promql" if expression else ""}
    return Alert(sender="alertmanager", key="k", name=name, started=started, labels=labels or {}, **rule)


def one(found, component, name, **labels):
    (points,) = [
        points
        for points in found
        if (points.series.component, points.series.name) == (component, name)
        and labels.items() <= points.series.labels.items()
    ]
    return points
