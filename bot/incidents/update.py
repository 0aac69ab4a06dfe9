"""The task that brings an incident up to date: pull, analyse, store. `deliver` then makes Slack match."""

import logging
from dataclasses import dataclass, replace

from msgspec import structs
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from bot.errors import WhatchangedError, unforeseen
from bot.incidents import lifecycle, queries
from bot.incidents.fading import with_faded_change
from bot.incidents.mutes import with_mutes
from bot.incidents.news import tell_news
from bot.incidents.outages import is_any_still_failing
from bot.incidents.pages import firing_alerts
from bot.incidents.separating import without_other_outages
from bot.investigate.charts.timeline import charted, timeline_chart
from bot.investigate.components import known_components
from bot.investigate.pull import pull
from bot.investigate.report import Report
from bot.investigate.request import Request
from bot.investigate.scope import Aliases
from bot.investigate.snapshot import Snapshot
from bot.investigate.summary import summarise
from bot.learning.past import remember
from bot.slack.matching import components_named, match_page
from bot.slack.pages import Page
from bot.store import pending
from bot.store.database import reading, writing
from bot.store.models import Incident, StoredReport
from bot.store.snapshots import borrow_snapshot, load_snapshot, save_snapshot
from bot.tasks.runtime import Runtime

log = logging.getLogger(__name__)

CHART_SECONDS = 300  # each chart is a file that stays in the workspace
RANKING_KEPT = 100  # every task reads the report, and the snapshot can give the rest again


@dataclass(frozen=True)
class Outcome:
    pulled: bool
    report: Report | None = None
    snapshot: Snapshot | None = None
    chart: bytes | None = None
    """None keeps the chart that it has, and empty removes it."""
    failure: str = ""


def update_incident(runtime: Runtime, incident_id: int) -> float | None:
    now = runtime.clock()
    with reading(runtime.engine) as session:
        incident = session.get(Incident, incident_id)
        if incident is None:
            return None
        request = queries.request_for(session, incident, now)
    outcome = _attempt(runtime, incident, request, now)
    with writing(runtime.engine) as session:
        current = session.get_one(Incident, incident_id)
        if request.alerts:
            current.paged_on = queries.paged_on(request.alerts[0], Aliases(runtime.config.aliases))
        _store(session, current, outcome, asked_again=current.pull_at != incident.pull_at, now=runtime.clock())
    # The summary is on its way meanwhile. With nothing pulled, the mutes in it have changed.
    if outcome.snapshot:
        save_snapshot(runtime.engine, incident_id, outcome.snapshot)
    return current.pull_at


def _attempt(runtime: Runtime, incident: Incident, request: Request, now: float) -> Outcome:
    if pending.keeps_dying(runtime.engine, "investigate", incident.id):
        return Outcome(pulled=True, failure="the investigation keeps being cut short. The bot may be out of memory.")
    try:
        return _investigate(runtime, incident, request, now)
    except WhatchangedError as error:
        return Outcome(pulled=True, failure=str(error))
    except OperationalError:
        raise
    except Exception as error:
        log.exception("the investigation failed", extra={"incident": incident.id})
        return Outcome(pulled=True, failure=unforeseen(error))


def _investigate(runtime: Runtime, incident: Incident, request: Request, now: float) -> Outcome:
    is_due = incident.pull_at is not None and incident.pull_at <= now
    snapshot = None if is_due else load_snapshot(runtime.engine, incident.id)
    pulled = snapshot is None
    snapshot = snapshot or pull(
        runtime.config,
        _identified(runtime, request),
        # Given no name here, so that `pull` can free them.
        load_snapshot(runtime.engine, incident.id),
        None if incident.report else borrow_snapshot(runtime.engine, request, incident.environment),
    )
    with reading(runtime.engine) as session:
        snapshot = with_mutes(session, snapshot, incident.environment, incident.id, runtime.clock())
        failures = snapshot.failures or queries.watch_blindness(session, incident.id)
    own = without_other_outages(replace(snapshot, failures=failures), incident.elsewhere)
    report = with_faded_change(incident.report, summarise(own), own)
    if report.recovered and is_any_still_failing(report, request.alerts, Aliases(runtime.config.aliases)):
        report = structs.replace(report, recovered=False)
    report = structs.replace(report, series_ranking=report.series_ranking[:RANKING_KEPT])
    if report.verdict == "no_data" and incident.report and incident.report.verdict != "no_data":
        # What was known stays, and so does the data behind it.
        return Outcome(pulled, failure="; ".join(snapshot.failures) or "no metrics came back")
    return Outcome(pulled, report, snapshot, _chart(runtime, incident, snapshot, report, now))


def _identified(runtime: Runtime, request: Request) -> Request:
    """When all that is known is a title: the firing alert that it stands for, or else the component that it names."""
    if not request.alerts or request.alerts[0].labels or request.alerts[0].expression:
        return request
    first = request.alerts[0]
    page = Page(
        sender="", channel="", ts=str(first.started), thread="", title=first.name, text=first.summary, lists_labels=True
    )
    match = match_page(page, firing_alerts(runtime.config, request.at, runtime.config.deadline / 4))
    if match.alerts and not match.doubt:
        return structs.replace(request, alerts=list(match.alerts))
    return structs.replace(request, component=next(iter(components_named(page, known_components(runtime.config))), ""))


def _chart(runtime: Runtime, incident: Incident, snapshot: Snapshot, report: Report, now: float) -> bytes | None:
    def shown(one: Report) -> list[tuple[str, bool]]:
        return [(line.id, line.recovered) for line in charted(one)]

    if incident.report and shown(incident.report) == shown(report) and now < incident.chart_drawn_at + CHART_SECONDS:
        return None
    try:
        return timeline_chart(snapshot, report, runtime.config.timezone) if shown(report) else b""
    except Exception:
        # The words are the answer, and go out without it.
        log.exception("the chart failed", extra={"incident": incident.id})
        return b""


def _store(session: Session, incident: Incident, outcome: Outcome, asked_again: bool, now: float) -> None:
    before = incident.report
    if outcome.pulled:
        incident.failure = outcome.failure
    if outcome.report:
        _store_report(session, incident, outcome.report, outcome.pulled, now)
    if incident.report and outcome.snapshot:
        remember(session, incident, incident.report, outcome.snapshot)
    if outcome.chart is not None:
        incident.chart, incident.chart_drawn_at, incident.chart_file = outcome.chart or None, now, ""
    if outcome.pulled:
        next_pull = lifecycle.advance(incident, queries.resolved_at(session, incident.id), now)
        incident.pull_at = incident.pull_at if asked_again else next_pull
    if outcome.report and incident.state != "stopped":
        # What a mute changes is no news to those who made it.
        tell_news(session, incident, before if outcome.pulled else None, now)
    pending.request(session, "deliver", incident.id, now)


def _store_report(session: Session, incident: Incident, report: Report, pulled: bool, now: float) -> None:
    was = (incident.report and incident.report.headline, incident.recovered_at)
    if pulled:
        incident.recovered_at = (incident.recovered_at or now) if report.recovered else None
    if report.paged and incident.paged_on:
        report = structs.replace(report, paged=f"{report.paged} ({queries.recurrence(session, incident)})")
    incident.report = structs.replace(report, recovered=incident.recovered_at is not None)
    incident.suspect = report.suspects[0].component if report.suspects else ""
    if was != (report.headline, incident.recovered_at):
        session.add(StoredReport(incident_id=incident.id, report=incident.report))
        log.info(
            "a new verdict", extra={"incident": incident.id, "verdict": report.verdict, "suspect": incident.suspect}
        )
