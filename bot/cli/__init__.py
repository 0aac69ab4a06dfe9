"""The `whatchanged` command. Each command imports what it needs when it runs, so that `--help` is instant."""

import atexit
import gc
import sys
from typing import Annotated

import typer

from bot.cli.backtest import backtest
from bot.cli.demo import demo
from bot.cli.doctor import doctor
from bot.cli.export import export
from bot.cli.init import init
from bot.cli.investigate import investigate
from bot.cli.label import label
from bot.cli.replay import replay
from bot.cli.scan import scan
from bot.cli.serve import serve
from bot.errors import WhatchangedError

app = typer.Typer(
    help="What changed first, and where to look.",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (demo, init, doctor, serve, investigate, replay, backtest, scan, label, export):
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(version("whatchanged"))
        raise typer.Exit


@app.callback()
def _before_any_command(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    # Taking the libraries' objects apart at exit is up to a third of a short run. A database must still be closed.
    if context.invoked_subcommand not in {"serve", "label"}:
        atexit.register(gc.freeze)


def main() -> None:
    try:
        app()
    except WhatchangedError as error:
        sys.exit(f"whatchanged: {error}")
