"""Every detector, run on every series. A series' shape decides which of them may raise its alarm."""

from dataclasses import dataclass

import numpy as np

from detectors.frame import Flags, Floats, Ints
from detectors.seconds import DAY
from detectors.streaming import baseline, limits, routine, seasons, shapes, traits
from detectors.streaming.compiled import TINY, State, compiled
from detectors.streaming.detector import Block
from detectors.streaming.hourly_iqr import HOURLY_IQR
from detectors.streaming.level import LEVEL
from detectors.streaming.memory import Memory
from detectors.streaming.mix import MIX
from detectors.streaming.multi_bucket import MULTI_BUCKET
from detectors.streaming.rolling_median import DEPARTURE, JUMP
from detectors.streaming.roughness import ROUGHNESS
from detectors.streaming.sigma_rules import SIGMA_RULES
from detectors.streaming.slope import SLOPE
from detectors.streaming.streaming_median import STREAMING_MEDIAN, recentre

BANK = (JUMP, DEPARTURE, SLOPE, LEVEL, HOURLY_IQR, SIGMA_RULES, MULTI_BUCKET, STREAMING_MEDIAN, ROUGHNESS, MIX)
LAYOUT = {
    "traits": traits.STATE,
    "baseline": baseline.STATE,
    "seasons": seasons.STATE,
    "habits": routine.STATE,
    "shapes": shapes.STATE,
    **{detector.name: detector.state for detector in BANK},
    **{f"{detector.name} limits": limits.STATE for detector in BANK},
}
BOUND_SLACK = 1.1
"""Bounds from theory take the baseline as known, and it is only estimated."""
RESTING = 2.0
"""Spreads from its level within which a series may simply be at rest."""


@dataclass(frozen=True)
class Verdicts:
    """Series by time, NaN where no detector can tell. An excess over 1 is an anomaly."""

    typical: Floats
    excess: Floats
    novelty: Floats
    detector: Ints
    """The place in `BANK` of the one with the largest excess."""
    jump: Floats
    """The move from the last few points, or the change in a climbing series' slope."""
    single: Floats
    multi: Floats
    """The largest excess among the detectors of one bucket, and among those of many."""


def risk_a_point(budget: float, step: int) -> float:
    """One detector's share of the budget."""
    return min(budget * step / DAY, 1.0) / len(BANK)


def observe(memory: Memory, values: Floats, times: Ints, clock: Ints, step: int, budget: float) -> Block:
    level, typical, spread = baseline.follow(memory["baseline"], memory["seasons"], values, clock, step)
    shapes.count_moves(memory["shapes"], values)
    # A counter's level says nothing of how much it is meant to move.
    counters = (memory["shapes"]["shape"] == shapes.Shape.COUNTER.value)[:, None]
    scale = np.where(counters, memory["shapes"]["rate"][:, None], np.abs(level))
    floor = np.fmax(baseline.TRIVIAL * scale, memory["traits"]["floor"][:, None]) + TINY
    risk = risk_a_point(budget, step)
    residuals = values - typical
    unusual = routine.unexplained(memory["habits"], residuals, spread, clock, step)
    # Any event of a sparse series is beyond its noise, and would be routine by chance.
    np.copyto(unusual, residuals, where=(memory["shapes"]["shape"] == shapes.Shape.STEPPED.value)[:, None])
    return Block(step, times, clock, values, level, residuals, unusual, spread, floor, risk, memory["traits"])


def current_shapes(memory: Memory) -> Ints:
    return shapes.current(memory["shapes"], memory["traits"]["mix"] != 0)


@compiled
def mask(found: Floats, deviations: Floats, suited: Flags, known: State) -> None:
    """A detector has no say on a shape that it does not suit, and a move in the harmless direction is no excess."""
    for series, column in np.ndindex(deviations.shape):
        if not suited[series]:
            found[0, series, column] = found[1, series, column] = np.nan
        elif deviations[series, column] * known[series]["harmless"] > 0:
            found[0, series, column] *= 0
            found[1, series, column] *= 0


def run(memory: Memory, block: Block, budget: float) -> Verdicts:
    shape, stretch = current_shapes(memory), limits.stretch_for(block.step)
    periodic, shorter = shape == shapes.Shape.PERIODIC.value, limits.stretch_for(block.step, limits.LEAST_SUDDEN)
    bound = np.full(block.values.shape, BOUND_SLACK)
    # However unusual a move is by a bound from theory, it must be large enough to matter.
    bound[np.abs(block.residuals) < block.traits["floor"][:, None]] = np.inf
    found = np.empty((len(BANK), 2, *block.values.shape))
    jump = np.full(block.values.shape, np.nan)
    for place, detector in enumerate(BANK):
        deviations = detector.deviations(memory[detector.name], block)
        floor = bound if detector.bounded else block.floor
        if detector is LEVEL:  # A sparse series rests a little under its average.
            floor = np.fmax(floor, RESTING * block.spread)
        state = memory[f"{detector.name} limits"]
        stretches = np.where(periodic & detector.sudden, shorter, stretch)
        found[place] = limits.judge(state, deviations, floor, detector.margin, budget, stretches, False)
        suited = shape & detector.suits.value != 0
        mask(found[place], deviations, suited, block.traits)
        if detector is JUMP:
            np.copyto(jump, deviations, where=(shape & shapes.LEVELLED.value != 0)[:, None])
        elif detector is SLOPE:
            np.copyto(jump, deviations, where=suited[:, None])
    excess, single = found[:, 0], np.array([detector.single for detector in BANK])
    of_one, of_many = np.fmax.reduce(excess[single]), np.fmax.reduce(excess[~single])
    return Verdicts(
        typical=block.values - block.residuals,
        excess=np.fmax(of_one, of_many),
        novelty=np.fmax.reduce(found[:, 1]),
        detector=np.fmax(excess, -1).argmax(axis=0),
        jump=jump,
        single=of_one,
        multi=of_many,
    )


def retrain(memory: Memory, alarmed: Flags, settled: Flags) -> None:
    """Choose patterns and shapes anew, and accept where the `settled` series now are as their normal level."""
    patterns = memory["baseline"]["pattern"].copy()
    kept = baseline.choose_patterns(memory["baseline"])
    recentre(memory[STREAMING_MEDIAN.name], ~alarmed, memory["baseline"]["pattern"] != patterns)
    noisier = baseline.settle(memory["baseline"], alarmed, settled)
    shapes.retrain(memory["shapes"], memory["baseline"]["pattern"] != baseline.FLAT)
    for detector in BANK:
        if detector.retrain:
            detector.retrain(memory[detector.name])
        if detector.follows_baseline:
            memory[detector.name][settled | (kept < 1)] = 0
        if not detector.bounded:
            limits.rescale(memory[f"{detector.name} limits"], noisier * kept if detector.follows_baseline else noisier)
