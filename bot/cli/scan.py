"""`whatchanged scan`"""

from pathlib import Path
from typing import Annotated

import typer

from bot.cli.output import ZoneOption, progress, time_zone
from bot.errors import InputError
from detectors.streaming.budget import DEFAULT_BUDGET

BUDGET_HELP = "The false alarms a day to allow; more is more sensitive."


def scan(
    files: Annotated[list[Path], typer.Argument(metavar="FILE", help="CSV files: a time column, and series.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Gets NAME.csv (time,score,alarm) and NAME.png a file.")],
    learn: Annotated[bool, typer.Option("--learn", help="Train on each file's label column first.")] = False,
    budget: Annotated[float, typer.Option(metavar="N", help=BUDGET_HELP, min=0.001, max=100)] = DEFAULT_BUDGET,
    timezone: ZoneOption = "UTC",
) -> None:
    """Show what the watch would have raised on CSV history."""
    from bot.watch.scan import scan_file
    from bot.watch.scan_output import outputs_for, summary, write_scan

    if not budget > 0:
        raise InputError("--budget must be a number")
    zone = time_zone(timezone)
    for number, (path, output) in enumerate(zip(files, outputs_for(files, out), strict=True), 1):
        progress(f"Scanning {path}" + f" ({number} of {len(files)})" * (len(files) > 1))
        scanned = scan_file(path, zone, budget, learn)
        write_scan(scanned, output, zone)
        for note in scanned.notes:
            progress(note)
        typer.echo(summary(scanned, output, zone))
