"""Which component changed before which. Changes closer than their sources can tell apart are a tie."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from detectors.frame import Flags, Floats
from detectors.results import Change
from detectors.signals import Signals

DATES_IT, TELLING = 0.3, 0.5
"""Shares of a component's strongest evidence: from which a change dates its onset, and says where it is hurt."""
SPREADS_IN = 120
"""Seconds. Calls time out and queues fill within this."""


class Order:
    """Each array has an entry for each component; the onset of one that did not change is infinite."""

    def __init__(self, signals: Signals, changes: Mapping[int, Change], evidence: Floats) -> None:
        frame, count = signals.frame, len(signals.components)
        self.onset, self.blur, self._window = np.full(count, np.inf), np.zeros(count), np.zeros(count)
        self.telling: list[int] = []
        """The rows of each component's larger changes."""
        rows = defaultdict(list)
        for row in changes:
            rows[int(signals.component[row])].append(row)
        for number, own in rows.items():
            most = evidence[own].max()
            self.telling += [row for row in own if evidence[row] >= TELLING * most]
            dating = (row for row in own if evidence[row] >= DATES_IT * most)
            first = min(dating, key=lambda row: (changes[row].onset, -evidence[row]))
            series = frame.series[first]
            self.onset[number], self._window[number] = changes[first].onset, series.window
            self.blur[number] = max(frame.step, series.resolution)

    def after(self, one: int) -> Flags:
        """Those that changed later by more than steps, slow sources and a longer window can account for."""
        slack = np.maximum(self.blur[one], self.blur) + (self._window - self._window[one]).clip(0) / 2
        return np.asarray(self.onset[one] + slack < self.onset)

    def before(self, one: int) -> Flags:
        slack = np.maximum(self.blur[one], self.blur) + (self._window[one] - self._window).clip(0) / 2
        return np.asarray(self.onset + slack < self.onset[one])

    def led(self, one: int, other: int) -> bool:
        """Whether the other changed with it, or as soon after it as trouble takes to spread."""
        soon = self.onset[other] <= self.onset[one] + self.blur[other] + SPREADS_IN
        return bool(soon and not self.before(one)[other])

    def first(self, among: Flags) -> int | None:
        """The one that changed before all the others, if there are any."""
        one = int(np.argmin(np.where(among, self.onset, np.inf)))
        return one if among.sum() > 1 and (among & self.after(one)).sum() == among.sum() - 1 else None
