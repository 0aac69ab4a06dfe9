"""What people and other bots do in the workspace, delivered to the bot by Socket Mode or by signed HTTP."""

import hmac
import html
import json
import time
from dataclasses import dataclass
from urllib.parse import urlencode

import httpx

from bot.slack.manifest import COMMAND, SHORTCUT
from tests.fakes.slack.pages import PAGES
from tests.fakes.slack.server import APP_TOKEN, BOT_TOKEN, SIGNING_SECRET, Server
from tests.fakes.slack.workspace import APP, BOT_USER, CHANNEL, TEAM, USER, controls, text_of


@dataclass
class Ack:
    ok: bool
    seconds: float
    payload: dict
    status: int | None = None
    """Over HTTP."""


class FakeSlack(Server):
    def __init__(self):
        super().__init__()
        self.request_url = None
        """The bot's /slack/events. While None, Socket Mode is used."""
        self.signing_secret = SIGNING_SECRET
        self.patience = 20
        """Slack waits 3 s for an ack. A loaded test machine gets longer, and each Ack says how long it took."""
        self.acks = []
        self.events = []
        self._client = httpx.Client(trust_env=False)

    def __exit__(self, *details):
        self._client.close()
        super().__exit__(*details)

    def config(self, request_url=None):
        """The config's `slack` section: for Socket Mode or, given where the bot listens, for HTTP."""
        self.request_url = request_url
        transport = {"signing_secret": SIGNING_SECRET} if request_url else {"app_token": APP_TOKEN}
        return {"bot_token": BOT_TOKEN, "channel": CHANNEL, "api_url": self.api_url, **transport}

    def page(self, title, sender="alertmanager", channel=CHANNEL, at=None, **details):
        """Another bot posts a page, laid out as in `pages.py`. Returns the message; its ack is `acks[-1]`."""
        return self.post(channel, at, **PAGES[sender](title, **details))

    def post(self, channel=CHANNEL, at=None, **fields):
        """Any message: give `user` for a person's, or `bot_id`."""
        with self.lock:
            message = self.store(channel, at, **fields)
        self._event(message)
        return message

    def edit(self, message, **fields):
        previous = dict(message)
        message.update(fields)
        change = {"subtype": "message_changed", "hidden": True, "message": message, "previous_message": previous}
        return self._event({"type": "message", "channel": message["channel"], "ts": f"{time.time():.6f}", **change})

    def mention(self, text, thread=None, channel=CHANNEL, user=USER):
        """A person writes "@whatchanged text", in the thread of the message `thread` if given."""
        message = self.post(
            thread["channel"] if thread else channel,
            user=user,
            team=self.users[user]["team_id"],
            user_team=self.users[user]["team_id"],
            text=f"<@{BOT_USER}> {html.escape(text, quote=False)}",
            thread_ts=thread and (thread.get("thread_ts") or thread["ts"]),
        )
        self._event(message | {"type": "app_mention"})
        return message

    def redeliver(self):
        """Send the last event again, as Slack does when an ack was late."""
        return self._deliver("events_api", self.events[-1], retry=1)

    def command(self, text="", channel=CHANNEL, user=USER):
        payload = {
            "command": COMMAND,
            "text": html.escape(text, quote=False),
            "api_app_id": APP,
            "team_id": self.users[user]["team_id"],
            "channel_id": channel,
            "channel_name": channel.lower(),
            "user_id": user,
            "user_name": self.users[user]["name"],
            **self._ways_to_answer(channel, user, None),
        }
        ack = self._deliver("slash_commands", payload)
        if ack.payload.get("text") or ack.payload.get("blocks"):
            self._respond(channel, user, None, ack.payload)
        return ack

    def shortcut(self, message, user=USER):
        details = {"callback_id": SHORTCUT, "message": message, "message_ts": message["ts"]}
        return self._interact("message_action", user, message["channel"], None, details)

    def click(self, message, label, near="", user=USER):
        """Use the first button or menu option whose label starts with `label`, at or below the text `near`."""
        blocks = message.get("blocks", [])
        mentions = [n for n, block in enumerate(blocks) if near in text_of({"blocks": [block]})]
        # A summary's opening names the suspect too, but it is the suspect's line that is meant.
        start = 0 if not near else next((n for n in mentions if n), mentions[0] if mentions else len(blocks))
        offered = [control for control in controls({"blocks": blocks[start:]}) if control[0].startswith(label)]
        assert offered, f"no {label!r} near {near!r} in:\n{text_of(message)}"
        _, block, element, option = offered[0]
        action = {name: element[name] for name in ("type", "action_id", "text", "value") if name in element}
        action |= {"block_id": block["block_id"], "action_ts": f"{time.time():.6f}"}
        private = message.get("is_ephemeral", False)
        container = {"type": "message", "message_ts": message["ts"], "channel_id": message["channel"]}
        thread = {"thread_ts": message["thread_ts"]} if message.get("thread_ts") else {}
        details = {
            "actions": [action | ({"selected_option": option} if option else {})],
            "container": container | thread | {"is_ephemeral": private},
            **({} if private else {"message": message}),
        }
        return self._interact("block_actions", user, message["channel"], message, details)

    def submit(self, view, *answers, user=USER):
        """Fill in a modal's inputs in order: text, an option's label, or None to leave one empty."""
        inputs = [block for block in view["blocks"] if block["type"] == "input"]
        values = {}
        for block, answer in zip(inputs, [*answers, *[None] * (len(inputs) - len(answers))], strict=True):
            element = block["element"]
            assert answer or block.get("optional"), f"{block['label']['text']} is required"
            state = {"value": answer}
            if "options" in element:
                chosen = [option for option in element["options"] if option["text"]["text"] == answer]
                assert chosen or not answer, f"no option {answer!r}"
                state = {"selected_option": chosen[0] if chosen else None}
            values[block["block_id"]] = {element["action_id"]: {"type": element["type"], **state}}
        return self._interact("view_submission", user, None, None, {"view": view | {"state": {"values": values}}})

    def _interact(self, kind, user, channel, message, details):
        person = {name: self.users[user][name] for name in ("id", "team_id", "name")}
        payload = {"type": kind, "api_app_id": APP, "team": {"id": TEAM}, "user": person, **details}
        if channel:
            payload |= {"channel": {"id": channel}, **self._ways_to_answer(channel, user, message)}
        return self._deliver("interactive", payload)

    def _ways_to_answer(self, channel, user, message):
        id = self.new_id("R")
        self.responders[id] = {"channel": channel, "user": user, "message": message, "uses": 0}
        self.triggers.add(id)
        return {"response_url": f"{self.url}/respond/{id}", "trigger_id": id}

    def _event(self, event):
        channel = self.channels[event["channel"]]
        if not channel.is_member:
            return None
        kind = {"channel_type": "group" if channel.is_private else "channel"} if event["type"] == "message" else {}
        payload = {
            "type": "event_callback",
            "team_id": TEAM,
            "api_app_id": APP,
            "event_id": self.new_id("Ev"),
            "event_time": int(time.time()),
            "is_ext_shared_channel": channel.is_ext_shared,
            "authorizations": [{"team_id": TEAM, "user_id": BOT_USER, "is_bot": True, "is_enterprise_install": False}],
            "event": {**event, **kind, "event_ts": event["ts"]},
        }
        self.events.append(payload)
        return self._deliver("events_api", payload)

    def _deliver(self, kind, payload, retry=0):
        start = time.monotonic()
        if self.request_url:
            status, reply = self._post_signed(kind, payload, retry)
            ack = Ack(status == 200, time.monotonic() - start, reply, status)
        else:
            frame = self.sockets.deliver(kind, payload, retry, self.patience)
            ack = Ack(frame is not None, time.monotonic() - start, (frame or {}).get("payload") or {})
        self.acks.append(ack)
        return ack

    def _post_signed(self, kind, payload, retry):
        form = payload if kind == "slash_commands" else {"payload": json.dumps(payload)}
        body = json.dumps(payload) if kind == "events_api" else urlencode(form)
        now = str(int(time.time()))
        signature = hmac.new(self.signing_secret.encode(), f"v0:{now}:{body}".encode(), "sha256").hexdigest()
        headers = {
            "Content-Type": "application/json" if kind == "events_api" else "application/x-www-form-urlencoded",
            "X-Slack-Request-Timestamp": now,
            "X-Slack-Signature": f"v0={signature}",
            **({"X-Slack-Retry-Num": str(retry), "X-Slack-Retry-Reason": "http_timeout"} if retry else {}),
        }
        try:
            reply = self._client.post(self.request_url, content=body, headers=headers, timeout=self.patience)
        except httpx.TransportError:
            return None, {}
        if reply.status_code != 200 or not reply.content:
            return reply.status_code, {}
        return 200, reply.json() if "json" in reply.headers.get("content-type", "") else {"text": reply.text}
