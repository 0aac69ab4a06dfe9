"""The second, small pass, for the series that changed: earlier days, breakdowns by label, and links."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import partial
from zoneinfo import ZoneInfo

from bot.investigate.granularity import combine, grid_of, window_for
from bot.investigate.lane import Lane
from bot.investigate.snapshot import Breakdown, Snapshot
from bot.investigate.source import Answer, Held, Job, Source
from bot.investigate.span import Span
from bot.providers.protocol import Window
from detectors.earlier_days import MOST_DAYS
from detectors.frame import Frame, Kind, Series
from detectors.results import Analysis

DAYS = (1, 2, 7)
"""Enough to tell a daily or weekly habit from news."""
PAGED_DAYS = range(1, MOST_DAYS + 1)
"""For "it does this most days"."""
MAX_HISTORY_QUERIES = 12
"""For each provider and earlier day."""
WORTH_A_BATCH = 3
"""With this many changed series from one query, the query is repeated in place of one request for each."""
MAX_BATCH_ROWS = 500
MAX_DRILLED = 3
MAX_LINKS = 60


@dataclass
class FirstPass:
    """What the second pass needs to know of the first."""

    sources: Sequence[Source]
    span: Span
    zone: ZoneInfo
    held: Held = field(default_factory=Held)
    batches: Mapping[str, tuple[Job, int]] = field(default_factory=dict)
    """By batch, the job and how many rows it returned."""
    spare: Mapping[str, int] = field(default_factory=dict)
    """By provider, the cost that its budget still allows."""


def add_details(snapshot: Snapshot, analysis: Analysis, first: FirstPass, seconds: float) -> Snapshot:
    case = snapshot.case
    paged = [case.alert_series] if case.alert_series else []
    leads = [finding.lead.key for finding in analysis.findings]
    related = [change.key for finding in analysis.findings for change in finding.related]
    changed = _series(case.frame, paged + leads + related)
    drilled = _series(case.frame, paged + leads[:MAX_DRILLED]) if leads else []
    lanes = _lanes(first, seconds)
    shifts = {day: _shift(case.alert_time, day, first.zone, case.frame.step) for day in PAGED_DAYS}
    for lane in lanes:
        jobs = _history_jobs(lane, _of(lane, changed), first, case.alert_series)
        lane.start(partial(_run_history, lane, jobs, shifts))
    drills = _start_drills(lanes, drilled, first.span)
    linked = _series(case.frame, paged + leads[:MAX_LINKS])
    links = [lane.start(partial(_links, lane, _of(lane, linked), grid_of(case.frame))) for lane in lanes]
    answers, left_out = _finish(lanes)
    return replace(
        snapshot,
        case=replace(case, earlier=_earlier(answers, case.frame, shifts)),
        breakdowns=_breakdowns(drills, answers, case.frame),
        left_out=[*snapshot.left_out, *left_out],
        links={key: link for task in links if task.done() for key, link in (task.result() or {}).items() if link},
    )


def add_breakdowns(snapshot: Snapshot, keys: Sequence[str], first: FirstPass, seconds: float) -> Snapshot:
    lanes = _lanes(first, seconds)
    drills = _start_drills(lanes, _series(snapshot.case.frame, keys), first.span)
    answers, left_out = _finish(lanes)
    kept = [breakdown for breakdown in snapshot.breakdowns if breakdown.key not in keys]
    added = _breakdowns(drills, answers, snapshot.case.frame)
    return replace(snapshot, breakdowns=kept + added, left_out=[*snapshot.left_out, *left_out])


def _lanes(first: FirstPass, seconds: float) -> list[Lane]:
    return [Lane(source, time.monotonic() + seconds, first.held) for source in first.sources]


def _finish(lanes: Sequence[Lane]) -> tuple[dict[Job, Answer], list[str]]:
    answers: dict[Job, Answer] = {}
    left_out = []
    for lane in lanes:
        answered, unseen = lane.finish()
        answers |= answered
        if unseen.failures:
            left_out.append(f"some earlier days and breakdowns from {lane.source.name}")
    return answers, left_out


def _series(frame: Frame, keys: Sequence[str]) -> list[Series]:
    return [frame.series_of(key) for key in dict.fromkeys(keys) if key in frame.rows]


def _of(lane: Lane, series: Sequence[Series]) -> list[Series]:
    return [each for each in series if each.provider == lane.source.name]


def _shift(at: int, days: int, zone: ZoneInfo, step: int) -> int:
    """Seconds back to the same time on the clock, which is not whole days across a daylight-saving change."""
    seconds = at - (datetime.fromtimestamp(at, zone) - timedelta(days=days)).timestamp()
    return round(seconds / step) * step


def _history_jobs(lane: Lane, changed: Sequence[Series], first: FirstPass, paged: str | None) -> list[Job]:
    """For today's span. A morning ramp moves hundreds of series, which only their whole queries can cover."""
    counts = Counter(series.batch for series in changed)
    spare = first.spare.get(lane.source.name, 0)
    jobs: dict[str, Job] = {}
    for series in changed:
        if len(jobs) == MAX_HISTORY_QUERIES:
            break
        if series.batch in jobs or series.batch not in first.batches:
            continue
        job, rows = first.batches[series.batch]
        cost = job.query.cost * len(DAYS)
        if series.key == paged:
            jobs[series.batch] = job
        elif counts[series.batch] >= WORTH_A_BATCH and rows <= MAX_BATCH_ROWS and cost <= spare:
            jobs[series.batch] = job
            spare -= cost
        elif series.query:
            jobs[series.key] = Job(lane.provider.narrow(series), first.span, role=series.key)
    return list(jobs.values())


