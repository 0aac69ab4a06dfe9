"""A summary with its chart from a real Prometheus, against the bare fetch of the same data; then a refresh.

Run: python -m tests.benchmarks.bench_pull [SERIES]
"""

import gc
import os
import resource
import statistics
import sys
import tempfile
import time
from pathlib import Path

import httpx
import numpy as np
from msgspec.structs import replace

from bot.alerts.alert import Alert
from bot.config import Config
from bot.investigate.charts.timeline import timeline_chart
from bot.investigate.pull import pull
from bot.investigate.request import Request
from bot.investigate.summary import summarise
from bot.providers.limits import DIRECTORY_VARIABLE
from bot.tasks.workers import COLLECT_AFTER_OBJECTS
from tests.servers.prometheus import prometheus_server

POINTS, STEP = 360, 30
REFRESH_AFTER = 60
RUNS = 5
AHEAD = 60
METRICS = [f"shop_{part}_{measure}" for part in ("api", "db", "cache", "queue", "auth") for measure in (
    "latency_seconds", "memory_bytes", "connections", "backlog")]  # fmt: skip


def gauges(count, end, ahead=0):
    """One series for each service and metric, so that nothing rolls up and both sides move the same data.

    The outage goes on for `ahead` more points, for a benchmark that runs on the real clock.
    """
    random = np.random.default_rng(0)
    times = end + STEP * np.arange(-POINTS - 1, ahead + 1)
    for service in range(count // len(METRICS)):
        for name in METRICS:
            values = random.uniform(1, 100) * random.normal(1, 0.03, len(times))
            values[-20 - ahead :] *= 8 if service == 7 and "latency" in name else 1
            yield name, {"service": f"svc-{service}"}, times, values


def bare_fetch(url, end, *, keep):
    """Seconds to fetch the same data without decoding it: into memory, or thrown away as it comes."""
    form = {"query": '{__name__=~"shop_.+"}', "start": end - (POINTS - 1) * STEP, "end": end, "step": STEP}
    options = {"data": form, "headers": {"Accept-Encoding": "identity"}, "timeout": 600}
    began = time.perf_counter()
    with httpx.stream("POST", f"{url}/api/v1/query_range", **options) as reply:
        assert reply.raise_for_status().read() if keep else sum(map(len, reply.raise_for_status().iter_raw()))
    return time.perf_counter() - began


def investigate(config, request, previous=None):
    """The snapshot, and the seconds until it was pulled and until the chart was drawn."""
    began = time.perf_counter()
    snapshot = pull(config, request, previous)
    pulled = time.perf_counter() - began
    report = summarise(snapshot)
    timeline_chart(snapshot, report, config.timezone)
    assert (report.suspects[0].component, report.unseen) == ("svc-7", []), (report.headline, report.unseen)
    return snapshot, pulled, time.perf_counter() - began


def measure(url, end, folder):
    config = Config(providers={"prom": {"type": "prometheus", "url": url}}, deadline="10m")
    at = end - REFRESH_AFTER
    rule = {"expression": "shop_api_latency_seconds > 100", "language": "promql"}
    alert = Alert(sender="alertmanager", key="1", name="Slow", started=at, labels={"service": "svc-7"}, **rule)
    request = Request(at=at, until=at, alerts=[alert])
    runs = []
    gc.freeze()  # as a worker does
    gc.set_threshold(COLLECT_AFTER_OBJECTS)
    for run in range(RUNS + 1):
        os.environ[DIRECTORY_VARIABLE] = str(folder / f"cache-{run}")
        snapshot, *first = investigate(config, request)
        again = investigate(config, replace(request, until=end), snapshot)[1:]
        runs.append((*first, *again))
        del snapshot
    # The first run loads the libraries, as a worker has before any page comes.
    pulled, first, pulled_again, again = (statistics.median(column) for column in zip(*runs[1:], strict=True))
    print(f"first    {first:5.2f} s (pull {pulled:.2f}); medians of {RUNS} runs")
    print(f"refresh  {again:5.2f} s (pull {pulled_again:.2f})  {first / again:.1f}x faster (target: at least 3)")
    print(f"memory   {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:5.2f} GB at most")
    for keep, name in ((True, "into memory"), (False, "thrown away")):
        bare = statistics.median(bare_fetch(url, at, keep=keep) for _ in range(RUNS))
        print(f"bare fetch, {name} {bare:5.2f} s: the first takes {first / bare:.1f}x (target: at most 2.5)")


def main(count):
    end = int(time.time()) // STEP * STEP - 2 * STEP
    with tempfile.TemporaryDirectory() as scratch, prometheus_server(Path(scratch), gauges(count, end)) as server:
        measure(server.url, end, Path(scratch))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10_000)
