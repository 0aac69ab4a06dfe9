"""From a request to a snapshot, within a deadline. A provider's failure costs only its own series."""

import time
from collections.abc import Callable, Sequence

from bot.config import Config
from bot.investigate.assembly import assemble
from bot.investigate.details import FirstPass, add_breakdowns, add_details
from bot.investigate.gather import Gathered, gather
from bot.investigate.granularity import combine, grid_for
from bot.investigate.lane import Lane
from bot.investigate.paged import PagedSearch
from bot.investigate.request import Request
from bot.investigate.scope import scope_of
from bot.investigate.snapshot import Snapshot
from bot.investigate.source import Held, Source, sources_of
from bot.investigate.span import Span, closer_look, covers, span_of
from bot.providers.protocol import Scope
from bot.providers.registry import open_providers
from detectors.analysis import analyse
from detectors.frame import Frame

DETAILS_SHARE = 0.2
"""Of the deadline, kept for the second pass."""
EVENT_OVERLAP = 1800
"""Seconds before the last pull in which a refresh looks for events again: a deploy shows against what ran before."""


def pull(
    config: Config,
    request: Request,
    own: Snapshot | None = None,
    borrowed: Snapshot | None = None,
    progress: Callable[[str], None] | None = None,
) -> Snapshot:
    """Asks only for what an earlier snapshot lacks: this incident's `own`, or one `borrowed` from another."""
    tell = progress or (lambda text: None)
    deadline = time.monotonic() + config.deadline * (1 - DETAILS_SHARE)
    sources = sources_of(open_providers(config), config.aliases)
    previous = own or borrowed
    scope = scope_of(config, request, previous.case.calls if previous else ())
    tell(f"Pulling metrics from {', '.join(config.providers)}")
    span, gathered, previous = _first_pass(sources, scope, request, previous, own, deadline)
    blocks = gathered.blocks + (_stale(own.case.frame, gathered) if own else [])
    frame = combine(blocks, grid_for(blocks, span))
    frame.values.flags.writeable = False  # so that the report's analysis can take over from the one below
    snapshot = assemble(config, request, scope, span, frame, gathered, own)
    if not frame.series:
        return snapshot
    first = FirstPass(
        [source for source in sources if not gathered.unseen[source.name].struggling],
        span,
        config.timezone,
        Held(_details(previous) if previous else ()),
        {rows[0].batch: (job, len(rows)) for job, answer in gathered.answers.items() if (rows := answer.block.series)},
        {name: plan.spare for name, plan in gathered.plans.items()},
    )
    # Two more copies of every point, which would otherwise sit under the analysis's peak.
    del blocks, gathered, own, borrowed, previous
    tell(f"Checking {len(frame.series):,} series")
    return add_details(snapshot, analyse(snapshot.case), first, config.deadline * DETAILS_SHARE)


def drill(config: Config, snapshot: Snapshot, keys: Sequence[str]) -> Snapshot:
    """The snapshot with breakdowns for these series, whether or not they changed."""
    frame = snapshot.case.frame
    sources = sources_of(open_providers(config), config.aliases)
    first = FirstPass(sources, Span(frame.start, frame.end, frame.step), config.timezone)
    missing = [key for key in keys if all(breakdown.key != key for breakdown in snapshot.breakdowns)]
    return add_breakdowns(snapshot, missing, first, config.deadline)


def _first_pass(
    sources: Sequence[Source],
    scope: Scope,
    request: Request,
    previous: Snapshot | None,
    own: Snapshot | None,
    deadline: float,
) -> tuple[Span, Gathered, Snapshot | None]:
    """Also returns the earlier snapshot, if it was of use."""
    held = Held()
    lanes = [Lane(source, deadline, held) for source in sources]
    search = PagedSearch(lanes, request.alerts)
    span = span_of(request, search.lead(deadline), own.case.frame if own else None)
    if previous and (own or covers(previous.case.frame, span)):
        held.add([previous.case.frame])
    else:
        previous = None
    events_from = own.case.frame.end - EVENT_OVERLAP if own and not own.failures else span.start
    gathered = gather(lanes, search, scope, span, request.at, events_from)

    grid = grid_for(gathered.blocks, span)
    closer = closer_look(grid.start, span)
    if closer and not any(unseen.failures for unseen in gathered.unseen.values()):
        lanes = [Lane(source, deadline) for source in sources]
        again = gather(lanes, PagedSearch(lanes, request.alerts), scope, closer, request.at, events_from)
        if not any(unseen.failures for unseen in again.unseen.values()):
            return closer, again, previous
    return span, gathered, previous


def _details(snapshot: Snapshot) -> list[Frame]:
    splits = [frame for each in snapshot.breakdowns for frame in (each.values, each.traffic) if frame]
    return [*snapshot.case.earlier.values(), *splits]


def _stale(frame: Frame, gathered: Gathered) -> list[Frame]:
    """What a provider that is failing now gave before, so that its lines stay. Those rows are marked as late."""
    failing = {name for name, unseen in gathered.unseen.items() if unseen.failures}
    rows = [row for row, series in enumerate(frame.series) if series.provider in failing]
    return [frame.take(rows)] if rows else []
