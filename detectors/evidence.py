"""How much a series' change says about where the trouble is."""

import numpy as np

from detectors.comparison import FOR_THE_BETTER, Comparison
from detectors.frame import Floats, Kind
from detectors.naming import Trait
from detectors.signals import KINDS, LARGEST, Signals
from detectors.traffic import one_request

KIND_WEIGHTS = {Kind.LATENCY: 1.0, Kind.ERRORS: 0.8, Kind.SATURATION: 0.9, Kind.OTHER: 0.5, Kind.TRAFFIC: 0.1}
"""Traffic mostly follows trouble elsewhere."""
RESENT = 5.0
"""The gain of more bytes for the same requests: that is retransmissions or retries, and starts where it is seen."""
CLEAR = 2.0
"""The surprise at which a change counts for half. Well beyond it, size matters and more surprise hardly does."""
SURPRISE_POWER, SIZE_POWER = 0.1, 0.5
"""Both flatten, so that one freak number cannot outweigh several kinds of trouble."""
GENERIC, OUTGOING = 0.5, 0.4
"""Weights of a metric of unknown meaning, and of calls to some unnamed other party."""
ENOUGH_REQUESTS = 60
"""Requests a bucket at which a percentile or ratio is trusted by half."""
NO_REQUESTS = 0.1
"""The least trust: an idle service still says something."""
BEFORE_THE_PAGE = 0.25
"""The weight of earlier traffic behind an error ratio: an outage may take away the requests that it fails."""
RECENT = 20
"""Columns before the page in which traffic is counted."""


def evidence(signals: Signals, comparison: Comparison, weights: Floats) -> Floats:
    surprise = np.sqrt(comparison.surprise * comparison.slow_surprise)
    clear = surprise**2 / (surprise**2 + CLEAR**2) * (1 + surprise) ** SURPRISE_POWER
    direction = np.where(signals.worse == -comparison.sign, FOR_THE_BETTER**2, 1)
    weights = weights * (1 + RESENT * _resent(signals, comparison))
    return np.asarray(clear * comparison.size**SIZE_POWER * comparison.lasting * direction * weights)


def _resent(signals: Signals, comparison: Comparison) -> Floats:
    """The share of each rise in network traffic that more requests do not account for."""
    rise = comparison.size * (comparison.sign > 0)
    network = signals.of_kind(Kind.TRAFFIC) & signals.having(Trait.NETWORK) & (signals.behind >= 0)
    return np.asarray(network * (rise - rise[signals.behind]).clip(0) / rise.clip(1 / LARGEST))


def kind_weights(signals: Signals) -> Floats:
    return np.array([KIND_WEIGHTS[kind] for kind in KINDS])[signals.kind]


def trust(signals: Signals, page: int) -> Floats:
    """From 0 to 1: what each series is worth as a witness, whatever it did."""
    series = signals.frame.series
    weights = np.where(signals.having(Trait.INCIDENTAL) | [one.generic for one in series], GENERIC, 1.0)
    weights[signals.symptoms & signals.having(Trait.OUTGOING) & [not one.caller for one in series]] *= OUTGOING
    weights *= np.where(signals.symptoms | signals.of_kind(Kind.TRAFFIC), _support(signals, page), 1)
    return weights * _attendance(signals, page)


def _attendance(signals: Signals, page: int) -> Floats:
    """The share of its recent points that each series sent, while it lived."""
    frame, start = signals.frame, max(0, page - RECENT)
    resolution, delay = np.array([(one.resolution, one.delay) for one in frame.series]).T / frame.step
    end = np.minimum(signals.last + signals.lateness + 1, signals.seen.shape[1])
    covered = signals.seen[:, start:].sum(axis=1) * resolution.clip(1) + delay
    return np.asarray((covered / (end - signals.first.clip(start)).clip(1)).clip(max=1))


def _support(signals: Signals, page: int) -> Floats:
    support, counted = np.ones(len(signals.behind)), signals.behind >= 0
    counters, counter = np.unique(signals.behind[counted], return_inverse=True)
    recent = np.nan_to_num(signals.levels[counters, max(0, page - RECENT) :]).clip(0)
    level, since = recent.mean(axis=1)[counter], recent[:, min(page, RECENT) :].mean(axis=1)[counter]
    # A slow service completes fewer requests, which must not count against its latency.
    errors = signals.of_kind(Kind.ERRORS)[counted]
    traffic = np.where(errors, BEFORE_THE_PAGE * level + (1 - BEFORE_THE_PAGE) * since, np.maximum(level, since))
    doubt = ENOUGH_REQUESTS * one_request(recent)[counter] / traffic.clip(1 / LARGEST)
    support[counted] = np.where(traffic > 0, (1 + doubt) ** -0.5, 0).clip(NO_REQUESTS)
    return support
