"""`whatchanged serve`"""

from bot.cli.output import CONFIG, ConfigOption


def serve(config: ConfigOption = CONFIG) -> None:
    """Run the bot."""
    from bot import serve as server
    from bot.config.load import load_config

    server.serve(load_config(config))
