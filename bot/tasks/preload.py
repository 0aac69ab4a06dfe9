"""Imported by the fork server, so that every worker starts with its libraries loaded."""

from pkgutil import resolve_name

from sqlalchemy.orm import configure_mappers

from bot.providers.prometheus.pack import load_packs
from bot.tasks.table import TASKS

IMPORTED_LATE = ("httpcore", "PIL.PngImagePlugin")
"""The first investigation would otherwise wait for these."""

for name in ("bot.cli", "bot.tasks.workers", *IMPORTED_LATE, *(task.function for task in TASKS.values())):
    resolve_name(name)
load_packs([])
configure_mappers()
