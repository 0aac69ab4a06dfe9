"""The ways in which a provider fails, worded once for the summary and for `doctor`."""

from bot.errors import ProviderError


class Failure(ProviderError):
    """Its message is a phrase that starts with the provider's name."""

    def __init__(
        self, message: str, fix: str = "", *, status: int = 0, total: bool = False, retry_after: float | None = None
    ) -> None:
        super().__init__(message)
        self.fix = fix
        self.status = status
        """The HTTP status, if there was a reply."""
        self.total = total
        """Other queries would fail in the same way, so they are not sent."""
        self.retry_after = retry_after
        """Seconds until another attempt may succeed: 0 if the provider did not say, None if none will."""


class Slow(Failure):
    pass


def slow(name: str) -> Slow:
    return Slow(f"{name} did not answer in time", "See whether it is overloaded, or raise `deadline`.")


def rejected(name: str, cause: str, fix: str = "", status: int = 0) -> Failure:
    return Failure(f"{name} rejected a query ({cause})", fix, status=status)


def in_part(name: str, cause: str) -> str:
    """A warning for the summary: the reply may lack series or points."""
    return f"{name} answered in part ({cause})"


def denied(name: str, cause: str, status: int = 0) -> Failure:
    fix = "Check its credentials, and that they may read metrics."
    return Failure(f"{name} refused the credentials ({cause})", fix, status=status, total=True)


def throttled(name: str, wait: float = 0) -> Failure:
    fix = "Lower its `concurrency` or its budget, or ask for a higher quota."
    return Failure(f"{name} is throttling requests", fix, status=429, total=True, retry_after=wait)
