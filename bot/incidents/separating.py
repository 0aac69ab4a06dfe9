"""Taking apart two outages that only timing tied together, on a person's word."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.errors import InputError
from bot.incidents.lifecycle import LONGEST_SECONDS, refresh
from bot.incidents.outages import lines_of
from bot.incidents.pages import attach_pages
from bot.incidents.subjects import subject_of
from bot.investigate.report import Line
from bot.investigate.scope import Aliases
from bot.investigate.snapshot import Snapshot
from bot.investigate.wording import listed
from bot.store.models import Incident, StoredAlert, StoredPage
from bot.store.pending import request
from bot.store.slack import Post, pointer_key, summary_key


def separate(session: Session, incident: Incident, alert_id: int, aliases: Aliases, now: float) -> None:
    """Give that alert, and the others in the same doubt, an incident of their own."""
    alerts = session.scalars(select(StoredAlert).filter_by(incident_id=incident.id).order_by(StoredAlert.id)).all()
    doubt = next((row.doubt for row in alerts if row.id == alert_id), "")
    if not doubt:
        raise InputError("Those two have already been separated.")
    if incident.state == "closed" or now > incident.active_at + LONGEST_SECONDS:
        raise InputError("That incident is over. To look at its moment again, pick What changed? from the page's menu.")
    leaving = [row for row in alerts if row.doubt == doubt]
    findings = incident.report.findings if incident.report else []
    theirs, ours = (_changes(rows, findings, aliases) for rows in (leaving, [row for row in alerts if not row.doubt]))
    # Nobody has said whose the suspect is. If its symptoms do not tell either, it stays in both summaries.
    suspects = [line for line in findings if line.component == incident.suspect and line not in theirs + ours]
    if len(alike := [side for side in (theirs, ours) if _kinds(side) & _kinds(suspects)]) == 1:
        alike[0] += suspects
    own = Incident(
        opened_at=now,
        active_at=now,
        at=max(incident.at, min(leaving[0].started, int(now))),
        environment=incident.environment,
        elsewhere=_apart(incident.elsewhere, ours, theirs),
    )
    incident.elsewhere = _apart(incident.elsewhere, theirs, ours)
    session.add(own)
    session.flush()
    for row in leaving:
        row.incident_id, row.doubt = own.id, ""
    _move_pages(session, incident, own, [row.id for row in leaving], now)
    for one in (incident, own):
        refresh(session, one, now)
        request(session, "deliver", one.id, now)


def without_other_outages(snapshot: Snapshot, elsewhere: list[str]) -> Snapshot:
    if not elsewhere:
        return snapshot
    case = snapshot.case
    paged = case.alert_series
    rows = [row for row, one in enumerate(case.frame.series) if one.component not in elsewhere or one.key == paged]
    events = [event for event in case.events if event.component not in elsewhere]
    return replace(
        snapshot,
        case=replace(case, frame=case.frame.take(rows), events=events),
        left_out=[*snapshot.left_out, f"{listed(elsewhere)}, marked as not related"],
    )


def _changes(rows: Sequence[StoredAlert], findings: Sequence[Line], aliases: Aliases) -> list[Line]:
    subjects = {subject_of(row.alert, aliases) for row in rows}
    return [line for subject in subjects for line in lines_of(subject, findings)]


def _kinds(lines: Sequence[Line]) -> set[str]:
    return {line.kind for line in lines}


def _apart(already: Sequence[str], others: Sequence[Line], own: Sequence[Line]) -> list[str]:
    return sorted({*already, *(line.component for line in others)} - {line.component for line in own})


def _move_pages(session: Session, old: Incident, new: Incident, alert_ids: list[int], now: float) -> None:
    """The pointer in the first page's thread becomes the new summary, and the others lead to it."""
    pages = session.scalars(select(StoredPage).where(StoredPage.alert_id.in_(alert_ids))).all()
    for page in pages:
        page.incident_id = None
    attach_pages(session, now)
    for place in {(page.channel, page.page.thread) for page in pages}:
        if post := session.scalar(select(Post).filter_by(key=pointer_key(old.id, *place))):
            key = summary_key if place == (new.channel, new.thread_ts) else pointer_key
            post.key, post.incident_id = key(new.id, *place), new.id
