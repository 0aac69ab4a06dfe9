"""A service times its requests from their arrival, so a slow network on the way to it shows only in its callers."""

import numpy as np

from detectors.calls import Calls
from detectors.components import LATENCY, Components
from detectors.frame import Floats

RARELY_CALLED = 0.1
"""With a smaller share of its caller's requests, a callee cannot be what slows them all."""
UNTOUCHED = 0.3
"""The share of the caller's latency evidence under which another component counts as not slow."""
SOLE_CALLER, SHARED = 0.5, 1.0
"""The weights of one caller's word against all its callees, and of the second of several against the one they share."""
MOST_FOLLOWED = 20
"""The slowest callers. The callees of the rest would not be worth naming."""


def uncleared(components: Components, calls: Calls, caller: int) -> list[int]:
    """The callees that show nothing, though a slow way to them would account for the caller's latency."""
    slow = components.by_kind[:, LATENCY] >= UNTOUCHED * components.by_kind[caller, LATENCY]
    return [
        callee
        for callee in sorted(calls.callees.get(caller, ()))
        if not slow[callee]
        and (components.names[caller], callee) not in components.timed_calls
        and not components.requests[callee] < RARELY_CALLED * components.requests[caller]
        and all(slow[other] or not components.timed[other] for other in calls.callers[callee])
    ]


def blame_silent_callees(components: Components, calls: Calls, unexplained: Floats) -> Floats:
    """What each component's callers hold against it, from their latency that nothing else accounts for."""
    slow = unexplained * (components.only_slow & (unexplained > UNTOUCHED * components.by_kind[:, LATENCY]))
    scores = np.zeros(len(slow))
    for caller in np.argsort(-slow, kind="stable")[: min(MOST_FOLLOWED, np.count_nonzero(slow))].tolist():
        callees = uncleared(components, calls, caller)
        for callee in callees:
            others = slow[list(calls.callers[callee] - {caller} - calls.above(caller) - calls.below(caller))]
            shared = SHARED * (slow[caller] + others.max()) if others.max(initial=0) >= UNTOUCHED * slow[caller] else 0
            scores[callee] = max(scores[callee], SOLE_CALLER * slow[caller] / len(callees), shared)
    return scores
