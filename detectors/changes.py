"""Every series that changed and has no innocent explanation, and the evidence that each one gives."""

from dataclasses import dataclass

import numpy as np

from detectors.case import Case
from detectors.describing import Facts, describe_absence, describe_changes
from detectors.divergence import mix_changes
from detectors.earlier_days import routine
from detectors.frame import Flags, Floats, Ints
from detectors.habits import habitual, lone_blip, returning
from detectors.onset import AGE_POWER, Search, pinpoint
from detectors.presence import absences, silent
from detectors.ramps import follows_load, gradual
from detectors.recovery import recovered
from detectors.results import Change
from detectors.signals import Signals
from detectors.significance import Significance
from detectors.stirrings import gravity

VANISHED = 2.5
"""The evidence of a lost target: that of errors from nothing on every request."""
MIX = 1.0
"""The evidence of a mix that moved completely."""
JOLT = 0.1
"""The least evidence of a change that was only a peak."""
UNCONFIRMED = 0.7
"""The weight of a move that did not pass for a change. Many such still point somewhere."""
RECOVERED = 0.6
"""The weight of a change that is over, while a large one or the one that paged is not."""


@dataclass(frozen=True)
class Changes:
    by_row: dict[int, Change]
    """The series that changed, and the one that paged whether it did or not."""
    gravity: Floats
    """0 for what may be chance, and less than 1 for a mere stirring."""
    evidence: Floats
    onset: int

    @property
    def certain(self) -> Flags:
        """Enough by itself for a verdict."""
        return self.gravity >= 1


def detect(case: Case, signals: Signals, found: Search, tested: Significance) -> Changes:
    frame = case.frame
    paged = np.arange(len(frame.series)) == case.paged_row
    # The last points of a pod that has gone, and the parts of a mix, say nothing by themselves.
    gone = silent(signals) & (signals.last < found.page)
    witness = paged | (~gone & [not series.mix for series in frame.series])
    rows = np.flatnonzero((tested.likely & witness) | paged)
    facts = _examine(case, signals, found, tested, rows, paged[rows])
    described = describe_changes(signals, tested.comparison, facts)
    by_row = {row: change for row, change in described.items() if change.changed or paged[row]}

    evidence = found.evidence * UNCONFIRMED * witness
    evidence[rows] = np.fmax(found.evidence, JOLT * found.weights)[rows] * facts.changed
    leading = paged[rows] | (evidence[rows] >= evidence[rows].max(initial=0) / 2)
    if not facts.recovered[leading & facts.changed].all():
        evidence[rows[facts.recovered]] *= RECOVERED
    certain = np.zeros(len(paged), dtype=bool)
    certain[rows] = tested.certain[rows] & facts.changed
    grave = np.zeros(len(paged))
    grave[rows] = np.where(paged[rows], np.inf, gravity(signals, tested.comparison, facts, certain))
    grave[~certain] = 0

    onset = _shared_onset(by_row, evidence) or int(frame.times[found.page])
    for row, column in absences(signals, found.page, found.earliest).items():
        by_row[row], grave[row] = describe_absence(signals, row, column), np.inf
        moments = max(0, onset - by_row[row].onset) / (frame.step * found.moment)
        evidence[row] = VANISHED * (1 + moments) ** -AGE_POWER
    for change in mix_changes(frame, onset):
        row = frame.rows[change.key]
        by_row[row], grave[row], evidence[row] = change, np.inf, MIX * change.score / 100
    return Changes(by_row, grave, evidence, _shared_onset(by_row, evidence) or onset)


def _examine(case: Case, signals: Signals, found: Search, tested: Significance, rows: Ints, paged: Flags) -> Facts:
    comparison, likely = tested.comparison, tested.likely[rows]
    onsets, climbs = pinpoint(signals, comparison, found.page, rows)
    ramp, usual = gradual(signals, rows, climbs), routine(case, signals, comparison, rows)
    excused = habitual(signals, comparison, rows, tested.sustained)
    excused |= returning(signals, comparison, rows) | lone_blip(signals, comparison, rows)
    excused |= follows_load(signals, comparison, rows, climbs, ramp)
    return Facts(
        rows=rows,
        onset=np.where(likely, onsets, found.page),
        changed=likely & ~usual & (~excused | paged),
        sustained=tested.sustained[rows],
        ramp=ramp & likely,
        recovered=likely & recovered(signals, comparison, rows, found.moment),
        routine=usual,
    )


def _shared_onset(changes: dict[int, Change], evidence: Floats) -> int | None:
    """The earliest onset among the changes that weigh at least half as much as the largest."""
    weighed = [(evidence[row], change.onset) for row, change in changes.items() if change.changed]
    most = max((weight for weight, _ in weighed), default=0)
    return min((onset for weight, onset in weighed if weight >= most / 2), default=None)
