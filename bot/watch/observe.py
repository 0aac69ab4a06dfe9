"""Showing a monitor new columns, and keeping what people may ask about afterwards."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence

import numpy as np
from msgspec import structs

from bot.incidents.mutes import covers
from bot.store.models import Mute
from bot.watch.feed import as_pulled
from bot.watch.outlook import Latest, Outlook
from bot.watch.state import unsaved_columns
from detectors.frame import Frame, Series
from detectors.streaming.monitor import Monitor
from detectors.streaming.readings import Readings

KEPT_COLUMNS = 360  # of health scores: the width of their chart


def observe(monitor: Monitor, outlook: Outlook, frame: Frame, mutes: Sequence[Mute]) -> tuple[Outlook, Readings]:
    series = {one.series.key: one.series for one in outlook.latest} | {one.key: one for one in frame.series}
    muted = _muted(series.values(), mutes)
    readings = monitor.update(frame, muted)
    if not len(readings.times):
        return outlook, readings

    # After a crash the monitor may be older than the outlook, and reads some columns again.
    past = bisect_left(outlook.times, readings.times[0])
    earlier = {one.series.key: one.values for one in outlook.latest if past == len(outlook.times)}
    known, kept = series.keys() & monitor.keys, unsaved_columns(monitor)
    columns = [each[:, -1].tolist() for each in (readings.typical, readings.contribution, readings.silent)]
    latest = [
        Latest(series[key], (earlier.get(key, []) + values)[-kept:], typical, contribution, silent, key in muted)
        for key, values, typical, contribution, silent in zip(
            readings.keys, readings.actual[:, -kept:].tolist(), *columns, strict=True
        )
        if key in known
    ]
    unknown = [math.nan] * past
    health = {
        component: (outlook.health.get(component, unknown)[:past] + scores[-KEPT_COLUMNS:].tolist())[-KEPT_COLUMNS:]
        for component, scores in zip(readings.components, readings.health, strict=True)
    }
    times = (outlook.times[:past] + readings.times[-KEPT_COLUMNS:].tolist())[-KEPT_COLUMNS:]
    return structs.replace(outlook, latest=latest, times=times, health=health), readings


def replay(monitor: Monitor, outlook: Outlook, mutes: Sequence[Mute]) -> None:
    """Bring a stored monitor up to the last tick without a pull, if the outlook holds all that it has missed."""
    if not (monitor.last and outlook.latest):
        return
    missed = (outlook.times[-1] - monitor.last) // monitor.step
    if 0 < missed <= max(len(one.values) for one in outlook.latest):
        values = np.array([([math.nan] * missed + one.values)[-missed:] for one in outlook.latest])
        series = [one.series for one in outlook.latest]
        monitor.update(Frame(monitor.last + monitor.step, monitor.step, values, series), _muted(series, mutes))


def _muted(series: Iterable[Series], mutes: Sequence[Mute]) -> set[str]:
    named = {name for mute in mutes for name in mute.metrics}
    return {one.key for one in series if one.name in named and any(covers(mute, as_pulled(one)) for mute in mutes)}
