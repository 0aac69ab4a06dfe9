"""The task that puts new alerts and pages into incidents. Only one runs at a time, so it decides without a lock."""

import logging
from collections.abc import Sequence

import networkx as nx
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from bot.incidents.lifecycle import FLAP_SECONDS, OLDEST_SECONDS, refresh, wake
from bot.incidents.outages import BY_TIMING, STORM, Outage, doubt_about, same_cause, same_subject, spans
from bot.incidents.pages import attach_pages, match_pages
from bot.incidents.subjects import Subject, subject_of
from bot.investigate.scope import Aliases, configured_calls
from bot.store.database import reading, writing
from bot.store.models import Incident, StoredAlert
from bot.store.pending import request
from bot.tasks.runtime import Runtime
from detectors.seconds import HOUR

log = logging.getLogger(__name__)

# An alert that may be part of a young outage waits: a little for its fellows, and longer for that outage's report.
GATHER_SECONDS = 5
EVIDENCE_SECONDS = 15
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
        near = [outage for outage in outages if outage.admits(subject)]
        outage, reason = _belongs_to(near, row, subject, peers, calls)
        if outage is None:
            if any(_is_worth_waiting_for(other, row, now) for other in near):
                continue
            at = row.started if now - STALE_SECONDS < row.started <= now else int(now)
            outages.append(outage := Outage(Incident(state="open", opened_at=now, at=at, environment={}, suspect="")))
        elif subject not in outage.subjects and not spans(STORM, outage.subjects):
            log.info("an alert joined an incident", extra={"alert": row.name, "reason": reason})
        row.doubt = doubt_about(outage, subject) if reason == BY_TIMING else outage.doubts.get(subject.component, "")
        outage.take(row, waiting.pop(row))
    # So many outages do not begin together by chance, whatever their alerts are called.
    for outage in outages:
        rest = {row: subject for row, subject in waiting.items() if outage.admits(subject) and outage.is_spreading(row)}
        if spans(STORM, rest.values()):
            for row in rest:
                outage.take(row, waiting.pop(row))


def _belongs_to(
    near: Sequence[Outage], row: StoredAlert, subject: Subject, peers: set[Subject], calls: nx.DiGraph
) -> tuple[Outage | None, str]:
    for outage in sorted(near, key=lambda outage: outage.incident.state != "open"):
        if reason := same_subject(outage, subject):
            return outage, reason
    for outage in near:
        if outage.is_spreading(row) and (reason := same_cause(outage, row, subject, peers, calls)):
            return outage, reason
    return None, ""


def _is_worth_waiting_for(outage: Outage, row: StoredAlert, now: float) -> bool:
    has_answer = outage.incident.report or outage.incident.failure
    return outage.is_spreading(row) and now < row.received_at + (GATHER_SECONDS if has_answer else EVIDENCE_SECONDS)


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
