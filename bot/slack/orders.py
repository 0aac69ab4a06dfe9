"""The commands that change what is stored. Each runs inside the transaction that stores its reply."""

from sqlalchemy.orm import Session

from bot.config import Config
from bot.errors import InputError
from bot.incidents import lifecycle
from bot.incidents.intake import record_event
from bot.incidents.mutes import active_mutes, add_mute, end_mute, entry
from bot.incidents.queries import incident_at, labels_in
from bot.incidents.subjects import environment_of
from bot.investigate.lookup import unknown
from bot.investigate.scope import Aliases, conflict, is_called
from bot.providers.annotations import event_kind
from bot.slack import commands
from bot.slack.clicks import refresh
from bot.slack.interactions import NO_REPLY, private
from bot.slack.views import mutes as views
from bot.store.models import Incident, Mute
from bot.store.pending import request
from bot.store.slack import Asked, Interaction, Reply
from detectors.case import ChangeEvent


def investigate(interaction: Interaction, command: commands.Investigate, session: Session, now: float) -> Reply:
    asked = interaction.asked
    known = incident_at(session, asked.channel, asked.thread_ts)
    on_its_page = asked.kind == "shortcut" and asked.message_ts == asked.thread_ts
    if known and (on_its_page or command == commands.Investigate()):
        lifecycle.restore(session, known, now)
        return refresh(session, known, now) or private("This one already has a summary, which I am refreshing now.")
    # In an incident's thread, a question is about that incident's moment and environment unless it says otherwise.
    incident = Incident(
        opened_at=now,
        active_at=now,
        at=command.at or (known.at if known and not command.lookback else int(interaction.received_at)),
        lookback=command.lookback,
        component=command.component,
        labels=labels_in(session, known) | command.labels,
        asked_by=asked.user,
        channel=asked.channel,
        thread_ts=asked.thread_ts,
    )
    incident.environment = environment_of(incident.labels)
    session.add(incident)
    session.flush()
    session.get_one(Interaction, interaction.id).incident_id = incident.id
    request(session, "deliver", incident.id, now)
    request(session, "investigate", incident.id, now)
    return NO_REPLY


def mute(wanted: Mute, seconds: int | None, session: Session, now: float) -> Reply:
    return private(views.muted(entry(add_mute(session, wanted, seconds, now)), int(now)))


def unmute(config: Config, command: commands.Unmute, session: Session, now: float) -> Reply:
    words = command.metric.lower().split()
    ended = [
        one
        for one in _mutes_of(session, config, command.component, now)
        if all(word in " ".join([one.title, *one.metrics]).lower() for word in words)
        and not conflict(one.environment, environment_of(command.labels))
    ]
    if not ended:
        raise _no_mute(session, command.component, command.metric, now)
    for one in ended:
        end_mute(session, one, now)
    return private(f"Unmuted {', '.join(f'{one.component} {one.title}' for one in ended)}.")


def list_mutes(config: Config, command: commands.Mutes, session: Session, now: float) -> Reply:
    mutes = _mutes_of(session, config, command.component, now) if command.component else active_mutes(session, now)
    if command.component and not mutes:
        raise _no_mute(session, command.component, "", now)
    return private(views.mute_list([entry(one) for one in mutes], int(now)))


def add_event(asked: Asked, command: commands.Event, warning: str, session: Session, now: float) -> Reply:
    known = incident_at(session, asked.channel, asked.thread_ts)
    environment = command.environment or (known.environment.get("environment", "") if known else "")
    kind = event_kind(command.text)
    event = ChangeEvent(command.at, command.component, command.text, kind, environment=environment, source="slack")
    record_event(session, event, now)
    if known:
        lifecycle.refresh(session, known, now)
    where = f" in {environment}" if environment else ""
    return private(
        f"Noted for timelines{where}: {command.component} {command.text}" + (f". {warning}" if warning else "")
    )


def _no_mute(session: Session, component: str, metric: str, now: float) -> InputError:
    muted = {one.component for one in active_mutes(session, now)} - {component}
    return InputError(f"{unknown('No mute matches', f'{component} {metric}'.strip(), muted)} (mutes lists them all)")


def _mutes_of(session: Session, config: Config, component: str, now: float) -> list[Mute]:
    name = Aliases(config.aliases)(component).lower()
    return [one for one in active_mutes(session, now) if is_called(one.component.lower(), name)]
