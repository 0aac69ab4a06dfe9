"""What a few stored samples tell: how often metrics are scraped, which are counters, and how fresh the data is."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import islice

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bot.providers.prometheus import promql
from bot.providers.prometheus.api import Api
from bot.providers.prometheus.catalogue import Catalogue, Slice
from detectors.frame import Floats
from detectors.seconds import DAY

MAX_SERIES, MAX_METRICS = 1000, 200
SECONDS = 900
"""Enough to tell an interval of five minutes, and a counter from a gauge."""
MAX_HISTORY_SERIES = 50
"""For the one read of the whole window."""
MAX_EXTRA_PROBES = 3
"""For jobs that have no small metric."""
MISSED_SCRAPES = 2
"""This many of a series' longest gaps are put down to accidents. A rate's range must span all the others."""
LEAST_RISES = 5
"""Rises without a fall, before a metric of no declared type is taken for a counter."""
SUSTAINED_GAPS = 4
"""Long gaps in a row that are a slower pace, and no outage."""
MAX_WITNESSES = 5
"""Metrics that are asked for their newest sample, where there is no `up`."""
RECENT = 30 * DAY
CLOCK_TOLERANCE = 0.05
"""A scrape is stamped a little before or after the clock in it is read."""
OVERDUE = 1.1
"""Intervals after the last sample at which Prometheus stops extrapolating, and every rate starts to sag."""


def probe(api: Api, catalogue: Catalogue, counted: Mapping[str, str], start: int, at: int) -> None:
    """Read the samples of the smallest of these selectors. The others are scraped as often as their jobs are."""
    live = sorted(filter(catalogue.size, counted), key=catalogue.size)
    affordable = int((np.cumsum([catalogue.size(selector) for selector in live]) <= MAX_SERIES).sum())
    probed = {counted[selector] for selector in live[: min(affordable, MAX_METRICS)]} | (catalogue.metrics & {"up"})
    by_job = _read(api, catalogue, promql.any_metric(sorted(probed)), at) if probed else {}
    spare = MAX_EXTRA_PROBES
    for selector in live:
        metric, slices = counted[selector], catalogue.slices[selector]
        if metric in probed and metric in catalogue.intervals:
            continue
        unknown = [part for part in slices if part.labels.get("job", "") not in by_job]
        if unknown and spare and metric not in probed:
            spare -= 1
            by_job |= _read(api, catalogue, smallest_part(metric, unknown), at)
        if paces := [by_job[job] for part in slices if (job := part.labels.get("job", "")) in by_job]:
            catalogue.intervals[metric] = max(paces)
    if live:
        metric = counted[live[0]]
        whole = catalogue.size(live[0]) <= MAX_HISTORY_SERIES
        selector = live[0] if whole else smallest_part(metric, catalogue.slices[live[0]])
        _allow_for_coarser_history(api, catalogue, selector, metric, start, at)


def heartbeats(catalogue: Catalogue) -> list[str]:
    """Cheap metrics that have samples whenever the store is getting any."""
    if catalogue.slices.get("up"):
        return ["up"]
    counted = catalogue.whole_metrics()
    # Those that most components have, so that one outage does not silence them all.
    widest = sorted(counted, key=lambda metric: -len(counted[metric]))
    small = (metric for metric in widest if catalogue.size(promql.selector(metric)) <= MAX_SERIES)
    return list(islice(small, MAX_WITNESSES)) or widest[:1]


def stalled_at(api: Api, catalogue: Catalogue, at: int) -> int | None:
    """The time of the newest sample, if everything stops in the minutes before `at`: the store is running behind."""
    witnesses = heartbeats(catalogue)
    if not witnesses:
        return None
    query = promql.tagged({metric: f"max(timestamp({promql.selector(metric)}))" for metric in witnesses})
    newest = max((sample.value[1] for sample in api.instant(query, at)), default=at)
    return int(newest) if at - newest > OVERDUE * catalogue.interval(witnesses) + 1 else None


def smallest_part(metric: str, slices: Sequence[Slice]) -> str:
    owner = min(slices, key=lambda part: part.series).labels
    return promql.selector(metric, promql.equal_to(owner))


def _allow_for_coarser_history(api: Api, catalogue: Catalogue, selector: str, metric: str, start: int, at: int) -> None:
    """A store that thins out old samples does so for every metric, and a range too short for them finds no baseline."""
    sustained = [
        sliding_window_view(np.diff(points[:, 0]), SUSTAINED_GAPS).min(axis=1).max()
        for _, points in api.stored(selector, at, at - start)
        if len(points) > SUSTAINED_GAPS
    ]
    coarsest = round(max(sustained, default=0))
    if coarsest > OVERDUE * catalogue.interval([metric]):
        catalogue.coarsest = max(coarsest, catalogue.coarsest)


def _read(api: Api, catalogue: Catalogue, selector: str, at: int) -> dict[str, int]:
    """Notes each metric's interval and whether it only rises, and returns each job's interval."""
    gaps, rises, falls = defaultdict(list), set(), set()
    for carried, points in api.stored(selector, at, SECONDS):
        if len(points) > 1:
            metric, steps = carried.get("__name__", ""), points[1:] - points[:-1]
            ordered = np.sort(steps[:, 0])
            gaps[metric, carried.get("job", "")].append(ordered[max(len(ordered) - 1 - MISSED_SCRAPES, 0)])
            if metric not in rises and (steps[:, 1] > 0).sum() >= LEAST_RISES:
                rises.add(metric)
            if _tells_time(points, steps):
                catalogue.clocks.add(metric)
            # A counter's reset takes it most of the way to zero.
            if metric not in falls and ((steps[:, 1] < 0) & (points[1:, 1] > points[:-1, 1] / 10)).any():
                falls.add(metric)
    catalogue.rising |= rises - falls
    by_job: dict[str, int] = {}
    for (metric, job), found in gaps.items():
        interval = max(1, round(float(np.quantile(found, 0.9, method="higher"))))
        catalogue.intervals[metric] = max(interval, catalogue.intervals.get(metric, 0))
        if ":" not in metric:  # a recording rule keeps its own pace
            by_job[job] = max(interval, by_job.get(job, 0))
    return by_job


def _tells_time(points: Floats, steps: Floats) -> bool:
    """It holds a recent date, in seconds or milliseconds, or gains a second every second."""
    now, value = points[-1]
    dated = any(abs(value / scale - now) < RECENT for scale in (1, 1000))
    return dated or bool((abs(steps[:, 1] / steps[:, 0] - 1) <= CLOCK_TOLERANCE).all())
