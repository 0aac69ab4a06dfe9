"""The options and the output that commands share."""

import io
import sys
import time
from collections.abc import Iterator, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import typer

from bot.errors import InputError, writing_to

if TYPE_CHECKING:
    from bot.investigate.report import Report
    from bot.investigate.snapshot import Snapshot

T = TypeVar("T")

PROGRESS_EVERY = 1.0
"""Seconds. Work that ends sooner shows no progress at all."""


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    MARKDOWN = "markdown"


CONFIG = Path("config.yaml")
ConfigOption = Annotated[Path, typer.Option(metavar="FILE", help="As `init` writes it.")]
FormatOption = Annotated[Format, typer.Option("--format", help="JSON is one line a report.")]
AtOption = Annotated[str | None, typer.Option(metavar="TIME", help="The moment in question, such as 14:05.")]
LastOption = Annotated[str | None, typer.Option(metavar="DURATION", help="Include changes that are over, such as 2h.")]
AllOption = Annotated[bool, typer.Option("--all", help="Show every line and suspect in text output.")]
ChartsOption = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Write the timeline chart and service map here.")
]
ZoneOption = Annotated[str, typer.Option(metavar="ZONE", help="For the times shown, and dates that have no offset.")]


def time_zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        raise InputError(f"unknown time zone {name!r}; write one such as UTC or Europe/Berlin") from error


def lookback(text: str) -> int:
    from bot.times import parse_duration

    try:
        return parse_duration(text)
    except ValueError as error:
        raise InputError(f"--last: {error}") from error


def show(report: "Report", form: Format, tz: ZoneInfo, everything: bool = False) -> None:
    import msgspec

    from bot.investigate.markdown import render_markdown
    from bot.investigate.terminal import render_text

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # an older code page has no arrow
    if form is Format.JSON:
        typer.echo(msgspec.json.encode(report))
    else:
        typer.echo(render_markdown(report, tz) if form is Format.MARKDOWN else render_text(report, tz, everything))


def write_charts(snapshot: "Snapshot", report: "Report", tz: ZoneInfo, folder: Path) -> None:
    from bot.investigate.charts.service_map import service_map
    from bot.investigate.charts.timeline import timeline_chart

    charts = {"timeline.png": timeline_chart(snapshot, report, tz), "service-map.png": service_map(report)}
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        for name, picture in charts.items():
            (folder / name).write_bytes(picture)
    progress("Charts: " + ", ".join(str(folder / name) for name in charts))


def progress(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def counted(items: Sequence[T], doing: str) -> Iterator[T]:
    """The items, with a line of progress now and then."""
    told = time.monotonic()
    for done, item in enumerate(items):
        if time.monotonic() - told >= PROGRESS_EVERY:
            told = time.monotonic()
            progress(f"{doing} {done + 1} of {len(items)}")
        yield item
