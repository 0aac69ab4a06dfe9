"""The lines of a report: which there are, and which get the room on a phone."""

import math
from collections import Counter

from msgspec.structs import replace

from bot.investigate.reasons import event_text
from bot.investigate.report import SHOWN, VICTIMS, Line
from bot.investigate.snapshot import Snapshot
from bot.investigate.wording import finding_text, listed, signal_name
from detectors.case import ChangeEvent
from detectors.ranking import EVENT_REACH
from detectors.results import Analysis, Finding, Suspect, line_id

FOLD_FROM = 4
"""Victims of one dependency. Fewer fit on a phone beside it."""
LINES_A_COMPONENT = 2
"""Before other components have had their turn."""
BYSTANDER_EVENTS = 10
"""Events on components that did not change: a busy cluster has hundreds."""


def timeline(snapshot: Snapshot, analysis: Analysis) -> list[Line]:
    findings = [finding_line(finding, snapshot) for finding in analysis.findings]
    folded: list[Line] = []
    if analysis.suspects:
        findings, folded = _fold(findings, analysis.suspects[0])
    telling, bystanders = _events(snapshot, analysis)

    # The suspect's first line, its deploy and the signal that paged always have room.
    top = analysis.suspects[0].component if analysis.suspects else None
    leading = [line for line in findings if line.component == top][:1] or findings[:1]
    front = [*leading, *telling[:1], *(line for line in findings if line.paged)]
    # The reason speaks of the suspect and its victims, so their lines come before those of bystanders.
    story = {top, *(analysis.suspects[0].victims if analysis.suspects else ())}
    rest = _taking_turns(sorted(findings, key=lambda line: line.component not in story))
    if leading and not leading[0].recovered:
        # A bystander gets no room for a blip that is over, nor the room that folding the victims has freed.
        spent = {line.id for line in findings if line.recovered}
        spent |= {finding.id for finding in analysis.findings[SHOWN:] if folded}
        spent -= {line.id for line in findings if line.component in story or line.paged}
        folded += [line for line in rest if line.id in spent]
        rest = [line for line in rest if line.id not in spent]
    shown = _once([*front, *rest[: SHOWN - 2], *telling, *rest])
    if not findings:
        shown, bystanders = shown + bystanders, []
    ranked = [*enumerate(shown), *enumerate(folded + bystanders, max(len(shown), SHOWN))]
    lines = [replace(line, rank=rank) for rank, line in ranked]
    return sorted(lines, key=lambda line: (line.time, _place_in_tie(line, top), line.rank))


def finding_line(finding: Finding, snapshot: Snapshot) -> Line:
    frame, lead = snapshot.case.frame, finding.lead
    keys = [change.key for change in (lead, *finding.related)]
    low, high = map(_finite, lead.usual)
    return Line(
        id=finding.id,
        type="finding",
        time=int(lead.onset),
        component=finding.component,
        text=finding_text(finding, frame),
        rank=0,
        key=lead.key,
        title=signal_name(frame.series_of(lead.key)),
        metrics=list(dict.fromkeys(frame.series_of(key).name for key in keys)),
        kind=finding.kind.value,
        before=_finite(lead.before),
        after=_finite(lead.after),
        usual=None if low is None or high is None else (low, high),
        score=round(_finite(lead.score) or 0.0, 1),
        impact=int(lead.impact),
        paged=snapshot.case.alert_series in keys,
        recovered=bool(lead.recovered),
        mix=lead.shape == "mix",
        explained_by=finding.explained_by,
        link=snapshot.links.get(lead.key, ""),
    )


def _fold(lines: list[Line], suspect: Suspect) -> tuple[list[Line], list[Line]]:
    """One line names the victims of a place or a shared dependency, and their own go behind "Show all"."""
    if len(suspect.victims) < (2 if suspect.place else FOLD_FROM):
        return lines, []
    victims = set(suspect.victims)
    theirs = [line for line in lines if line.component in victims]
    if not theirs:
        return lines, []
    names = list(dict.fromkeys([*(line.component for line in theirs), *suspect.victims]))
    own = [line.time for line in lines if line.component == suspect.component]
    beneath = Line(
        id=line_id("victims", suspect.component),
        type="event",
        time=own[0] if own else min(line.time for line in theirs),
        component=suspect.component,
        text=f"affects {len(names):,} services{' that run there' if suspect.place else ''}: {listed(names)}",
        rank=0,
        kind=VICTIMS,
    )
    kept = [line for line in lines if line.component not in victims or line.paged]
    kept.insert(1, beneath)
    return kept, [line for line in theirs if not line.paged]


def _events(snapshot: Snapshot, analysis: Analysis) -> tuple[list[Line], list[Line]]:
    """Those that may bear on the findings, the suspects' own first; and the rest."""
    case = snapshot.case
    onset = case.alert_time if analysis.onset is None else analysis.onset
    blamed = [suspect.event for suspect in analysis.suspects if suspect.event]
    near = [event for event in case.events if onset - EVENT_REACH <= event.time <= case.frame.end + case.frame.step]
    near.sort(key=lambda event: abs(event.time - onset))
    involved = {"", case.alert_component, *(finding.component for finding in analysis.findings)}
    telling = _once([_event_line(event) for event in blamed + [e for e in near if e.component in involved]])
    rest = _once([_event_line(event) for event in near if event.component not in involved and event not in blamed])
    return telling, rest[:BYSTANDER_EVENTS]


def _event_line(event: ChangeEvent) -> Line:
    return Line(
        id=line_id(event.time, event.component, event.text),
        type="event",
        time=int(event.time),
        component=event.component,
        text=event_text(event),
        rank=0,
        kind=event.kind,
        link=event.link,
    )


def _place_in_tie(line: Line, suspect: str | None) -> int:
    """Events, the suspect's lines, the line that names its victims, then the rest."""
    if line.kind == VICTIMS:
        return 2
    return 0 if line.type == "event" else 1 if line.component == suspect else 3


def _taking_turns(lines: list[Line]) -> list[Line]:
    counts: Counter[str] = Counter()
    first: list[Line] = []
    later: list[Line] = []
    for line in lines:
        counts[line.component] += line.type == "finding"
        (first if counts[line.component] <= LINES_A_COMPONENT else later).append(line)
    return first + later


def _once(lines: list[Line]) -> list[Line]:
    return list({(line.id, line.key): line for line in lines}.values())


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
