"""What the workspace holds, and the Web API methods that act on it."""

import itertools
import json
import time
from dataclasses import dataclass, field

from tests.fakes.slack.limits import breaches, too_long, view_breaches, walk

TEAM, APP, BOT, BOT_USER = "T0000000001", "A0000000001", "B0000000001", "U0000000BOT"
CHANNEL, USER = "C0000000001", "U0000000001"
LONGEST_UPDATE = 4000


class Refusal(Exception):
    def __init__(self, error, **details):
        self.reply = {"ok": False, "error": error, **details}


@dataclass
class Channel:
    id: str
    is_member: bool = True
    is_private: bool = False
    is_archived: bool = False
    is_ext_shared: bool = False
    members: list | None = None
    """None means every user."""
    messages: list = field(default_factory=list)


def text_of(message):
    """All that a message or modal shows, a line to a text."""
    parts = [part["text"] for _, part in walk(message.get("blocks")) if isinstance(part.get("text"), str)]
    return "\n".join([message.get("text") or "", *parts])


def controls(message):
    """(label, block, element, option) for each button and each menu option, from the top."""
    for block in message.get("blocks") or ():
        for _, element in walk(block):
            if element.get("type") == "button":
                yield element["text"]["text"], block, element, None
            for option in element.get("options", ()):
                yield option["text"]["text"], block, element, option


def _structured(value):
    """Form-encoded calls send JSON as text."""
    return json.loads(value) if isinstance(value, str) else value


def _true(value):
    return str(value).lower() in {"1", "true"}


def _page_of(items, call):
    start = int(call.get("cursor") or 0)
    end = start + min(int(call.get("limit") or 100), 1000)
    more = end < len(items)
    return items[start:end], {"has_more": more, "response_metadata": {"next_cursor": str(end) if more else ""}}


