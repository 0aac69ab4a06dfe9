import io
import zipfile
from dataclasses import replace

import pytest

from bot.store.models import Mute
from bot.store.pending import Pending
from tests.fakes.slack import text_of


def test_a_slash_command_is_answered_in_its_channel(bot, slack):
    bot.outage()
    channel = slack.add_channel("C0000000002")
    assert bot.ask("Checkout 30m env=prod", channel=channel) == ""
    (summary,) = slack.messages(channel)
    assert "Look first at payments" in summary["text"]
    assert "> asked about checkout env=prod, the 30 min up to <!date" in text_of(summary)
    request = bot.world.requests[0]
    assert (request.component, request.lookback, request.labels) == ("checkout", 1800, {"env": "prod"})


def test_a_quiet_answer_is_not_followed_up(bot, slack):
    bot.ask("")
    bot.run(600)
    assert "Nothing unusual" in slack.messages()[0]["text"] and len(bot.world.requests) == 1
    assert "Closed" not in text_of(slack.messages()[0])


def test_a_mention_is_answered_once_in_its_thread(bot, slack):
    message = slack.mention("checkout")
    slack.redeliver()
    bot.run(5)
    assert len(slack.replies(message)) == len(slack.messages()) == 1


def test_a_bare_mention_in_an_incidents_thread_refreshes_it(bot, slack):
    page, summary = bot.paged()
    assert "already has a summary" in bot.ask("", thread=page)
    assert slack.messages() == [summary] and len(bot.world.requests) == 2


def test_the_shortcut_looks_once_at_an_old_messages_moment(bot, slack):
    message = slack.post(at=bot.now - 7200, user="U0000000001", text="is checkout slow?")
    slack.shortcut(message)
    bot.run(600)
    (request,) = bot.world.requests
    assert (request.at, request.until) == (bot.now - 7800, bot.now - 6900) and len(slack.replies(message)) == 1


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("help", "How to use"),
        ("paymnts", "Did you mean payments?"),
        ("grahp checkout latency", "Did you mean graph?"),
        ("status", "I know ads, auth, cart"),
        ("helth", "Did you mean health?"),
        ("checkout at \u201cteatime\u201d", "teatime"),
        ("health chekout", "Did you mean checkout?"),
        ("health checkout 2h", "as of now"),
        ("event paymnts deployed", "Did you mean payments?"),
        ("mute checkout", "Name a component and one of its metrics"),
        ("mute checkout nonsense", "No metric matches"),
        ("mute checkout latency pod=a", "cannot follow pod"),
        ("unmute checkout", "No mute matches"),
        ("mutes checkout", "No mute matches"),
        ("export", "no incident"),
        ("<!channel>", "no component"),
    ],
)
def test_a_mistake_gets_a_helpful_private_reply(bot, slack, text, said):
    reply = bot.ask(text)
    assert said in reply and "<!channel>" not in reply
    assert slack.messages() == []


@pytest.mark.parametrize("flags", [{"is_member": False}, {"is_member": False, "is_private": True}])
@pytest.mark.parametrize("listed", [False, True])
def test_a_channel_that_the_bot_is_not_in(bot, slack, flags, listed):
    channel = slack.add_channel("C0000000002", **flags)
    bot.configure(slack={"allowed_channels": [channel] if listed else []})
    assert "/invite" in bot.ask("checkout", channel=channel)
    bot.run(300)
    assert slack.messages() == [] and len(slack.ephemerals) == 1


def test_mutes_are_made_listed_and_ended_by_typing(bot, slack):
    page, summary = bot.paged()
    assert "pager is untouched" in bot.ask("mute payments \u201clatency\u201d 2h", thread=page)
    assert "1 muted" in text_of(summary) and "payments" in bot.ask("mutes")
    assert "Unmuted payments" in bot.ask("unmute payments")
    assert "Nothing is muted" in bot.ask("mutes") and "muted" not in text_of(summary)


def test_a_typed_mute_of_latency_covers_its_histogram(bot, monkeypatch):
    frame = bot.world.frame(int(bot.now) - 3600, int(bot.now))
    bucket = replace(frame.series[0], key="bucket", name="latency_seconds_bucket", component="payments", mix="le")
    monkeypatch.setattr(bot.world, "frame", lambda *_: replace(frame, series=[bucket, *frame.series[1:]]))
    bot.ask("mute payments latency")
    assert set(bot.all(Mute)[0].metrics) == {"latency_seconds", "latency_seconds_bucket"}


