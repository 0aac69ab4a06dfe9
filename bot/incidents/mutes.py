"""Mutes: "this change is expected", for one metric of one component in one environment."""

from collections.abc import Mapping
from dataclasses import replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.incidents.news import tell
from bot.incidents.subjects import environment_of, fits
from bot.investigate.scope import conflict, in_its_environment
from bot.investigate.snapshot import Snapshot
from bot.slack.views.blocks import Message
from bot.slack.views.replies import notice
from bot.slack.views.state import MuteEntry
from bot.store.models import Incident, Mute
from bot.store.pending import request
from detectors.case import Muted
from detectors.frame import Series
from detectors.seconds import DAY

RETRAINED_WITHIN_SECONDS = 7 * DAY  # nothing retrains on a metric that is not watched, and no mute is for ever


def active_mutes(session: Session, now: float) -> list[Mute]:
    return list(session.scalars(select(Mute).where(Mute.expires_at > int(now)).order_by(Mute.id)))


def covers(mute: Mute, series: Series) -> bool:
    return _names(mute, series) and not conflict(mute.environment, environment_of(series.labels))


def add_mute(session: Session, mute: Mute, seconds: int | None, now: float) -> Mute:
    """A second mute of the same thing changes the first, so one Undo is always enough."""
    for other in active_mutes(session, now):
        if (other.component, other.metrics[0], other.environment) == (
            mute.component,
            mute.metrics[0],
            mute.environment,
        ):
            mute.id, mute.metrics = other.id, list(dict.fromkeys(other.metrics + mute.metrics))
    mute.created_at, mute.until_retrained = int(now), seconds is None
    mute.expires_at = int(now) + (seconds or RETRAINED_WITHIN_SECONDS)
    mute = session.merge(mute)
    session.flush()
    _summarise_again(session, mute, now)
    return mute


def end_mute(session: Session, mute: Mute, now: float) -> None:
    mute.expires_at = min(mute.expires_at, int(now))
    _summarise_again(session, mute, now)


def absorb(session: Session, mute: Mute, now: float) -> None:
    """End a mute whose new level retraining has taken in, and say so where it was made."""
    end_mute(session, mute, now)
    if mute.incident_id:
        tell(session, mute.incident_id, "unmuted", absorbed_note(mute), now)
    else:
        request(session, "announce_unmute", mute.id, now)


def absorbed_note(mute: Mute) -> Message:
    return notice(f"Unmuted {mute.component} {mute.title}: retraining has taken its new level as usual.")


def with_mutes(
    session: Session, snapshot: Snapshot, environment: Mapping[str, str], incident_id: int | None, now: float
) -> Snapshot:
    """A mute made elsewhere applies only if it covers all of this snapshot's series of that metric."""
    muted = []
    for mute in active_mutes(session, now):
        named = [one for one in snapshot.case.frame.series if _names(mute, one)]
        applies = all(fits(mute.environment, {**environment, **environment_of(one.labels)}) for one in named)
        if applies or (incident_id and mute.incident_id == incident_id):
            muted += [
                Muted(one.component, one.name, mute.level if one.name == mute.metrics[0] else None) for one in named
            ]
    return replace(snapshot, case=replace(snapshot.case, muted=list(dict.fromkeys(muted))))


def entry(mute: Mute) -> MuteEntry:
    return MuteEntry(
        id=mute.id,
        component=mute.component,
        metric=mute.title,
        user=mute.user,
        until=None if mute.until_retrained else mute.expires_at,
        environment=", ".join(mute.environment.values()),
    )


def _summarise_again(session: Session, mute: Mute, now: float) -> None:
    for incident in session.scalars(
        select(Incident).where((Incident.state == "open") | (Incident.id == mute.incident_id))
    ).all():
        if not conflict(mute.environment, incident.environment):
            request(session, "investigate", incident.id, now)


def _names(mute: Mute, series: Series) -> bool:
    if series.name not in mute.metrics:
        return False
    return in_its_environment(series.component, series.labels) == in_its_environment(mute.component, series.labels)
