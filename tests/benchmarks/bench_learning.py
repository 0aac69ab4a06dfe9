"""Learning's speed in CPU seconds or, given a folder of labelled CSV files, the week-by-week replay of cut-offs.

python -m tests.benchmarks.bench_learning [FOLDER]
"""

import random
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from sqlalchemy import insert

from bot.files.table import read_table
from bot.learning.past import resembling
from bot.store.database import open_database, reading, writing
from bot.store.labels import PastIncident, Trait
from detectors.learning import bank
from detectors.learning.accuracy import Tally, Truth, openings
from detectors.learning.cutoff import CANDIDATES, best_cutoff, predict_cutoff
from detectors.learning.forest import grow
from detectors.learning.history import on_grid, watch_series
from detectors.learning.judging import judge
from detectors.learning.outcome import LEAST_ANOMALIES
from detectors.learning.training import cross_validate, train
from detectors.seconds import WEEK
from detectors.streaming.monitor import Monitor
from tests.benchmarks.timing import timed
from tests.detectors.learning.generated import PREFERENCE, SERIES, START, dips_among_spikes

POINTS = 100_000
TARGET_SECONDS = 10
PAST_INCIDENTS = 10_000
FIRST_WEEKS = 4


def training():
    _, values, labels = (row[:POINTS] for row in dips_among_spikes(days=70, step=60))
    bank.features(watch_series(START, 60, values[:3000], SERIES))  # compiles
    began = time.process_time()
    watched = timed(f"{POINTS:,} points: unlearned detectors", watch_series, START, 60, values, SERIES)
    outcome, features = timed("features, trial, cross-validation and training", train, watched, labels, PREFERENCE)
    assert outcome.model
    print(f"{len(features)} features; {time.process_time() - began:.1f} s in all, against {TARGET_SECONDS} s")
    recent = watch_series(START, 60, values[-bank.LOOKBACK // 60 :], SERIES)
    timed("one tick of a signal with a model", judge, recent, outcome.model, [])


def past_incidents(folder):
    """At its worst: every incident has the same suspect, and is much like the newest."""
    engine, rng = open_database(f"sqlite:///{folder}/past.db"), random.Random(0)
    ids = range(1, PAST_INCIDENTS + 1)
    past = [{"id": n, "at": n, "environment": {}, "traits": 7, "channel": "C1", "permalink": "link"} for n in ids]
    traits = [{"incident_id": n, "trait": str(trait)} for n in ids for trait in ("suspect", *rng.sample(range(9), 6))]
    with writing(engine) as session:
        session.execute(insert(PastIncident), past)
        session.execute(insert(Trait), traits)
    with reading(engine) as session:
        assert timed(f"the similar incident among {PAST_INCIDENTS:,}", resembling, session, PAST_INCIDENTS)
    engine.dispose()


def weeks(path):
    """For each week that has an anomaly: the tally by each cut-off, from a forest grown on the weeks before it."""
    table, wanted = read_table(path), PREFERENCE
    readings = Monitor(table.step).advance(table.times, table.values, table.series)
    watched, labels = on_grid(readings, table.step, table.labels)
    features, week = bank.features(watched), WEEK // table.step
    first, ahead = None, np.zeros(len(labels))
    for start in range(FIRST_WEEKS * week, len(labels) - week + 1, week):
        past, now = slice(0, start), slice(start, start + week)
        if len(Truth(labels[past]).starts) < LEAST_ANOMALIES:
            continue
        votes = grow(features[:, past], labels[past]).votes(features[:, now])
        ahead[now] = np.where(np.isfinite(watched.values[now]), votes, 0)
        folded = best_cutoff(cross_validate(features[:, past], labels[past]), labels[past], wanted)
        first = first or (folded, start)
        since = slice(first[1], start)
        cutoffs = {
            "EWMA": predict_cutoff(first[0], ahead[since], labels[since], week, wanted),
            "fixed 0.5": 0.5,
            "5-fold cross-validation": folded,
        }
        if len((truth := Truth(labels[now])).starts):
            every = (truth.tally(openings(ahead[now], cutoff)) for cutoff in CANDIDATES)
            best = {"best in hindsight": max(every, key=lambda tally: tally.pc_score(wanted))}
            yield {name: truth.tally(openings(ahead[now], cutoff)) for name, cutoff in cutoffs.items()} | best


def replay(folder):
    tallies = defaultdict(list)
    for path in sorted(folder.glob("*.csv*")):
        print(path.name, file=sys.stderr, flush=True)
        for week in weeks(path):
            for name, tally in week.items():
                tallies[name].append(tally)
    for name, each in tallies.items():
        met = sum(tally.meets(PREFERENCE) for tally in each)
        print(f"{name:24} {met} of {len(each)} weeks ({met / len(each):.1%}), event F1 {sum(each, Tally()).f1:.3f}")


if __name__ == "__main__":
    if sys.argv[1:]:
        replay(Path(sys.argv[1]))
    else:
        training()
        with tempfile.TemporaryDirectory() as scratch:
            past_incidents(scratch)
