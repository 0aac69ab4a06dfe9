"""What each button does. Two people clicking at once leave the same state as one."""

from sqlalchemy import Engine, select
from sqlalchemy.orm import Session

from bot.config import Config
from bot.errors import InputError
from bot.files.headers import series_from_header
from bot.incidents import lifecycle
from bot.incidents.mutes import add_mute, end_mute, entry
from bot.incidents.news import acknowledge
from bot.incidents.separating import separate
from bot.incidents.subjects import environment_of
from bot.investigate.report import Line
from bot.investigate.scope import Aliases
from bot.investigate.units import format_duration
from bot.slack.interactions import NO_REPLY, private
from bot.slack.manifest import COMMAND
from bot.slack.views import mutes as views
from bot.slack.views.actions import MUTE_SECONDS, Action, Click
from bot.store.database import reading
from bot.store.models import Incident, Mute
from bot.store.pending import request
from bot.store.slack import Post, Reply


def apply(config: Config, click: Click, user: str, session: Session, now: float) -> Reply:
    if click.action == Action.UNMUTE:
        return _unmute(session, click, now)
    incident = clicked_incident(session, click)
    match click.action:
        case Action.ACKNOWLEDGE:
            line = _line(incident, click)
            acknowledge(session, incident, line, user, now)
            return private(views.acknowledged(line.component))
        case action if action in MUTE_SECONDS:
            mute = add_mute(session, _mute_of(incident, _line(incident, click), user), MUTE_SECONDS[action], now)
            return private(views.muted(entry(mute), int(now), incident.id))
        case Action.REFRESH:
            return refresh(session, incident, now) or private("Refreshing. The summary will show anything new.")
        case Action.STOP:
            lifecycle.stop(session, incident, user, now)
        case Action.SEPARATE:
            separate(session, incident, int(click.subject), Aliases(config.aliases), now)
            return private("Separated: each now has its own summary, which leaves the other out.")
        case Action.SHOW_ALL | Action.SHOW_FEWER:
            incident.show_all = click.action == Action.SHOW_ALL
            request(session, "deliver", incident.id, now)
    return NO_REPLY


def refresh(session: Session, incident: Incident, now: float) -> Reply | None:
    """With a warning, if the summary will not reach the present."""
    lifecycle.refresh(session, incident, now)
    if (behind := int(now) - lifecycle.data_ends(incident, now)) < lifecycle.REFRESH_SECONDS:
        return None
    return private(f"This summary ends {format_duration(behind)} ago. For the present, type {COMMAND} in the channel.")


def check_place(engine: Engine, click: Click, channel: str, message_ts: str) -> None:
    """A copy of a message must not reach an incident that may be private, nor an old one the new owner of its id.

    Ids are given out again when a backup is restored.
    """
    if click.action == Action.UNMUTE:
        return  # mutes are everyone's
    with reading(engine) as session:
        incident = clicked_incident(session, click)
        posted = set(session.scalars(select(Post.ts).filter_by(incident_id=incident.id, channel=channel)))
    # Slack may not have confirmed a post yet. Undo is on a private reply, and a pointer leaves with its alert.
    if not posted or not (posted & {message_ts, ""} or click.action in (Action.UNLABEL, Action.SEPARATE)):
        raise InputError("That button is on a copy or on an old message. Use the one on the incident's summary.")


def clicked_incident(session: Session, click: Click) -> Incident:
    if incident := session.get(Incident, click.incident):
        return incident
    raise InputError("I no longer have this incident: it is past my retention, or was not in a restored backup.")


def _line(incident: Incident, click: Click) -> Line:
    for line in incident.report.timeline if incident.report else ():
        if line.id == click.subject:
            return line
    raise InputError("That line has just left the summary, so nothing was done.")


def _mute_of(incident: Incident, line: Line, user: str) -> Mute:
    series = series_from_header(line.key)
    return Mute(
        component=line.component,
        metrics=line.metrics or [series.name],
        title=line.title or series.name,
        environment=environment_of(series.labels) | incident.environment,
        level=line.after,
        user=user,
        incident_id=incident.id,
    )


def _unmute(session: Session, click: Click, now: float) -> Reply:
    mute = session.get(Mute, int(click.subject))
    if mute is None or mute.expires_at <= now:
        return private("That mute has already ended.")
    end_mute(session, mute, now)
    return private(f"Unmuted {mute.component} {mute.title}.")