def _run_history(lane: Lane, jobs: Sequence[Job], shifts: Mapping[int, int]) -> None:
    def on(day: int) -> list[Job]:
        return [
            replace(job, day=day, span=Span(job.span.start - shifts[day], job.span.end - shifts[day], job.span.step))
            for job in jobs
            if day in DAYS or job.role == "paged"
        ]

    yesterday = on(1)
    lane.run(yesterday)
    # A server without yesterday has no day before it either.
    if any(answer and answer.block.series for answer in map(lane.answer, yesterday)):
        lane.run([job for day in PAGED_DAYS[1:] for job in on(day)])


def _earlier(answers: Mapping[Job, Answer], frame: Frame, shifts: Mapping[int, int]) -> dict[int, Frame]:
    earlier = {}
    for day, shift in shifts.items():
        blocks = [answer.block for job, answer in answers.items() if job.day == day]
        then = combine(blocks, Window(frame.start - shift, frame.end - shift, frame.step))
        # Against a day that came back coarser, today's ordinary noise would look like news.
        matched = [
            row
            for row, series in enumerate(then.series)
            if series.key in frame.rows and series.resolution <= frame.series_of(series.key).resolution
        ]
        if matched:
            earlier[day] = then.take(matched)
    return earlier


def _start_drills(lanes: Sequence[Lane], drilled: Sequence[Series], span: Span) -> dict[str, list[Job]]:
    """The jobs by key; the lists fill as the providers answer."""

    def drill(lane: Lane, series: Series, jobs: list[Job]) -> None:
        queries = lane.provider.breakdowns(series, window_for(lane.provider, span, series))
        jobs += [Job(query, span, role=series.key) for query in queries]
        lane.run(jobs)

    drills: dict[str, list[Job]] = {series.key: [] for series in drilled}
    for lane in lanes:
        for series in _of(lane, drilled):
            lane.start(partial(drill, lane, series, drills[series.key]))
    return drills


def _breakdowns(drills: Mapping[str, list[Job]], answers: Mapping[Job, Answer], frame: Frame) -> list[Breakdown]:
    found = []
    for key, jobs in drills.items():
        is_traffic = frame.series_of(key).kind == Kind.TRAFFIC
        values: dict[str, Frame] = {}
        traffic: dict[str, Frame] = {}
        for job in jobs:
            if job in answers and answers[job].block.series:
                behind = job.query.template.kind == Kind.TRAFFIC and not is_traffic
                split = combine([answers[job].block], grid_of(frame))
                (traffic if behind else values).setdefault(job.query.template.mix, split)
        found += [Breakdown(key, label, split, traffic.get(label)) for label, split in values.items()]
    return found


def _links(lane: Lane, series: Sequence[Series], window: Window) -> dict[str, str]:
    return {each.key: lane.provider.link(each, window) for each in series}
