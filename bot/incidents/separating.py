"""Taking apart two outages that only timing tied together, on a person's word."""

from dataclasses import replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.errors import InputError
from bot.incidents.lifecycle import refresh
from bot.incidents.pages import attach_pages
from bot.incidents.subjects import subject_of
from bot.investigate.scope import Aliases, is_called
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
    leaving = [row for row in alerts if row.doubt == doubt]
    theirs = {subject_of(row.alert, aliases).name for row in leaving}
    ours = {subject_of(row.alert, aliases).name for row in alerts if not row.doubt}
    if not any(is_called(incident.suspect, name) for name in theirs):
        ours.add(incident.suspect)
    own = Incident(
        opened_at=now,
        active_at=now,
        at=max(incident.at, min(leaving[0].started, int(now))),
        environment=incident.environment,
        elsewhere=sorted({*incident.elsewhere, *ours} - theirs - {""}),
    )
    incident.elsewhere = sorted({*incident.elsewhere, *theirs} - ours - {""})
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
    names = {series.component for series in case.frame.series} | {event.component for event in case.events}
    gone = {name for name in names if any(is_called(name, other) for other in elsewhere)}
    rows = [
        row for row, one in enumerate(case.frame.series) if one.component not in gone or one.key == case.alert_series
    ]
    events = [event for event in case.events if event.component not in gone]
    return replace(
        snapshot,
        case=replace(case, frame=case.frame.take(rows), events=events),
        left_out=[*snapshot.left_out, f"{listed(elsewhere)}, marked as not related"],
    )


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
