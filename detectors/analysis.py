"""From a case to its findings and suspects."""

from dataclasses import replace

import numpy as np

from detectors.baseline import FEWEST_POINTS, HISTORY
from detectors.calls import Calls
from detectors.case import Case
from detectors.changes import detect
from detectors.components import Components
from detectors.confidence import confidence
from detectors.folding import fold
from detectors.frame import Floats
from detectors.mutes import muted_rows
from detectors.onset import Search, search
from detectors.order import Order
from detectors.presence import blind
from detectors.ranking import Ranking, rank
from detectors.results import Analysis, Change
from detectors.rows import batches
from detectors.signals import Signals, prepare
from detectors.significance import Significance, significance
from detectors.stirrings import SHORT_HISTORY

JUST_BEGUN = 30, 60
"""Seconds, the more while they are too few points for a level: services scraped later have yet to show it."""
GRAVE = 1.5
"""The gravity from which it is sure that there is trouble at all."""
SETTLED_BASELINE = 30
"""Points before the page from which "nothing unusual" is said with medium confidence."""


def analyse(case: Case) -> Analysis:
    frame = case.frame
    keys = [series.key for series in frame.series]
    checked = int(np.isfinite(frame.values).any(axis=1).sum())
    if not checked or frame.values.shape[1] < 2 * FEWEST_POINTS:
        return Analysis("no_data", "low", series_ranking=keys)
    signals, found, tested = _searched(case)
    detected = detect(case, signals, found, tested)
    paged = None if case.paged_row is None else detected.by_row[case.paged_row]

    changed = {row: change for row, change in detected.by_row.items() if change.changed}
    muted = muted_rows(case, changed)
    hidden = len(muted & changed.keys()) if detected.certain.any() else 0
    ranking = [keys[row] for row in _by_change(signals, found, changed)]
    shown = {row: change for row, change in changed.items() if row not in muted}
    evidence = detected.evidence.copy()
    evidence[list(muted)] = 0

    comparable = np.isfinite(found.at_page.reach).any()
    if not comparable or blind(signals):
        return Analysis("no_data", "low", paged=paged, series_ranking=ranking, checked=checked)
    if not detected.certain[list(shown)].any():
        # Never high: somebody was paged or asked, and some faults leave no mark on metrics.
        settled = found.page >= max(SETTLED_BASELINE, SHORT_HISTORY / frame.step)
        stirred = max((row for row in shown if detected.gravity[row]), key=detected.gravity.item, default=None)
        return Analysis(
            verdict="quiet",
            confidence="medium" if settled else "low",
            paged=paged,
            stirring=None if stirred is None else shown[stirred],
            series_ranking=ranking,
            checked=checked,
            muted=hidden,
        )

    ranked = _rank(case, signals, shown, evidence)
    if hidden:
        # A mute takes a change out of the summary, but it still accounts for what it does to others.
        explained_by = _rank(case, signals, changed, detected.evidence).explained_by
        ranked = replace(ranked, explained_by={**ranked.explained_by, **explained_by})
    just_begun = frame.end - detected.onset < np.clip((FEWEST_POINTS - 1) * frame.step, *JUST_BEGUN)
    doubted = ranked.doubted or just_begun or detected.gravity.max() < GRAVE
    # Only a muted change can account for the first suspect.
    explained = ranked.suspects[0].component in ranked.explained_by
    return Analysis(
        verdict="changed",
        confidence="low" if explained else confidence(ranked.suspects, doubted),
        onset=detected.onset,
        suspects=ranked.suspects,
        findings=fold(case, shown, evidence, ranked),
        paged=paged,
        series_ranking=ranking,
        checked=checked,
        changed=len(shown),
        muted=hidden,
    )


def _searched(case: Case) -> tuple[Signals, Search, Significance]:
    """Most of the work, and the same whatever is muted or known of earlier days.

    A live frame is analysed twice, before and after those are fetched. One that is read-only hands this on, once.
    """
    frame, asked = case.frame, (case.alert_time, case.alert_series, case.alert_lead, case.lookback)
    searched: tuple[Signals, Search, Significance] | None = frame.kept.pop(asked, None)
    if searched is None:
        signals = prepare(frame)
        found = search(case, signals)
        searched = signals, found, significance(signals, found, case.paged_row)
        if not frame.values.flags.writeable:
            frame.kept[asked] = searched
    return searched


def _rank(case: Case, signals: Signals, changes: dict[int, Change], evidence: Floats) -> Ranking:
    # A signal summed over every service is nobody's, so it says nothing of where to look.
    changes = {row: change for row, change in changes.items() if case.frame.series[row].component} or changes
    owned = [bool(one.component) or row in changes for row, one in enumerate(case.frame.series)]
    evidence = evidence * owned
    components = Components(case, signals, changes, evidence)
    pairs = [*case.calls, *((one.caller, one.component) for one in case.frame.series if one.caller)]
    return rank(case, components, Order(signals, changes, evidence), Calls(pairs, components.numbers))


def _by_change(signals: Signals, found: Search, changed: dict[int, Change]) -> list[int]:
    """Rows by their furthest move, set against both their short swings and their whole range."""
    past = signals.levels[:, max(0, found.page - HISTORY) : found.page]
    spread = np.nan_to_num(np.concatenate([past[rows].std(axis=1) for rows in batches(past)]))
    distance: Floats = found.at_page.peak / (found.at_page.peak_reach + spread)
    rows = [row for row, change in changed.items() if change.onset < signals.frame.times[found.page]]
    distance[rows] = np.maximum(distance, found.best.move / (found.best.peak_reach + spread))[rows]
    distance[[row for row, change in changed.items() if change.shape in ("vanished", "mix")]] = np.inf
    # Buckets only repeat what their percentiles say.
    distance[[one.histogram for one in signals.frame.series]] = 0
    return list(np.argsort(-distance, kind="stable").tolist())
