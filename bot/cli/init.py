"""`whatchanged init`"""

from pathlib import Path
from typing import Annotated

import typer

from bot.errors import writing_to

NEXT_STEPS = """
Next:
1. At https://api.slack.com/apps, create an app from {manifest} and install it. Then
     export SLACK_BOT_TOKEN=...   # OAuth & Permissions: Bot User OAuth Token
     export {second}
2. In Slack, type `/invite @whatchanged` in each channel where pages arrive.{channel}
3. Merge {route} into Alertmanager's config, and give both sides one token:
     export ALERTMANAGER_TOKEN=$(openssl rand -hex 32)
     echo $ALERTMANAGER_TOKEN > {token_file}   # on Alertmanager's machine
   Without Alertmanager, delete `webhooks` from the config: pages are read from Slack too.
4. whatchanged doctor --config {config}
   whatchanged serve --config {config}"""
APP_TOKEN_STEP = "SLACK_APP_TOKEN=...   # Basic Information: App-Level Tokens, with connections:write"
SIGNING_SECRET_STEP = "SLACK_SIGNING_SECRET=...   # Basic Information: Signing Secret"


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where the files go.")] = Path(),
    prometheus: Annotated[str, typer.Option(metavar="URL", help="Your Prometheus.")] = "http://localhost:9090",
    channel: Annotated[str, typer.Option(metavar="ID", help="The channel for incidents that have no page.")] = "",
    public_url: Annotated[
        str, typer.Option(metavar="URL", help="The bot's public HTTPS address, to use in place of Socket Mode.")
    ] = "",
) -> None:
    """Write a config, the Slack manifest and an Alertmanager route. Never overwrites."""
    from bot.config.starter import TOKEN_FILE, starter_files

    files = starter_files(prometheus, channel, public_url)
    for name, content in files.items():
        if (path := folder / name).exists():
            typer.echo(f"Kept {path}, which already exists")
            continue
        with writing_to(path):
            folder.mkdir(parents=True, exist_ok=True)
            path.write_text(content, "utf-8")
        typer.echo(f"Wrote {path}")
    config, manifest, route = (folder / name for name in files)
    typer.echo(
        NEXT_STEPS.format(
            config=config,
            manifest=manifest,
            route=route,
            token_file=TOKEN_FILE,
            second=SIGNING_SECRET_STEP if public_url else APP_TOKEN_STEP,
            channel="" if channel else f"\n   Put the id of one of them under slack.channel in {config}.",
        )
    )
