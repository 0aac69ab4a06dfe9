import pytest

from bot.store.models import Acknowledgement
from tests.fakes.slack import USER, text_of

OTHER = "C0000000002"


@pytest.mark.parametrize(
    ("team", "settings", "said"),
    [("T0000000002", {}, "workspace"), ("T0000000001", {"allowed_users": [USER]}, "allowed_users")],
)
def test_a_person_who_may_not_ask_or_click(bot, slack, team, settings, said):
    bot.configure(slack=settings)
    page, summary = bot.paged()
    user = slack.add_user("U0000000002", team=team)
    slack.command("checkout", user=user)
    slack.mention("graph checkout latency", thread=page, user=user)
    slack.shortcut(page, user=user)
    bot.click(summary, "Acknowledge", user=user)
    assert [said in text_of(reply) for reply in slack.ephemerals] == [True] * 4
    assert slack.messages() == [summary] and bot.all(Acknowledgement) == [] and len(bot.world.requests) == 1


@pytest.mark.parametrize(
    ("shared", "settings", "answered"),
    [
        (False, {}, True),
        (True, {}, False),
        (True, {"shared_channels": [OTHER]}, True),
        (True, {"allowed_channels": [OTHER]}, True),
        (False, {"allowed_channels": ["C0000000003"]}, False),
    ],
)
def test_where_metrics_are_shown(bot, slack, shared, settings, answered):
    bot.configure(slack=settings)
    slack.add_channel(OTHER, is_ext_shared=shared)
    slack.command("", channel=OTHER)
    slack.command("checkout", channel=OTHER)
    slack.mention("", channel=OTHER)
    slack.shortcut(slack.post(OTHER, bot.now, user=USER, text="hm"))
    bot.page(channel=OTHER)
    bot.run(10)
    assert (len(slack.messages(OTHER)), len(slack.ephemerals)) == ((5, 0) if answered else (0, 4))


def test_a_channel_that_cannot_be_checked_gets_nothing(bot, slack):
    slack.scopes.remove("channels:read")
    assert "cannot tell" in bot.ask("checkout", channel=slack.add_channel(OTHER))
    assert slack.messages(OTHER) == []


@pytest.mark.parametrize("label", ["Service map", "Acknowledge", "Real", "What was the cause?"])
def test_a_button_copied_to_another_channel_shows_and_changes_nothing(bot, slack, label):
    _, summary = bot.paged()
    bot.click(summary | {"channel": slack.add_channel(OTHER)}, label)
    shown = str([slack.ephemerals, slack.called("views.open")])
    assert "on a copy" in shown and "payments" not in shown
    assert slack.messages(OTHER) == [] and bot.all(Acknowledgement) == []


@pytest.mark.parametrize("change", ["shared", "unlisted"])
def test_a_channel_that_closes_in_mid_incident_gets_nothing_more(bot, slack, monkeypatch, change):
    monkeypatch.setattr("bot.slack.access.RECHECK_SECONDS", 0)
    bot.outage()
    bot.page(channel=slack.add_channel(OTHER))
    bot.ask("checkout", channel=OTHER)
    bot.run(10)
    if change == "shared":
        slack.channels[OTHER].is_ext_shared = True
    else:
        bot.configure(slack={"allowed_channels": ["C0000000003"]})
    before = list(map(text_of, slack.messages(OTHER)))
    bot.fault("payments", factor=10, ago=0)
    bot.run(600)
    assert len(before) == 2 and list(map(text_of, slack.messages(OTHER))) == before
    assert "Look first at payments" in slack.messages()[0]["text"]
    assert "stopped following" in text_of(slack.ephemerals[-1])


def test_a_page_is_answered_though_slack_cannot_describe_its_channel(bot, slack):
    slack.fail("conversations.info", 500, times=1000)
    page = bot.page(channel=slack.add_channel(OTHER))
    bot.run(5)
    assert "series checked" in text_of(slack.replies(page)[0])
