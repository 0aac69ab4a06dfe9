"""From what is stored about an incident to its message."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from bot.config import Config
from bot.incidents.lifecycle import is_history
from bot.incidents.mutes import active_mutes, entry
from bot.incidents.queries import alerts_of
from bot.slack.feedback import with_feedback
from bot.slack.views.blocks import Message
from bot.slack.views.state import Acknowledged, Asker, Doubt, IncidentState, Similar
from bot.slack.views.summary import failed, looking, summary
from bot.store.models import Acknowledgement, Incident, StoredAlert, StoredPage


def summary_renderer(
    session: Session, config: Config, incident: Incident, similar: Similar | None, now: float
) -> Callable[[str], Message]:
    """Gives the message with the chart of a given file id."""
    if report := incident.report:
        state = with_feedback(session, config, _state(session, config, incident, now), now)
        return lambda chart: summary(report, replace(state, chart=chart, similar=similar))
    if incident.failure:
        return lambda _: failed(incident.failure, incident.id)
    subject = incident.component or next((alert.name for alert in alerts_of(session, incident.id)), "")
    return lambda _: looking(subject)


def _state(session: Session, config: Config, incident: Incident, now: float) -> IncidentState:
    seen = session.scalars(select(Acknowledgement).filter_by(incident_id=incident.id))
    status: Literal["open", "recovered", "closed", "stopped", "answered"] = incident.state
    ended = incident.closed_at
    if incident.recovered_at and incident.state != "stopped":
        status, ended = "recovered", incident.recovered_at
    elif incident.state == "closed" and incident.asked_by and (is_history(incident) or not incident.told.ailing):
        status = "answered"
    return IncidentState(
        id=incident.id,
        status=status,
        ended=int(ended) if ended else None,
        stopped_by=incident.stopped_by,
        acknowledged={one.line_id: Acknowledged(one.user, one.at) for one in seen},
        mutes=[entry(mute) for mute in active_mutes(session, now) if mute.incident_id == incident.id],
        show_all=incident.show_all,
        asker=_asker(incident) if incident.asked_by else None,
        notes=_notes(session, incident),
        doubts=_doubts(session, incident),
        failure=incident.failure,
    )


def _asker(incident: Incident) -> Asker:
    asked_at = int(incident.opened_at)
    return Asker(incident.asked_by, incident.component, incident.labels, incident.lookback, incident.at, asked_at)


def _notes(session: Session, incident: Incident) -> list[str]:
    """That its page may be another alert's."""
    page = select(StoredPage.doubt).filter_by(incident_id=incident.id).order_by(StoredPage.id).limit(1)
    return list(filter(None, session.scalars(page)))


def _doubts(session: Session, incident: Incident) -> list[Doubt]:
    first = func.min(StoredAlert.id)
    doubted = select(StoredAlert.doubt, first).filter_by(incident_id=incident.id).where(StoredAlert.doubt != "")
    found = session.execute(doubted.group_by(StoredAlert.doubt).order_by(first))
    return [Doubt(text, incident.id, alert) for text, alert in found]
