"""What the providers gave, and what the request and the config say, as one snapshot with one name for everything."""

from collections.abc import Callable, Collection, Sequence
from functools import cache

from bot.config import Config
from bot.investigate.events import merge_events
from bot.investigate.gather import Gathered
from bot.investigate.lookup import unknown
from bot.investigate.request import Request
from bot.investigate.scope import (
    CLUSTER_LABELS,
    ENVIRONMENT_LABELS,
    Aliases,
    configured_calls,
    is_called,
    named_components,
    resolve,
)
from bot.investigate.snapshot import Rule, Snapshot
from bot.investigate.span import Span
from bot.providers.protocol import Scope, Surroundings
from detectors.case import Case, Place
from detectors.frame import Frame


def assemble(
    config: Config, request: Request, scope: Scope, span: Span, frame: Frame, gathered: Gathered, own: Snapshot | None
) -> Snapshot:
    """`own` is this incident's last snapshot: what is missing now is taken from it."""
    components = {series.component for series in frame.series}
    aliases = Aliases(config.aliases)
    named = cache(lambda name: resolve(aliases(name), components))
    around = gathered.surroundings
    if own:
        around = [Surroundings(own.case.calls, own.case.places, own.case.events), *around]
    calls = [*configured_calls(config), *(call for each in around for call in each.calls)]
    events = [*request.events, *(event for each in around for event in each.events)]
    key, rule, lead = _page(request, frame, gathered, own)
    candidates = [
        request.component,
        frame.series[frame.rows[key]].component if key else "",
        *(plan.component for plan in gathered.plans.values()),
        *(name for name in named_components(scope.prefer) if named(name) in components),
    ]
    case = Case(
        frame,
        request.at,
        alert_series=key,
        alert_component=named(next(filter(None, candidates), "")),
        alert_lead=lead,
        lookback=request.lookback or 0,
        calls=list(dict.fromkeys((named(caller), named(callee)) for caller, callee in calls)),
        events=merge_events(events, scope, named, components, span.start, request.until),
        places=_places(around, named),
    )
    failures = [phrase for unseen in gathered.unseen.values() for phrase in unseen.failures]
    left_out = [phrase for unseen in gathered.unseen.values() for phrase in unseen.left_out]
    left_out += [phrase for each in around for phrase in each.left_out]
    if request.component and components and not any(is_called(each, case.alert_component) for each in components):
        failures.append(unknown("No metrics were found for", request.component, components))
    if len(gathered.plans) == len(config.providers):
        failures += _unknown_labels(request, [plan.labels for plan in gathered.plans.values()])
    return Snapshot(case, rule, failures=failures, left_out=list(dict.fromkeys(left_out)))


def _unknown_labels(request: Request, carried: Sequence[Collection[str] | None]) -> list[str]:
    """A misspelt label restricts nothing. A server often lacks the label of the one environment that it holds."""
    if not all(carried):
        return []
    known = {name for names in carried for name in names or ()}
    strange = request.labels.keys() - known - {*ENVIRONMENT_LABELS, *CLUSTER_LABELS}
    return [unknown("No series has the label", name, known) for name in sorted(strange)]


def _page(
    request: Request, frame: Frame, gathered: Gathered, own: Snapshot | None
) -> tuple[str | None, Rule | None, int]:
    """The key of the signal that paged, its rule, and the rule's lead."""
    if not request.alerts:
        return None, None, 0
    first = request.alerts[0]
    if first.series in frame.rows:
        return first.series, Rule(first.name), 0
    if gathered.paged:
        paged, row = gathered.paged
        rule = Rule(paged.alert.name, paged.signal.comparison, paged.signal.threshold)
        return row.series[0].key, rule, paged.signal.lead
    if own and own.case.alert_series in frame.rows:
        return own.case.alert_series, own.rule, own.case.alert_lead
    return None, Rule(first.name), 0


def _places(around: Sequence[Surroundings], named: Callable[[str], str]) -> list[Place]:
    hosted: dict[tuple[str, str], set[str]] = {}
    for place in (place for each in around for place in each.places):
        hosted.setdefault((place.kind, named(place.name)), set()).update(map(named, place.components))
    return [Place(kind, name, tuple(sorted(components))) for (kind, name), components in hosted.items()]
