"""The task that puts new alerts and pages into incidents. Only one runs at a time, so it decides without a lock."""

import logging
from collections import Counter
from collections.abc import Sequence

import networkx as nx
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from bot.incidents.lifecycle import FLAP_SECONDS, OLDEST_SECONDS, refresh, wake
from bot.incidents.outages import (
    BY_TIMING,
    SPREAD_SECONDS,
    STORM,
    TOGETHER_SECONDS,
    Outage,
    doubt_about,
    same_cause,
    same_subject,
    spans,
)
from bot.incidents.pages import attach_pages, match_pages
from bot.incidents.subjects import Subject, subject_of
from bot.investigate.scope import Aliases, configured_calls, conflict
from bot.store.database import reading, writing
from bot.store.models import Incident, StoredAlert
from bot.store.pending import request
from bot.tasks.runtime import Runtime
from detectors.seconds import HOUR

log = logging.getLogger(__name__)

# An alert that may be part of a young outage waits: a little for its fellows, and longer for that outage's report.
GATHER_SECONDS = 5
EVIDENCE_SECONDS = 15
LONGEST_WAIT_SECONDS = 30  # however long its fellows keep coming
RECHECK_SECONDS = 1
ALERTS_A_RUN = 2000
STALE_SECONDS = HOUR  # an alert that began long before it reached us is looked at as of its arrival


def group_alerts(runtime: Runtime, _subject: int) -> float | None:
    match_pages(runtime)
    now = runtime.clock()
    aliases = Aliases(runtime.config.aliases)
    with reading(runtime.engine) as session:
        unplaced = select(StoredAlert).filter_by(incident_id=None).order_by(StoredAlert.id).limit(ALERTS_A_RUN)
        waiting = {row: subject_of(row.alert, aliases) for row in session.scalars(unplaced)}
        outages = _recent_outages(session, aliases, now) if waiting else []
    more = len(waiting) == ALERTS_A_RUN
    calls = nx.DiGraph(configured_calls(runtime.config))
    for outage in outages:
        calls.add_edges_from(outage.incident.report.calls if outage.incident.report else ())
    _place(waiting, outages, calls, now)
    with writing(runtime.engine) as session:
        for outage in outages:
            if outage.joined:
                _store(session, outage, now)
        attach_pages(session, now)
    return now + RECHECK_SECONDS if waiting or more else None


def _recent_outages(session: Session, aliases: Aliases, now: float) -> list[Outage]:
    """Oldest first. An incident that a person asked for takes no alerts: its channel may be private."""
    recent = (Incident.state == "open") | (Incident.closed_at > now - FLAP_SECONDS)
    incidents = session.scalars(select(Incident).where(recent, Incident.asked_by == "").order_by(Incident.id))
    outages = {one.id: Outage(one) for one in incidents if one.opened_at > now - OLDEST_SECONDS}
    for row in session.scalars(select(StoredAlert).where(StoredAlert.incident_id.in_(outages)).order_by("id")):
        outages[row.incident_id or 0].add(row, subject_of(row.alert, aliases))
    return [outage for outage in outages.values() if outage.subjects]


def _place(waiting: dict[StoredAlert, Subject], outages: list[Outage], calls: nx.DiGraph, now: float) -> None:
    """Move alerts from `waiting` into outages, opening new ones as needed."""
    peers = set(waiting.values())
    for row, subject in list(waiting.items()):
        if outage := _belongs_to(outages, row, subject, peers, calls):
            outage.take(row, waiting.pop(row))
    # A storm waits only for an outage that it could join.
    reach = TOGETHER_SECONDS if spans(STORM, waiting.values()) else SPREAD_SECONDS
    newest = max((row.received_at for row in waiting), default=now)
    for row, subject in list(waiting.items()):
        outage = _belongs_to(outages, row, subject, peers, calls)
        if outage is None:
            spreading = [one for one in outages if one.admits(subject) and one.is_spreading(row, reach)]
            if now < _waits_until(spreading, row, newest):
                continue
            at = row.started if now - STALE_SECONDS < row.started <= now else int(now)
            outages.append(outage := Outage(Incident(state="open", opened_at=now, at=at, environment={}, suspect="")))
        outage.take(row, waiting.pop(row))
    _sweep_up_storms(waiting, outages, now)


