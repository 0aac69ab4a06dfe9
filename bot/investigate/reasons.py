"""The sentences at the top of a report: where to look, why, and what paged."""

import math
import operator
import re

import numpy as np

from bot.investigate.snapshot import Snapshot
from bot.investigate.units import format_duration, format_pair, format_value
from bot.investigate.wording import full_name, listed
from detectors.case import ChangeEvent
from detectors.frame import Frame, Kind
from detectors.results import Analysis, Change, Finding, Suspect

SLOW = 300
"""Seconds. Signals sampled or averaged over this long say too little about order."""
EVENT_NOUNS = {"deploy": "deploy", "rollback": "rollback", "config": "config change"}
COMPARISONS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le, "==": operator.eq}


def look_first(suspect: Suspect, analysis: Analysis) -> str:
    """Enough by itself for a notification, so it names a deploy too."""
    place = suspect.place
    name = f"{place.kind} {suspect.component}" if place else suspect.component or "the signal that paged"
    headline = f"Look first at {name} ({analysis.confidence} confidence)"
    return f"{headline}: {event_text(suspect.event)}" if suspect.event else headline


def event_text(event: ChangeEvent) -> str:
    return event.text if event.version in event.text else f"{event.text} {event.version}".strip()


def reason(suspect: Suspect, analysis: Analysis, snapshot: Snapshot) -> str:
    facts = _facts(suspect, analysis, snapshot)
    return f"{facts} Nothing shows that {snapshot.case.paged_component} depends on it." if suspect.untied else facts


def _facts(suspect: Suspect, analysis: Analysis, snapshot: Snapshot) -> str:
    """One sentence, of the facts that speak for the suspect."""
    own = [finding for finding in analysis.findings if finding.component == suspect.component]
    others = [finding for finding in analysis.findings if finding.component not in (suspect.component, "")]
    if suspect.place and suspect.victims:
        count = len(suspect.victims)
        together = f"{count:,} services that run there changed together" if count > 1 else "so did a service on it"
        return f"It changed, and {together}." if own else f"{together.capitalize()}."
    if not own:
        callers = f", but {_callers(suspect, others, snapshot)}" if suspect.victims else ""
        network = "; the network to it may be slow" if callers and not suspect.event else ""
        return f"No change was seen in its own signals{callers}{network}."

    opening, late = _order(suspect, own, others, snapshot.case.frame)
    if suspect.event:
        noun = EVENT_NOUNS.get(suspect.event.kind, "change event")
        gap = _onset(own) - suspect.event.time
        opening += f", {format_duration(gap)} after its {noun}" if gap > 0 else f", at the time of its {noun}"
    if suspect.victims and not (own[0].explained_by and suspect is not analysis.suspects[0]):
        if len(suspect.victims) == 1 and opening.endswith(f" {suspect.victims[0]}") and not late:
            return f"{opening}, which {_depends(suspect, snapshot)} it."
        callers = _callers(suspect, others, snapshot)
        if late and not suspect.event:
            # What speaks for it comes first. A name keeps its small letter.
            callers = re.sub(r"^(its|the) ", lambda word: word[0].title(), callers)
            return f"{callers}, though it{opening.removeprefix('It')}."
        return f"{opening}, {'but' if late else 'and'} {callers}."
    if own[0].explained_by:
        return f"{opening}; {own[0].explained_by} may account for that."
    if all(series.component == suspect.component for series in snapshot.case.frame.series):
        # With nothing to compare it with, "nothing else moved" would be true of any data.
        share = f"{analysis.changed:,} of its {analysis.checked:,} series" if analysis.checked > 1 else "It"
        return f"{opening}." if suspect.event else f"{share} changed; nothing else was checked."
    if not others and not analysis.muted:
        scope = "no other service" if len(own) > 1 or (own[0].related and own[0].kind is Kind.OTHER) else "nothing else"
        partly = "that could be seen " if snapshot.failures else "that was checked " * bool(snapshot.left_out)
        return f"{opening}, and {scope} {partly}moved."
    return f"{opening}."


def paged_sentence(snapshot: Snapshot, analysis: Analysis) -> str:
    rule, change, frame = snapshot.rule, analysis.paged, snapshot.case.frame
    if change is None:
        return f"Paged on {rule.name}, whose signal could not be read" if rule else ""
    series = frame.series_of(change.key)
    text = f"Paged on {full_name(series)}"
    now = format_value(change.now, series.unit)
    # Each pair gets the digits that tell it apart: never "> 1%, now 1%".
    if rule and rule.threshold is not None:
        text += f" {rule.comparison} {format_value(rule.threshold, series.unit, digits=4)}"
        now = format_pair(rule.threshold, change.now, series.unit)[1]
    elif change.changed and math.isfinite(change.before):
        usually, now = format_pair(change.before, change.now, series.unit)
        text += f", usually {usually}"
    if change.changed and abs(change.now - change.before) < abs(change.after - change.before) / 2:
        text += f", reached {format_pair(change.before, change.after, series.unit)[1]}"
    text += f", now {now}" if math.isfinite(change.now) else ", now not reporting"
    alone = analysis.verdict == "quiet" and analysis.checked > 1 and not (analysis.muted or analysis.stirring)
    remarks = ", and ".join(filter(None, [_paged_remark(snapshot, change), "nothing else moved" * alone]))
    return f"{text}; {remarks}" if remarks else text


