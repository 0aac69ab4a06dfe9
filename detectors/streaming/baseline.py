"""What is typical of each series now: a slow level, plus its daily or weekly pattern where that predicts better."""

import numpy as np

from detectors.frame import Flags, Floats, Ints
from detectors.seconds import DAY
from detectors.streaming import seasons
from detectors.streaming.compiled import TINY, State, averaged, compiled

FLAT, DAILY, WEEKLY = range(3)
STATE = np.dtype(
    [
        ("count", "i8"),
        ("level", "f8"),
        ("spread", "f8"),
        ("drift", "f8"),
        ("wobble", "f8"),
        ("calm", "f8"),
        ("errors", "f8", (3,)),
        ("pattern", "i8"),
    ]
)
"""`drift` and `wobble` are the recent residuals' mean and spread. `calm` is the spread before an alarm."""
LEAST_MEMORY = 480
"""Points that the level averages over where a day has fewer."""
DRIFT_MEMORY = 24
"""Points that tell where a series has settled."""
BLIP = 4.0
"""Spreads beyond which a point teaches no more, so that blips and incidents stay out of the baseline."""
TRIVIAL = 0.005
"""A move under this share of the level is never news, however still the series has been."""
CLEAR_STEP = 3.0
"""Wobbles."""
NOISIER = 1.5
"""The wobble is from few points, so a smaller rise may be chance."""
CALM_FADING = 0.99
"""A retraining. Limits outlast a few still days, so the way back from an outage is no reason to widen them."""
BETTER = 0.8
"""A richer pattern is used only when its errors are under this share of the simpler one's."""
FAR_BETTER = 0.5
"""Under this share, limits that were learned without the pattern are too wide to keep."""


@compiled
def follow(state: State, past: State, values: Floats, clock: Ints, step: int) -> Floats:
    """The level, the typical value and the usual size of a residual, each from earlier points only."""
    found = np.full((3, *values.shape), np.nan)
    level, typical, spread = found[0], found[1], found[2]
    memory = max(DAY / step, LEAST_MEMORY)
    patterns = np.zeros(3)
    for series in range(len(state)):
        row, errors = state[series], state[series]["errors"]
        for column in range(values.shape[1]):
            value = values[series, column]
            if np.isnan(value):
                continue
            row["count"] += 1
            if row["count"] == 1:
                row["level"] = value
                continue
            level[series, column] = row["level"]
            spread[series, column] = max(row["spread"], (TRIVIAL * abs(row["level"]) + TINY) / BLIP)
            daily, weekly = seasons.expect(past[series], clock[column], step)
            patterns[DAILY] = 0.0 if np.isnan(daily) else daily
            patterns[WEEKLY] = patterns[DAILY] if np.isnan(weekly) else weekly
            seasons.remember(past[series], value - row["level"])

            # By its wobble, a series that was still can come to life.
            most = max(BLIP * spread[series, column], row["wobble"]) if row["count"] > DRIFT_MEMORY else np.inf
            for pattern in range(0 if np.isnan(daily) else 3):
                error = min(abs(value - row["level"] - patterns[pattern]), most + abs(patterns[row["pattern"]]))
                errors[pattern] = averaged(errors[pattern], error, row["count"], 3 * memory)
            typical[series, column] = row["level"] + patterns[row["pattern"]]
            residual = value - typical[series, column]
            clean = min(max(residual, -most), most)
            row["wobble"] = averaged(row["wobble"], abs(residual - row["drift"]), row["count"], DRIFT_MEMORY)
            row["drift"] = averaged(row["drift"], residual, row["count"], DRIFT_MEMORY)
            row["spread"] = averaged(row["spread"], abs(clean), row["count"], memory)
            row["level"] += clean / min(row["count"], 2 * memory)
    return found


def choose_patterns(state: State) -> Floats:
    """Returns the share of its residuals' size that each series keeps: 1, unless the new pattern is far better."""
    flat, daily, weekly = state["errors"].T
    before = np.choose(state["pattern"], state["errors"].T)
    state["pattern"] = np.where(weekly < BETTER * np.minimum(daily, flat), WEEKLY, daily < BETTER * flat)
    after = np.choose(state["pattern"], state["errors"].T)
    kept: Floats = np.divide(after, before, out=np.ones(len(state)), where=after < FAR_BETTER * before)
    state["spread"] *= kept
    state["calm"] *= kept
    return kept


def settle(state: State, alarmed: Flags, settled: Flags) -> Floats:
    """Move the `settled` series to where they now are. Returns how many times as noisy each has become."""
    # Only a clear step explains more noise. A burst of spikes is no reason to accept larger ones.
    stepped = settled & (np.abs(state["drift"]) > CLEAR_STEP * state["wobble"])
    noisier = stepped & (state["calm"] > 0) & (state["wobble"] > NOISIER * state["calm"])
    factors: Floats = np.divide(state["wobble"], state["calm"], out=np.ones(len(state)), where=noisier)
    state["level"][settled] += state["drift"][settled]
    state["drift"][settled] = 0
    state["spread"][settled] = np.maximum(state["wobble"], state["calm"])[settled]
    calm = np.maximum(state["spread"], CALM_FADING * state["calm"])
    state["calm"] = np.where(alarmed & ~settled, state["calm"], calm)
    return factors
