"""The timeline's lines, with their buttons."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.investigate.report import VICTIMS, Line, Report
from bot.slack.escape import clock, escape, link, person
from bot.slack.views.actions import Action, Click, button, menu
from bot.slack.views.blocks import Block, actions, context, sections
from bot.slack.views.state import IncidentState

MUTES = {
    "Mute for 1 h": Action.MUTE_HOUR,
    "Mute for 1 day": Action.MUTE_DAY,
    "Mute until retrained": Action.MUTE_UNTIL_RETRAINED,
}


@dataclass(frozen=True, slots=True)
class Room:
    """How many of the most telling lines are shown, have buttons, and have links."""

    lines: int
    buttons: int
    links: int


def most_telling(report: Report) -> list[Line]:
    """Every line, in the order in which room is given: the signal that paged is never left out."""
    return sorted(report.timeline, key=lambda line: (not line.paged, line.rank))


def timeline(report: Report, state: IncidentState, lines: Sequence[Line], room: Room) -> list[Block]:
    places = {id(line): place for place, line in enumerate(lines[: room.lines])}
    blocks: list[Block] = []
    rows: list[str] = []
    for line in report.timeline:
        if (place := places.get(id(line))) is None:
            continue
        rows.append(_row(line, report, linked=place < room.links))
        if line.type == "finding" and place < room.buttons:
            blocks += [*sections(rows), *context(_responses(line, state, report.time)), _controls(line, state)]
            rows = []
    return [*blocks, *sections(rows)]


def alarm_controls(report: Report, state: IncidentState) -> list[Block]:
    """A false alarm of the watch often leaves no finding, and that is when Noise is needed most."""
    alarmed = report.paged_signal
    if not (state.by_watch and alarmed) or any(line.paged for line in report.findings):
        return []
    return [*context(_responses(alarmed, state, report.time)), actions(*_label_buttons(alarmed, state))]


def _row(line: Line, report: Report, linked: bool) -> str:
    component = escape(line.component, 80)
    # The name carries the link: a whole line in blue is hard to read, and an added word costs a row on a phone.
    subject = f"*{link(line.link if linked else '', component)}* " if component else ""
    text = escape(line.text, 240)
    when = (
        "\N{DOWNWARDS ARROW WITH TIP RIGHTWARDS}"
        if line.kind == VICTIMS
        else clock(line.time, report.time, report.step < 60)
    )
    return f"{when}  {subject}{text if subject or not linked else link(line.link, text)}"


def _responses(line: Line, state: IncidentState, now: int) -> str:
    said = []
    if seen := state.acknowledged.get(line.id):
        said.append(f":eyes: Acknowledged by {person(seen.user)} at {clock(seen.time, now)}")
    if label := state.labels.get(line.id):
        said.append(f"Marked {'real' if label.real else 'as noise'} by {person(label.user)}")
    return " · ".join(said)


def _controls(line: Line, state: IncidentState) -> Block:
    seen = button("Acknowledge", Click(Action.ACKNOWLEDGE, state.id, line.id))
    mute = menu("Mute", {text: Click(action, state.id, line.id) for text, action in MUTES.items()})
    return actions(*([] if line.id in state.acknowledged else [seen]), mute, *_label_buttons(line, state))


def _label_buttons(line: Line, state: IncidentState) -> list[Block]:
    choices = {"Real": Action.REAL, "Noise": Action.NOISE}
    if label := state.labels.get(line.id):
        choices = {f"Undo {'Real' if label.real else 'Noise'}": Action.UNLABEL}
    return [button(text, Click(action, state.id, line.id)) for text, action in choices.items()]
