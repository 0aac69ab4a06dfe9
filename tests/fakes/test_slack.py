"""The fake is only worth having if the real client works against it and it refuses what Slack refuses."""

import re
import threading
from contextlib import contextmanager
from wsgiref.simple_server import WSGIRequestHandler, make_server

import pytest
from slack_bolt import App
from slack_bolt.adapter.socket_mode import SocketModeHandler
from slack_bolt.adapter.wsgi import SlackRequestHandler
from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError

from bot.slack.manifest import COMMAND, SHORTCUT
from bot.slack.pages import read_page
from bot.slack.views import summary
from bot.slack.views.actions import Action, Click, read_click
from bot.slack.views.blocks import image, plain, section
from tests.fakes.slack import BOT_USER, CHANNEL
from tests.fakes.slack.server import APP_TOKEN, BOT_TOKEN, SIGNING_SECRET
from tests.servers.process import eventually

FIELD = {"type": "plain_text_input", "action_id": "text"}
MODAL = {
    "type": "modal",
    "callback_id": "cause",
    "title": plain("Cause"),
    "submit": plain("Save"),
    "blocks": [{"type": "input", "block_id": "cause", "label": plain("Cause"), "element": FIELD}],
}


@pytest.fixture
def client(slack):
    return WebClient(BOT_TOKEN, base_url=slack.api_url, retry_handlers=[])


def refusal(call, **arguments):
    with pytest.raises(SlackApiError) as raised:
        call(**arguments)
    return raised.value.response["error"]


class Silent(WSGIRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def connected(app, slack, transport):
    if transport == "socket":
        handler = SocketModeHandler(app, APP_TOKEN, ping_interval=0.2)
        handler.connect()
        yield
        handler.close()
        return
    with make_server("127.0.0.1", 0, SlackRequestHandler(app), handler_class=Silent) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        slack.config(f"http://127.0.0.1:{server.server_port}/slack/events")
        yield
        server.shutdown()


@pytest.mark.parametrize("transport", ["socket", "http"])
def test_bolt_hears_and_answers_everything_that_people_do(slack, client, transport):
    app, heard = App(client=client, signing_secret=SIGNING_SECRET), []

    @app.event("message")
    def on_message(event):
        if page := read_page(event):
            reply = summary.failed("no data", 7)
            client.chat_postMessage(channel=page.channel, thread_ts=page.thread, text=reply.text, blocks=reply.blocks)

    @app.action(re.compile(".*"))
    def on_click(ack, action, body):
        ack()
        heard.append(read_click(action))
        client.views_open(trigger_id=body["trigger_id"], view=MODAL)

    app.event("app_mention")(lambda event: heard.append(event["thread_ts"]))
    app.command(COMMAND)(lambda ack, command: ack(f"you said {command['text']}"))
    app.shortcut(SHORTCUT)(lambda ack, respond: (ack(), respond("privately")))
    app.view("cause")(lambda ack, view: (heard.append(view["state"]["values"]["cause"]["text"]["value"]), ack()))

    with connected(app, slack, transport):
        page = slack.page("[FIRING:1] CartErrors cart")
        [reply] = eventually(lambda: slack.replies(page))
        slack.click(reply, "Refresh")
        slack.submit(eventually(lambda: slack.views)[0], "a bad deploy")
        if transport == "socket":
            slack.sockets.drop()
        slack.mention("help", thread=page)
        slack.command("a<b")
        slack.shortcut(page)
        eventually(lambda: len(slack.ephemerals) == 2 and len(heard) == 3)
        assert all(ack.ok for ack in slack.acks)
        if transport == "http":
            slack.signing_secret = "another"
            assert slack.command("help").status == 401
    assert heard == [Click(Action.REFRESH, 7), "a bad deploy", page["ts"]]
    assert [reply["text"] for reply in slack.ephemerals] == ["you said a&lt;b", "privately"]


@pytest.mark.parametrize(
    ("blocks", "error"),
    [
        ([section("x")] * 51, "invalid_blocks"),
        ([section("x" * 3001)], "invalid_blocks"),
        ([{"type": "section", "text": {"type": "mrkdwn", "text": ""}}], "invalid_blocks"),
        (
            [{"type": "actions", "elements": [{"type": "button", "action_id": "a", "text": plain("x")}] * 2}],
            "invalid_blocks",
        ),
        (image("F0000000099", "never uploaded"), "invalid_blocks"),
        ([section("x" * 3000)] * 4, "msg_blocks_too_long"),
    ],
)
def test_bad_blocks_are_refused(client, slack, blocks, error):
    assert refusal(client.chat_postMessage, channel=CHANNEL, text="x", blocks=blocks) == error
    assert not slack.messages()


def test_channels_tokens_and_scopes_are_checked(client, slack):
    def post(channel):
        return refusal(client.chat_postMessage, channel=channel, text="x")

    assert post(slack.add_channel("C2", is_member=False)) == "not_in_channel"
    assert post(slack.add_channel("C3", is_member=False, is_private=True)) == "channel_not_found"
    assert post(slack.add_channel("C4", is_archived=True)) == "is_archived"
    slack.scopes.remove("chat:write")
    assert post(CHANNEL) == "missing_scope"
    assert refusal(WebClient("xoxb-other", base_url=slack.api_url).auth_test) == "invalid_auth"


def test_members_come_a_page_at_a_time(client, slack):
    pages = client.conversations_members(channel=slack.add_channel("C2", members=["U1", "U2"]), limit=2)
    assert [page["members"] for page in pages] == [["U1", "U2"], [BOT_USER]]


def test_updates_are_checked(client, slack):
    ts = client.chat_postMessage(channel=CHANNEL, text="x")["ts"]
    assert refusal(client.chat_update, channel=CHANNEL, ts=ts, text="x" * 4001) == "msg_too_long"
    slack.delete(slack.messages()[0])
    assert refusal(client.chat_update, channel=CHANNEL, ts=ts, text="y") == "message_not_found"


def test_a_new_image_is_not_ready_at_once(client, slack):
    slack.image_refusals = 1
    blocks = image(client.files_upload_v2(content=b"\x89PNG...", filename="chart.png")["file"]["id"], "chart")
    assert refusal(client.chat_postMessage, channel=CHANNEL, text="x", blocks=blocks) == "invalid_blocks"
    assert client.chat_postMessage(channel=CHANNEL, text="x", blocks=blocks)["ok"]


def test_a_post_whose_answer_was_lost_is_found_by_its_metadata(client, slack):
    metadata = {"event_type": "summary", "event_payload": {"incident": 1}}
    slack.fail("chat.postMessage", 429)
    slack.fail("chat.postMessage", "lost")
    assert refusal(client.chat_postMessage, channel=CHANNEL, text="x") == "ratelimited"
    with pytest.raises(ConnectionError):
        client.chat_postMessage(channel=CHANNEL, text="x", metadata=metadata)
    [found] = client.conversations_history(channel=CHANNEL, include_all_metadata=True)["messages"]
    assert found["metadata"] == metadata
    assert "metadata" not in client.conversations_history(channel=CHANNEL)["messages"][0]
