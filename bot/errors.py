"""Failures whose message is fit to show to a user: it names the cause and holds no secret."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class WhatchangedError(Exception):
    pass


class ConfigError(WhatchangedError):
    pass


class InputError(WhatchangedError):
    """A file, command or request body that cannot be used as it is."""


class ProviderError(WhatchangedError):
    """A provider that did not answer, or refused."""


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write to {path}: {error.strerror or error}") from error


def unforeseen(error: Exception) -> str:
    """What people are told of a bug. Its own message may hold a secret."""
    return f"an error in the bot ({type(error).__name__}). Its log has the details."
