"""Being reachable by Slack, over Socket Mode or at /slack/events."""

import logging
import threading
from types import TracebackType
from typing import Self

from slack_bolt import App, BoltRequest
from slack_bolt.adapter.socket_mode import SocketModeHandler
from slack_bolt.error import BoltError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from bot.errors import ConfigError
from bot.slack.calls import NoAnswer, Refused, ask
from bot.slack.check import check_channel
from bot.slack.listeners import create_bolt_app
from bot.tasks.runtime import Runtime

log = logging.getLogger(__name__)

RETRY_SECONDS = 5
PING_SECONDS = 1  # a dropped socket is noticed within five of these; a command sent meanwhile is lost
LARGEST_BODY = 1 << 20  # Slack's largest message is a fraction of this


class SlackConnection:
    """A refused token stops the start. An outage of Slack does not: alerts are recorded meanwhile."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._app: App | None = None
        self._socket: SocketModeHandler | None = None
        self._closing = threading.Event()
        events = Route("/slack/events", self._events, methods=["POST"], max_body_size=LARGEST_BODY)
        self.routes = [events] if runtime.slack.signing_secret else []

    def __enter__(self) -> Self:
        try:
            connected = self._connect()
        except Refused as refused:
            self._close()
            raise ConfigError(f"{refused}. Check the tokens under `slack`; `whatchanged doctor` says which.") from None
        if not connected:
            threading.Thread(target=self._keep_trying, daemon=True).start()
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self._close()

    def is_connected(self) -> bool:
        if self._runtime.slack.app_token:
            return bool(self._socket and self._socket.client.is_connected())
        return self._app is not None

    def _connect(self) -> bool:
        token = self._runtime.slack.app_token
        try:
            if self._app is None:
                ask("auth.test", self._runtime.client.auth_test)
                self._check_channel()
                self._app = ask("auth.test", create_bolt_app, runtime=self._runtime)
            if token and self._app:
                self._socket = self._socket or SocketModeHandler(
                    self._app, token.get_secret_value(), ping_interval=PING_SECONDS
                )
                ask("apps.connections.open", self._socket.connect)
        except (NoAnswer, BoltError) as error:
            log.warning("not connected to Slack yet: %s", error)
            return False
        return True

    def _check_channel(self) -> None:
        """Pages are still answered without it, so the bot runs on."""
        check = check_channel(self._runtime.client, self._runtime.slack.channel)
        if not check.ok:
            log.error("an incident with no page cannot be posted to slack.channel: %s. %s", check.detail, check.fix)

    def _keep_trying(self) -> None:
        while not self._closing.wait(RETRY_SECONDS):
            try:
                if self._connect():
                    return
            except Refused as refused:
                log.error("%s", refused)

    def _close(self) -> None:
        self._closing.set()
        if self._socket:
            self._socket.close()  # type: ignore[no-untyped-call]

    async def _events(self, request: Request) -> Response:
        """Bolt's own adapter would run listeners on the event loop, and read a body of any size."""
        body = await request.body()
        if self._app is None:
            return PlainTextResponse("not connected to Slack yet\n", 503)
        try:
            asked = BoltRequest(body=body.decode(), headers=dict(request.headers))
        except (ValueError, AttributeError, TypeError, KeyError):
            return PlainTextResponse("this is not a request from Slack\n", 400)
        answer = await run_in_threadpool(self._app.dispatch, asked)
        return Response(answer.body, answer.status, answer.first_headers())
