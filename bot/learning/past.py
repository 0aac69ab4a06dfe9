"""Past incidents: what each found, what its cause was, and which of them a new one resembles."""

import hashlib
from dataclasses import dataclass

from sqlalchemy import Engine, delete, func, select
from sqlalchemy.orm import Session

from bot.errors import InputError
from bot.investigate.report import SHOWN, Line, Report
from bot.investigate.scope import conflict
from bot.investigate.snapshot import Snapshot
from bot.learning.labels import folded_rows
from bot.store.database import reading, writing
from bot.store.labels import Evidence, PastIncident, Trait
from bot.store.models import Incident
from detectors.case import Case

LEAST_LIKENESS = 0.5
"""Shared traits over all traits of the two. Two incidents with only the suspect or the victims in common fall short."""
MOST_CANDIDATES = 50
NOT_KEPT = "That incident has no findings yet, or is older than the bot keeps."
FORGOTTEN_AT_ONCE = 100
"""Keeps each hold on the write lock short."""


@dataclass(frozen=True, slots=True)
class Likeness:
    at: int
    channel: str
    permalink: str
    cause: str


def remember(session: Session, incident: Incident, report: Report, snapshot: Snapshot) -> None:
    """After each report. One that finds nothing any more leaves the findings from before it."""
    from bot.files.packing import pack

    past = session.get(PastIncident, incident.id)
    if past and past.traits and report.verdict != "changed":
        return
    past = past or PastIncident(id=incident.id)
    past.at, past.environment = incident.at, incident.environment
    traits = _traits(report)
    past.traits = len(traits)
    if past.cause is None:
        past.suspect = report.suspects[0].component if report.suspects else ""
    session.add(past)
    session.flush()
    session.execute(delete(Trait).filter_by(incident_id=incident.id))
    session.add_all(Trait(incident_id=incident.id, trait=trait) for trait in traits)

    frame = snapshot.case.frame
    small = Snapshot(Case(frame.take(folded_rows(charted_lines(report), frame)), snapshot.case.alert_time))
    session.merge(Evidence(incident_id=incident.id, report=report, snapshot=pack(small)))


def charted_lines(report: Report) -> list[Line]:
    """Every finding, after the signal that paged if that is not among them."""
    findings = report.findings
    paged = report.paged_signal
    return [paged, *findings] if paged and all(line.key != paged.key for line in findings) else findings


def load_evidence(session: Session, incident_id: int) -> tuple[Report, Case]:
    from bot.files.packing import unpack

    if evidence := session.get(Evidence, incident_id):
        return evidence.report, unpack(evidence.snapshot).case
    raise InputError(NOT_KEPT)


def record_cause(session: Session, incident_id: int, cause: str | None, note: str, user: str, now: float) -> None:
    """A `cause` of None takes the answer back."""
    past = session.get(PastIncident, incident_id)
    if past is None:
        raise InputError(NOT_KEPT)
    past.cause, past.cause_note, past.cause_author, past.cause_at = cause, "" if cause is None else note, user, now
    if incident := session.get(Incident, incident_id):
        past.channel, past.permalink = incident.channel, incident.permalink


def cause_text(cause: str | None, note: str) -> str:
    return "" if cause is None else ": ".join(filter(None, (cause, note))) or "none of the components that changed"


def recorded_cause(session: Session, incident_id: int) -> list[str]:
    """As an exported snapshot holds it."""
    past = session.get(PastIncident, incident_id)
    return [past.cause] if past and past.cause else []


def resembling(session: Session, incident_id: int, channel: str | None = None) -> list[Likeness]:
    """Earlier incidents like this one, in any channel or one: those with a cause first, then the closest and newest."""
    this = session.get(PastIncident, incident_id)
    if this is None or not this.traits:
        return []
    own = select(Trait.trait).filter_by(incident_id=incident_id)
    shared = (
        select(Trait.incident_id, func.count().label("traits"))
        .where(Trait.trait.in_(own))
        .group_by(Trait.incident_id)
        .subquery()
    )
    likeness = 1.0 * shared.c.traits / (this.traits + PastIncident.traits - shared.c.traits)
    where = func.coalesce(Incident.channel, PastIncident.channel)
    permalink = func.coalesce(Incident.permalink, PastIncident.permalink)
    rows = (
        select(PastIncident, where, permalink)
        .join(shared, shared.c.incident_id == PastIncident.id)
        .outerjoin(Incident, Incident.id == PastIncident.id)
        .where(PastIncident.at < this.at, likeness >= LEAST_LIKENESS, permalink != "")
        # One that was still open is the same trouble, seen from another page or question.
        .where(PastIncident.cause.is_not(None) | Incident.id.is_(None) | (Incident.closed_at < this.at))
        .where(*([] if channel is None else [where == channel]))
        .order_by(PastIncident.cause.is_(None), likeness.desc(), PastIncident.at.desc())
        .limit(MOST_CANDIDATES)
    )
    return [
        Likeness(past.at, its_channel, link, cause_text(past.cause, past.cause_note))
        for past, its_channel, link in session.execute(rows)
        if not conflict(past.environment, this.environment)
    ]


def forget_pruned(engine: Engine) -> None:
    """Drop what is kept of pruned incidents for which nobody recorded a cause."""
    gone = PastIncident.cause.is_(None) & ~select(Incident.id).where(Incident.id == PastIncident.id).exists()
    with reading(engine) as session:
        ids = session.scalars(select(PastIncident.id).where(gone)).all()
    for start in range(0, len(ids), FORGOTTEN_AT_ONCE):
        with writing(engine) as session:
            session.execute(delete(PastIncident).where(PastIncident.id.in_(ids[start : start + FORGOTTEN_AT_ONCE])))


def _traits(report: Report) -> set[str]:
    """The suspect, and which way each of the leading findings went. Hashed, since names may be too long to index."""
    if report.verdict != "changed":
        return set()
    findings = sorted(report.findings, key=lambda line: line.rank)
    traits = [("suspect", suspect.component) for suspect in report.suspects[:1]]
    for line in findings[:SHOWN]:
        what = line.metrics[0] if line.kind in ("other", "saturation") and line.metrics else line.kind
        traits.append((line.component, f"{what} {'up' if (line.after or 0) > (line.before or 0) else 'down'}"))
    return {hashlib.blake2s(repr(trait).encode(), digest_size=8).hexdigest() for trait in traits}
