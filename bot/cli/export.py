"""`whatchanged export`"""

from pathlib import Path
from typing import Annotated

import typer

from bot.cli.output import CONFIG, ConfigOption
from bot.errors import writing_to

LISTED = 20


def export(
    incident: Annotated[
        int | None, typer.Argument(metavar="NUMBER", min=1, max=10**12, help="Without it, the latest are listed.")
    ] = None,
    config: ConfigOption = CONFIG,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="By default incident-N.zip.")] = None,
) -> None:
    """Write a stored incident's snapshot and timeline."""
    from bot.config.load import load_config
    from bot.incidents.export import export_incident, list_incidents
    from bot.store.database import open_database

    settings = load_config(config, serving=False)
    engine = open_database(settings.database, create=False)
    try:
        if incident is None:
            typer.echo("\n".join(list_incidents(engine, LISTED, settings.timezone)) or "There are no incidents yet.")
            return
        archive = export_incident(engine, incident, settings.timezone)
    finally:
        engine.dispose()
    path = out or Path(f"incident-{incident}.zip")
    with writing_to(path), path.open("xb") as file:
        file.write(archive)
    typer.echo(path)
