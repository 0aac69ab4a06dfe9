import pytest
from msgspec.structs import replace

from bot.store.models import StoredAlert, StoredPage
from bot.tasks.run import run_task
from tests.bot.configs import BOTH_DATABASES
from tests.fakes.slack import CHANNEL, text_of
from tests.fakes.slack.pages import pagerduty
from tests.servers.shop import SUSPECT


@BOTH_DATABASES
def test_a_page_and_its_webhook_get_one_reply_with_a_chart(bot, slack):
    _, summary = bot.paged()
    assert slack.messages() == [summary]
    assert SUSPECT in summary["text"]
    assert "(first time this week)" in text_of(summary)
    assert [block["type"] for block in summary["blocks"]].count("image") == 1
    assert slack.refusals == []


def test_looking_appears_before_anything_is_pulled_and_becomes_the_summary(bot, slack):
    bot.outage()
    page = bot.page()
    run_task(bot.runtime, "group", 0)
    run_task(bot.runtime, "deliver", 1)
    (message,) = slack.replies(page)
    assert message["text"].startswith("Looking") and bot.world.requests == []
    bot.run(2)
    assert slack.messages() == [message] and SUSPECT in message["text"]


@pytest.mark.parametrize("delay", [0, 1, 90])
def test_a_webhook_after_its_page_joins_it_and_supplies_the_signal(bot, slack, delay):
    bot.outage()
    alert = bot.alert()
    page = bot.page()
    bot.run(delay)
    bot.webhook(alert)
    bot.run(20)
    assert slack.messages() == slack.replies(page) and len(slack.messages()) == 1
    assert bot.world.requests[-1].alerts == [alert]


def test_a_page_a_moment_after_its_webhook_leaves_nothing_in_the_channel(bot, slack):
    bot.outage()
    bot.webhook()
    bot.run(1)
    page = bot.page()
    bot.run(20)
    assert slack.messages() == slack.replies(page) and len(slack.messages()) == 1


def test_a_late_page_gets_the_summary_and_the_channel_keeps_a_pointer(bot, slack):
    bot.outage()
    bot.webhook()
    bot.run(30)
    (first,) = slack.messages()
    assert SUSPECT in first["text"] and "thread_ts" not in first
    page = bot.page()
    bot.run(5)
    (summary,) = slack.replies(page)
    assert SUSPECT in summary["text"]
    assert SUSPECT not in text_of(first) and summary["ts"].replace(".", "") in text_of(first)


def test_a_page_alone_is_matched_to_what_the_provider_has_firing(bot, slack):
    bot.outage()
    firing = replace(bot.alert(sender="prometheus"), expression="errors > 0.01")
    bot.world.firing = [bot.alert("DiskFull", "prometheus", instance="db-1"), firing]
    page = bot.page()
    bot.run(2)
    assert bot.world.requests[0].alerts == [firing]
    bot.webhook(bot.alert(service="checkout", cluster="eu"))
    bot.run(20)
    assert len(bot.all()) == 1 and slack.messages() == slack.replies(page)


def test_a_page_that_matches_nothing_is_about_the_component_it_names(bot, slack):
    bot.outage()
    page = bot.page("Triggered: Too many errors in checkout", sender="datadog")
    bot.run(2)
    assert bot.world.requests[0].component == "checkout"
    assert SUSPECT in slack.replies(page)[0]["text"]


def test_an_ambiguous_page_says_so(bot, slack):
    bot.outage()
    bot.world.firing = [bot.alert(sender="prometheus", service="checkout", env=env) for env in ("prod", "staging")]
    page = bot.page("CheckoutLatency", sender="pagerduty")
    bot.run(2)
    assert "ambiguous" in text_of(slack.replies(page)[0])


def test_a_second_page_of_the_outage_gets_a_pointer(bot, slack):
    _, summary = bot.paged()
    other = bot.page("[FIRING:1] CheckoutLatency checkout", sender="pagerduty")
    bot.run(5)
    (pointer,) = slack.replies(other)
    assert summary["ts"].replace(".", "") in text_of(pointer) and len(pointer["blocks"]) == 1


def test_retries_resolutions_and_chatter_open_nothing(bot, slack):
    bot.paged()
    slack.redeliver()
    bot.page("[RESOLVED] SomethingElse mail")
    slack.post(user="U0000000001", text="[FIRING:1] is what it said")
    bot.webhook(replace(bot.alert("NeverSeen", service="mail"), resolved=int(bot.now)))
    bot.run(30)
    assert len(bot.all(StoredPage)) == len(bot.all(StoredAlert)) == len(slack.messages()) == 1
    assert all(ack.ok for ack in slack.acks)


def test_an_edit_of_a_page_that_the_bot_never_heard_opens_nothing(bot, slack):
    unheard = slack.store(CHANNEL, bot.now, **pagerduty("Mail is late"))
    assert slack.edit(unheard, **pagerduty("Mail is late", "Acknowledged")).ok
    bot.run(30)
    assert bot.all(StoredPage) == slack.messages() == []


def test_ignored_alerts_and_their_pages_get_no_answer(bot, slack):
    bot.webhook(bot.alert("Watchdog", severity="none"), bot.alert("Throttled", service="mail", severity="Info"))
    bot.page("[FIRING:1] Watchdog (none)")
    bot.page("[FIRING:1] Throttled mail (info)")
    bot.run(30)
    assert bot.all() == [] and slack.messages() == []


def test_a_pointer_in_another_channel_carries_the_verdict(bot, slack):
    bot.paged()
    other = bot.page(channel=slack.add_channel("C0000000002"))
    bot.run(5)
    assert SUSPECT in text_of(*slack.replies(other))


def test_a_page_long_after_a_storm_still_gets_its_pointer(bot, slack):
    bot.paged()
    storm = [bot.page() for _ in range(12)]
    bot.run(30)
    bot.skip(1200)
    late = bot.page()
    bot.run(5)
    assert [len(slack.replies(page)) for page in [*storm, late]] == [1] * 10 + [0, 0, 1]
