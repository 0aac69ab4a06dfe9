"""From a webhook to the summary with its chart in Slack, through a real `serve`, against the bare fetch of its data.

Each run has a new `serve`, database and cache. Run: python -m tests.benchmarks.bench_summary [SERIES]
"""

import os
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from bot.providers.limits import DIRECTORY_VARIABLE
from tests.benchmarks.bench_pull import STEP, bare_fetch, gauges
from tests.fakes.slack import FakeSlack
from tests.servers.bot import Serve
from tests.servers.process import eventually
from tests.servers.prometheus import prometheus_server

RUNS = 5
AHEAD = 10 * STEP
"""The data reaches this far into the future, for the benchmark to run in."""


def first_summary(folder, url):
    """Seconds until the words, and until the chart as well."""
    os.environ[DIRECTORY_VARIABLE] = str(cache := folder / "cache")
    with FakeSlack() as slack, Serve(folder, slack, url, deadline="5m") as bot:
        bot.ready()
        eventually(lambda: bot.metric('whatchanged_task_runs_total{outcome="done",task="catalogue"}'), 600)
        eventually(lambda: not bot.metric("whatchanged_running_tasks"))
        shutil.rmtree(cache)

        def blocks():
            return [block["type"] for one in slack.messages() if "at svc-7" in one["text"] for block in one["blocks"]]

        began = time.perf_counter()
        bot.alerts(time.time(), {"alertname": "Slow", "service": "svc-7"})
        eventually(blocks, 600, pause=0.01)
        words = time.perf_counter() - began
        eventually(lambda: "image" in blocks(), pause=0.01)
        return words, time.perf_counter() - began


def main(count):
    end = int(time.time()) // STEP * STEP + AHEAD
    with tempfile.TemporaryDirectory() as scratch, prometheus_server(Path(scratch), gauges(count, end)) as server:
        runs = []
        for run in range(RUNS):
            bare = (bare_fetch(server.url, end, keep=keep) for keep in (True, False))
            runs.append((*first_summary(Path(scratch, str(run)), server.url), *bare))
            print("words {:.2f} s, with chart {:.2f} s; bare fetch {:.2f} s, thrown away {:.2f} s".format(*runs[-1]))
    _, whole, kept, discarded = map(statistics.median, zip(*runs, strict=True))
    print(f"median {whole:.2f} s: {whole / kept:.1f}x the bare fetch (target: at most 2.5)")
    print(f"{whole / discarded:.1f}x a fetch that is thrown away as it comes")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10_000)
