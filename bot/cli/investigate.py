"""`whatchanged investigate`"""

import time
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.output import (
    CONFIG,
    AllOption,
    AtOption,
    ChartsOption,
    ConfigOption,
    Format,
    FormatOption,
    LastOption,
    lookback,
    progress,
    show,
    write_charts,
)
from bot.errors import InputError


def investigate(
    component: Annotated[str, typer.Argument(metavar="COMPONENT", help="Look at it and its neighbours first.")] = "",
    config: ConfigOption = CONFIG,
    at: AtOption = None,
    last: LastOption = None,
    label: Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="Restrict the scope.")] = None,
    form: FormatOption = Format.TEXT,
    everything: AllOption = False,
    charts: ChartsOption = None,
    save: Annotated[Path | None, typer.Option(metavar="DIR", help="Write a snapshot here, to replay.")] = None,
) -> None:
    """Investigate once, on live providers."""
    from bot.config.load import load_config
    from bot.investigate.pull import pull
    from bot.investigate.request import AFTERMATH_SECONDS, Request
    from bot.investigate.summary import summarise
    from bot.investigate.when import parse_past_time

    if save and save.is_dir() and any(save.iterdir()):
        raise InputError(f"{save} is not empty; give --save a new folder")
    settings = load_config(config, serving=False, storing=False)
    now = int(time.time())
    moment = now if at is None else parse_past_time(at, now, settings.timezone)
    request = Request(
        at=moment,
        until=min(now, moment + AFTERMATH_SECONDS),
        lookback=lookback(last) if last else None,
        component=component,
        labels=_labels(label or []),
    )
    snapshot = pull(settings, request, progress=progress)
    series = snapshot.case.frame.series
    unknown = component and series and all(one.component != snapshot.case.alert_component for one in series)
    # With a provider down as well, the component may be one of that provider's, and the report says both.
    if unknown and len(snapshot.failures) == 1:
        raise InputError(snapshot.failures[0])
    report = summarise(snapshot)
    show(report, form, settings.timezone, everything)
    if charts:
        write_charts(snapshot, report, settings.timezone, charts)
    if save:
        from bot.files.snapshot import write_snapshot

        write_snapshot(snapshot, save)


def _labels(pairs: list[str]) -> dict[str, str]:
    if wrong := [pair for pair in pairs if not all(pair.partition("="))]:
        raise InputError(f"cannot read the label {wrong[0]!r}; write it like cluster=eu-1")
    return dict(pair.split("=", 1) for pair in pairs)
