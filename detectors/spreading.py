"""Latency and errors travel up to callers; trouble with resources stays where it is."""

import numpy as np

from detectors.calls import Calls
from detectors.components import DOWN, ERRORS, LATENCY, SYMPTOMS, Components, blend
from detectors.frame import Floats
from detectors.order import Order
from detectors.silent_callees import blame_silent_callees

EXPLAINED = 0.8
"""The share of a symptom that goes when a callee shows the same."""
COMMON_CALLER = 0.7
"""When two callees fail at once, each for no reason of its own, what they share is their caller."""
VICTIMS = 0.8
"""The gain for callers that suffer as much, and for no reason of their own."""
FELT, UNFELT = 0.15, 0.3
"""Resource trouble loses the second share when the symptoms at it and above it are well below the first share of it."""
MOST_FOLLOWED = 500
"""Components whose calls are followed, strongest first, which bounds the work in a storm."""
MOST_BACKENDS = 5
COMPARABLE = 0.3
"""The share of a symptom's evidence that a database needs in order to be taken for its cause."""


def assume_calls(components: Components, order: Order, calls: Calls) -> None:
    """A database in trouble that no call graph mentions is taken to serve those that suffered no earlier."""
    troubled = np.flatnonzero(components.backend & components.changed).tolist()
    backends = sorted((one for one in troubled if not calls.knows(one)), key=lambda one: -components.own[one])
    for backend in backends[:MOST_BACKENDS]:
        served = components.suffering & ~components.backend & ~components.down & ~order.before(backend)
        for caller in np.flatnonzero(served & (components.own[backend] >= COMPARABLE * components.own)).tolist():
            calls.assume(caller, backend)


def after_spreading(components: Components, order: Order, calls: Calls) -> tuple[Floats, Floats]:
    """Each component's evidence, less what its callees explain, and more for the callers that it explains.

    Also what is held against callees that show nothing themselves.
    """
    strongest = [one for one in np.argsort(-components.own).tolist() if components.own[one] > 0]
    followed = [one for one in strongest if components.changed[one]][:MOST_FOLLOWED]
    callers = {one: list(calls.above(one)) for one in followed}
    involved = set(followed).union(*callers.values(), *(calls.callees.get(one, ()) for one in followed))
    scores, left = np.zeros(len(components.own)), components.by_kind.copy()
    for caller in [one for one in strongest if one in involved][:MOST_FOLLOWED]:
        if components.symptoms[caller] and calls.callees.get(caller):
            left[caller, SYMPTOMS] = [_unexplained(components, order, calls, caller, kind) for kind in SYMPTOMS]
    unexplained = left[:, SYMPTOMS].sum(axis=1)
    for one in followed:
        own, local = components.own[one], components.local[one]
        above = (components.symptoms - unexplained)[callers[one]].clip(max=own)
        felt = components.symptoms[one] + components.by_kind[one, DOWN] + above.max(initial=0)
        scores[one] = unexplained[one] + local * (1 - UNFELT * FELT * local / (felt + FELT * local))
        theirs = np.sort(unexplained[list(calls.callees.get(one, ()))])
        if len(theirs) > 1:
            scores[one] += COMMON_CALLER * min(components.symptoms[one], theirs[-2])
        scores[one] *= 1 + VICTIMS * np.log1p(above.sum() / own)
    return scores, blame_silent_callees(components, calls, left[:, LATENCY])


def _unexplained(components: Components, order: Order, calls: Calls, caller: int, kind: int) -> float:
    """Like is set against like where both have the metric: a callee's slow tail does not explain a slow median."""
    own = components.metrics(caller, kind)
    if not own:
        return 0.0
    theirs, later = np.zeros(len(own)), order.after(caller)
    for callee in calls.callees[caller]:
        shown, totals = components.metrics(callee, kind), components.by_kind[callee]
        any_metric = max(
            totals[DOWN],
            components.on_call.get((components.names[caller], callee, kind), 0),
            totals[LATENCY] if kind == ERRORS and components.very_slow[callee] and not later[callee] else 0,
            totals.sum() if (caller, callee) in calls.assumed else 0,
        )
        theirs = np.maximum(theirs, [max(any_metric, shown.get(metric, totals[kind])) for metric in own])
    strengths = np.array(list(own.values()))
    left = strengths - EXPLAINED * np.minimum(strengths, theirs)
    return float(blend(left.max(), left.mean()))
