"""From excess to score and alarm. An alarm opens at once and closes after a calm spell, so flapping makes one."""

import numpy as np

from detectors.frame import Flags, Floats, Ints
from detectors.seconds import DAY
from detectors.streaming import scores
from detectors.streaming.compiled import State, compiled

STATE = np.dtype([("wait", "i8"), ("since", "i8"), ("peak", "f8"), ("caution", "f8")])
CALM = 0.6
"""Of the limit."""
CALM_POINTS = 12
"""Missing points do not count: lost data is not recovery."""
AT_LIMIT = 1e-3
"""The tail probability given to a deviation that just reaches its limit: there the second band starts."""
MARGINAL = 1.15
"""An alarm whose excess stays under this is most likely noise: real trouble seldom stops just past the limit."""
MARGINAL_SHARE = 0.5
"""Of the budget. In a heavy tail, the other false alarms go further."""
CAUTION = 0.05
"""Each marginal alarm raises the limits by this share."""
MOST_CAUTION = 0.15
"""Some series really are in trouble daily, and must not talk the watch into silence."""


@compiled
def hold(state: State, excess: Floats, times: Ints, step: int, budget: float) -> tuple[Floats, Flags]:
    """The excess after caution, and whether an alarm is open.

    Caution wears off at the pace of the budget, so it builds up only while a series is overspending.
    """
    tempered, alarm = excess.copy(), np.zeros(excess.shape, np.bool_)
    relief = CAUTION * MARGINAL_SHARE * budget * step / DAY
    for series, column in np.ndindex(excess.shape):
        row = state[series]
        value = tempered[series, column] = excess[series, column] / (1 + row["caution"])
        if row["wait"] == 0 and value > 1:
            row["wait"], row["since"], row["peak"] = CALM_POINTS, times[column], value
        elif row["wait"] > 0 and not np.isnan(value):
            row["wait"], row["peak"] = CALM_POINTS if value > CALM else row["wait"] - 1, max(row["peak"], value)
            if row["wait"] == 0 and row["peak"] < MARGINAL:
                row["caution"] = min(row["caution"] + CAUTION, MOST_CAUTION)
        row["caution"] = max(row["caution"] - relief, 0.0)
        alarm[series, column] = row["wait"] > 0
    return tempered, alarm


def score(excess: Floats, novelty: Floats) -> Floats:
    """Within the limit the tail is taken as normal. Beyond it, it is a power law, in which a series' own record
    counts too: the same outage scores less the second time, but never under 25.

    >>> score(np.array([0.5, 1.0, 2.0, 2.0, 20.0]), np.array([0.5, 1.0, 0.2, 2.0, 20.0])).round()
    array([ 0., 25., 34., 53., 89.])
    """
    beyond = AT_LIMIT / (1 + excess**2 * novelty) ** 3
    return scores.score(np.where(excess > 1, beyond, AT_LIMIT ** np.minimum(excess, 1) ** 2))
