"""`whatchanged doctor`"""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from bot.cli.output import CONFIG, ConfigOption
from bot.errors import ConfigError

if TYPE_CHECKING:
    from bot.providers.protocol import Check

INDENT = " " * 6


def doctor(config: ConfigOption = CONFIG) -> None:
    """Check the config and every connection. Says how to mend what fails."""
    from bot.investigate.terminal import printable

    failed = 0
    for check in _checks(config):
        failed += not check.ok
        mark = typer.style("ok  ", fg="green") if check.ok else typer.style("FAIL", fg="red", bold=True)
        lines = [*f"{check.subject}: {check.detail}".splitlines(), *([f"To mend: {check.fix}"] if check.fix else [])]
        typer.echo(f"{mark}  " + f"\n{INDENT}".join(map(printable, lines)))
    typer.echo(f"\n{failed} to mend." if failed else "\nAll is well.")
    raise typer.Exit(1 if failed else 0)


def _checks(path: Path) -> Iterator["Check"]:
    from bot.config.load import load_config
    from bot.investigate.doctor import check_providers
    from bot.providers.protocol import Check

    try:
        config, serving = load_config(path), True
    except ConfigError as error:
        # If only Slack's or a webhook's settings are wrong, the providers can still be checked.
        config, serving = load_config(path, serving=False, storing=False), False
        yield Check("config", False, str(error), "`serve` needs this; `investigate` does not.")
    else:
        yield Check("config", True, str(path))
    yield from check_providers(config)
    if serving and config.slack:
        from bot.slack.check import check_slack
        from bot.store.check import check_database

        yield from check_slack(config)
        yield from check_database(config)
    elif serving:
        yield Check("slack", True, "not configured: `investigate` works, and `serve` needs it")
