"""From a webhook to the summary with its chart in Slack, through a real `serve`, against the bare fetch of its data.

Each run has a new `serve`, database and cache. Run: python -m tests.benchmarks.bench_summary [SERIES]
"""

import os
import re
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from bot.providers.limits import DIRECTORY_VARIABLE
from tests.benchmarks.bench_pull import AHEAD, RUNS, STEP, bare_fetch, gauges
from tests.fakes.slack import FakeSlack
from tests.servers.bot import Serve
from tests.servers.process import eventually
from tests.servers.prometheus import prometheus_server


def peak_gigabytes(bot):
    """Of the largest worker."""
    workers = [line["pid"] for line in bot.logged() if line["message"] == "started a worker process"]
    status = "".join(Path(f"/proc/{pid}/status").read_text() for pid in workers)
    return max(map(int, re.findall(r"VmHWM:\s*(\d+)", status))) / 2**20


def first_summary(folder, url):
    """Seconds until the summary shows its chart, and from a click on Refresh until its edit; then the peak memory."""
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
        eventually(lambda: "image" in blocks(), 600, pause=0.01)
        whole = time.perf_counter() - began
        eventually(lambda: not bot.metric("whatchanged_running_tasks"), 600)
        (summary,) = slack.messages()
        edits, began = summary["edits"], time.perf_counter()
        slack.click(summary, "Refresh")
        eventually(lambda: summary["edits"] > edits, 600, pause=0.01)
        again = time.perf_counter() - began
        eventually(lambda: not bot.metric("whatchanged_running_tasks"), 600)
        return whole, again, peak_gigabytes(bot)


def measure(url, folder):
    runs = []
    for run in range(RUNS):
        bare = [bare_fetch(url, int(time.time()) // STEP * STEP, keep=keep) for keep in (True, False)]
        runs.append((*first_summary(folder / str(run), url), *bare))
        print("first {:.2f} s, Refresh {:.2f} s, {:.2f} GB; bare fetch {:.2f} s, discarded {:.2f} s".format(*runs[-1]))
    first, again, _, kept, discarded = map(statistics.median, zip(*runs, strict=True))
    print(f"medians: first {first:.2f} s, Refresh {again:.2f} s: {first / again:.1f}x faster (target: at least 3)")
    print(f"the first takes {first / kept:.1f}x the bare fetch's {kept:.2f} s (target: at most 2.5)")
    print(f"and {first / discarded:.1f}x the {discarded:.2f} s of one that is thrown away as it comes")


def main(count):
    series = gauges(count, int(time.time()) // STEP * STEP, AHEAD)
    with tempfile.TemporaryDirectory() as scratch, prometheus_server(Path(scratch), series) as server:
        measure(server.url, Path(scratch))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10_000)
