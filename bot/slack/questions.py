"""The commands that need a provider, a snapshot or a chart."""

from datetime import datetime
from typing import Any

from msgspec import structs
from sqlalchemy import select

from bot.config import Config
from bot.errors import InputError
from bot.incidents import queries
from bot.incidents.export import export_incident
from bot.incidents.mutes import with_mutes
from bot.incidents.subjects import environment_of
from bot.investigate.charts.graph import graph_chart
from bot.investigate.charts.service_map import service_map
from bot.investigate.components import known_components
from bot.investigate.lookup import find_series, unknown
from bot.investigate.pull import pull
from bot.investigate.question import why
from bot.investigate.report import Report
from bot.investigate.request import AFTERMATH_SECONDS, Request
from bot.investigate.scope import Aliases, is_called
from bot.investigate.snapshot import Snapshot
from bot.investigate.summary import summarise
from bot.investigate.wording import listed
from bot.slack import commands
from bot.slack.calls import UPLOAD_SECONDS, NoAnswer, upload
from bot.slack.clicks import clicked_incident
from bot.slack.interactions import NO_REPLY, private, public
from bot.slack.posts import search
from bot.slack.views.actions import Click
from bot.store.database import reading
from bot.store.models import Incident, Mute
from bot.store.slack import Asked, Interaction, Reply
from bot.store.snapshots import borrow_snapshot
from bot.tasks.runtime import Runtime
from bot.watch.health import health_reply
from detectors.seconds import DAY, HOUR

GRAPH_SECONDS = HOUR
MOST_NAMED = 10
"""Components offered to someone who named none of them."""


def answer(runtime: Runtime, interaction: Interaction, wanted: commands.Command | Click) -> Reply:
    config, asked = runtime.config, interaction.asked
    with reading(runtime.engine) as session:
        known = (
            clicked_incident(session, wanted)
            if isinstance(wanted, Click)
            else queries.incident_at(session, asked.channel, asked.thread_ts)
        )
    match wanted:
        case Click():
            return _map(known.report if known else None)
        case commands.Map():
            if known and known.report and wanted == commands.Map():
                return _map(known.report)
            component = wanted.component and known_component(config, wanted.component)
            return _map(_report(runtime, structs.replace(_request(runtime, known, wanted), component=component)))
        case commands.Why():
            snapshot = _pull(runtime, _request(runtime, known, wanted))
            return public(f"Why {' '.join(wanted.words)}", why(config, snapshot, wanted.words))
        case commands.Graph():
            request = _request(runtime, known, wanted)
            start = request.until - wanted.lookback if wanted.lookback else request.at - GRAPH_SECONDS
            frame = find_series(config, wanted.words, start, request.until, labels=request.labels)
            return public(" ".join(wanted.words), picture=graph_chart(frame, config.timezone))
        case commands.Health():
            if wanted.at or wanted.lookback or wanted.labels:
                raise InputError("Health is as of now, in every environment. Write health, or health and a component.")
            component = wanted.component
            if component and component not in config.watch.components:
                component = known_component(config, component)
            health = health_reply(config, runtime.engine, component, int(runtime.clock()))
            return public(f"Health of {component}" if component else "Health", health.notes, health.chart, health.table)
        case commands.Export():
            return _export(runtime, interaction, wanted.incident or (known.id if known else None))
    raise AssertionError(wanted)


def known_component(config: Config, word: str, resembles: str = "") -> str:
    """The component that a person means. When no provider answers, the investigation will say so itself."""
    known = known_components(config)
    if not known or word in known:
        return Aliases(config.aliases)(word)
    meant = _meant(known, word)
    if len(meant) == 1:
        return Aliases(config.aliases)(meant[0])
    if meant:
        raise InputError(f"There are several: {', '.join(meant)}. Which one?")
    complaint = unknown("I know no component", word, [*known, *filter(None, [resembles])])
    if not complaint.endswith("?"):
        complaint += f". I know {listed(sorted(known), MOST_NAMED)}. Type help for the commands."
    raise InputError(complaint)


def doubt_of_event(config: Config, event: commands.Event) -> str:
    """Only a warning, since what has no metrics can be changed too."""
    known = known_components(config)
    if not known or _meant(known, event.component):
        return ""
    return unknown("I know no component", event.component, known)


