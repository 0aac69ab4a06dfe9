"""A bad deploy of payments, among things that look as alarming and are not."""

import numpy as np

from bot.demo.shop import CALLS, METRICS, Shop, describe, key
from bot.investigate.snapshot import Breakdown, Rule, Snapshot
from detectors.case import Case, ChangeEvent
from detectors.frame import Floats, Frame, Ints
from detectors.seconds import DAY

NOW = 1741953480
"""2025-03-14 11:58 UTC."""
STEP, WIDTH = 60, 180
EARLIER_DAYS = (1, 2, 7)
DEPLOY, ONSET, SPREAD, PAGE = 8 * 60, 7 * 60, 5 * 60, 3 * 60
"""Seconds before now."""
FAULTS = (
    ("payments", "latency_p99", ONSET, 20),
    ("payments", "latency_p90", ONSET, 14),
    ("payments", "latency_p50", ONSET, 4),
    ("payments", "errors", ONSET, 12),
    ("payments", "connections", ONSET, 4),
    ("checkout", "errors", SPREAD, 9),
    ("checkout", "latency_p99", SPREAD, 5),
    ("frontend", "requests", SPREAD, 0.69),
)
"""Service, metric, start and factor."""
NEW_VERSION, OLD_VERSION = "v2.31", "v2.30"
NEW_SHARE = 0.6
"""Of payments' requests, as the rollout is not complete."""


def generate(seed: int = 0, now: int = NOW, broken: bool = True) -> Snapshot:
    """With `broken` false, the same three hours with the decoys and the deploys but no fault."""
    rng = np.random.default_rng(seed)
    shop = Shop(rng)
    end = now - now % STEP
    times = end - STEP * np.arange(WIDTH, dtype=np.int64)[::-1]
    age = end - times

    def day(ago: int) -> Frame:
        values = shop.sample(times - ago * DAY)
        # A batch job starts at this time every day, just before the outage.
        values[shop.rows("reports", "cpu"), -10 * 60 // STEP :] *= 6
        return Frame(int(times[0]) - ago * DAY, STEP, values, shop.series)

    frame = day(0)
    _add_decoys(shop, frame.values, age, rng)
    for service, name, start, factor in FAULTS if broken else ():
        frame.values[shop.rows(service, name)] *= factor ** np.clip((start - age) / STEP + 0.8, 0, 1)
    case = Case(
        frame,
        alert_time=end - PAGE,
        alert_series=key("errors", service="checkout"),
        alert_component="checkout",
        alert_lead=120,
        calls=[(caller, callee) for caller, callees in CALLS.items() for callee in callees],
        events=[
            ChangeEvent(end - 25 * 60, "search", "deployed v8.4", version="v8.4"),
            ChangeEvent(end - DEPLOY, "payments", f"deployed {NEW_VERSION}", version=NEW_VERSION),
        ],
        earlier={ago: day(ago) for ago in EARLIER_DAYS},
    )
    splits = [_by_version(frame, name, age, rng) for name in ("errors", "latency_p99")]
    return Snapshot(case, Rule("CheckoutErrors", ">", 0.01), splits)


def _add_decoys(shop: Shop, values: Floats, age: Ints, rng: np.random.Generator) -> None:
    # An earlier incident, larger than this one, that is over.
    values[shop.rows("search", "latency")] *= np.where((age > 70 * 60) & (age < 76 * 60), 40, 1)
    # Memory that climbs and is collected.
    values[shop.rows("indexer", "memory")] *= 1.5 - (age + 300) % 900 / 1800
    # Lone spikes and missed scrapes, anywhere.
    pauses = [row for row, series in enumerate(shop.series) if series.name == "gc_pause"]
    values[pauses] *= np.where(rng.random((len(pauses), len(age))) < 0.005, 8, 1)
    values[:, :-1][rng.random((len(values), len(age) - 1)) < 0.0005] = np.nan


def _by_version(frame: Frame, name: str, age: Ints, rng: np.random.Generator) -> Breakdown:
    """The old version stays as it was, so the new one has all of the change."""
    whole = frame.values[frame.rows[key(name, service="payments")]]
    requests = frame.values[frame.rows[key("requests", service="payments")]]
    share = np.where(age <= ONSET, NEW_SHARE, np.nan)
    old = np.where(age <= ONSET, np.nanmedian(whole) * rng.lognormal(0, 0.08, len(age)), whole)
    new = (whole - (1 - share) * old) / share

    def split(metric_name: str, rows: list[Floats]) -> Frame:
        metric = next(metric for metric in METRICS if metric.name == metric_name)
        series = [describe(metric, "payments", version=version) for version in (OLD_VERSION, NEW_VERSION)]
        return Frame(frame.start, STEP, np.array(rows), series)

    traffic = split("requests", [requests * (1 - np.nan_to_num(share)), requests * share])
    return Breakdown(key(name, service="payments"), "version", split(name, [old, new]), traffic)
