"""What a report says alike in a terminal and in Markdown, where times are written out in one zone."""

from datetime import datetime, tzinfo

from bot.investigate.report import Report
from bot.investigate.units import format_clock
from bot.investigate.wording import footer

RECOVERED = "Recovered: it is back to usual."


def clock(time: int, report: Report, tz: tzinfo) -> str:
    return format_clock(time, tz, report.time, seconds=report.step < 60)


def last_line(report: Report, tz: tzinfo) -> str:
    return " · ".join([*footer(report), f"data to {datetime.fromtimestamp(report.time, tz):%Y-%m-%d %H:%M %Z}"])