class Workspace:
    def __init__(self):
        self.url = ""
        self.channels = {CHANNEL: Channel(CHANNEL)}
        self.users = {USER: {"id": USER, "team_id": TEAM, "name": "oncall"}}
        self.ephemerals = []
        """Every private reply, by chat.postEphemeral or by response_url."""
        self.files = {}
        self.views = []
        self.image_refusals = 0
        """How many times each new image is refused as not ready."""
        self.triggers = set()
        """Each opens one modal. Slack's also expire after 3 s, which would make a test fail on a loaded machine."""
        self._numbers = itertools.count(1)
        self._last_ts = 0

    def add_channel(self, id, **flags):
        self.channels[id] = Channel(id, **flags)
        return id

    def add_user(self, id, team=TEAM):
        self.users[id] = {"id": id, "team_id": team, "name": id.lower()}
        return id

    def messages(self, channel=CHANNEL):
        """The bot's own messages, in threads or not. Each is a dict that follows later edits."""
        return [message for message in self.channels[channel].messages if message.get("bot_id") == BOT]

    def replies(self, parent):
        """The bot's messages in the thread of `parent`."""
        thread = parent.get("thread_ts") or parent["ts"]
        return [message for message in self.messages(parent["channel"]) if message.get("thread_ts") == thread]

    def delete(self, message):
        self.channels[message["channel"]].messages.remove(message)

    def new_id(self, prefix):
        return f"{prefix}{next(self._numbers):010}"

    def store(self, channel, at=None, **fields):
        """A message as Slack keeps it. `at` back-dates it."""
        self._last_ts = max(self._last_ts + 1, time.time_ns() // 1000)
        ts = f"{int(at or self._last_ts // 10**6)}.{self._last_ts % 10**6:06}"
        given = {name: value for name, value in fields.items() if value is not None}
        message = {"type": "message", "channel": channel, "ts": ts, "team": TEAM, "text": "", **given}
        self.channels[channel].messages.append(message)
        return message

    def content(self, call):
        """A call's text and blocks, once they have passed Slack's checks."""
        blocks = _structured(call.get("blocks"))
        if not (call.get("text") or blocks or call.get("attachments")):
            raise Refusal("no_text")
        if errors := breaches(blocks or []) or self._unready_images(blocks):
            raise Refusal("invalid_blocks", errors=errors, response_metadata={"messages": errors})
        if too_long(blocks):
            raise Refusal("msg_blocks_too_long")
        content = {"text": (call.get("text") or "")[:40_000]}
        if blocks is not None:
            content["blocks"] = [{"block_id": self.new_id("b"), **block} for block in blocks]
        if metadata := _structured(call.get("metadata")):
            if not {"event_type", "event_payload"} <= metadata.keys():
                raise Refusal("invalid_metadata_format")
            content["metadata"] = metadata
        return content

    def _unready_images(self, blocks):
        errors = []
        for path, part in walk(blocks, "/blocks"):
            if "slack_file" in part:
                file = self.files.get(part["slack_file"].get("id"), {})
                if not file.get("complete") or file["refusals"] or not file["content"].startswith(b"\x89PNG"):
                    errors.append(f"invalid slack file [json-pointer:{path}/slack_file]")
                file["refusals"] = max(file.get("refusals", 0) - 1, 0)
        return errors

    def _channel(self, id, member=True, writing=False, archived="is_archived"):
        channel = self.channels.get(id)
        if not channel or (channel.is_private and not channel.is_member):
            raise Refusal("channel_not_found")
        if writing and channel.is_archived:
            raise Refusal(archived)
        if member and not channel.is_member:
            raise Refusal("not_in_channel")
        return channel

    def _message(self, channel, ts, error="message_not_found"):
        for message in channel.messages:
            if message["ts"] == ts:
                return message
        raise Refusal(error)

    def _paged(self, messages, call):
        oldest, latest = float(call.get("oldest") or 0), float(call.get("latest") or "inf")
        edges = {oldest, latest} if _true(call.get("inclusive")) else ()
        found = [one for one in messages if oldest < float(one["ts"]) < latest or float(one["ts"]) in edges]
        page, more = _page_of(found, call)
        hidden = {"channel"} if _true(call.get("include_all_metadata")) else {"channel", "metadata"}
        return {"messages": [{name: one[name] for name in one.keys() - hidden} for one in page], **more}

    def auth_test(self, call):
        return {"url": self.url + "/", "team": "Example", "team_id": TEAM, "user_id": BOT_USER, "bot_id": BOT}

    def chat_postMessage(self, call):
        channel = self._channel(call.get("channel"), writing=True)
        # Slack does not refuse a reply to a deleted message: it posts it in the channel.
        thread = call.get("thread_ts") if any(one["ts"] == call.get("thread_ts") for one in channel.messages) else None
        message = self.store(channel.id, bot_id=BOT, user=BOT_USER, app_id=APP, thread_ts=thread, **self.content(call))
        return {"channel": channel.id, "ts": message["ts"], "message": message}

    def chat_update(self, call):
        channel = self._channel(call.get("channel"), writing=True, archived="is_inactive")
        message = self._message(channel, call.get("ts"))
        if message.get("bot_id") != BOT:
            raise Refusal("cant_update_message")
        if len(call.get("text") or "") > LONGEST_UPDATE:
            raise Refusal("msg_too_long")
        message.update({"blocks": []} | self.content(call), edits=message.get("edits", 0) + 1)
        return {"channel": message["channel"], "ts": message["ts"], "message": message}

    def chat_postEphemeral(self, call):
        channel = self._channel(call.get("channel"), writing=True)
        if call.get("user") not in self.users:
            raise Refusal("user_not_in_channel")
        self.whisper(channel.id, call["user"], call)
        return {"message_ts": self.ephemerals[-1]["ts"]}

    def whisper(self, channel, user, call):
        place = {"channel": channel, "user": user, "thread_ts": call.get("thread_ts"), "ts": f"{time.time():.6f}"}
        self.ephemerals.append({**place, "is_ephemeral": True, **self.content(call)})

    def chat_getPermalink(self, call):
        message = self._message(self._channel(call.get("channel"), member=False), call.get("message_ts"))
        return {"permalink": f"https://example.slack.com/archives/{call['channel']}/p{message['ts'].replace('.', '')}"}

    def conversations_info(self, call):
        channel = self._channel(call.get("channel"), member=False)
        flags = {name: value for name, value in vars(channel).items() if name not in {"members", "messages"}}
        return {
            "channel": {**flags, "name": channel.id.lower(), "is_channel": True, "is_shared": channel.is_ext_shared}
        }

    def conversations_members(self, call):
        channel = self._channel(call.get("channel"), member=False)
        people = self.users if channel.members is None else channel.members
        members, more = _page_of([*people, *([BOT_USER] if channel.is_member else [])], call)
        return {"members": members, **more}

    def conversations_history(self, call):
        messages = [one for one in self._channel(call.get("channel")).messages if "thread_ts" not in one]
        return self._paged(sorted(messages, key=lambda one: one["ts"], reverse=True), call)

    def conversations_replies(self, call):
        channel = self._channel(call.get("channel"))
        parent = self._message(channel, call.get("ts"), "thread_not_found")
        return self._paged([parent, *(one for one in channel.messages if one.get("thread_ts") == parent["ts"])], call)

    def files_getUploadURLExternal(self, call):
        if not call.get("filename") or not int(call.get("length") or 0):
            raise Refusal("invalid_arguments")
        id = self.new_id("F")
        self.files[id] = {"id": id, "name": call["filename"], "content": b"", "refusals": self.image_refusals}
        return {"file_id": id, "upload_url": f"{self.url}/upload/{id}"}

    def files_completeUploadExternal(self, call):
        asked = _structured(call.get("files"))
        if not all(self.files.get(file["id"], {}).get("content") for file in asked):
            raise Refusal("file_not_found")
        shown = [
            {"id": file["id"], "name": self.files[file["id"]]["name"], "title": file.get("title")} for file in asked
        ]
        if target := call.get("channel_id") or call.get("channels"):
            channel = self._channel(target, writing=True)
            text, thread = call.get("initial_comment"), call.get("thread_ts")
            self.store(channel.id, bot_id=BOT, user=BOT_USER, text=text, thread_ts=thread, files=shown)
        for file in asked:
            self.files[file["id"]]["complete"] = True
        return {"files": shown}

    def views_open(self, call):
        view = _structured(call.get("view"))
        if call.get("trigger_id") not in self.triggers:
            raise Refusal("invalid_trigger_id")
        self.triggers.remove(call["trigger_id"])
        if errors := view_breaches(view):
            raise Refusal("invalid_arguments", response_metadata={"messages": errors})
        self.views.append({"id": self.new_id("V"), "team_id": TEAM, "private_metadata": "", **view})
        return {"view": self.views[-1]}
