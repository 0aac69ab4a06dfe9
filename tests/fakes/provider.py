"""A provider made of functions of time, which records what it is asked."""

import threading

import numpy as np

from bot.providers.base import BaseProvider
from bot.providers.protocol import Plan, Points, Query, Reply
from bot.providers.series import guessed, series_from


def steady(level, onset=np.inf):
    """Ten times the level after the onset. Its noise depends on the time alone, so every pull agrees."""
    return lambda times: level * (1 + 0.02 * np.sin(times * 12.9898)) * np.where(times > onset, 10, 1)


class ScriptedProvider(BaseProvider):
    """`metrics` maps a name to a list of (labels, function of times). A query's text is the name."""

    stamps = "end"

    def __init__(self, metrics, name="main"):
        self.name, self.metrics = name, metrics
        self.asked = []
        self.failures = {}
        """By name, an exception to raise or an event to wait for."""
        self.paged = None
        self.spare = 0
        self.scope = None
        self._lock = threading.Lock()
        self._running = self.most_running = 0

    def plan(self, scope, window):
        self.scope = scope
        queries = [Query(name, guessed(name), priority) for priority, name in enumerate(self.metrics)]
        return Plan(queries[::-1], spare=self.spare)

    def paged_signal(self, alert):
        return self.paged

    def fetch(self, query, window, timeout):
        with self._lock:
            self.asked.append((query, window))
            self._running += 1
            self.most_running = max(self.most_running, self._running)
        try:
            if isinstance(failure := self.failures.get(query.text), Exception):
                raise failure
            if failure:
                failure.wait(60)
            times = np.arange(window.start, window.end + 1, window.step, dtype=float)
            found = [
                (series_from(query.template, labels, labels.get("service", ""), query.text), function)
                for labels, function in self.metrics.get(query.text, ())
            ]
            return Reply([Points(series, times, function(times)) for series, function in found if series])
        finally:
            with self._lock:
                self._running -= 1
