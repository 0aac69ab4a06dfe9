"""`whatchanged backtest`"""

from pathlib import Path
from typing import Annotated

import typer

from bot.cli.output import counted
from bot.errors import InputError


def backtest(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Snapshot folders and exported zips, at any depth.")],
) -> None:
    """Count how often replays name the known cause."""
    from bot.files.incident import INCIDENT
    from bot.files.snapshot import causes_under, read_snapshot
    from bot.investigate.summary import summarise
    from bot.investigate.tally import Tally
    from bot.investigate.terminal import printable

    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    causes = causes_under(folder)
    answered = [(path, cause) for path, cause in causes.items() if cause is not None]
    if not answered:
        raise InputError(f'no {INCIDENT} under {folder} has a cause; add "cause": {{"components": ["payments"]}}')
    tally = Tally()
    for path, cause in counted(answered, "Replaying"):
        if miss := tally.add(summarise(read_snapshot(path)), cause):
            typer.echo(printable(f"miss  {path}: {miss}"))
    typer.echo("\n".join(tally.lines()))
    if skipped := len(causes) - len(answered):
        typer.echo(f"Skipped, having no cause: {skipped}")
