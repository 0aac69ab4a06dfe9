"""Reports as Markdown, for a postmortem."""

import re
from collections.abc import Sequence
from datetime import datetime, tzinfo
from itertools import groupby
from urllib.parse import quote

from bot.investigate.document import RECOVERED, clock, last_line
from bot.investigate.report import Line, Report
from bot.investigate.terminal import printable

_MARKUP = re.compile(r"[\\`*\[\]|~$#@!]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=^\d)[.)](?= )|:(?=//)|(?<=www)\.")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def render_markdown(report: Report, tz: tzinfo) -> str:
    end = datetime.fromtimestamp(report.time, tz)
    parts = [f"# {escape(report.headline)}", escape(report.reason), escape(report.paged)]
    if report.recovered:
        parts.append(RECOVERED)
    if report.timeline:
        rows = [(clock(line.time, report, tz), escape(line.component), _linked(line)) for line in report.timeline]
        parts += ["## Timeline", _table((f"Time ({end:%Z})", "Component", "What changed"), rows)]
    parts += map(escape, report.correlations)
    if report.suspects:
        ranked = (f"{n}. **{escape(one.component)}**: {escape(one.reason)}" for n, one in enumerate(report.suspects, 1))
        parts += ["## Suspects", "\n".join(ranked)]
    parts.append(escape(last_line(report, tz)))
    return "\n\n".join(filter(None, parts)) + "\n"


def postmortem(reports: Sequence[Report], tz: tzinfo) -> str:
    """The last report that found something, then every verdict in the order in which it was posted."""
    if not reports:
        return "# No summary was posted\n"
    fullest = next((report for report in reversed(reports) if report.verdict == "changed"), reports[-1])
    verdicts = [next(run) for _, run in groupby(reports, lambda one: (one.headline, one.reason, one.recovered))]
    rows = [
        (clock(one.time, fullest, tz), "Recovered. " * one.recovered + escape(one.headline), escape(one.reason))
        for one in verdicts
    ]
    return f"{render_markdown(fullest, tz)}\n## Verdicts posted\n\n{_table(('Data to', 'Verdict', 'Reason'), rows)}\n"


def escape(text: str) -> str:
    """Text stays text, on one line, in a paragraph or a table's cell."""
    return _MARKUP.sub(lambda match: "\\" + match[0], " ".join(printable(text).split())).translate(_ENTITIES)


def _linked(line: Line) -> str:
    if not line.link.startswith(("https://", "http://")):
        return escape(line.text)
    return f"[{escape(line.text)}]({quote(line.link, safe=':/?#@&=+,;%')})"


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))
