"""The detectors' processor time for a tick and for a scan, and their memory as uptime grows."""

import sys

import numpy as np

from detectors.frame import Frame, Series
from detectors.streaming.monitor import Monitor
from tests.benchmarks.timing import seconds
from tests.detectors.streaming.signals import MONDAY, daily, frame, noise

SERIES, COMPONENTS, WARM_UP, TICKS = 10_000, 500, 1000, 120
TICK_TARGET = 0.05
SCAN_TARGET = 100_000


def ticks():
    series = [Series(f"m{n}", f"m{n}", component=f"c{n % COMPONENTS}") for n in range(SERIES)]
    monitor = Monitor(60)
    for first in range(0, WARM_UP, 100):
        monitor.update(Frame(MONDAY + 60 * first, 60, noise(100, SERIES, first), series))
    before = len(monitor.to_bytes())
    columns = (Frame(MONDAY + 60 * n, 60, noise(1, SERIES, n), series) for n in range(WARM_UP, WARM_UP + TICKS))
    took = [seconds(monitor.update, column) for column in columns]
    median, slowest = np.median(took), max(took)
    print(f"a tick of {SERIES:,} series: median {median * 1000:.0f} ms, slowest {slowest * 1000:.0f} ms")
    print(f"retraining them: {seconds(monitor.retrain) * 1000:.0f} ms")
    after = len(monitor.to_bytes())
    print(f"state: {before / SERIES / 1000:.1f} kB a series, and {after - before} bytes more after {TICKS} ticks")
    return median < TICK_TARGET and after == before


def scan(name, values, step):
    rate = values.size / seconds(Monitor(step).update, frame(values, step))
    print(f"scan, {name}: {rate:,.0f} points a second")
    return rate >= SCAN_TARGET


def main():
    Monitor(60).update(frame(noise(2000, 2)))  # Compiles, or loads what was compiled.
    met = [
        ticks(),
        scan("one series of a million minutes", daily(1_000_000), 60),
        scan("one series of 100,000 hours", daily(100_000, 24), 3600),
        scan("1,000 series of 2,000 minutes", noise(2000, 1000), 60),
    ]
    sys.exit(0 if all(met) else "a target was missed")


if __name__ == "__main__":
    main()
