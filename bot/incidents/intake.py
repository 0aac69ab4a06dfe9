"""Recording what arrives. This runs before the sender is answered, so it only writes."""

from collections.abc import Sequence
from itertools import islice

from sqlalchemy import Engine, select
from sqlalchemy.orm import Session

from bot.alerts.alert import Alert
from bot.config import Config
from bot.incidents.lifecycle import OLDEST_SECONDS, refresh
from bot.slack.pages import Page
from bot.store.database import writing
from bot.store.models import Incident, StoredAlert, StoredEvent, StoredPage
from bot.store.pending import request
from detectors.case import ChangeEvent

KEYS_A_QUERY = 1000


def receive(engine: Engine, config: Config, alerts: Sequence[Alert], events: Sequence[ChangeEvent], now: float) -> None:
    with writing(engine) as session:
        record_alerts(session, [alert for alert in alerts if not is_ignored(config, alert)], now)
        for event in events:
            record_event(session, event, now)


def receive_page(engine: Engine, page: Page, now: float) -> None:
    """A resolution opens nothing: recovery is read from the metrics."""
    if page.resolved or page.edited:
        return
    with writing(engine) as session:
        if not session.scalar(select(StoredPage.id).filter_by(channel=page.channel, ts=page.ts)):
            session.add(StoredPage(channel=page.channel, ts=page.ts, received_at=now, page=page))
            request(session, "group", 0, now)


def is_ignored(config: Config, alert: Alert) -> bool:
    severity = alert.labels.get("severity", "").lower()
    return alert.name in config.ignore_alerts or severity in map(str.lower, config.ignore_severities)


def record_alerts(session: Session, alerts: Sequence[Alert], now: float, paged: bool = False) -> list[StoredAlert]:
    """Each alert's row, but for resolutions of alerts never seen to fire."""
    known: dict[str, StoredAlert] = {}
    keys = map(_key, alerts)
    while some := list(islice(keys, KEYS_A_QUERY)):
        known |= {row.key: row for row in session.scalars(select(StoredAlert).where(StoredAlert.key.in_(some)))}
    rows = []
    for alert in alerts:
        row = known.get(key := _key(alert))
        if row and (_is_new_episode(session, alert, row) or (paged and _has_outlived_its_incident(session, row, now))):
            row.key = f"{key} {row.started} {row.id}"
            session.flush()
            row = None
        if row:
            row.seen_at = now
            if alert.resolved is not None and alert.resolved >= row.started:
                row.resolved = row.resolved or alert.resolved
        elif alert.resolved is None:
            row = StoredAlert(
                key=key, name=alert.name, started=alert.started, received_at=now, seen_at=now, alert=alert
            )
            session.add(row)
            known[key] = row
        if row:
            rows.append(row)
    if any(row.incident_id is None for row in rows):
        request(session, "group", 0, now)
    return rows


def record_event(session: Session, event: ChangeEvent, now: float) -> None:
    """Only a retry is dropped here. Two reports of one deploy are merged when the timeline is made."""
    if event not in session.scalars(select(StoredEvent.event).filter_by(time=event.time)).all():
        session.add(StoredEvent(time=event.time, event=event))
        for incident in session.scalars(select(Incident).filter_by(state="open")).all():
            refresh(session, incident, now)


def _is_new_episode(session: Session, alert: Alert, row: StoredAlert) -> bool:
    """Some senders use one key for every episode, and some never say that one has ended."""
    if alert.resolved is not None or alert.started <= row.started:
        return False
    if row.resolved is not None:
        return alert.started >= row.resolved
    return row.incident_id is not None and session.get_one(Incident, row.incident_id).state != "open"


def _has_outlived_its_incident(session: Session, row: StoredAlert, now: float) -> bool:
    incident = session.get(Incident, row.incident_id) if row.incident_id and row.resolved is None else None
    return incident is not None and incident.state != "open" and incident.opened_at <= now - OLDEST_SECONDS


def _key(alert: Alert) -> str:
    return f"{alert.sender} {alert.key}"
