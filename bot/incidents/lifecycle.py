"""When an incident is looked at again, and when it ends. Everything follows from stored state and the time given."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.investigate.request import AFTERMATH_SECONDS
from bot.store.models import Incident
from bot.store.pending import request
from bot.store.slack import Post, summary_key
from detectors.seconds import HOUR

REFRESH_SECONDS = 60
SLOW_REFRESH_SECONDS = 300
FAST_FOR_SECONDS = HOUR  # after an hour, people know what is wrong and the provider deserves a rest
RETRY_SECONDS = 20  # there is no answer yet, and someone is waiting for one
UNWANTED_AFTER = 2  # deletions of its summary: one may be a slip
CATCH_UP_SECONDS, CATCH_UP_TRIES = 5, 4
RECOVERED_FOR_SECONDS = 900  # long enough to catch a relapse
QUIET_FOR_SECONDS = 1800
LONGEST_SECONDS = 6 * HOUR
FLAP_SECONDS = 1800  # an alert that returns this soon after its incident closed reopens it
OLDEST_SECONDS = 24 * HOUR  # beyond this, a return is a new incident with a new baseline
PAST_SECONDS = HOUR  # a moment older than this is history, and is looked at once


def refresh(session: Session, incident: Incident, now: float) -> None:
    """Pull new points at once. A closed incident is looked at again too, as far as `data_ends`."""
    incident.pull_at, incident.chart_drawn_at = now, 0
    request(session, "investigate", incident.id, now)


def wake(session: Session, incident: Incident, now: float) -> None:
    """It has been paged again, so a close or a recovery is not to be trusted. People's Stop stands."""
    incident.active_at = now
    restore(session, incident, now)
    if incident.state == "closed" or (incident.state == "open" and incident.recovered_at):
        _reopen(session, incident, now)


def restore(session: Session, incident: Incident, now: float) -> None:
    """Its summary is wanted again, however often it was deleted."""
    key = summary_key(incident.id, incident.channel, incident.thread_ts)
    if post := session.scalar(select(Post).filter_by(key=key)):
        if post.deletions >= UNWANTED_AFTER and not incident.stopped_by:
            _reopen(session, incident, now)
        post.deletions = 0
        if incident.state == "stopped":
            post.digest = ""  # only an edit shows whether it is still there


def _reopen(session: Session, incident: Incident, now: float) -> None:
    incident.state, incident.closed_at = "open", None
    refresh(session, incident, now)


def stop(session: Session, incident: Incident, user: str, now: float) -> None:
    if incident.state == "open":
        incident.state, incident.stopped_by, incident.closed_at = "stopped", user, now
        incident.pull_at = None
        request(session, "deliver", incident.id, now)


def is_history(incident: Incident) -> bool:
    return bool(incident.asked_by) and incident.at < incident.opened_at - PAST_SECONDS


def data_ends(incident: Incident, now: float) -> int:
    if is_history(incident):
        return incident.at + AFTERMATH_SECONDS
    return int(min(_sealed_at(incident, now) or now, incident.active_at + LONGEST_SECONDS))


def _sealed_at(incident: Incident, now: float) -> float | None:
    """When it closed, if by now a return would be another incident, which this one must not follow too."""
    closed = incident.closed_at if incident.state == "closed" and not incident.asked_by else None
    return closed if closed and now > closed + FLAP_SECONDS else None


def advance(incident: Incident, resolved_at: int | None, now: float) -> float | None:
    """Open or close the incident after a pull, and return when the next is due.

    `resolved_at` is when the last of its alerts was resolved, if all have been.
    """
    if incident.state == "stopped":
        return None
    if _is_over(incident, resolved_at, now):
        incident.state, incident.closed_at = "closed", incident.closed_at or now
        return None
    incident.state, incident.closed_at = "open", None
    age = now - incident.active_at
    # The step in which its rule fired was still filling. A source that runs well behind is left to the usual pace.
    if (report := incident.report) and report.time < incident.at and not incident.asked_by:
        filled = report.time + report.step
        if now < filled + CATCH_UP_TRIES * CATCH_UP_SECONDS and filled < now + REFRESH_SECONDS:
            return max(filled, now) + CATCH_UP_SECONDS
    if (incident.report is None or incident.report.verdict == "no_data") and age < SLOW_REFRESH_SECONDS:
        return now + RETRY_SECONDS
    return now + (REFRESH_SECONDS if age < FAST_FOR_SECONDS else SLOW_REFRESH_SECONDS)


def _is_over(incident: Incident, resolved_at: int | None, now: float) -> bool:
    age = now - incident.active_at
    verdict = incident.report.verdict if incident.report else "no_data"
    if age >= LONGEST_SECONDS or is_history(incident) or _sealed_at(incident, now):
        return True
    if incident.recovered_at is not None:
        return now - max(incident.recovered_at, incident.active_at) >= RECOVERED_FOR_SECONDS
    if verdict == "quiet":
        return bool(incident.asked_by) or age >= QUIET_FOR_SECONDS
    if incident.asked_by:
        # Nobody was paged, so nobody expects it to be followed all night.
        return age >= (FAST_FOR_SECONDS if verdict == "changed" else AFTERMATH_SECONDS)
    return resolved_at is not None and now - max(resolved_at, incident.active_at) >= QUIET_FOR_SECONDS