def find_mute(runtime: Runtime, asked: Asked, command: commands.Mute) -> Mute:
    now = int(runtime.clock())
    with reading(runtime.engine) as session:
        known = queries.incident_at(session, asked.channel, asked.thread_ts)
        labels = queries.labels_in(session, known) | command.labels
        reports = session.scalars(select(Incident.report).filter_by(state="open")).all()
    if others := [name for name, value in command.labels.items() if not environment_of({name: value})]:
        raise InputError(
            f"A mute covers a whole metric of a component, in one environment. It cannot follow {others[0]}."
        )
    component = known_component(runtime.config, command.component)
    words = [component, *command.metric.split()]
    matches = find_series(runtime.config, words, now - HOUR, now, labels=labels, buckets=True)
    found = [series for series in matches.series if series.component == component]
    if not found:
        raise InputError(f'{component} has no metric that matches "{command.metric}".')
    names = list(dict.fromkeys(series.name for series in found))
    keys = {series.key for series in found}
    # A mute made ahead of a planned change has no level yet: the change itself would count as clearly worse.
    shown = next((line for report in reports if report for line in report.timeline if line.key in keys), None)
    return Mute(
        component=component,
        metrics=list(dict.fromkeys([*(shown.metrics[:1] if shown else []), *names])),
        title=command.metric,
        environment=environment_of(labels),
        level=shown.after if shown else None,
        user=asked.user,
        incident_id=known.id if known else None,
    )


def _meant(known: list[str], word: str) -> list[str]:
    return [name for name in known if is_called(name.lower(), word.lower())]


def _request(runtime: Runtime, known: Incident | None, question: commands.Question) -> Request:
    now = int(runtime.clock())
    with reading(runtime.engine) as session:
        labels = queries.labels_in(session, known) | question.labels
        if known and question.at is None and question.lookback is None:
            return structs.replace(queries.request_for(session, known, now), labels=labels)
        at = question.at or now
        until = min(now, at + AFTERMATH_SECONDS)
        events = queries.events_between(session, at - DAY, until)
    return Request(at=at, until=until, lookback=question.lookback, labels=labels, events=events)


def _pull(runtime: Runtime, request: Request) -> Snapshot:
    borrowed = borrow_snapshot(runtime.engine, request, environment_of(request.labels))
    return pull(runtime.config, request, borrowed=borrowed)


def _report(runtime: Runtime, request: Request) -> Report:
    snapshot = _pull(runtime, request)
    with reading(runtime.engine) as session:
        snapshot = with_mutes(session, snapshot, environment_of(request.labels), None, runtime.clock())
    return summarise(snapshot)


def _map(report: Report | None) -> Reply:
    if report is None:
        raise InputError("There is no map until the first summary is ready.")
    return public("Service map", [report.headline], service_map(report))


def _export(runtime: Runtime, interaction: Interaction, incident_id: int | None) -> Reply:
    """Only an incident of this channel: another's may be private."""
    asked, zone = interaction.asked, runtime.config.timezone
    here = select(Incident.id).filter_by(channel=asked.channel).order_by(Incident.id.desc())
    with reading(runtime.engine) as session:
        in_thread = queries.incident_at(session, asked.channel, asked.thread_ts)
        found = session.scalar((here.filter_by(id=incident_id) if incident_id else here).limit(1))
    found = found or (in_thread.id if in_thread and in_thread.id == incident_id else None)
    if found is None:
        raise InputError(f"This channel has no incident {incident_id or 'yet'}. Write export in the incident's thread.")
    # A shared file can carry no metadata, so a retry knows it by these words.
    title = f"Incident {found} as of {datetime.fromtimestamp(interaction.received_at, zone):%H:%M:%S %Z}"

    def is_it(message: dict[str, Any]) -> bool:
        return "files" in message and message.get("text", "").startswith(title)

    if not search(runtime, asked.channel, asked.thread_ts, interaction.received_at, is_it):
        archive = export_incident(runtime.engine, found, zone)
        comment = f"{title}: its timeline for the postmortem, and its data for `whatchanged replay`."
        where = {"channel": asked.channel, "thread_ts": asked.thread_ts or None}
        try:
            upload(runtime, archive, f"incident-{found}.zip", initial_comment=comment, **where)
        except NoAnswer:
            if runtime.clock() < interaction.received_at + UPLOAD_SECONDS:
                raise
            return private(f"Slack did not confirm the upload. On the bot's machine, run: whatchanged export {found}")
    return NO_REPLY
