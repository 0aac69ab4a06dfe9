"""One line for a change, however many pods and percentiles show it."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from detectors.case import Case
from detectors.frame import Floats, Kind, Series
from detectors.ranking import Ranking
from detectors.results import Change, Finding, line_id
from detectors.turnover import INSTANCE_LABELS, PLACE_LABELS, VERSION_LABELS

CONFINING_LABELS = (*PLACE_LABELS[:3], *VERSION_LABELS, *INSTANCE_LABELS)
"""Widest first: a bad version is better named by the version than by its only pod."""
SUSPECT_FIRST = 0.5
"""The power by which a suspect's score lifts its lines."""


def fold(case: Case, changes: Mapping[int, Change], evidence: Floats, ranking: Ranking) -> list[Finding]:
    """The findings, most telling first. A line is one kind of signal of one component, which keeps its id stable."""
    series = case.frame.series
    groups = defaultdict(list)
    for row, change in changes.items():
        one = series[row]
        topic = "vanished" if change.shape == "vanished" else one.kind.value
        if change.shape == "mix" and not one.histogram:
            topic = f"mix {one.mix}"
        groups[one.component, topic].append(row)
    metrics = {(series[row].component, series[row].name) for row in changes}
    siblings = defaultdict(list)
    for row, one in enumerate(series):
        if (one.component, one.name) in metrics:
            siblings[one.component, one.name].append(row)

    scores = {suspect.component: suspect.score for suspect in ranking.suspects}
    least = min(scores.values(), default=1)
    paged, rounded, weighed = case.paged_row, evidence.round(9).tolist(), []
    for (component, topic), rows in groups.items():
        # A percentile says in plainer words what the buckets of its histogram do.
        rows.sort(key=lambda row: (row != paged, series[row].histogram, -rounded[row], series[row].key))
        lead = series[rows[0]]
        hit = [series[row] for row in rows if series[row].name == lead.name]
        since = case.frame.column(changes[rows[0]].onset)
        alike = siblings[component, lead.name]
        alive = np.isfinite(case.frame.values[alike, since:]).sum(axis=1) > 0
        everyone = [series[row] for row, flag in zip(alike, alive, strict=True) if flag or row in changes]
        finding = Finding(
            id=line_id(component, topic),
            component=component,
            kind=Kind.ERRORS if topic == "vanished" else lead.kind,
            lead=changes[rows[0]],
            related=[changes[row] for row in rows[1:]],
            confined_to=None if changes[rows[0]].shape == "mix" else _confined_to(hit, everyone),
            spread=_spread(hit, everyone),
            explained_by=ranking.explained_by.get(component, ""),
        )
        weight = evidence[rows].max() * scores.get(component, least) ** SUSPECT_FIRST
        leads = bool(ranking.suspects) and component == ranking.suspects[0].component
        weighed.append(((not leads, -round(weight, 9), component, topic), finding))
    return [finding for _, finding in sorted(weighed, key=lambda pair: pair[0])]


def _values(series: list[Series], label: str) -> set[str]:
    return {one.labels.get(label, "") for one in series}


def _confined_to(hit: list[Series], everyone: list[Series]) -> tuple[str, str] | None:
    labels = hit[0].labels
    order = CONFINING_LABELS if len(hit) > 1 else (*VERSION_LABELS, *INSTANCE_LABELS, *PLACE_LABELS)
    own = sorted(labels.keys() - {*CONFINING_LABELS})
    single = [
        label
        for label in (*(label for label in order if label in labels), *own)
        if len(_values(hit, label)) == 1 and len(_values(everyone, label)) > 1
    ]
    # One bad pod is in one zone too, but the zone is only to blame if its other pods went with it.
    exact = (label for label in single if sum(one.labels.get(label) == labels[label] for one in everyone) == len(hit))
    label = next(exact, single[0] if single else None)
    return None if label is None else (label, labels[label])


def _spread(hit: list[Series], everyone: list[Series]) -> tuple[int, int, str] | None:
    for label in INSTANCE_LABELS:
        if label in hit[0].labels and len(every := _values(everyone, label)) > 1:
            return len(_values(hit, label)), len(every), label
    return None
