"""Snapshots with hand-made analyses, so that wording and charts are tested apart from the detectors."""

import numpy as np

from bot.investigate.snapshot import Snapshot
from bot.investigate.summary import word
from detectors.case import Case
from detectors.frame import Bad, Frame, Kind, Series
from detectors.results import Analysis, Change, Finding

NOW = 1741953480  # 2025-03-14 11:58 UTC
ONSET = NOW - 420


def key(component):
    return f'latency{{service="{component}"}}'


def change(component, late=0, **fields):
    usual = {"changed": True, "shape": "shift", "before": 0.12, "after": 2.4, "now": 2.4, "score": 90.0}
    return Change(key=key(component), onset=ONSET + late, usual=(0.1, 0.14), **usual | fields)


def finding(component, late=0, lead=None, **fields):
    return Finding(f"id-{component}", component, Kind.LATENCY, change(component, late, **lead or {}), **fields)


def scene(findings=(), suspects=(), paged=None, step=60, case=None, series=None, **extras):
    """Returns the snapshot and its report."""
    changes = {one.key: one for one in [*(f.lead for f in findings), *filter(None, [paged])]}
    changes.setdefault(key("calm"), change("calm", changed=False, after=0.12))
    times = NOW - step * np.arange(60)[::-1]
    values = np.array([np.where(times < one.onset, one.before, one.after) for one in changes.values()])
    meaning = {"kind": Kind.LATENCY, "bad": Bad.UP, "unit": "s", "title": "p99 latency"} | (series or {})
    rows = [Series(name, "latency", component=name[17:-2], **meaning) for name in changes]
    frame = Frame(int(times[0]), step, values, rows)
    snapshot = Snapshot(Case(frame, NOW - 120, paged and paged.key, **case or {}), **extras)
    analysis = Analysis(
        "changed" if findings else "quiet",
        "high",
        ONSET if findings else None,
        suspects,
        findings,
        paged,
        list(changes),
        checked=4812,
        changed=len(findings),
    )
    return snapshot, word(snapshot, analysis)


def report_of(*arguments, **options):
    return scene(*arguments, **options)[1]
