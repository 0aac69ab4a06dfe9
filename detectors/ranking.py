"""Suspects, from their evidence, the call graph, the page, the order of onsets and change events."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from detectors.calls import Calls
from detectors.case import Case, ChangeEvent
from detectors.components import Components
from detectors.confidence import may_be_a_victim, untied
from detectors.frame import Floats
from detectors.order import Order
from detectors.places import suspect_places
from detectors.results import Suspect
from detectors.seconds import HOUR
from detectors.spreading import after_spreading, assume_calls

UNREACHABLE, UNMAPPED = 0.3, 0.6
"""Weights of a component that the one that paged does not depend on, and of one that the graph leaves out."""
PAGED_SYMPTOM = 0.7
"""With no call graph: pages are raised where users notice, which is seldom where the trouble starts."""
PAGED_TROUBLE = 1.4
"""Unless it has trouble of its own."""
FAILS_MOST = 1.15
"""With no call graph: failures thin out on their way up, so the largest share of them is nearest to their source."""
FIRST = 1.3
CONTENDER = 0.3
"""The share of the top score at which a component's onset is worth comparing."""
EVENT_GAIN = 2.0
EVENT_HALF_LIFE, EVENT_REACH = 900, HOUR
"""Seconds from a change event to the onset: at which its gain is halved, and beyond which it has none."""
REPORTED_LATE = 2
"""Steps. A deploy is often reported when it ends, after its first pods have begun to fail."""
SILENT_DEPLOY = 0.6
"""A callee that was deployed and shows nothing itself gets this share of its callers' symptoms."""
WORTH_NAMING = 0.02
"""The share of the top score."""
WORTH_OFFERING = 0.1
"""The same for a callee that shows nothing itself."""
MOST_SUSPECTS = 50


@dataclass(frozen=True)
class Ranking:
    suspects: list[Suspect]
    explained_by: Mapping[str, str]
    doubted: bool
    """The first suspect may be only a victim."""


def rank(case: Case, components: Components, order: Order, calls: Calls) -> Ranking:
    """At least one component must have changed."""
    names, changed = components.names, components.changed
    nearness = _nearness(components, calls)
    if (worst := components.fails_most()) is not None and not calls.knows(worst):
        # Then the page was not for somebody else's trouble either.
        nearness[worst] = FAILS_MOST * max(nearness[worst], worst == components.paged)
    assume_calls(components, order, calls)
    scores, unseen = after_spreading(components, order, calls)
    scores *= nearness
    events = _events(case, components, order, calls)
    for number, (_, closeness) in events.items():
        if changed[number]:
            scores[number] *= 1 + EVENT_GAIN * closeness
        else:
            scores[number] = SILENT_DEPLOY * closeness * components.symptoms[list(calls.callers[number])].max()
    if (earliest := order.first(changed & (scores >= CONTENDER * scores.max()))) is not None:
        scores[earliest] *= FIRST

    offered = unseen * nearness >= WORTH_OFFERING * scores.max()
    scores = np.where(offered, np.maximum(scores, unseen * nearness), scores)
    rounded = scores.round(9).tolist()
    named = sorted({*np.flatnonzero(changed | offered).tolist(), *events}, key=lambda one: (-rounded[one], names[one]))
    first, largest = order.first(changed), int(np.argmax(components.own * changed))
    suspects = [
        Suspect(
            names[number],
            float(scores[number]),
            first=number == first,
            largest=number == largest,
            event=events[number][0] if number in events else None,
            victims=sorted(names[caller] for caller in calls.above(number) if components.suffering[caller]),
        )
        for number in named[:MOST_SUSPECTS]
        if scores[number] >= WORTH_NAMING * scores[named[0]]
    ]
    suspects = suspect_places(case, components, order, suspects)
    suspects[0] = replace(suspects[0], untied=untied(suspects[0], components, order, calls))
    return Ranking(suspects, _explained_by(suspects), may_be_a_victim(suspects[0], components, calls))


def _nearness(components: Components, calls: Calls) -> Floats:
    weights, paged = np.ones(len(components.names)), components.paged
    if paged is None:
        return weights
    if calls.knows(paged):
        weights[:] = [UNREACHABLE if calls.knows(number) else UNMAPPED for number in range(len(weights))]
        weights[[paged, *calls.below(paged)]] = 1
        # Call graphs drawn from a mesh stop short of databases.
        weights[components.backend & (weights == UNMAPPED)] = 1
    else:
        if components.own_trouble[paged] and components.ongoing[paged]:
            # Whatever is over elsewhere is not what keeps that trouble going.
            weights[~components.ongoing] = UNMAPPED
        weights[paged] = PAGED_TROUBLE if components.own_trouble[paged] else PAGED_SYMPTOM
    return weights


def _events(case: Case, components: Components, order: Order, calls: Calls) -> dict[int, tuple[ChangeEvent, float]]:
    """Each component's last change event before its onset, or its callers', and its closeness from 0 to 1."""
    found = {}
    for event in sorted(case.events, key=lambda event: event.time):
        number = components.numbers.get(event.component)
        if number is None:
            continue
        for hurt in [number] if components.changed[number] else calls.callers.get(number, ()):
            gap = order.onset[hurt] - event.time
            # A rollback just after the onset is the response to it.
            grace = order.blur[hurt] + (0 if event.kind == "rollback" else REPORTED_LATE * case.frame.step)
            if -grace <= gap <= EVENT_REACH:
                found[number] = event, 0.5 ** (max(gap, 0) / EVENT_HALF_LIFE)
    return found


def _explained_by(suspects: list[Suspect]) -> dict[str, str]:
    """Each victim's best suspect, unless the victim itself ranks higher."""
    explained: dict[str, str] = {}
    ahead = set()
    for suspect in suspects:
        ahead.add(suspect.component)
        explained = {name: suspect.component for name in suspect.victims if name not in ahead} | explained
    return explained