def test_a_mute_made_ahead_of_a_change_hides_it(bot, slack):
    bot.ask("mute payments latency 1d")
    assert bot.all(Mute)[0].level is None
    _, summary = bot.paged()
    assert "1 muted" in text_of(summary)


def test_an_event_reaches_the_timeline(bot):
    page, summary = bot.paged()
    assert "Noted" in bot.ask("event payments deployed v2.31 6m ago", thread=page)
    assert "deployed v2.31" in text_of(summary)


@pytest.mark.parametrize("text", ["graph payments latency 2h", "map payments"])
def test_pictures_are_shown_to_the_channel(bot, slack, text):
    bot.outage()
    assert bot.ask(text) == ""
    assert slack.messages()[0]["blocks"][-1]["type"] == "image"


def test_health_with_nothing_watched_says_how_to_start(bot, slack):
    assert bot.ask("health") == ""
    assert "Nothing is watched" in text_of(slack.messages()[0])


def test_export_needs_no_provider_and_keeps_to_its_channel(bot, slack):
    page, _ = bot.paged()
    bot.mend()
    bot.skip(600)
    bot.world.trouble = "the data is gone"
    assert bot.ask("export", thread=page) == ""
    archive = zipfile.ZipFile(io.BytesIO(slack.files[slack.replies(page)[-1]["files"][0]["id"]]["content"]))
    assert {"metrics.csv.gz", "incident.json"} <= set(archive.namelist())
    assert "Look first at payments" in archive.read("timeline.md").decode()
    assert "no incident 1" in bot.ask("export 1", channel=slack.add_channel("C0000000002"))


@pytest.mark.parametrize(
    ("words", "borrows"),
    [("why checkout latency", 1), ("map search", 1), ("search", 1), ("search env=staging", 0), ("search at 2h ago", 0)],
)
def test_a_question_builds_on_what_an_incident_has_pulled(bot, words, borrows):
    bot.paged()
    assert bot.ask(words) == "" and bot.world.borrowings == borrows


@pytest.mark.parametrize("words", ["checkout 30m", "why checkout latency"])
def test_a_question_outlasts_ten_minutes_without_slack(bot, slack, words):
    bot.outage()
    slack.command(words, channel=(channel := slack.add_channel("C0000000002")))
    slack.down = True
    bot.run(600)
    slack.down = False
    bot.run(60)
    assert (len(slack.messages(channel)), slack.ephemerals) == (1, [])


@pytest.mark.parametrize("how", [500, "lost"])
def test_each_export_is_posted_once_whatever_slack_does(bot, slack, how):
    page, _ = bot.paged()
    for asked in (1, 2):
        slack.fail("files.completeUploadExternal", how, times=4)
        bot.ask("export", thread=page)
        bot.run(200)
        assert sum("files" in message for message in slack.replies(page)) == asked
    bot.failed.clear()


@pytest.mark.parametrize("under", ["summary", "pointer"])
def test_a_question_does_not_take_over_the_thread(bot, slack, under):
    bot.outage()
    if under == "summary":
        bot.webhook()
        bot.run(10)
        (thread,) = slack.messages()
    else:
        bot.fire("CheckoutLatency", "checkout")
        thread = bot.fire("PaymentsLatency", "payments")
    for words in ("search 2h", "export"):
        bot.ask(words, thread=thread)
    assert len(bot.all()) == 2 and slack.replies(thread)[-1]["files"][0]["name"] == "incident-1.zip"


def test_a_mention_that_is_corrected_is_answered(bot, slack):
    page, _ = bot.paged()
    mention = slack.mention("graph chekout latency", thread=page)
    for _ in range(2):
        slack._event(mention | {"type": "app_mention", "text": mention["text"].replace("chekout", "checkout")})
        bot.run(5)
    assert len(slack.replies(page)) == 2


@pytest.mark.parametrize(("words", "said"), [("export", "whatchanged export 1"), ("map", "could not be uploaded")])
def test_where_no_file_can_be_uploaded_it_says_so_and_stops_trying(bot, slack, words, said):
    slack.fail("files.getUploadURLExternal", 500, times=1000)
    page, summary = bot.paged()
    bot.click(summary, "Stop updating")
    bot.ask(words, thread=page)
    bot.run(180)
    assert said in text_of([*slack.replies(page), *slack.ephemerals][-1]) and bot.all(Pending) == []
    bot.failed.clear()


def test_why_takes_a_quoted_name_whole(bot, slack, monkeypatch):
    monkeypatch.setattr("tests.bot.harness.SERVICES", ("order service", "order"))
    bot.fault("order service")
    assert bot.ask('why "order service" latency') == "" and "(20x)" in text_of(slack.messages()[0])
