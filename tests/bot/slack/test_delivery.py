import itertools
import threading
from contextlib import suppress

import pytest
from sqlalchemy import event
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from bot.slack.calls import LIMITS
from bot.store.models import Acknowledgement, Mute
from tests.fakes.slack import text_of
from tests.fakes.slack.workspace import Refusal
from tests.servers.process import eventually
from tests.servers.shop import SUSPECT


def has_chart(message):
    return any(block["type"] == "image" for block in message["blocks"])


@pytest.mark.parametrize("how", [429, 500, "internal_error", "dropped", "lost"])
@pytest.mark.parametrize("method", ["chat.postMessage", "chat.update", "files.completeUploadExternal", "*"])
def test_one_summary_whatever_slack_does(bot, slack, method, how):
    bot.outage()
    bot.webhook()
    page = bot.page()
    slack.fail(method, how, times=2)
    bot.run(55)
    (summary,) = slack.messages()
    assert slack.replies(page) == [summary] and SUSPECT in summary["text"] and has_chart(summary)
    bot.failed.clear()


def test_a_post_that_lands_after_the_bot_gave_up_on_it_is_not_doubled(bot, slack):
    released = threading.Event()
    slack.on("chat.postMessage", lambda _: released.wait(), after=False)
    patience, bot.runtime.client.timeout = bot.runtime.client.timeout, 0.5
    bot.outage()
    page = bot.page()
    bot.run()
    bot.runtime.client.timeout = patience
    bot.run(8)
    assert slack.messages() == []
    released.set()
    eventually(slack.messages)
    bot.run(30)
    (summary,) = slack.replies(page)
    assert SUSPECT in summary["text"]
    bot.failed.clear()


def test_retry_after_is_kept_to(bot, slack):
    slack.fail("chat.postMessage", 429, retry_after=30)
    bot.page()
    slack.command("")
    bot.run(29)
    assert len(slack.called("chat.postMessage")) == 1
    bot.run(5)
    assert len(slack.messages()) == 2


def test_posts_and_edits_keep_within_slacks_limits_across_incidents(bot, slack):
    for cluster in range(15):
        bot.webhook(bot.alert(service="checkout", cluster=f"c{cluster}"))
    bot.run(7)
    assert 5 <= len(slack.called("chat.postMessage")) <= 5 + LIMITS["chat.postMessage"].burst
    bot.run(52)
    before = len(slack.called("chat.update"))
    bot.run(3)  # all are refreshed at once
    assert len(slack.messages()) == 15 and 10 <= len(slack.called("chat.update")) - before <= 12


def test_slack_down_for_ten_minutes_loses_nothing(bot, slack):
    bot.outage()
    page = bot.page()
    slack.down = True
    bot.run(600)
    assert len(bot.world.requests) >= 10 and set(bot.failed) == {"deliver"}
    slack.down = False
    bot.run(35)
    (summary,) = slack.replies(page)
    assert SUSPECT in summary["text"]
    bot.failed.clear()


def test_the_words_do_not_wait_for_the_chart_nor_does_the_old_chart_go_early(bot, slack):
    slack.image_refusals = 4
    _, summary = bot.paged()
    assert SUSPECT in summary["text"] and not has_chart(summary)
    bot.run(20)
    assert has_chart(summary)
    bot.click(summary, "Refresh")
    assert has_chart(summary)


def test_the_words_are_there_before_the_chart_is_uploaded(bot, slack):
    shown = []
    slack.on("files.getUploadURLExternal", lambda _: shown.extend(one["text"] for one in slack.messages()))
    _, summary = bot.paged()
    assert shown == [summary["text"]] and has_chart(summary)


@pytest.mark.parametrize("wanted", ["page", "alert", "mention"])
def test_a_deleted_summary_comes_back_once_and_then_only_when_wanted(bot, slack, wanted):
    page, summary = bot.paged()
    slack.delete(summary)
    bot.run(65)
    (again,) = slack.replies(page)
    slack.delete(again)
    bot.run(300)
    assert slack.messages() == [] and bot.all()[0].state == "stopped"
    {
        "page": bot.page,
        "alert": lambda: bot.webhook(bot.alert("CheckoutDown", service="checkout")),
        "mention": lambda: bot.ask("", thread=page),
    }[wanted]()
    bot.run(5)
    assert [SUSPECT in reply["text"] for reply in slack.replies(page)] == [True]
    assert [one.state for one in bot.all()] == ["open"] and len(slack.messages()) == 1 + (wanted == "page")


def test_a_summary_that_was_deleted_after_its_close_returns_for_a_relapse(bot, slack):
    _, summary = bot.paged()
    slack.delete(summary)
    bot.run(65)
    bot.mend()
    bot.run(1300)
    slack.delete(slack.messages()[0])
    bot.outage()
    assert slack.replies(bot.fire("CheckoutLatency", "checkout")) and bot.all()[0].state == "open"


def test_an_archived_channel_sends_the_summary_to_the_configured_one(bot, slack):
    bot.outage()
    channel = slack.add_channel("C0000000002")
    bot.page(channel=channel)
    bot.run(5)
    slack.channels[channel].is_archived = True
    bot.run(130)
    (summary,) = slack.messages()
    assert SUSPECT in summary["text"]


def test_a_locked_thread_sends_the_summary_to_the_configured_channel(bot, slack):
    bot.outage()
    slack.fail("chat.postMessage", "restricted_action_thread_locked")
    bot.page()
    bot.run(5)
    assert ["thread_ts" in one for one in slack.messages() if SUSPECT in one["text"]] == [False]


def test_a_summary_that_slack_finds_too_long_still_gives_its_verdict(bot, slack, monkeypatch):
    def content(call, whole=slack.content):
        if len(str(call.get("blocks"))) > 2000:
            raise Refusal("msg_blocks_too_long")
        return whole(call)

    monkeypatch.setattr(slack, "content", content)
    _, summary = bot.paged()
    assert SUSPECT in text_of(summary) and "refused the rest" in text_of(summary)


class Killed(BaseException):
    pass


@pytest.mark.parametrize(("failure", "every"), [(Killed(), 1), (OperationalError("", None, OSError("away")), 7)])
def test_failing_at_every_commit_in_turn_loses_and_doubles_nothing(bot, slack, failure, every):
    """A task can leave nothing but its commits and its calls, so this is a crash at every step that matters."""
    commits = itertools.count()

    def fail(_):
        if next(commits) == doomed:
            raise failure

    def run(seconds):
        event.listen(Session, "before_commit", fail)
        with suppress(Killed):
            bot.run(seconds)
        event.remove(Session, "before_commit", fail)
        bot.run(seconds + 16)

    for incidents, doomed in enumerate(itertools.count(0, every), 1):
        commits = itertools.count()
        bot.outage()
        bot.webhook(bot.alert(service="checkout", cluster=f"c{doomed}"))
        page = bot.page(f"[FIRING:1] CheckoutLatency checkout c{doomed}")
        run(2)
        (summary,) = slack.replies(page)
        assert SUSPECT in summary["text"] and has_chart(summary)
        slack.click(summary, "Acknowledge", near="*checkout* latency")
        slack.click(summary, "Mute for 1 h", near="*payments* latency")
        run(2)
        assert "1 muted" in text_of(summary) and "Acknowledged by" in text_of(summary)
        assert len(slack.messages()) == len(bot.all(Mute)) == len(bot.all(Acknowledgement)) == incidents
        if next(commits) <= doomed:
            break
        bot.click(summary, "Stop updating")
        bot.world.faults.clear()
    assert doomed > 30
    bot.failed.clear()
