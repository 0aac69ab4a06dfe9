"""Series asked for by name, outside an investigation: for graphs, labelling and watches."""

import difflib
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from bot.config import Config
from bot.errors import InputError, ProviderError
from bot.investigate.granularity import combine, grid_for, window_for
from bot.investigate.lane import Lane
from bot.investigate.scope import Aliases, is_called, within
from bot.investigate.source import Job, sources_of
from bot.investigate.span import USUAL_HISTORY, Span, step_across
from bot.providers.protocol import Provider, Query, Scope, Window
from bot.providers.registry import open_providers
from detectors.frame import Frame, Series
from detectors.seconds import HOUR

SUGGESTIONS = 3
MAX_FOLLOWED = 50
"""Series that are read further back than a search goes, at one request each."""
RUN_UP = HOUR
"""Seconds from which the real step of a five-minute source can be told."""


@dataclass(frozen=True)
class Fetched:
    frame: Frame
    failures: Sequence[str] = ()
    left_out: Sequence[str] = ()


def find_series(
    config: Config,
    words: str | Sequence[str],
    start: int,
    end: int,
    *,
    labels: Mapping[str, str] | None = None,
    step: int | None = None,
    buckets: bool = False,
) -> Frame:
    """The series that every word matches."""
    aliases = Aliases(config.aliases)
    wanted = [aliases(word) for word in (words.split() if isinstance(words, str) else words)]
    usual_step = step_across(start, end)
    # A search reads every planned series, so it keeps to the last hours; only what it finds is read further back.
    recent = max(start, end - USUAL_HISTORY)
    scope = Scope(labels or {}, components=[name for word in wanted for name in aliases.every_name(word)])

    def choose(queries: Sequence[Query]) -> Sequence[Query]:
        signals = {signal.name for signal in config.signals}.intersection(wanted)
        return [query for query in queries if query.template.name in signals] or queries

    fetched = fetch_planned(config, scope, Span(recent, end, step or step_across(recent, end)), choose)
    found = fetched.frame.take(match_series(fetched.frame.series, wanted, buckets=buckets))
    if found.series and recent > start:
        if len(found.series) > MAX_FOLLOWED:
            raise InputError(f"{len(found.series):,} series match; for so long a time, add a word or a label=value")
        providers = {provider.name: provider for provider in open_providers(config)}
        queries = [(series.provider, providers[series.provider].narrow(series)) for series in found.series]
        fetched = fetch_frame(list(providers.values()), queries, start, end, step or usual_step, config.deadline)
        found = fetched.frame
    if found.series:
        return found
    raise ProviderError("; ".join(fetched.failures)) if fetched.failures else no_match(fetched.frame.series, wanted)


def no_match(series: Sequence[Series], words: Sequence[str]) -> InputError:
    if not series:
        return InputError("There is no data at that time.")
    vocabulary = {word for one in series for word in _vocabulary(one)}
    missed = [word for word in words if not match_series(series, [word])]
    return InputError(unknown("No metric matches", " ".join(missed or words), vocabulary))


def match_series(series: Sequence[Series], words: Sequence[str], *, buckets: bool = False) -> list[int]:
    """The rows that every word matches: by component, `label=value`, or part of the name, title or kind.

    A histogram's buckets are called latency and hold rates, so they give way to any other match unless asked for.
    """
    rows = list(range(len(series)))
    for word in map(str.lower, words):
        # "payments" means that component, even if another's metrics have the word in their names.
        exact = [row for row in rows if word in (series[row].component.lower(), series[row].name.lower())]
        rows = exact or [row for row in rows if _names(series[row], word) or _labelled(series[row], word)]
    return [row for row in rows if buckets or series[row].mix != "le"] or rows


def fetch_watched(
    config: Config, components: Collection[str], signals: Collection[str], start: int, end: int, step: int
) -> Fetched:
    """Every planned series of these components, and the series of these curated signals."""
    aliases = Aliases(config.aliases)
    watched = {aliases(component) for component in components}
    scope = Scope(components=[name for component in components for name in aliases.every_name(component)], only=True)

    def choose(queries: Sequence[Query]) -> list[Query]:
        return [query for query in queries if watched or query.template.name in signals]

    def accept(series: Series) -> bool:
        return series.name in signals or any(is_called(aliases(series.component), name) for name in watched)

    return fetch_planned(config, scope, Span(start, end, step), choose, accept)


def fetch_planned(
    config: Config,
    scope: Scope,
    span: Span,
    choose: Callable[[Sequence[Query]], Sequence[Query]] = list,
    accept: Callable[[Series], bool] = lambda series: True,
) -> Fetched:
    deadline = time.monotonic() + config.deadline
    lanes = [Lane(source, deadline) for source in sources_of(open_providers(config), config.aliases)]

    def wanted(series: Series) -> bool:
        return accept(series) and within(scope, series.labels)

    def run(lane: Lane) -> None:
        plan = lane.provider.plan(scope, window_for(lane.provider, span))
        lane.run([Job(query, _with_run_up(lane, span), wanted) for query in choose(plan.queries)])

    for lane in lanes:
        lane.start(partial(run, lane))
    return _collect(lanes, span)


def fetch_frame(
    providers: Sequence[Provider],
    queries: Iterable[tuple[str, Query]],
    start: int,
    end: int,
    step: int,
    deadline: float,
) -> Fetched:
    """Run (provider's name, query) pairs within `deadline` seconds. `providers` is all of `open_providers`."""
    span, asked = Span(start, end, step), list(queries)
    lanes = [Lane(source, time.monotonic() + deadline) for source in sources_of(providers, {})]
    for lane in lanes:
        jobs = [Job(query, _with_run_up(lane, span)) for name, query in asked if name == lane.source.name]
        lane.start(partial(lane.run, jobs))
    return _collect(lanes, span)


def unknown(complaint: str, word: str, known: Iterable[str]) -> str:
    """
    >>> unknown("No metric matches", "paymnts", ["payments", "cart"])
    'No metric matches "paymnts". Did you mean payments?'
    """
    close = difflib.get_close_matches(word, list(known), SUGGESTIONS)
    return f'{complaint} "{word}"' + (f". Did you mean {' or '.join(close)}?" if close else "")


def _with_run_up(lane: Lane, span: Span) -> Span:
    """Seen alone, a five-minute count would pass for one minute's. PromQL's rates and averages need no such care."""
    return Span(min(span.start, span.end - RUN_UP), span.end, span.step) if lane.provider.stamps == "start" else span


def _collect(lanes: Sequence[Lane], span: Span) -> Fetched:
    """On the span's own step, so that one call's frame continues another's."""
    finished = [lane.finish() for lane in lanes]
    blocks = [answer.block for answers, _ in finished for answer in answers.values()]
    grid = grid_for(blocks, span)
    end = max((block.end for block in blocks if block.series), default=grid.end)
    start = min(max(grid.start, span.start // span.step * span.step), end)
    return Fetched(
        combine(blocks, Window(start, end, span.step)),
        [phrase for _, unseen in finished for phrase in unseen.failures],
        [phrase for _, unseen in finished for phrase in unseen.left_out],
    )


def _names(series: Series, word: str) -> bool:
    return word in f"{series.name} {series.title} {series.kind}".lower() or word == series.key.lower()


def _labelled(series: Series, word: str) -> bool:
    if word == series.component.lower().rpartition("/")[2]:
        return True
    return any(word in (value.lower(), f"{label}={value}".lower()) for label, value in series.labels.items())


def _vocabulary(series: Series) -> list[str]:
    return [series.name, series.component, series.kind, *series.title.split()]
