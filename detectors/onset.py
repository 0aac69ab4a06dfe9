"""Where each baseline ends. A page comes minutes after the change, so the onset has to be searched for."""

from dataclasses import dataclass

import numpy as np

from detectors.baseline import FEWEST_POINTS, LEVEL_POINTS
from detectors.case import Case
from detectors.comparison import Comparer, Comparison
from detectors.evidence import evidence, kind_weights, trust
from detectors.frame import Floats, Ints
from detectors.leaks import leaks
from detectors.order import SPREADS_IN
from detectors.rows import batches, last_run
from detectors.seconds import HOUR
from detectors.signals import LARGEST, Signals

MOMENT = 60
"""Seconds. Nobody is paged for less."""
FURTHEST_SECONDS, FURTHEST_COLUMNS = 2 * HOUR, 90
"""The search goes back by the longer of the two, beyond the time that the alert's rule needs."""
SEARCH_BASELINE = 6
"""Points that the search leaves for the baseline, or half a moment if that is more."""
GROWTH = 1.5
"""Each guess is this much further back, so one of them is two thirds filled by the change."""
AGE_POWER = 0.2
"""How fast an onset becomes less likely with its distance from the page."""
OUT_OF_STEP = 0.3
"""The discount for each guess between a series' onset and the incident's."""
JUST_AHEAD = 0.95
"""The fit of an onset that could have spread to the incident's: only enough to break a tie."""
LEAST_FIT = 0.5
"""The incident's onset is a guess too, so no change is written off for missing it."""
EARLY, LATE = 0.3, 0.7
"""Shares of the move. The times at which it crosses them give its pace, and so the start of a ramp."""
LULL = 300
"""Seconds back at the baseline, after which a change is a new one."""
WITNESSES = 20
"""The series that decide the incident's onset."""


@dataclass(frozen=True)
class Search:
    page: int
    """The column from which a change has to be in force."""
    moment: int
    at_page: Comparison
    best: Comparison
    """Each series at the onset that suits it best."""
    earliest: int
    """The column at which the search stopped."""
    trust: Floats
    weights: Floats
    timing: Floats
    """From 0 to 1: how well each series' onset fits the page and the rest of the incident."""
    evidence: Floats


def search(case: Case, signals: Signals) -> Search:
    frame, width = case.frame, signals.levels.shape[1]
    moment = max(FEWEST_POINTS, min(MOMENT // frame.step, width // 3))
    asked = max(frame.column(case.alert_time - case.lookback), min(width // 4, frame.column(case.alert_time)))
    page = max(min(asked, width - moment), min(width // 4, SEARCH_BASELINE), FEWEST_POINTS)
    lead = case.alert_lead // frame.step
    splits = _guesses(page, moment, lead + max(FURTHEST_COLUMNS, FURTHEST_SECONDS // frame.step))
    comparers = (Comparer(signals, rows, page, moment) for rows in batches(signals.levels))
    by_split = zip(*([comparer.at(split) for split in splits] for comparer in comparers), strict=True)
    options = [Comparison.join(list(parts)) for parts in by_split]

    trusted = trust(signals, page)
    weights = trusted * kind_weights(signals)
    ages = (page - np.array(splits) - lead).clip(0) / moment
    prior = (1 + ages) ** -AGE_POWER
    weighed = np.array([evidence(signals, option, weights) for option in options])
    likely = weighed * prior[:, None]
    votes = np.sort(likely, axis=1)[:, -WITNESSES:].sum(axis=1)
    if case.paged_row is not None:
        votes += likely[:, case.paged_row] * FEWEST_POINTS
    agreed = int(votes.argmax())
    fit = prior / (1 + OUT_OF_STEP * np.abs(np.arange(len(splits)) - agreed))
    # A cause comes a little before what it does, which must not count against it.
    ahead = (splits[agreed] - np.array(splits)) * frame.step
    fit[(ahead > 0) & (ahead <= SPREADS_IN)] = JUST_AHEAD * fit[agreed]
    choice = (weighed * fit[:, None]).argmax(axis=0)
    best = Comparison.choose(options, choice)
    timing, strongest = (
        prior[choice],
        weighed[choice, np.arange(len(choice))] * (fit / fit[agreed]).clip(LEAST_FIT)[choice],
    )

    # A leak is old by nature, so its age says nothing against it.
    leaking, climbs = leaks(signals, best, page, moment)
    as_leak = evidence(signals, climbs, weights)
    leaking &= as_leak > strongest
    best = Comparison.choose([best, climbs], leaking.astype(int))
    timing[leaking], strongest[leaking] = 1, as_leak[leaking]
    return Search(page, moment, options[0], best, splits[-1], trusted, weights, timing, strongest)


def _guesses(page: int, moment: int, furthest: int) -> list[int]:
    splits, span, baseline = [page], float(moment), max(SEARCH_BASELINE, moment // 2)
    while splits[-1] > max(baseline, page - furthest):
        span = max(span + 1, span * GROWTH)
        splits.append(max(page + moment - int(span), baseline))
    return splits


def pinpoint(signals: Signals, best: Comparison, page: int, rows: Ints) -> tuple[Ints, Floats]:
    """The column at which each of these changes began, and the columns that it took to get all the way."""
    width = signals.levels.shape[1]
    onsets, climbs = np.zeros(len(rows), dtype=np.int64), np.zeros(len(rows))
    for here, split in best.by_split(rows):
        group = rows[here]
        start = max(1, split - max(width - split, LEVEL_POINTS))
        away = best.away(signals.levels, group, np.s_[start:])
        move = best.move[group].clip(1 / LARGEST)
        progress = np.nan_to_num(away / move[:, None])
        lull = last_run(progress[:, : max(0, page - start)] < EARLY / 2, max(LEVEL_POINTS, LULL // signals.frame.step))
        progress[np.arange(width - start) < lull[:, None]] = 0
        early, late = (_crossing(progress, share, page - start) for share in (EARLY, LATE))
        climb = (late - early).clip(0) / (LATE - EARLY)
        onsets[here] = (start + early - np.floor(EARLY * climb)).clip(start)
        # The sustained level of a ramp is only halfway up it.
        climbs[here] = climb * (best.peak[group] / move).clip(1, 2)
    return onsets, climbs


def _crossing(progress: Floats, share: float, page: int) -> Ints:
    """Where the run begins that stays above `share` the most and ends at the page or after it."""
    total = np.zeros((len(progress), progress.shape[1] + 1))
    # Clipped, so that an earlier incident is not joined to this one across the calm between them.
    np.cumsum((progress - share).clip(-EARLY, EARLY), axis=1, out=total[:, 1:])
    gain = total - np.minimum.accumulate(total, axis=1)
    end = page + 1 + gain[:, page + 1 :].argmax(axis=1)
    return np.asarray(np.where(np.arange(total.shape[1]) < end[:, None], total, np.inf).argmin(axis=1))
