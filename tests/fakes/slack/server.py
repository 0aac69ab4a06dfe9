"""The workspace's HTTP side: tokens, scopes, uploads, response URLs and injected faults."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from bot.slack.manifest import SCOPES
from tests.fakes.slack.sockets import Sockets
from tests.fakes.slack.workspace import BOT, BOT_USER, Refusal, Workspace

BOT_TOKEN, APP_TOKEN, SIGNING_SECRET = "xoxb-dummy", "xapp-dummy", "dummy-signing-secret"
RESPONSE_URL_USES = 5
SCOPE_OF = {
    "auth.test": None,
    "chat.postMessage": "chat:write",
    "chat.update": "chat:write",
    "chat.postEphemeral": "chat:write",
    "chat.getPermalink": None,
    "conversations.info": "{kind}:read",
    "conversations.members": "{kind}:read",
    "conversations.history": "{kind}:history",
    "conversations.replies": "{kind}:history",
    "files.getUploadURLExternal": "files:write",
    "files.completeUploadExternal": "files:write",
    "views.open": None,
}


@dataclass
class Fault:
    method: str
    how: object
    times: int
    retry_after: int


class Server(Workspace):
    def __init__(self):
        super().__init__()
        self.scopes = set(SCOPES)
        """Those of the bot's manifest, so a call that needs another fails here as it would for a user."""
        self.down = False
        """While true, every HTTP request is dropped unanswered."""
        self.calls = []
        """(method, arguments) of every Web API call, refused or not."""
        self.refusals = []
        """(method, error) of what was refused on its merits, not by an injected fault."""
        self.lock = threading.RLock()
        self.responders = {}
        self._faults, self._hooks = [], []

    def __enter__(self):
        self._http = _Listener(("127.0.0.1", 0), _Handler)
        self._http.slack = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        self.api_url = f"{self.url}/api/"
        self.sockets = Sockets()
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.sockets.close()
        self._http.shutdown()
        self._http.server_close()

    def fail(self, method, how, times=1, retry_after=1):
        """Make the next calls of `method` ("*" for any) fail.

        `how` is an HTTP status, a Slack error such as "is_archived", "dropped" (the connection closes and nothing is
        done) or "lost" (the call takes effect, then the connection closes, as a timeout looks to the caller).
        """
        self._faults.append(Fault(method, how, times, retry_after))

    def on(self, method, hook, after=True):
        """Run `hook(arguments)` once, in the next such call: after it takes effect (or before), ahead of the answer."""
        self._hooks.append((method, after, hook))

    def called(self, method):
        return [arguments for name, arguments in self.calls if name == method]

    def api(self, method, arguments, token):
        """(status, reply, headers), or None to close the connection."""
        with self.lock:
            self.calls.append((method, arguments))
            fault = next((one for one in self._faults if one.times and one.method in {method, "*"}), None)
            if fault:
                fault.times -= 1
        self._run_hooks(method, False, arguments)
        how = fault.how if fault else None
        if how == "dropped":
            return None
        if how == 429:
            return 429, {"ok": False, "error": "ratelimited"}, {"Retry-After": fault.retry_after}
        if isinstance(how, int):
            return how, "upstream error", {}
        if how not in {None, "lost"}:
            return 200, {"ok": False, "error": how}, {}
        try:
            with self.lock:
                reply = json.loads(json.dumps({"ok": True, **self._perform(method, arguments, token)}))
        except Refusal as refusal:
            reply = refusal.reply
            self.refusals.append((method, reply["error"]))
        self._run_hooks(method, True, arguments)
        return None if how == "lost" else (200, reply, {"x-oauth-scopes": ",".join(sorted(self.scopes))})

    def _perform(self, method, arguments, token):
        if token not in {BOT_TOKEN, APP_TOKEN}:
            raise Refusal("invalid_auth" if token else "not_authed")
        if (token == APP_TOKEN) != (method == "apps.connections.open"):
            raise Refusal("not_allowed_token_type")
        if token == APP_TOKEN:
            return {"url": self.sockets.url}
        if method not in SCOPE_OF:
            raise Refusal("unknown_method")
        channel = self.channels.get(arguments.get("channel"))
        needed = (SCOPE_OF[method] or "").format(kind="groups" if channel and channel.is_private else "channels")
        if needed and needed not in self.scopes:
            raise Refusal("missing_scope", needed=needed, provided=",".join(sorted(self.scopes)))
        return getattr(self, method.replace(".", "_"))(arguments)

    def _run_hooks(self, method, after, arguments):
        with self.lock:
            due = [entry for entry in self._hooks if entry[:2] == (method, after)]
            self._hooks = [entry for entry in self._hooks if entry not in due]
        for _, _, hook in due:
            hook(arguments)

    def respond(self, id, reply):
        """A POST to a response_url. As in Slack, the answer to a click replaces its message unless told not to."""
        with self.lock:
            asked = self.responders[id]
            asked["uses"] += 1
            if asked["uses"] > RESPONSE_URL_USES:
                return 404, {"ok": False, "error": "used_url"}, {}
            try:
                self._respond(asked["channel"], asked["user"], asked["message"], reply)
            except Refusal as refusal:
                self.refusals.append(("response_url", refusal.reply["error"]))
                return 400, refusal.reply, {}
            return 200, {"ok": True}, {}

    def _respond(self, channel, user, original, reply):
        if original and reply.get("delete_original"):
            (self.ephemerals.remove if original.get("is_ephemeral") else self.delete)(original)
        elif original and reply.get("replace_original", True):
            original.update({"blocks": []} | self.content(reply))
        elif reply.get("response_type") == "in_channel":
            self.store(channel, bot_id=BOT, user=BOT_USER, thread_ts=reply.get("thread_ts"), **self.content(reply))
        else:
            self.whisper(channel, user, reply)


class _Listener(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        slack, address = self.server.slack, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        _, area, name = address.path.split("/", 2)
        if slack.down:
            return
        if area == "upload":
            slack.files[name]["content"] = body
            answer = 200, f"OK - {len(body)}", {}
        elif area == "respond":
            answer = slack.respond(name, json.loads(body))
        else:
            is_json = body and "json" in self.headers.get("Content-Type", "")
            arguments = dict(parse_qsl(address.query)) | (
                json.loads(body) if is_json else dict(parse_qsl(body.decode()))
            )
            token = self.headers.get("Authorization", "").removeprefix("Bearer ") or arguments.get("token")
            answer = slack.api(name, arguments, token)
        if answer:
            # The caller may have been killed meanwhile.
            with suppress(ConnectionError):
                self._send(*answer)

    do_GET = do_POST

    def _send(self, status, reply, headers):
        body = (reply if isinstance(reply, str) else json.dumps(reply)).encode()
        kind = "text/plain" if isinstance(reply, str) else "application/json; charset=utf-8"
        self.send_response(status)
        for name, value in {"Content-Type": kind, "Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
