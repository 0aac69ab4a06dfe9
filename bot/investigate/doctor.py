"""Checks of every provider and curated signal, and of the names that they give to components."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from bot.config import Config
from bot.investigate.granularity import window_for
from bot.investigate.lane import Lane, as_failure, spawn, wait_until
from bot.investigate.scope import configured_calls
from bot.investigate.source import Job, Source, sources_of
from bot.investigate.span import Span
from bot.investigate.wording import listed
from bot.providers.failure import Failure, slow
from bot.providers.protocol import Check, Scope
from bot.providers.registry import open_providers
from detectors.frame import Series

RECENT = 1800
"""Seconds of data that are asked for: enough for the slowest source to have a point."""
STEP = 60
MAX_LISTED = 100


def check_providers(config: Config) -> Iterator[Check]:
    """All are asked at once. Each also runs a short investigation's queries, since a key may list and not query."""
    sources = sources_of(open_providers(config), config.aliases)
    deadline = time.monotonic() + 2 * config.deadline
    tasks = [spawn(partial(_examine, config, source)) for source in sources]
    series: list[Series] = []
    for source, task in zip(sources, tasks, strict=True):
        wait_until(deadline, [task])
        if error := task.exception() if task.done() else slow(source.name):
            yield _failed(source.name, as_failure(source.name, error))
        else:
            yield from task.result()[0]
            series += task.result()[1]
    if series:
        yield from _mapping(config, series)


def _examine(config: Config, source: Source) -> tuple[list[Check], list[Series]]:
    checks = [
        check if check.subject.startswith(source.name) else replace(check, subject=f"{source.name} {check.subject}")
        for check in source.provider.check()
    ]
    if not any(check.ok for check in checks):
        return checks, []
    now = int(time.time())
    span = Span(now - RECENT, now, STEP)
    jobs = [Job(query, span) for query in source.provider.plan(Scope(), window_for(source.provider, span)).queries]
    lane = Lane(source, time.monotonic() + config.deadline)
    lane.run(jobs)
    answers, unseen = lane.finish()
    signals = [signal.name for signal in config.signals_of(source.name)]
    checks += [_signal(name, lane, [job for job in jobs if job.query.template.name == name]) for name in signals]
    discovered = [job for job in jobs if job.query.template.name not in signals]
    failures = {str(failure): failure for job in discovered if (failure := lane.failure(job))}
    checks += [_failed(f"{source.name} queries", failure) for failure in failures.values()]
    series = [each for answer in answers.values() for each in answer.block.series]
    if jobs and not series and not unseen.failures:
        fix = "Check that metrics are arriving, and that this machine's clock is right."
        checks.append(Check(f"{source.name} data", False, f"no points in the last {RECENT // 60} min", fix))
    return checks, series


def _signal(name: str, lane: Lane, jobs: Sequence[Job]) -> Check:
    subject = f"signal {name}"
    if failure := next(filter(None, map(lane.failure, jobs)), None):
        return _failed(subject, failure)
    series = [each for job in jobs if (answer := lane.answer(job)) for each in answer.block.series]
    if not series:
        fix = "Try the query in the provider's own UI: a misspelt name or label matches nothing and is no error."
        return Check(subject, False, f"no series in the last {RECENT // 60} min", fix)
    components = sorted({each.component for each in series})
    if not any(components):
        return Check(subject, False, "its series name no component", "Set its `component` or `component_label`.")
    meaning = f"{series[0].kind}, bad: {series[0].bad}"
    return Check(subject, True, f"{len(series):,} series ({meaning}) of {listed(components)}")


def _mapping(config: Config, series: Sequence[Series]) -> Iterator[Check]:
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for each in series:
        counts[each.component or "(none)"][each.provider] += 1
    lines = [f"{len(counts):,} found; where one has two names, join them under `aliases`"]
    for component in sorted(counts)[:MAX_LISTED]:
        sources = ", ".join(f"{count:,} series in {provider}" for provider, count in counts[component].items())
        also = f" (also {', '.join(config.aliases[component])})" if config.aliases.get(component) else ""
        lines.append(f"  {component}{also}: {sources}")
    if len(counts) > MAX_LISTED:
        lines.append(f"  and {len(counts) - MAX_LISTED:,} more")
    named = {*config.aliases, *(name for call in configured_calls(config) for name in call)}
    if missing := sorted(named - counts.keys()):
        lines.append(f"named in `calls` or `aliases`, with no metrics: {', '.join(missing)}")
    yield Check("components", True, "\n".join(lines))


def _failed(subject: str, failure: Failure) -> Check:
    return Check(subject, False, str(failure), failure.fix)
