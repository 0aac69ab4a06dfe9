"""Sigma rules, for series whose residuals pass the D'Agostino-Pearson test of normality.

Each rule's number of sigmas follows from the false-alarm budget by the binomial formula. That formula assumes
independent points, so the limit learned from past residuals has the last word.
Source: EmpathyBroker, "Above the noise: detecting anomalies in normal signals".
"""

from math import comb, pi, sqrt
from statistics import NormalDist

import numpy as np

from detectors.frame import Floats
from detectors.seconds import DAY
from detectors.streaming.compiled import State, compiled
from detectors.streaming.detector import Block, Detector
from detectors.streaming.shapes import MOVING

RULES = ((1, 1), (2, 2), (4, 6))
"""(m, n): m of the last n points beyond the band, on one side."""
LONGEST = max(n for _, n in RULES)
SAMPLE = 256
SIGNIFICANCE = 0.01
BLIP = 5.0
"""Sigmas beyond which a point is left out of the sample: normal noise gets there once in 1.7 million points."""
LEAST_SIGMA = 0.1
"""A sample of standardised residuals that varies less than this is all but constant."""
SIGMA_PER_SPREAD = sqrt(pi / 2)
RECURRING = 1.5
BLIP_FADING = 0.8
"""Each retraining that saw a blip counts 1, and fades by this. Blips that recur, as a job's do, are not noise."""
STATE = np.dtype(
    [
        ("recent", "f8", (LONGEST,)),
        ("kept", "i8"),
        ("sample", "f4", (SAMPLE,)),
        ("blipped", "?"),
        ("blips", "f8"),
        ("normal", "?"),
    ]
)


def false_alarms_a_year(sigmas: float, m: int, n: int, step: int) -> float:
    """How often independent normal noise completes the rule, on either side.

    >>> round(false_alarms_a_year(3, 1, 1, 3600)), round(false_alarms_a_year(3, 2, 2, 60), 1)
    (24, 1.9)
    """
    return 2 * comb(n - 1, m - 1) * NormalDist().cdf(-sigmas) ** m * 365 * DAY / step


def rules_for(risk: float) -> list[tuple[float, int, int]]:
    """Sigmas, m and n of each rule, so that a point completes one of them with chance `risk`."""
    share = risk / len(RULES) / 2
    return [(-NormalDist().inv_cdf((share / comb(n - 1, m - 1)) ** (1 / m)), m, n) for m, n in RULES]


@compiled
def mth_furthest(recent: Floats, side: float, m: int, n: int) -> float:
    """How far out on one side m of the newest n points reach."""
    furthest = 0.0
    for candidate in range(n):
        reach, beyond = side * recent[candidate], 0
        for other in range(n):
            beyond += side * recent[other] >= reach
        if beyond >= m:
            furthest = max(furthest, reach)
    return furthest


@compiled
def against_rules(state: State, residuals: Floats, spread: Floats, bands: Floats) -> Floats:
    deviations = np.full(residuals.shape, np.nan)
    for series in range(len(state)):
        row = state[series]
        recent = row["recent"]
        for column in range(residuals.shape[1]):
            sigmas = residuals[series, column] / (SIGMA_PER_SPREAD * spread[series, column])
            if np.isnan(sigmas):
                continue
            for age in range(LONGEST - 1, 0, -1):
                recent[age] = recent[age - 1]
            recent[0] = sigmas
            if abs(sigmas) < BLIP:
                row["sample"][row["kept"] % SAMPLE] = sigmas
                row["kept"] += 1
            else:
                row["blipped"] = True
            if row["normal"]:
                side, worst = 1.0 if sigmas > 0 else -1.0, 0.0
                for rule, (m, n) in enumerate(RULES):
                    worst = max(worst, mth_furthest(recent, side, m, n) / bands[rule])
                deviations[series, column] = side * worst
    return deviations


def deviations(state: State, block: Block) -> Floats:
    bands = np.array([sigmas for sigmas, _, _ in rules_for(block.risk)])
    return against_rules(state, block.residuals, block.spread, bands)


def retrain(state: State) -> None:
    from scipy.stats import normaltest

    samples = state["sample"].astype(np.float64)
    state["blips"], state["blipped"] = BLIP_FADING * state["blips"] + state["blipped"], False
    testable = (state["kept"] >= SAMPLE) & (samples.std(axis=1) > LEAST_SIGMA) & (state["blips"] < RECURRING)
    state["normal"] = False
    if testable.any():
        state["normal"][testable] = normaltest(samples[testable], axis=1).pvalue > SIGNIFICANCE


SIGMA_RULES = Detector("sigma rules", STATE, deviations, MOVING, margin=4.0, bounded=True, retrain=retrain)
