"""What a symptom follows now that it did not follow before: a label's value, or other metrics."""

from collections.abc import Sequence

import numpy as np

from bot.investigate.granularity import copy_columns, grid_of
from bot.investigate.snapshot import Breakdown, Snapshot
from bot.investigate.units import format_value
from bot.investigate.wording import full_name, listed
from detectors.attribution import attribute
from detectors.correlation import newly_correlated
from detectors.frame import Bad, Floats, Frame
from detectors.results import Analysis, Change
from detectors.signals import WHOLE
from detectors.turnover import INSTANCE_LABELS, PLACE_LABELS

SYMPTOMS_EXPLAINED = 3  # of the top findings
SENTENCES_IN_SUMMARY = 2  # it has to fit a phone
NEAR_BEST = 0.75  # of the best label's fit, from which another is named too
REPLICA_LABELS = set(INSTANCE_LABELS) - set(PLACE_LABELS)  # of a canary and its one pod, the version says more


def correlations(snapshot: Snapshot, analysis: Analysis) -> list[str]:
    """The summary's sentences: the label values that the top symptoms follow, then what joined the first one."""
    if not analysis.findings:
        return []
    frame = snapshot.case.frame
    leads = [finding.lead for finding in analysis.findings]
    paged = [analysis.paged] if analysis.paged and analysis.paged.changed else []
    symptoms = list({change.key: change for change in leads[:SYMPTOMS_EXPLAINED] + paged}.values())
    followed: dict[str, str] = {}
    for symptom in symptoms:
        followed = labels_followed(snapshot, symptom) | followed
    first = (paged or leads)[0]
    others = frame.take([frame.rows[lead.key] for lead in leads])
    return [*followed.values(), *new_companions(frame, first, others, most=2)][:SENTENCES_IN_SUMMARY]


def labels_followed(snapshot: Snapshot, symptom: Change) -> dict[str, str]:
    """A sentence for each `label=value` that accounts for the symptom."""
    frame = snapshot.case.frame
    series = frame.series_of(symptom.key)
    if symptom.shape == "mix" or not np.isfinite([symptom.before, symptom.after]).all():
        return {}
    # A fall from 99.9% to 95% is a fifty-fold rise of what is left.
    whole = WHOLE.get(series.unit, 0.0) if series.bad is Bad.DOWN else 0.0
    rising = (symptom.after > symptom.before) != bool(whole)

    def turned(values: Floats) -> Floats:
        return whole - values if whole else values

    named = []
    for breakdown in (breakdown for breakdown in snapshot.breakdowns if breakdown.key == symptom.key):
        parts = breakdown.values
        values = turned(_on_grid(frame, [frame.rows[symptom.key]], parts)[0])
        for found in attribute(values, turned(parts.values), _traffic(breakdown), parts.column(symptom.onset), rising):
            name = f"{breakdown.label}={parts.series[found.row].labels.get(breakdown.label, '')}"
            own, rest = (format_value(level, series.unit) for level in turned(np.array([found.level, found.siblings])))
            called, evidence = full_name(series), f"({own}, against {rest} elsewhere)"
            follows = "follow" if called.endswith("s") else "follows"
            sentence = (
                f"{called} now {follows} {name} {evidence}; this is new."
                if found.correlated
                else f"{found.share:.0%} of the change in {called} is in {name} {evidence}."
            )
            named.append((found.share * abs(found.level - found.siblings), breakdown.label, name, sentence))
    # A bad version's pods each have only a part of the change, and a bad pod's version dilutes it with good pods.
    best = max((fit for fit, *_ in named), default=0)
    named = [each for each in sorted(named, reverse=True) if each[0] >= NEAR_BEST * best]
    telling = [each for each in named if each[1] not in REPLICA_LABELS] or named
    return {name: sentence for _, _, name, sentence in telling}


def new_companions(frame: Frame, symptom: Change, candidates: Frame, most: int) -> list[str]:
    """A sentence naming the candidates that began to move with the symptom, if any did."""
    series = frame.series_of(symptom.key)
    joined, gain = newly_correlated(
        frame.values[frame.rows[symptom.key]], candidates.values, frame.column(symptom.onset)
    )
    found = [candidates.series[row] for row in sorted(np.flatnonzero(joined).tolist(), key=lambda row: -gain[row])]
    # Another percentile of the same latency moving with it is no news.
    names = list(dict.fromkeys(full_name(s) for s in found if (s.component, s.kind) != (series.component, series.kind)))
    if not names:
        return []
    return [f"Began to move with {full_name(series)}: {listed(names, most, last=', ')}."]


def _traffic(breakdown: Breakdown) -> Floats | None:
    if breakdown.traffic is None:
        return None
    rows = {series.labels.get(breakdown.label): row for row, series in enumerate(breakdown.traffic.series)}
    wanted = [rows.get(series.labels.get(breakdown.label), -1) for series in breakdown.values.series]
    return _on_grid(breakdown.traffic, wanted, breakdown.values)


def _on_grid(frame: Frame, rows: Sequence[int], grid: Frame) -> Floats:
    """The rows at the other frame's times; NaN for a row of -1 and for times that the frame lacks."""
    values = np.full((len(rows), len(grid.times)), np.nan)
    copy_columns(values, grid_of(grid), frame, rows)
    values[np.less(rows, 0)] = np.nan
    return values
