"""From a snapshot to its report."""

import math
from dataclasses import replace

import numpy as np

from bot.investigate.reasons import look_first, paged_sentence, reason, still_firing, unseen_seconds
from bot.investigate.report import Line, Report, SuspectEntry
from bot.investigate.snapshot import Snapshot
from bot.investigate.timeline import finding_line, timeline
from bot.investigate.units import format_duration
from bot.investigate.why import correlations
from bot.investigate.wording import change_text, listed
from detectors.analysis import analyse
from detectors.frame import Frame
from detectors.results import Analysis, Finding
from detectors.stirrings import SHORT_HISTORY

MOST_SUSPECTS = 10
LEAST_GAP = 60
"""Seconds. No rule fires on less."""


def summarise(snapshot: Snapshot) -> Report:
    return word(snapshot, analyse(snapshot.case))


def word(snapshot: Snapshot, analysis: Analysis) -> Report:
    if analysis.verdict == "quiet" and (snapshot.failures or _unseen_before_page(snapshot, analysis)):
        # The trouble may be in just the part that could not be seen.
        analysis = replace(analysis, verdict="no_data", confidence="low")
    suspects = [
        SuspectEntry(component=one.component, reason=reason(one, analysis, snapshot), score=round(float(one.score), 3))
        for one in analysis.suspects[:MOST_SUSPECTS]
    ]
    if suspects:
        headline, why = look_first(analysis.suspects[0], analysis), suspects[0].reason
    else:
        headline, why = _without_suspect(snapshot, analysis)
    return Report(
        verdict=analysis.verdict,
        confidence=analysis.confidence,
        headline=headline,
        reason=why,
        paged=paged_sentence(snapshot, analysis),
        paged_signal=_paged_signal(snapshot, analysis),
        time=snapshot.case.frame.end,
        step=int(snapshot.case.frame.step),
        onset=None if analysis.onset is None else int(analysis.onset),
        recovered=_recovered(snapshot, analysis),
        suspects=suspects,
        timeline=timeline(snapshot, analysis),
        correlations=correlations(snapshot, analysis),
        unseen=[*snapshot.failures, *(_left_out(phrase) for phrase in snapshot.left_out)],
        checked=int(analysis.checked),
        changed=int(analysis.changed),
        muted=int(analysis.muted),
        calls=[(caller, callee) for caller, callee in snapshot.case.calls],
        series_ranking=list(analysis.series_ranking),
    )


def _without_suspect(snapshot: Snapshot, analysis: Analysis) -> tuple[str, str]:
    checked = f"{analysis.checked:,} series"
    if snapshot.failures:
        seen = f"The {checked} that did arrive showed no change." if analysis.checked else "No metrics were checked."
        return f"Cannot tell: {listed(list(snapshot.failures), most=2)}", seen
    if analysis.verdict == "no_data":
        if analysis.checked and (gap := _unseen_before_page(snapshot, analysis)):
            behind = f"Too early to tell: the metrics end {format_duration(gap)} before the page"
            return behind, f"Until then, no change stands out in {checked}."
        if np.isfinite(snapshot.case.frame.values).any():
            return "Cannot tell: too little data", "There are too few points to know what is usual."
        return "Cannot tell: no metrics came back", "No series has a point in this time range and scope."
    if analysis.verdict == "changed":
        return f"{analysis.changed:,} series changed, with no clear suspect", ""
    paged = analysis.paged
    if paged and not math.isfinite(paged.now):
        return "The signal that paged stopped reporting", f"No other change stands out in {checked}."
    if paged and paged.changed and not (paged.routine or paged.recovered):
        return "Only the signal that paged moved", f"No other change stands out in {checked}."
    if analysis.muted:
        return "Nothing unusual, apart from what is muted", ""
    if snapshot.left_out:
        return f"Nothing unusual in the {checked} checked", "Some series were left out."
    return "Nothing unusual", _all_quiet(snapshot.case.frame, analysis)


def _all_quiet(frame: Frame, analysis: Analysis) -> str:
    text = f"No change stands out in {analysis.checked:,} series"
    if (span := frame.end - frame.start) < 2 * SHORT_HISTORY:
        text += f", with only {format_duration(span)} of data to go by"
    if move := analysis.stirring:
        series = frame.series_of(move.key)
        text += f". The nearest to one: {series.component} {change_text(move, series).strip()}"
    return f"{text}."


def _unseen_before_page(snapshot: Snapshot, analysis: Analysis) -> int:
    """Seconds before a page that its source has not delivered yet, if what paged may lie in them."""
    frame, paged = snapshot.case.frame, analysis.paged
    if snapshot.rule is None or (paged and (paged.changed or still_firing(snapshot, paged.now))):
        return 0
    gap = unseen_seconds(snapshot, paged)
    return gap if gap >= max(LEAST_GAP, 2 * frame.step) else 0


def _left_out(phrase: str) -> str:
    return phrase if "left out" in phrase.lower() else f"left out: {phrase}"


def _paged_signal(snapshot: Snapshot, analysis: Analysis) -> Line | None:
    if analysis.paged is None:
        return None
    series = snapshot.case.frame.series_of(analysis.paged.key)
    return finding_line(Finding("paged", series.component, series.kind, analysis.paged), snapshot)


def _recovered(snapshot: Snapshot, analysis: Analysis) -> bool:
    """Lost data is not recovery, and nor is a signal that still crosses its rule's threshold."""
    paged = analysis.paged
    if snapshot.failures or analysis.verdict == "no_data" or (snapshot.case.alert_series and paged is None):
        return False
    if paged and (not math.isfinite(paged.now) or still_firing(snapshot, paged.now)):
        return False
    top = {suspect.component for suspect in analysis.suspects[:1]}
    leading = [finding.lead for finding in analysis.findings if finding.component in top][:1]
    leading += [finding.lead for finding in analysis.findings[:1]] + ([paged] if paged and paged.changed else [])
    return bool(leading) and all(change.recovered for change in leading)
