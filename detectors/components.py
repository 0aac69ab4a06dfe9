"""The evidence of series, gathered by component and by kind."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from detectors.case import Case
from detectors.frame import Bad, Flags, Floats, Ints, Kind
from detectors.naming import Trait
from detectors.results import Change
from detectors.signals import KINDS, LARGEST, Signals
from detectors.traffic import one_request

LATENCY, ERRORS = KINDS.index(Kind.LATENCY), KINDS.index(Kind.ERRORS)
SYMPTOMS = [LATENCY, ERRORS]
DOWN = len(KINDS)
"""A kind of its own: errors that tell of crashed or lost instances start where they are seen."""
SORTS = DOWN + 1
DILUTION = 1.5
"""The factor between two shares of failed requests that noise does not account for."""
CRASH = 2.0
"""Crashes are counted in ones, so their size says too little."""
STRONGEST = 0.5
"""A kind counts as this much of its strongest metric, and the rest as the mean: five percentiles are not five votes."""
OTHER_SYMPTOM = 0.3
"""The weight of latency on a page about errors, and of errors on a page about latency."""
COUNTED = 60
"""The last columns, in which requests are counted."""
MINOR = 0.3
"""Other evidence below this share of a symptom's is no cause of it."""
TIMEOUTS = 1.4
"""The evidence of latency from which callers may well time out: a clear sixfold rise."""


class Components:
    """Each array has an entry for each component."""

    def __init__(self, case: Case, signals: Signals, changes: Mapping[int, Change], evidence: Floats) -> None:
        series = case.frame.series
        self.names, self._owner = signals.components, signals.component
        self.numbers = {name: number for number, name in enumerate(self.names)}
        self.paged = self.numbers.get(case.paged_component) if case.paged_component else None

        kind, evidence, crashes = signals.kind.copy(), evidence.copy(), signals.having(Trait.CRASHES)
        self.on_call: dict[tuple[str, int, int], float] = defaultdict(float)
        """By caller, callee and kind: the evidence of the series that measure those very calls."""
        for row, change in changes.items():
            if change.shape == "vanished":
                kind[row] = DOWN
            elif kind[row] == ERRORS and crashes[row]:
                kind[row], evidence[row] = DOWN, CRASH * evidence[row]
            elif series[row].caller:
                call = series[row].caller, int(self._owner[row]), int(kind[row])
                self.on_call[call] = max(self.on_call[call], evidence[row])
        changed = np.isin(np.arange(len(series)), list(changes))
        slow = changed & (kind == LATENCY) & (evidence >= TIMEOUTS)
        if (paged_row := case.paged_row) is not None and kind[paged_row] in SYMPTOMS:
            evidence[np.isin(kind, SYMPTOMS) & (kind != kind[paged_row]) & ~slow] *= OTHER_SYMPTOM

        self.changed = self._any(changed)
        self.ongoing = self._any(np.array([row for row, one in changes.items() if not one.recovered], dtype=np.int64))
        self.suffering = self._any(changed & signals.of_kind(Kind.LATENCY, Kind.ERRORS, Kind.TRAFFIC))
        self.down, self.very_slow = self._any(kind == DOWN), self._any(slow)
        self._failing = np.zeros(len(self.names))
        """The largest share of its requests that began to fail, where a unit tells."""
        for row, change in changes.items():
            whole = signals.ceiling[row] if series[row].bad is Bad.DOWN else signals.whole[row]
            if kind[row] == ERRORS:
                share = abs(change.after - change.before) / whole
                self._failing[self._owner[row]] = np.fmax(self._failing[self._owner[row]], share)
        self.backend = self._any(signals.having(Trait.BACKEND) | [one.backend for one in series])

        # One entry for each metric of each component, however many pods report it.
        metrics, reporting = int(signals.metric.max()) + 1, signals.last >= 0
        codes = ((self._owner * SORTS + kind) * metrics + signals.metric)[reporting]
        codes, entry = np.unique(codes, return_inverse=True)
        self._group, self._metric = np.divmod(codes, metrics)
        self._strength = _blend(entry, evidence[reporting], len(codes))
        self.by_kind = _blend(self._group, self._strength, len(self.names) * SORTS).reshape(-1, SORTS)
        self.own: Floats = self.by_kind.sum(axis=1)
        self.symptoms: Floats = self.by_kind[:, SYMPTOMS].sum(axis=1)
        self.local = self.own - self.symptoms
        self.own_trouble: Flags = self.down | (self.local > self.symptoms)
        slower = self._any(changed & (kind == LATENCY))
        self.only_slow: Flags = slower & (self.own < (1 + MINOR) * self.by_kind[:, LATENCY])

        timed = (signals.kind == LATENCY) & (signals.last >= 0)
        self.timed = self._any(timed)
        self.timed_calls = {(series[row].caller, int(self._owner[row])) for row in np.flatnonzero(timed).tolist()}
        counters = np.unique(signals.behind[signals.behind >= 0])
        rates = np.nan_to_num(signals.levels[counters, -COUNTED:]).clip(0)
        counts = rates.mean(axis=1) / one_request(rates).clip(1 / LARGEST)
        totals = np.bincount(self._owner[counters], counts, len(self.names))
        self.requests = np.where(self._any(counters), totals, np.nan)
        """Roughly how many it serves in a bucket, whatever the unit; NaN where that is not known."""

    def fails_most(self) -> int | None:
        """The one with clearly the largest share of failed requests, where several have some."""
        *_, second, worst = np.sort(np.r_[0, self._failing])
        return int(self._failing.argmax()) if 0 < DILUTION * second <= worst else None

    def metrics(self, component: int, kind: int) -> dict[int, float]:
        """The evidence of each of its metrics of one kind."""
        group = component * SORTS + kind
        entries = slice(*self._group.searchsorted([group, group + 1]))
        return dict(zip(self._metric[entries].tolist(), self._strength[entries].tolist(), strict=True))

    def _any(self, rows: Flags | Ints) -> Flags:
        return np.bincount(self._owner[rows], minlength=len(self.names)) > 0


def blend(strongest: Floats | float, mean: Floats | float) -> Floats:
    return np.asarray(STRONGEST * strongest + (1 - STRONGEST) * mean)


def _blend(group: Ints, values: Floats, groups: int) -> Floats:
    strongest = np.zeros(groups)
    np.maximum.at(strongest, group, values)
    return blend(strongest, np.bincount(group, values, groups) / np.bincount(group, minlength=groups).clip(1))