def _sweep_up_storms(waiting: dict[StoredAlert, Subject], outages: Sequence[Outage], now: float) -> None:
    """So many outages do not begin together by chance, whatever their alerts are called."""
    for outage in sorted(outages, key=lambda one: (one.is_storm(), one.incident.opened_at), reverse=True):
        rest = {
            row: subject
            for row, subject in waiting.items()
            if outage.admits(subject) and outage.is_spreading(row, TOGETHER_SECONDS)
        }
        young = (one for one in outages if one.incident.opened_at > now - TOGETHER_SECONDS)
        firsts = filter(outage.admits, (next(iter(one.subjects)) for one in young if one is not outage))
        storm = _in_one_environment([*rest.values(), *firsts])
        if spans(STORM, storm):
            for row in [row for row, subject in rest.items() if subject in storm]:
                outage.take(row, waiting.pop(row))


def _in_one_environment(subjects: Sequence[Subject]) -> set[Subject]:
    """Those of the commonest environment, and those whose labels do not rule it out."""
    shared: dict[str, str] = {}
    for environment, _ in Counter(subject.environment for subject in subjects).most_common():
        if not conflict(shared, dict(environment)):
            shared.update(environment)
    return {subject for subject in subjects if not conflict(shared, dict(subject.environment))}


def _belongs_to(
    outages: Sequence[Outage], row: StoredAlert, subject: Subject, peers: set[Subject], calls: nx.DiGraph
) -> Outage | None:
    """Also sets the alert's doubt."""
    near = [outage for outage in outages if outage.admits(subject)]
    for outage in sorted(near, key=lambda outage: outage.incident.state != "open"):
        if (twin := same_subject(outage, subject)) and not outage.has_ended_before(row, subject):
            row.doubt = outage.doubts.get(twin, "")
            return outage
    for outage in sorted(near, key=lambda outage: outage.claim(subject), reverse=True):
        if outage.is_spreading(row) and (reason := same_cause(outage, row, subject, peers, calls)):
            row.doubt = doubt_about(outage, subject) if reason == BY_TIMING else ""
            if not outage.is_storm():
                log.info("an alert joined an incident", extra={"alert": row.name, "reason": reason})
            return outage
    return None


def _waits_until(spreading: Sequence[Outage], row: StoredAlert, newest: float) -> float:
    """When an alert that fits none of these outages opens its own. `newest` is when the last of its fellows came."""
    if not spreading:
        return 0
    until = min(newest + GATHER_SECONDS, row.received_at + LONGEST_WAIT_SECONDS)
    if all(one.incident.report or one.incident.failure for one in spreading):
        return until
    # After a restart, the first outage is opened long after its alerts came.
    first = min(one.incident.opened_at for one in spreading)
    return max(until, max(row.received_at, first) + EVIDENCE_SECONDS)


def _store(session: Session, outage: Outage, now: float) -> None:
    ids = [row.id for row in outage.joined]
    if session.scalar(select(StoredAlert.incident_id).filter_by(id=ids[0])):
        return  # placed meanwhile, by a replica that was given up for dead
    is_new = outage.incident.id is None
    incident = outage.incident if is_new else session.get_one(Incident, outage.incident.id)
    incident.active_at, incident.environment = now, outage.incident.environment
    session.add(incident)
    session.flush()
    session.execute(update(StoredAlert).where(StoredAlert.id.in_(ids)).values(incident_id=incident.id))
    for row in filter(lambda row: row.doubt, outage.joined):
        session.get_one(StoredAlert, row.id).doubt = row.doubt
        request(session, "deliver", incident.id, now)
    if is_new:
        log.info("opened an incident", extra={"incident": incident.id, "alert": outage.joined[0].name})
        request(session, "deliver", incident.id, now)
        refresh(session, incident, now)
    wake(session, incident, now)
