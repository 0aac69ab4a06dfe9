"""A report as text for a terminal."""

from datetime import tzinfo

from typer import style

from bot.investigate.document import RECOVERED, clock, last_line
from bot.investigate.report import SHOWN, Report
from bot.investigate.units import plural

VERDICT_COLOURS = {"changed": "red", "quiet": "green", "no_data": "yellow"}
WIDEST_NAME = 28
"""A longer component's name pushes its own line aside instead of all of them."""


def render_text(report: Report, tz: tzinfo, everything: bool = False) -> str:
    """Styled: `typer.echo` drops the styles when the output is not a terminal."""
    top = [style(printable(report.headline), fg=VERDICT_COLOURS[report.verdict], bold=True)]
    top += [printable(text) for text in (report.reason, report.paged) if text]
    if report.recovered:
        top.append(style(RECOVERED, fg="green"))

    shown = [line for line in report.timeline if everything or line.rank < SHOWN]
    width = min(max((len(line.component) for line in shown), default=0), WIDEST_NAME)
    lines = [
        f"{style(clock(line.time, report, tz), dim=True)}  "
        f"{style(printable(line.component).ljust(width), bold=True)}  {printable(line.text)}"
        for line in shown
    ]
    if hidden := len(report.timeline) - len(shown):
        lines.append(style(f"and {plural(hidden, 'more line')} (--all)", dim=True))

    others = report.suspects[1 : None if everything else 1 if report.confidence == "high" else 3]
    notes = [*report.correlations, *(f"Then {suspect.component}: {suspect.reason}" for suspect in others)]
    bottom = [*map(printable, notes), style(printable(last_line(report, tz)), dim=True)]
    return "\n\n".join("\n".join(part) for part in (top, lines, bottom) if part)


def printable(text: str) -> str:
    """Label values may hold line breaks and terminal escape codes."""
    return "".join(character if character.isprintable() else " " for character in text)
