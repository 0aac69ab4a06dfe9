"""Calling Slack within its rate limits, which all processes and replicas share."""

from collections.abc import Callable
from dataclasses import dataclass
from http import HTTPStatus
from http.client import HTTPException
from typing import Any
from urllib.error import URLError

from slack_sdk.errors import SlackApiError, SlackClientError

from bot.errors import WhatchangedError
from bot.store.database import writing
from bot.store.slack import Pace
from bot.tasks.runtime import Runtime

# Errors that come with HTTP 200, but say nothing about the request.
PASSING_ERRORS = {"internal_error", "fatal_error", "service_unavailable", "request_timeout", "rate_limited"}
USUAL_RETRY_AFTER = 30
UPLOAD_SECONDS = 60  # how long an upload is retried: files go to another host, which may be blocked for good


@dataclass(frozen=True)
class Limit:
    every: float
    burst: int


LIMITS = {
    "chat.postMessage": Limit(every=1, burst=3),  # in each channel
    "chat.update": Limit(every=1.5, burst=10),  # 50 a minute, for all incidents together
}
OTHER_METHODS = Limit(every=0.75, burst=20)


class Later(Exception):
    """The call was not made, or not acted on. No worker sleeps for Slack: its task runs again at that time."""

    def __init__(self, at: float) -> None:
        self.at = at


class Refused(WhatchangedError):
    """Slack answered no, and would again."""

    def __init__(self, method: str, code: str) -> None:
        super().__init__(f"Slack refused {method}: {code}")
        self.code = code


class NoAnswer(WhatchangedError):
    """Slack may or may not have acted, unless the request never left."""

    def __init__(self, method: str, cause: str, sent: bool = True) -> None:
        super().__init__(f"Slack did not answer {method}: {cause}")
        self.sent = sent


class Throttled(NoAnswer):
    def __init__(self, method: str, seconds: float) -> None:
        super().__init__(method, "too many requests", sent=False)
        self.seconds = seconds


def ask(method: str, send: Callable[..., Any], **arguments: Any) -> Any:
    """One call, with the SDK's many ways to fail reduced to `Refused` and `NoAnswer`."""
    try:
        return send(**arguments)
    except SlackApiError as error:
        response = error.response
        # A reply that could not be read at all is a plain dict.
        status = getattr(response, "status_code", HTTPStatus.BAD_GATEWAY)
        if status == HTTPStatus.TOO_MANY_REQUESTS:
            headers = {name.lower(): value for name, value in response.headers.items()}
            raise Throttled(method, float(headers.get("retry-after", USUAL_RETRY_AFTER))) from None
        if status != HTTPStatus.OK:
            raise NoAnswer(method, f"HTTP {status}") from None
        code = str(response.get("error"))
        if code in PASSING_ERRORS or not code.isidentifier():
            raise NoAnswer(method, code[:100]) from None
        raise Refused(method, code) from None
    except URLError as error:
        raise NoAnswer(method, str(error.reason), sent=False) from None
    except (OSError, HTTPException, SlackClientError) as error:
        raise NoAnswer(method, type(error).__name__) from None


def call(runtime: Runtime, method: str, *, can_wait: bool = False, **arguments: Any) -> Any:
    """`ask`, paced. A call that can wait leaves the whole burst to those that cannot."""
    limit = LIMITS.get(method, OTHER_METHODS)
    key = f"{method} {arguments['channel']}" if method == "chat.postMessage" else method
    credit = (limit.burst - 1) * limit.every
    with writing(runtime.engine, durable=False) as session:
        now = runtime.clock()
        pace = session.get(Pace, key) or Pace(key=key, clear_at=now)
        if (turn := pace.clear_at - (0 if can_wait else credit)) > now:
            raise Later(turn)
        pace.clear_at = max(pace.clear_at, now) + limit.every
        session.add(pace)
    try:
        return ask(method, getattr(runtime.client, method.replace(".", "_")), **arguments)
    except Throttled as throttled:
        turn = runtime.clock() + throttled.seconds
        with writing(runtime.engine, durable=False) as session:
            session.merge(Pace(key=key, clear_at=turn + credit))
        raise Later(turn) from None


def upload(runtime: Runtime, content: bytes, filename: str, **sharing: Any) -> str:
    """The file's id. Without a channel it stays private, for use in an image block."""
    reply = call(runtime, "files.upload_v2", content=content, filename=filename, title=filename, **sharing)
    return str(reply["files"][0]["id"])
