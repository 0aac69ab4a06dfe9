"""One JSON object a line on stderr, with the config's secrets blanked out of whatever any library logs."""

import json
import logging
import re
from collections.abc import Iterator
from datetime import UTC, datetime

from pydantic import BaseModel, SecretStr

from bot.config import Config

STANDARD_FIELDS = {*vars(logging.makeLogRecord({})), "message", "color_message"}
SHORTEST_SECRET = 4  # blanking anything shorter would garble every line
URL_SECRETS = r"(?<=://)[^/\s@]+(?=@)|(?<=hooks\.slack\.com/)[^\s'\"]+|(?<=ticket=)[^\s&'\"]+"


class JsonLines(logging.Formatter):
    def __init__(self, config: Config) -> None:
        super().__init__()
        secrets = sorted({secret for secret in _secrets(config) if len(secret) >= SHORTEST_SECRET}, key=len)
        self._secret = re.compile("|".join([*map(re.escape, reversed(secrets)), URL_SECRETS]))

    def format(self, record: logging.LogRecord) -> str:
        fields = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **{name: value for name, value in vars(record).items() if name not in STANDARD_FIELDS},
        }
        if record.exc_info:
            fields["traceback"] = self.formatException(record.exc_info)
        return json.dumps({name: self._blanked(value) for name, value in fields.items()})

    def _blanked(self, value: object) -> object:
        return value if isinstance(value, int | float) else self._secret.sub("***", str(value))


def start_logging(config: Config) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines(config))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("bot").setLevel(logging.INFO)
    # It warns whenever a task is offered while it runs, which is routine here.
    logging.getLogger("apscheduler").setLevel(logging.ERROR)
    # Bolt warns whenever SLACK_BOT_TOKEN is set beside a client that has it, which is the usual set-up.
    logging.getLogger("slack_bolt.App").addFilter(lambda record: "`token` will be unused" not in record.getMessage())
    # It warns of every attempt to reconnect, and the sweep already says that the database is away.
    logging.getLogger("psycopg.pool").setLevel(logging.ERROR)


def _secrets(value: object) -> Iterator[str]:
    match value:
        case SecretStr():
            yield value.get_secret_value()
        case BaseModel():
            yield from _secrets(dict(value))
        case dict():
            yield from _secrets(list(value.values()))
        case list():
            for item in value:
                yield from _secrets(item)
