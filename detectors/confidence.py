"""How sure the first suspect is."""

from detectors.calls import Calls
from detectors.components import MINOR, Components
from detectors.order import Order
from detectors.results import Confidence, Suspect
from detectors.silent_callees import uncleared

STRONG, FAIR = 0.8, 0.5
"""Scores. A clear fourfold rise of latency on all percentiles is worth about 1.3."""
CLEAR_LEAD, SOME_LEAD = 1.4, 1.15
"""Times the score of the runner-up."""


def confidence(suspects: list[Suspect], doubted: bool) -> Confidence:
    """High takes both strong evidence and no close rival. A place's own victims are no rivals to it."""
    top, *others = suspects
    rival = max((one.score for one in others if not (top.place and one.component in top.victims)), default=0)
    if top.score >= max(STRONG, CLEAR_LEAD * rival) and not (doubted or top.untied):
        return "high"
    return "medium" if top.score >= max(FAIR, SOME_LEAD * rival) else "low"


def may_be_a_victim(suspect: Suspect, components: Components, calls: Calls) -> bool:
    """Whether it shows nothing but what the trouble of a callee, unseen at that callee, would do to it."""
    one = components.numbers.get(suspect.component)
    if one is None or suspect.event or suspect.place:
        return False
    if not components.changed[one]:
        return True
    if components.local[one] >= MINOR * components.symptoms[one]:
        return False
    if not calls.knows(one):
        return bool(components.only_slow[one] and not components.backend[one] and components.timed.sum() > 1)
    front_door = not calls.callers.get(one)
    return front_door or bool(components.only_slow[one] and uncleared(components, calls, one))


def untied(suspect: Suspect, components: Components, order: Order, calls: Calls) -> bool:
    """Whether it may be another outage than the one that paged: two can begin in the same minute."""
    paged, one = components.paged, components.numbers.get(suspect.component)
    if paged is None or paged == one:
        return False
    if suspect.place or one is None:
        return components.names[paged] not in suspect.victims and bool(components.changed[paged])
    if one in calls.below(paged) and not any(callee == one for _, callee in calls.assumed):
        return False
    # With no known call between them, it takes a cause of its own that came just as what paged began to suffer.
    cause = suspect.event or components.down[one] or components.backend[one]
    follows = components.suffering[paged] and not components.own_trouble[paged] and order.led(one, paged)
    return not (cause and follows)
