"""The detector bank: every configuration gives each point a signed severity, from that point and earlier ones.

The 14 families are Opprentice's. Its grid of near-identical settings is thinned out, and the room goes to the
watch's own detectors and to shifts measured against the local noise.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from detectors.frame import Floats
from detectors.learning import forecasts, trailing
from detectors.learning.trailing import earlier
from detectors.learning.watched import Watched
from detectors.seconds import DAY, HOUR
from detectors.streaming.multi_bucket import WEIGHTS

Features = NDArray[np.float32]
"""One row a configuration, one column a point."""
Severities = Iterator[tuple[str, Floats]]

JUST_ALARMED = 0
"""The row that is 1 where the unlearned detectors have just opened an alarm."""
LOOKBACK = 22 * DAY
"""How far back the severities of a point reach: three weeks for the weekly pattern, and a day to settle."""
HOUR_POINTS = 12
"""The least that stands in for an hour when the step is long."""
LEAST_SPREAD = 0.03
"""Of the week's mean change from point to point, so that a quiet hour does not make a trivial move huge."""
LARGEST = 1e30
"""Within what 32 bits hold."""
MOST_PARTS = 200
"""A component with more series than this is judged by its health score alone."""


class _Curve:
    def __init__(self, watched: Watched) -> None:
        self.values: Floats = trailing.carried(watched.values).clip(-LARGEST, LARGEST)
        self.day = max(DAY // watched.step, 1)
        self.hour = max(HOUR // watched.step, HOUR_POINTS)
        self.previous = earlier(self.values, 1)
        self.change = self.values - self.previous
        self.floor: Floats = LEAST_SPREAD * trailing.mean(np.abs(self.change), 7 * self.day) + 1 / LARGEST

    @cached_property
    def off_median(self) -> Floats:
        return self.values - trailing.median(self.previous, 15)

    def scaled(self, residual: Floats, width: int) -> Floats:
        """In multiples of its own recent size."""
        return residual / (earlier(trailing.mean(np.abs(residual), width), 1) + self.floor)

    def seasons(self, statistic: Floats, width: int, days: int = 1, count: int = 7) -> Floats:
        """A trailing statistic of `width` points, centred on this time in each of `count` earlier periods."""
        lags = (days * self.day * back - width // 2 for back in range(1, count + 1))
        return np.stack([earlier(statistic, max(lag, 1)) for lag in lags])


def _differences(curve: _Curve) -> Severities:
    yield "threshold", curve.values
    for name, lag in (("slot", 1), ("2 slots", 2), ("3 slots", 3), ("day", curve.day), ("week", 7 * curve.day)):
        yield f"difference/{name}", curve.values - earlier(curve.values, lag)
    yield "difference/second", curve.change - earlier(curve.change, 1)


def _moving_averages(curve: _Curve) -> Severities:
    for width in (5, 10, 30):
        yield f"simple moving average/{width}", curve.values - trailing.weighted(curve.previous, np.ones(width))
    for width in (10, 50):
        weights = np.arange(width, 0.0, -1)
        yield f"weighted moving average/{width}", curve.values - trailing.weighted(curve.previous, weights)
    for width in (3, 10, 30):
        yield f"moving average of differences/{width}", trailing.weighted(np.abs(curve.change), np.ones(width))
    for alpha in (0.02, 0.1, 0.5):
        yield f"EWMA/{alpha}", curve.values - trailing.exponential(curve.previous, alpha)
    for width in (5, 60):
        yield f"moving median/{width}", curve.values - trailing.median(curve.previous, width)


def _seasonal(curve: _Curve) -> Severities:
    smooth = trailing.median(curve.values, 5)
    for period, days, count in (("day", 1, 7), ("week", 7, 3)):
        past = curve.seasons(smooth, 5, days, count)
        for variant, centre, recent in (("", np.mean, trailing.mean), (" MAD", np.median, trailing.median)):
            residual = curve.values - centre(past, axis=0)
            sizes = curve.seasons(recent(np.abs(residual), curve.hour), curve.hour)
            spread = centre(sizes, axis=0) + curve.floor
            yield f"historical average{variant}/{period}", residual
            for width in (1, 3, 8):
                yield f"historical average{variant}/{period}, {width}", trailing.mean(residual, width) / spread
            for width in (10, 60):
                detrended = residual - recent(earlier(residual, 1), width)
                yield f"decomposition{variant}/{period}, {width}", detrended
                yield f"decomposition{variant}/{period}, {width}, scaled", detrended / spread
    # A move that is no larger than those at this time on most days is a scheduled job.
    routine = np.median(curve.seasons(trailing.maximum(np.abs(curve.off_median), 11), 11), axis=0)
    yield "historical average MAD/routine", curve.off_median / (routine + curve.floor)


def _models(curve: _Curve) -> Severities:
    for alpha, beta, gamma in ((0.2, 0.02, 0.2), (0.6, 0.1, 0.4)):
        yield f"Holt-Winters/{alpha}", forecasts.holt_winters(curve.values, curve.day, alpha, beta, gamma)
    for rows, columns in ((10, 3), (30, 5)):
        yield f"SVD/{rows}x{columns}", forecasts.low_rank(curve.values, rows, columns)
    details = forecasts.wavelet_details(curve.values, 5)
    for band, level in (("high", 1), ("middle", 2), ("low", 4)):
        yield f"wavelet/{band}", curve.scaled(details[level], curve.day)
    for name, residual in (("ARIMA", forecasts.arima(curve.values, curve.day)), ("moving median", curve.off_median)):
        yield f"{name}/plain", residual
        yield f"{name}/by the hour", curve.scaled(residual, curve.hour)
        yield f"{name}/by the day", curve.scaled(residual, curve.day)
        last = earlier(residual, 1)
        yield f"{name}/twice running", np.median([residual, last, np.zeros_like(last)], axis=0)


def _shifts(curve: _Curve) -> Severities:
    noise = trailing.mean(np.abs(curve.change), curve.day) + curve.floor
    yield "shift/by the hour", curve.scaled(curve.change, curve.hour)
    yield "shift/by the day", curve.change / noise
    yield "shift/by the level", curve.off_median / (np.abs(curve.values - curve.off_median) + noise)
    for name, width in (("hour", curve.hour), ("day", curve.day)):
        high, low = (sign * earlier(trailing.maximum(sign * curve.values, width), 3) for sign in (1, -1))
        yield f"shift/out of the {name}'s range", (2 * curve.values - high - low) / (high - low + curve.floor)
    daily = np.median(curve.seasons(trailing.mean(curve.values, 11), 11), axis=0)
    for name, values in (("plain", curve.values - curve.values[0]), ("less the daily pattern", curve.values - daily)):
        for before in (12, 40):
            level, square = (trailing.weighted(power, np.ones(before)) for power in (values, values**2))
            spread = np.sqrt((square - level**2).clip(0))
            for after in (1, 2, 4, 7):
                shift = trailing.weighted(values, np.ones(after)) - earlier(level, after + 1)
                yield f"shift/{name}, {after} by {before}", shift / (earlier(spread, after + 1) + noise / 2)
                if before == 12:
                    yield f"shift/{name}, {after}", shift


def _unlearned(watched: Watched) -> Severities:
    deviation = watched.deviation
    opened = np.diff(watched.alarm.astype(float), prepend=0).clip(0)
    yield "watch/just alarmed", trailing.maximum(opened, 3)
    yield "watch/score", np.copysign(np.nan_to_num(watched.score), deviation)
    yield "watch/deviation", deviation
    yield "watch/multi-bucket", trailing.weighted(deviation, WEIGHTS[::-1])
    if watched.parts is not None and len(watched.parts) <= MOST_PARTS:
        for row, part in enumerate(map(trailing.carried, watched.parts)):
            for width in (10, 120):
                yield f"part/{row}, {width}", part - trailing.median(earlier(part, 1), width)


def severities(watched: Watched) -> Severities:
    """Each configuration's name, as `family/setting`, and its severities."""
    yield from _unlearned(watched)
    curve = _Curve(watched)
    for families in (_differences, _moving_averages, _seasonal, _models, _shifts):
        yield from families(curve)


def features(watched: Watched) -> Features:
    return np.stack([np.nan_to_num(row).clip(-LARGEST, LARGEST).astype(np.float32) for _, row in severities(watched)])
