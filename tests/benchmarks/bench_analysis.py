"""From a frame to its report, against BARO's ranking of the same data (`pip install fse-baro`), in CPU seconds."""

import resource
from importlib.util import find_spec

import numpy as np

from bot.investigate.snapshot import Snapshot
from bot.investigate.summary import summarise
from detectors.case import Case
from detectors.frame import Frame
from tests.benchmarks.timing import seconds
from tests.detectors.fleet import START, series

WIDTH, SINCE, A_SERVICE = 360, 20, 20
NAMES = ["latency_p99", "error_ratio", "cpu", "requests", "memory_bytes"]


def outage(count, broken):
    values = np.random.default_rng(0).lognormal(-6, 0.1, (count, WIDTH))
    values[:broken, -SINCE:] *= 5
    labels = [series(NAMES[row % 5], f"s{row // A_SERVICE}", labels={"pod": str(row // 5)}) for row in range(count)]
    calls = [(f"s{callee // 3}", f"s{callee}") for callee in range(1, count // A_SERVICE)]
    frame = Frame(START, 60, values, labels)
    return Case(frame, frame.end, labels[0].key, calls=calls)


def ours(count, broken):
    snapshot = Snapshot(outage(count, broken))
    took = seconds(summarise, snapshot, runs=3)
    print(f"{count:,} x {WIDTH}, {broken:,} changed: {took:.2f} s")
    return took


def baro(case):
    import pandas as pd
    from baro.root_cause_analysis import robust_scorer

    table = pd.DataFrame(case.frame.values.T, columns=list(case.frame.rows))
    table.insert(0, "time", case.frame.times)
    return seconds(lambda: robust_scorer(table, inject_time=case.frame.times[-SINCE]))


def main():
    small = ours(10_000, 200)
    ours(10_000, 10_000)
    large = ours(100_000, 2_000)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"Ten times the series: {large / small:.1f}x the time (target 12x), {peak:.2f} GB at most (target 2)")
    if find_spec("baro"):
        reference = baro(outage(10_000, 200))
        print(f"BARO: {reference:.2f} s, {reference / small:.0f}x ours (target 20x)")
    else:
        print("BARO is not installed.")


if __name__ == "__main__":
    main()
