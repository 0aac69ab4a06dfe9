"""Jensen-Shannon divergence (Lin, 1991): a histogram or a label mix that moved, though its total may not have."""

from collections import defaultdict

import numpy as np

from detectors.frame import Flags, Floats, Frame, Ints
from detectors.results import Change
from detectors.rows import last_run

MIN_SHARE_MOVED = 0.1  # a smaller move of the mix is not worth a line, however certain it is
MIN_COUNT = 100  # events on each side; fewer make any mix look new
CHANCE_MARGIN = 25  # times the divergence that sampling alone would give
BASELINE_MARGIN = 4  # times the largest divergence within the baseline: twice as far, as divergence grows squared
MIN_BASELINE, MIN_INCIDENT = 6, 2  # points
LATEST_ONSET_SEARCH = 90  # points before the given onset in which the mix's own is sought
BACK = 0.25  # of the move: this close to its usual share, a part is as it was
COMPLETE_DIVERGENCE = 0.3  # scores 100: about half of the total has moved


def jensen_shannon(p: Floats, q: Floats) -> Floats:
    """The divergence, from 0 to 1, between counts along the first axis. It is 0 where either side is empty.

    >>> float(jensen_shannon(np.array([5.0, 0.0]), np.array([0.0, 70.0])))
    1.0
    """
    p, q = _shares(p), _shares(q)
    middle = (p + q) / 2
    with np.errstate(divide="ignore", invalid="ignore"):
        halves = [np.nansum(side * np.log2(side / middle), axis=0) for side in (p, q)]
    return np.asarray(np.clip((halves[0] + halves[1]) / 2, 0, 1))


def mix_groups(frame: Frame) -> list[list[int]]:
    """The rows that divide one total between them."""
    groups = defaultdict(list)
    for row, series in enumerate(frame.series):
        if series.mix:
            others = frozenset(item for item in series.labels.items() if item[0] != series.mix)
            groups[series.name, series.component, series.mix, others].append(row)
    return [rows for rows in groups.values() if len(rows) > 1]


def mix_changes(frame: Frame, onset: int) -> list[Change]:
    """A change for each mix that moved at about `onset` or since, under the key of the part that moved most."""
    changes = (_mix_change(frame, rows, onset) for rows in mix_groups(frame))
    return [change for change in changes if change]


def _shares(counts: Floats) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(counts / counts.sum(axis=0))


def _mix_change(frame: Frame, rows: list[int], onset: int) -> Change | None:
    series = frame.series[rows[0]]
    # A part with no events often sends nothing; a column in which no part did is dropped.
    counts = np.nan_to_num(frame.values[rows], posinf=0, neginf=0).clip(0)
    if series.unit == "/s":
        counts *= series.resolution or frame.step
    seen = counts.sum(axis=0) > 0
    return _compare(frame, rows, counts[:, seen], frame.times[seen], onset)


def _compare(frame: Frame, rows: list[int], counts: Floats, times: Ints, onset: int) -> Change | None:
    first = max(MIN_BASELINE, int(np.searchsorted(times, onset)) - LATEST_ONSET_SEARCH)
    splits = np.arange(first, len(times) - MIN_INCIDENT + 1)
    if not len(splits):
        return None

    running = np.c_[np.zeros(len(rows)), counts.cumsum(axis=1)]
    befores, afters = running[:, splits], running[:, -1:] - running[:, splits]
    divergences = jensen_shannon(befores, afters)
    best = int(np.argmax(divergences * splits * (len(times) - splits)))
    split, divergence, before, after = splits[best], divergences[best], befores[:, best], afters[:, best]
    moved = _shares(after) - _shares(before)
    if np.abs(moved).sum() / 2 < MIN_SHARE_MOVED or min(before.sum(), after.sum()) < MIN_COUNT:
        return None

    # With two parts the moves are equal; the one that was larger is the one that people know.
    part = int(np.lexsort((before, np.abs(moved).round(6)))[-1])
    share, usual = _shares(counts)[part], _shares(before)[part]
    if (earlier := _earlier_episodes(np.abs(share - usual) < BACK * abs(moved[part]), split)).any():
        return _compare(frame, rows, counts[:, ~earlier], times[~earlier], onset)

    by_chance = (len(rows) - 1) * (1 / before.sum() + 1 / after.sum()) / (8 * np.log(2))
    width = min(len(times) - split, split // 3)
    windows = running[:, width : split + 1] - running[:, : split + 1 - width]
    in_baseline = jensen_shannon(windows, before[:, None]).max()
    if divergence < max(CHANCE_MARGIN * by_chance, BASELINE_MARGIN * in_baseline):
        return None

    low, high = np.quantile(share[:split], [0.02, 0.98])
    now = float(share[-MIN_INCIDENT:].mean())
    return Change(
        key=frame.series[rows[part]].key,
        changed=True,
        shape="mix",
        onset=int(times[split]),
        before=float(usual),
        after=float(_shares(after)[part]),
        now=now,
        usual=(float(low), float(high)),
        score=float(100 * min(1, np.sqrt(divergence / COMPLETE_DIVERGENCE))),
        recovered=bool(times[-1] == frame.end and abs(now - usual) < BACK * abs(moved[part])),
    )


def _earlier_episodes(calm: Flags, split: int) -> Flags:
    """The columns from `split` that were off before a lull, if the mix moved again after it."""
    off = np.flatnonzero(~calm[split:]) + split
    lull = last_run(calm[None, : off[-MIN_INCIDENT] if len(off) >= MIN_INCIDENT else 0], MIN_BASELINE)
    return np.isin(np.arange(len(calm)), off[off < lull])
