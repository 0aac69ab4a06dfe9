"""`whatchanged label`"""

import contextlib
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.output import CONFIG, ConfigOption, ZoneOption, progress, time_zone
from bot.errors import InputError
from detectors.seconds import HOUR

if TYPE_CHECKING:
    from bot.web.page.tool import Sheet

SEARCHED_SECONDS = HOUR
MOST_LISTED = 10


def label(
    what: Annotated[list[str], typer.Argument(metavar="FILE|SIGNAL", help="A CSV file, or words that name a signal.")],
    config: ConfigOption = CONFIG,
    port: Annotated[int, typer.Option(min=0, max=65535, help="On 127.0.0.1; 0 takes a free one.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the link in a browser.")] = True,
    timezone: ZoneOption = "UTC",
) -> None:
    """Mark anomalies on a chart. They train the watch or `scan --learn`."""
    import threading
    import webbrowser

    from bot.web.page.file_sheet import FileSheet
    from bot.web.page.local import serve_locally

    words, sheet = " ".join(what), None
    if Path(words).exists():
        sheet = FileSheet(Path(words), time_zone(timezone))
        progress(f"Labels go to {sheet.path}. Then: whatchanged scan {shlex.quote(str(sheet.path))} --learn --out DIR")

    def announce(url: str) -> None:
        typer.echo(url)
        progress("Open that link. Press Ctrl-C here when you are done.")
        if browser:
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()

    with contextlib.suppress(KeyboardInterrupt):
        serve_locally(sheet or _signal_sheet(words, config), port, announce)


def _signal_sheet(words: str, path: Path) -> "Sheet":
    import getpass
    import time

    from bot.config.load import load_config
    from bot.investigate.lookup import find_series
    from bot.store.database import open_database
    from bot.web.page.signal_sheet import SignalSheet

    if words.endswith((".csv", ".gz")) or not path.exists():
        raise InputError(f"there is no file {words!r}; a signal is named by its words, with --config FILE")
    config, now = load_config(path, serving=False), int(time.time())
    found = find_series(config, words, now - SEARCHED_SECONDS, now, step=config.watch.every)
    if len(found.series) > 1:
        keys = "".join(f"\n  {series.key}" for series in found.series[:MOST_LISTED])
        raise InputError(f"{len(found.series)} signals match; add a word or a label=value to choose one:{keys}")
    return SignalSheet(open_database(config.database), config, found, getpass.getuser(), time.time)
