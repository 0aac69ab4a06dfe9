"""Tying each page to an alert, and through it to an incident."""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache

from msgspec.structs import replace
from sqlalchemy import ColumnElement, select, union
from sqlalchemy.orm import Session

from bot.alerts.alert import Alert
from bot.config import Config
from bot.incidents.intake import is_ignored, record_alerts
from bot.incidents.lifecycle import FLAP_SECONDS, OLDEST_SECONDS, refresh, wake
from bot.providers.registry import open_providers
from bot.slack.matching import Match, match_page, words
from bot.slack.pages import Page
from bot.store.database import reading, writing
from bot.store.models import Incident, StoredAlert, StoredPage
from bot.store.pending import request
from bot.tasks.runtime import Runtime

log = logging.getLogger(__name__)

STAND_IN = "page"
"""The sender of an alert that was made from a page's own words."""
FIRING_SECONDS = 2  # "Looking…" waits for this, and a struggling provider is the usual case
LATE_WEBHOOK_SECONDS = 600
SHORTLIST = 30  # in a storm, only the alerts that share most words with a page are compared with it in full
URGENT = {"critical", "warning", "page", "error"}


def match_pages(runtime: Runtime) -> None:
    """Give each new page an alert, and swap a stand-in for the real alert when that arrives."""
    now = runtime.clock()
    with reading(runtime.engine) as session:
        new = session.scalars(select(StoredPage).filter_by(alert_id=None).order_by(StoredPage.id)).all()
        late = StoredPage.received_at > now - LATE_WEBHOOK_SECONDS
        guessed = session.scalars(select(StoredPage).join(StoredAlert).where(late, _is_stand_in())).all()
        rows = _live_alerts(session, now) if new or guessed else []
    known, unplaced = _matcher(rows), _matcher([row for row in rows if row.incident_id is None])
    firing = cache(lambda: firing_alerts(runtime.config, int(now), FIRING_SECONDS))
    for stored in guessed:
        if (match := unplaced(stored.page)).alerts:
            _tie(runtime, stored, match)
    for stored in new:
        match = known(stored.page)
        if not match.alerts:
            match = _matcher(firing())(stored.page)
        _tie(runtime, stored, match if match.alerts else _stand_in(runtime.config, stored.page))


def attach_pages(session: Session, now: float) -> None:
    """The first page's thread becomes the incident's home, and the others get a pointer to it."""
    waiting = select(StoredPage, Incident, StoredAlert.doubt).select_from(StoredPage).join(StoredAlert)
    waiting = waiting.join(Incident, Incident.id == StoredAlert.incident_id).where(StoredPage.incident_id.is_(None))
    for stored, incident, doubt in session.execute(waiting.order_by(StoredPage.id)).all():
        stored.incident_id = incident.id
        # With no webhook, nothing else tells that an alert that is already known has fired again.
        if incident.opened_at > now - OLDEST_SECONDS:
            wake(session, incident, now)
        # A page that may be another outage's must not be given this one's verdict.
        if not incident.thread_ts and incident.state == "open" and not doubt:
            incident.channel, incident.thread_ts, incident.permalink = stored.channel, stored.page.thread, ""
        request(session, "deliver", incident.id, now)


def firing_alerts(config: Config, at: int, seconds: float) -> list[Alert]:
    """From the providers that answer in time."""
    threads = ThreadPoolExecutor()
    asked = [threads.submit(provider.firing, at) for provider in open_providers(config)]
    threads.shutdown(wait=False)
    answered = wait(asked, seconds).done
    for error in filter(None, (answer.exception() for answer in answered)):
        log.warning("could not list the firing alerts: %s", error)
    return [alert for answer in asked if answer in answered and not answer.exception() for alert in answer.result()]


def _tie(runtime: Runtime, page: StoredPage, match: Match) -> None:
    alerts = [alert for alert in match.alerts if not is_ignored(runtime.config, alert)]
    with writing(runtime.engine) as session:
        now = runtime.clock()
        stored = session.get_one(StoredPage, page.id)
        if not alerts:
            session.delete(stored)
            return
        rows = record_alerts(session, alerts, now, paged=True)
        session.flush()
        stand_in = session.get(StoredAlert, stored.alert_id) if stored.alert_id else None
        stored.alert_id, stored.doubt = rows[0].id, match.doubt
        session.flush()
        if stand_in:
            session.delete(stand_in)
        if stand_in and stand_in.incident_id and rows[0].incident_id is None:
            incident = session.get_one(Incident, stand_in.incident_id)
            rows[0].incident_id, rows[0].doubt = incident.id, stand_in.doubt
            if incident.state == "open":
                refresh(session, incident, now)


def _stand_in(config: Config, page: Page) -> Match:
    """No alerts when the title shows that the page is one to ignore."""
    said = set(words(page.title))
    informational = page.lists_labels and said & set(config.ignore_severities) and not said & URGENT
    if informational or said & {name.lower() for name in config.ignore_alerts}:
        return Match()
    key = f"{page.channel} {page.ts}"
    return Match(
        [
            Alert(
                sender=STAND_IN,
                key=key,
                name=page.title[:200],
                summary=page.text[:2000],
                started=page.time,
                link=page.link,
            )
        ]
    )


def _live_alerts(session: Session, now: float) -> list[StoredAlert]:
    ids = union(
        select(StoredAlert.id).where(StoredAlert.seen_at > now - FLAP_SECONDS),
        select(StoredAlert.id).join(Incident).where(Incident.state == "open"),
    )
    return list(session.scalars(select(StoredAlert).where(StoredAlert.id.in_(ids), ~_is_stand_in())))


def _is_stand_in() -> ColumnElement[bool]:
    return StoredAlert.key.startswith(f"{STAND_IN} ")


def _matcher(candidates: Sequence[Alert | StoredAlert]) -> Callable[[Page], Match]:
    alerts = [one if isinstance(one, Alert) else replace(one.alert, resolved=one.resolved) for one in candidates]
    vocabularies = [set(words(" ".join([alert.name, *alert.labels.values()]))) for alert in alerts]

    def match(page: Page) -> Match:
        said = set(words(f"{page.title} {page.text}"))
        order = sorted(range(len(alerts)), key=lambda at: (-len(said & vocabularies[at]), -alerts[at].started))
        try:
            return match_page(page, [alerts[at] for at in order[:SHORTLIST]])
        except Exception:
            # Every later alert waits for this task, so no page may stop it.
            log.exception("a page could not be matched", extra={"channel": page.channel, "ts": page.ts})
            return Match()

    return match