def still_firing(snapshot: Snapshot, level: float) -> bool:
    rule = snapshot.rule
    if rule is None or rule.threshold is None:
        return False
    return bool(COMPARISONS.get(rule.comparison, operator.ne)(level, rule.threshold))


def unseen_seconds(snapshot: Snapshot, paged: Change | None) -> int:
    """Before the page, that the source of the signal which paged has not delivered yet."""
    frame = snapshot.case.frame
    return snapshot.case.alert_time - frame.end + (frame.series_of(paged.key).delay if paged else 0)


def _paged_remark(snapshot: Snapshot, change: Change) -> str:
    if not math.isfinite(change.now):
        return ""
    usual = change.usual[0] <= change.now <= change.usual[1]
    if change.routine and (change.changed or not usual or still_firing(snapshot, change.now)):
        return "it reaches this level most days"
    if change.recovered and not still_firing(snapshot, change.now):
        return "it is back to usual"
    if not change.changed:
        if snapshot.rule and not still_firing(snapshot, change.now) and (gap := unseen_seconds(snapshot, change)) > 0:
            return f"its data ends {format_duration(gap)} before the page"
        return "that is within its usual range" if usual else ""
    # Only the same hours of earlier days are known, so that is all it claims.
    days = [day.values[day.rows[change.key]] for day in snapshot.case.earlier.values() if change.key in day.rows]
    days = [day for day in days if np.isfinite(day).any()]
    reached = operator.ge if change.after > change.before else operator.le
    if len(days) > 1 and math.isfinite(change.after) and not any(reached(day, change.after).any() for day in days):
        return "that is new for this time of day"
    return ""


def _order(suspect: Suspect, own: list[Finding], others: list[Finding], frame: Frame) -> tuple[str, bool]:
    """What can be said of when it changed, and whether that speaks against it."""
    if not others:
        return "It changed", False
    most = suspect.largest and not suspect.victims
    if suspect.first:
        return "It changed first and most" if most else "It changed first", False
    onset = _onset(own)
    blur = max(_blur(finding, frame) for finding in own if finding.lead.onset == onset)
    margins = [(other, max(blur, _blur(other, frame))) for other in others]
    earlier = [other for other, margin in margins if other.lead.onset < onset - margin]
    tied = [(other, margin) for other, margin in margins if abs(other.lead.onset - onset) <= margin]
    if tied and not earlier:
        peers = list(dict.fromkeys(other.component for other, _ in tied))
        names = listed(peers) if len(peers) <= 2 - bool(suspect.victims) else f"{len(peers):,} others"
        if any(margin >= SLOW or abs(other.lead.onset - onset) > frame.step for other, margin in tied):
            return f"It {'changed most, and ' * most}moved with {names}", False
        return f"It changed{' most,' * most} at the same time as {names}", False
    if suspect.largest:
        return "It changed most", False
    if not earlier:
        return "It changed before the others", False
    first = min(earlier, key=lambda finding: finding.lead.onset)
    return f"It changed {format_duration(onset - first.lead.onset)} after {first.component}", True


def _callers(suspect: Suspect, others: list[Finding], snapshot: Snapshot) -> str:
    victims, verb = list(suspect.victims), _depends(suspect, snapshot)
    if len(victims) == 1 and verb == "calls":
        return f"its caller {victims[0]} changed too"
    if len(victims) == 1:
        return f"{victims[0]}, which {verb} it, changed too"
    if set(victims) >= {finding.component for finding in others}:
        return f"the other {len(victims):,} services that changed {verb} it"
    return f"{len(victims):,} services that changed {verb} it"


def _depends(suspect: Suspect, snapshot: Snapshot) -> str:
    """The verb for what its victims do to it."""
    ending = "s" * (len(suspect.victims) == 1)
    if {caller for caller, callee in snapshot.case.calls if callee == suspect.component}.issuperset(suspect.victims):
        return f"call{ending}"
    return f"depend{ending} on" if snapshot.case.calls else f"probably depend{ending} on"


def _blur(finding: Finding, frame: Frame) -> int:
    """Seconds by which the finding's onset may be off."""
    series = frame.series_of(finding.lead.key)
    return max(frame.step, series.resolution, series.window if series.window >= SLOW else 0)


def _onset(findings: list[Finding]) -> int:
    return min(finding.lead.onset for finding in findings)
