"""The short messages: news, pointers, answers and help. Arguments are plain text."""

from collections.abc import Sequence

from bot.investigate.report import Line, Report
from bot.slack.escape import OWN_URL, clock, escape, link
from bot.slack.manifest import COMMAND
from bot.slack.views.actions import Action, Click, button
from bot.slack.views.blocks import Block, Message, context, fits, section, sections, table
from bot.slack.views.state import Doubt

MOST_ROWS = 100
"""More is not read on a phone."""

# Examples, since they are quicker to copy at 3am than a grammar is to read.
USAGE = {
    "Look": {
        "": "what changed just now, anywhere",
        "checkout 30m": "around one component, in the last 30 minutes",
        "checkout at 14:05 env=prod": "at an earlier moment, in one environment",
        "why checkout errors": "which version, region or pod they follow",
        "graph checkout latency 2h": "a chart",
        "map": "the service map",
        "health": "scores for what is watched",
    },
    "Mute what is expected": {
        "mute search cpu 1h": "or `1d`, or `until retrained`",
        "unmute search cpu": "bring it back",
        "mutes": "list them",
    },
    "Keep a record": {
        "event payments deployed v2.31": "put it on the timeline",
        "export": "an incident's data and timeline, for the postmortem",
    },
}


def notice(text: str) -> Message:
    """One sentence or a few: an error, a refusal or a confirmation."""
    escaped = escape(text, 2000)
    return Message(escaped or "…", [section(escaped)])


def answer(title: str, rows: Sequence[str] = (), cells: Sequence[Sequence[str]] = ()) -> Message:
    """A bold title over a small table and sentences."""
    heading = escape(title, 250) or "…"
    shown = [escape(row) for row in rows[:MOST_ROWS]]
    while True:
        more = f"{len(rows) - len(shown):,} more not shown" if len(shown) < len(rows) else ""
        blocks = [section(f"*{heading}*"), *table(cells), *sections(shown), *context(more)]
        if fits(blocks):
            return Message(heading, blocks)
        shown.pop()


def new_suspect(report: Report) -> Message:
    text = f"New suspect. {escape(report.headline, 250)}"
    return Message(text, sections([f"*{text}*", escape(report.reason, 400)]))


def worse(line: Line) -> Message:
    text = f"{escape(line.component, 80)} {escape(line.text, 240)}"
    return Message(f"Clearly worse: {text}", [section(f"*Clearly worse:* {text}")])


def recovered(report: Report) -> Message:
    what = f"{escape(report.suspects[0].component, 80)} is" if report.suspects else "the metrics are"
    return Message(
        f"Recovered: {what} back to usual.",
        [section(f":white_check_mark: *Recovered* at {clock(report.time)}: {what} back to usual.")],
    )


def pointer(url: str, headline: str = "", doubt: Doubt | None = None, stopped: bool = False) -> Message:
    """For the thread of a page whose incident is answered elsewhere. In doubt, that one's verdict is not passed on."""
    opening = "Followed together with" if doubt else "Same incident as"
    rest = f" {escape(doubt.text if doubt else headline, 400)}".rstrip()
    rest += " Its updates were stopped: Refresh there looks again." * stopped
    row = section(f"{opening} {link(url, 'another page', OWN_URL)}.{rest}", not_related(doubt) if doubt else None)
    return Message(f"{opening} another page.{rest}", [row])


def not_related(doubt: Doubt) -> Block:
    return button("Not related", Click(Action.SEPARATE, doubt.incident, str(doubt.alert)))


def usage() -> Message:
    groups = [
        "\n".join(
            [f"*{title}*", *(f"`{f'{COMMAND} {words}'.strip()}`  {meaning}" for words, meaning in examples.items())]
        )
        for title, examples in USAGE.items()
    ]
    return Message(
        f"How to use {COMMAND}",
        [
            section("I answer pages in their threads with what changed first. You can also ask."),
            *map(section, groups),
            *context(
                "In a thread, write `@whatchanged` and the same words. "
                "To look at the moment of any message, pick *What changed?* from its menu."
            ),
        ],
    )
