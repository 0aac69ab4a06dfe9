"""Real and Noise on a finding, and "What was the cause?" on an incident."""

import contextlib
import logging
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from msgspec import structs
from slack_bolt import App
from sqlalchemy.orm import Session

from bot.config import Config
from bot.errors import InputError
from bot.incidents.queries import alerts_of
from bot.learning import past
from bot.learning.labels import label_finding, labels_on, unlabel_finding
from bot.slack.calls import NoAnswer, Refused, ask
from bot.slack.clicks import check_place
from bot.slack.escape import escape, link
from bot.slack.interactions import private
from bot.slack.views.actions import Action, Click, button, read_click
from bot.slack.views.blocks import Message, context, section
from bot.slack.views.cause import CALLBACK, cause_form, notice_form, read_cause
from bot.slack.views.state import IncidentState, Labelled
from bot.store.database import reading, writing
from bot.store.labels import Mark, PastIncident
from bot.store.pending import request
from bot.store.slack import Reply
from bot.tasks.runtime import Runtime
from bot.web.page.links import incident_url, signal_url

log = logging.getLogger(__name__)

MARKS: dict[Action, Mark] = {Action.REAL: "real", Action.NOISE: "noise"}
LABEL_ACTIONS = (*MARKS, Action.UNLABEL)
PROMISES = {
    "real": "The watch learns from it what to alarm on.",
    "noise": "The watch will stay quiet for the same again, and still speak for anything clearly larger or longer.",
}


def register(app: App, runtime: Runtime) -> None:
    """The cause form. It opens from the listening process, since Slack allows it three seconds."""

    def is_cause(body: dict[str, Any]) -> bool:
        with contextlib.suppress(InputError):
            return read_click(body["actions"][0]).action is Action.CAUSE
        return False

    def open_form(ack: Callable[[], None], body: dict[str, Any]) -> None:
        ack()
        clicked = body.get("channel", {}).get("id", ""), body.get("container", {}).get("message_ts", "")
        form = _form(runtime, read_click(body["actions"][0]), *clicked)
        try:
            ask("views.open", runtime.client.views_open, trigger_id=body["trigger_id"], view=form)
        except (NoAnswer, Refused) as error:
            log.warning("%s", error)

    def save(ack: Callable[..., None], body: dict[str, Any]) -> None:
        incident_id, cause, note = read_cause(body["view"])
        try:
            with writing(runtime.engine) as session:
                past.record_cause(session, incident_id, cause, note, body["user"]["id"], runtime.clock())
                request(session, "deliver", incident_id, runtime.clock())
        except InputError as error:
            ack(response_action="update", view=notice_form(str(error)))
        else:
            ack()

    app.action(re.compile(".*"), matchers=[is_cause])(open_form)
    app.view(CALLBACK)(save)


def label(config: Config, click: Click, user: str, session: Session, now: float) -> Reply:
    """Carry out one of `LABEL_ACTIONS`, and return the private confirmation."""
    request(session, "deliver", click.incident, now)
    if click.action is Action.UNLABEL:
        unlabel_finding(session, click.incident, click.subject, user)
        return private("Label removed.")
    report, case = past.load_evidence(session, click.incident)
    line = next((line for line in past.charted_lines(report) if line.id == click.subject), None)
    if line is None:
        raise InputError("That line has just left the summary, so nothing was done.")
    if line is report.paged_signal:
        # No onset was found for it, so the label starts where the alarm did.
        line = structs.replace(line, time=case.alert_time, recovered=False)
    mark = MARKS[click.action]
    label_finding(session, click.incident, line, case.frame, mark, user, config.watch.every, now)
    text = f"Labelled as {mark}: {escape(line.component)} {escape(line.text)}"
    url = signal_url(config, click.incident, case.alert_time, line.id, user, now)
    undo = button("Undo", replace(click, action=Action.UNLABEL))
    remarks = f"{PROMISES[mark]} Your pager is untouched.", link(url, "Label more of this signal") if url else ""
    return private(Message(text, [section(text, undo), *context(*remarks)]))


def with_feedback(session: Session, config: Config, state: IncidentState, now: float) -> IncidentState:
    """The state with its labels, its cause and the link to its page."""
    known = session.get(PastIncident, state.id)
    return replace(
        state,
        labels={one.line_id: Labelled(one.author, one.mark == "real") for one in labels_on(session, state.id)},
        cause=past.cause_text(known.cause, known.cause_note) if known else "",
        by_watch=any(alert.sender == "watch" for alert in alerts_of(session, state.id)[:1]),
        page_url=incident_url(config, state.id, known.at, now) if known else "",
    )


def _form(runtime: Runtime, click: Click, channel: str, message_ts: str) -> dict[str, Any]:
    with reading(runtime.engine) as session:
        try:
            report, _ = past.load_evidence(session, click.incident)
            check_place(runtime.engine, click, channel, message_ts)
        except InputError as error:
            return notice_form(str(error))
        known = session.get_one(PastIncident, click.incident)
    return cause_form(click.incident, report, known.cause, known.cause_note)
