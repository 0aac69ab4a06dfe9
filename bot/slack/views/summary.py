"""An incident's one message, from "Looking…" to its end."""

from collections.abc import Iterator

from msgspec.structs import replace

from bot.investigate.report import SHOWN, Report
from bot.investigate.units import format_duration
from bot.investigate.wording import footer
from bot.slack.escape import OWN_URL, clock, day, escape, link, person
from bot.slack.views.actions import Action, Click, button
from bot.slack.views.blocks import DIVIDER, Block, Message, actions, context, fits, image, section, sections
from bot.slack.views.mutes import mute_row
from bot.slack.views.replies import not_related
from bot.slack.views.state import IncidentState
from bot.slack.views.timeline import Room, alarm_controls, most_telling, timeline

MOST_LINES = 80
"""About as many short lines as one message holds."""
MOST_REMARKS = 3
"""Of each kind: correlations, blind spots, doubts and mutes."""


def looking(subject: str = "") -> Message:
    text = f"Looking at what changed around {escape(subject, 150)}…" if subject else "Looking at what changed…"
    return Message(text, [section(f":mag: {text}")])


def failed(reason: str, incident: int) -> Message:
    """For an investigation that has no report to show."""
    text = f"I could not finish looking: {escape(reason, 1000)}"
    return Message(
        text,
        [
            section(f":warning: {text}"),
            *context("This says nothing about the health of your services."),
            actions(button("Refresh", Click(Action.REFRESH, incident))),
        ],
    )


def summary(report: Report, state: IncidentState) -> Message:
    lines = [line for line in most_telling(report) if state.show_all or line.paged or line.rank < SHOWN]
    for room in _rooms(min(len(lines), MOST_LINES if state.show_all else SHOWN)):
        hidden = len(report.timeline) - room.lines
        blocks = [
            *_opening(report, state),
            *alarm_controls(report, state),
            *([DIVIDER] if room.lines else []),
            *timeline(report, state, lines, room),
            *sections(escape(sentence, 200) for sentence in report.correlations[:MOST_REMARKS]),
            *image(state.chart, f"Chart of the timeline. {report.headline}"),
            *(mute_row(mute, state.id, report.time) for mute in state.mutes[-MOST_REMARKS:]),
            *context(*_history(state), _footer(report, state, hidden)),
            _buttons(report, state, hidden),
        ]
        if fits(blocks):
            break
    else:
        blocks = [*_opening(report, state), *context(_footer(report, state, 0)), _buttons(report, state, 0)]
    prefix = "Recovered. " if _recovered(report, state) else ""
    return Message(prefix + _headline(report), blocks)


def _rooms(lines: int) -> Iterator[Room]:
    """From everything to nothing. The least telling lines lose their buttons, then their links, then their place."""
    top = min(lines, SHOWN)
    for buttons in range(min(lines, 2 * SHOWN), top, -1):
        yield Room(lines, buttons, lines)
    yield Room(lines, top, lines)
    for links in range(top, -1, -1):
        yield Room(lines, top, links)
    for shown in range(lines - 1, -1, -1):
        yield Room(shown, top, 0)


def _headline(report: Report) -> str:
    return escape(report.headline, 250).strip() or "No verdict"


def _opening(report: Report, state: IncidentState) -> list[Block]:
    rows = [
        _ending(report, state),
        f"*{_headline(report)}*",
        escape(report.reason, 400),
        escape(report.paged, 300),
    ]
    notes = [*state.notes[:MOST_REMARKS], *([f"The last update failed: {state.failure}"] if state.failure else [])]
    return [
        *sections(rows),
        *context(*(f":warning: {escape(note, 300)}" for note in notes)),
        *(section(f":warning: {escape(one.text, 300)}", not_related(one)) for one in state.doubts[:MOST_REMARKS]),
    ]


def _recovered(report: Report, state: IncidentState) -> bool:
    return state.status == "recovered" or (report.recovered and state.status != "stopped")


def _ending(report: Report, state: IncidentState) -> str:
    when = clock(state.ended or report.time, report.time)
    if _recovered(report, state):
        # While the incident is open the report's time moves on, and is not the moment of recovery.
        return ":white_check_mark: *Recovered*" + (f" at {when}" if state.ended else "")
    match state.status:
        case "closed":
            return f"*Closed* at {when}. No longer updating."
        case "stopped":
            return f"*Updates stopped* by {person(state.stopped_by)} at {when}"
    return ""


def _history(state: IncidentState) -> Iterator[str]:
    if asker := state.asker:
        scope = " ".join([asker.component, *map("=".join, asker.labels.items())]).strip()
        about = f" about {escape(scope, 150)}" if scope else ""
        span = f"the {format_duration(asker.lookback)} up to" if asker.lookback else "as of"
        yield f"{person(asker.user)} asked{about}, {span} {clock(asker.at, asker.asked_at)}"
    if similar := state.similar:
        cause = f", where the cause was: {escape(similar.cause, 150)}" if similar.cause else ""
        yield f"Looks like {link(similar.link, 'the incident', OWN_URL)} of {day(similar.time)}{cause}"
    if state.cause:
        yield f"Recorded cause: {escape(state.cause, 200)}"


def _footer(report: Report, state: IncidentState, hidden: int) -> str:
    untold = len(report.unseen) - MOST_REMARKS
    parts = [
        *(escape(phrase, 250) for phrase in footer(replace(report, unseen=report.unseen[:MOST_REMARKS]))),
        f"{untold:,} more that I could not see" if untold > 0 else "",
        f"{hidden:,} more lines are in `export`" if state.show_all and hidden else "",
        f"updated {clock(report.time)}",
        link(state.page_url, "Incident page", OWN_URL) if state.page_url else "",
    ]
    return " · ".join(filter(None, parts))


def _buttons(report: Report, state: IncidentState, hidden: int) -> Block:
    offered = [
        ("Show all", Action.SHOW_ALL, hidden > 0 and not state.show_all),
        ("Show fewer", Action.SHOW_FEWER, state.show_all),
        ("Refresh", Action.REFRESH, True),
        ("Service map", Action.SERVICE_MAP, report.verdict == "changed"),
        ("What was the cause?", Action.CAUSE, True),
        ("Stop updating", Action.STOP, state.status == "open"),
    ]
    return actions(*(button(label, Click(action, state.id)) for label, action, shown in offered if shown))
