"""What the store knows about an incident."""

import hashlib

from sqlalchemy import func, select, union
from sqlalchemy.orm import Session

from bot.alerts.alert import Alert
from bot.incidents.lifecycle import data_ends
from bot.incidents.subjects import subject_of
from bot.investigate.request import Request
from bot.investigate.scope import CLUSTER_LABELS, ENVIRONMENT_LABELS, Aliases
from bot.store.models import Incident, StoredAlert, StoredEvent, StoredPage
from bot.store.slack import Post
from bot.watch.outlook import BLIND
from detectors.case import ChangeEvent
from detectors.seconds import DAY, WEEK

ALERTS_READ = 50  # the first alerts of a storm say all that the rest would
MOST_EVENTS = 5000


def request_for(session: Session, incident: Incident, now: float) -> Request:
    until = data_ends(incident, now)
    return Request(
        at=incident.at,
        until=until,
        lookback=incident.lookback,
        component=incident.component,
        labels=incident.labels,
        alerts=alerts_of(session, incident.id),
        events=events_between(session, incident.at - max(DAY, 2 * (incident.lookback or 0)), until),
    )


def alerts_of(session: Session, incident_id: int) -> list[Alert]:
    """In order of arrival, except that one with nothing but a title never leads."""
    first = select(StoredAlert.alert).filter_by(incident_id=incident_id).order_by(StoredAlert.id).limit(ALERTS_READ)
    return sorted(session.scalars(first), key=lambda alert: not (alert.labels or alert.expression))


def events_between(session: Session, start: int, end: int) -> list[ChangeEvent]:
    events = select(StoredEvent.event).where(StoredEvent.time.between(start, end))
    return list(session.scalars(events.order_by(StoredEvent.time.desc()).limit(MOST_EVENTS)))[::-1]


def resolved_at(session: Session, incident_id: int) -> int | None:
    """When the last of its alerts was resolved, if all have been."""
    counts = select(func.count(), func.count(StoredAlert.resolved), func.max(StoredAlert.resolved))
    alerts, resolved, latest = session.execute(counts.where(StoredAlert.incident_id == incident_id)).one()
    return latest if alerts == resolved else None


def watch_blindness(session: Session, incident_id: int) -> list[str]:
    """Why the watch cannot see, if that opened the incident and still holds."""
    first = session.scalar(select(StoredAlert).filter_by(incident_id=incident_id).order_by(StoredAlert.id).limit(1))
    if first and first.key.startswith(f"watch {BLIND} ") and first.resolved is None:
        return [f"{first.name} ({first.alert.summary})"]
    return []


def paged_on(alert: Alert, aliases: Aliases) -> str:
    subject = subject_of(alert, aliases)
    return hashlib.sha256(repr((subject.rule, subject.name, subject.environment)).encode()).hexdigest()


def recurrence(session: Session, incident: Incident) -> str:
    same = (Incident.paged_on == incident.paged_on) & (Incident.id != incident.id)
    earlier = session.scalar(select(func.count()).where(same, Incident.at.between(incident.at - WEEK, incident.at)))
    return f"{earlier + 1} times this week" if earlier else "first time this week"


def incident_at(session: Session, channel: str, ts: str) -> Incident | None:
    """The incident that a thread or a message belongs to, and not a question that was asked there later."""
    there = Incident.id.in_(
        union(
            select(Incident.id).filter_by(channel=channel, thread_ts=ts),
            select(StoredPage.incident_id).filter_by(channel=channel, ts=ts),
            select(Post.incident_id).filter_by(channel=channel, ts=ts),
        )
    )
    found = select(Incident).where(there).order_by(Incident.asked_by != "", Incident.id)
    return session.scalar(found.limit(1)) if ts else None


def labels_in(session: Session, incident: Incident | None) -> dict[str, str]:
    """The labels that restrict an incident, and so a question asked in its thread."""
    if incident is None:
        return {}
    first = next((alert.labels for alert in alerts_of(session, incident.id)), {})
    return {name: first[name] for name in ENVIRONMENT_LABELS + CLUSTER_LABELS if first.get(name)} | incident.labels
