"""Alerts and clicks that come when an incident is over, or seems to be."""

import pytest

from tests.fakes.slack import text_of


@pytest.mark.parametrize("errors_paged", [True, False])
def test_it_has_not_recovered_while_the_paged_component_still_fails_otherwise(bot, slack, errors_paged):
    errors = bot.fault("checkout", "error_ratio", 200, ago=200)
    _, summary = bot.paged()
    if errors_paged:
        bot.fire("CheckoutErrors", "checkout")
    bot.run(300)
    bot.mend()
    errors.end = float("inf")
    bot.run(900)
    assert not any("Recovered" in message["text"] for message in slack.messages())
    bot.mend()
    bot.run(900)
    assert summary["text"].startswith("Recovered")


@pytest.mark.parametrize("stop", [True, False], ids=["stopped", "recovered"])
@pytest.mark.parametrize("webhook", ["first", "second", "never"])
def test_another_rule_long_after_the_end_is_another_incident(bot, slack, stop, webhook):
    _, summary = bot.paged()
    if stop:
        bot.click(summary, "Stop updating")
    bot.mend()
    bot.run(1500)
    bot.fault("checkout", "error_ratio", 100, ago=120)
    if webhook == "first":
        bot.webhook(bot.alert("CheckoutErrors"))
    page = bot.page("[FIRING:1] CheckoutErrors checkout")
    bot.run(0.5)
    if webhook == "second":
        bot.webhook(bot.alert("CheckoutErrors"))
    bot.run(20)
    (reply,) = slack.replies(page)
    assert "Look first at checkout" in reply["text"] and len(bot.all()) == 2


@pytest.mark.parametrize("delete", [False, True])
def test_the_same_rule_after_a_stop_is_led_to_the_summary_and_told(bot, slack, delete):
    page, summary = bot.paged()
    bot.click(summary, "Stop updating")
    if delete:
        slack.delete(summary)
    bot.run(1500)
    (pointer,), (summary,) = slack.replies(bot.fire("CheckoutLatency", "checkout")), slack.replies(page)
    assert "updates were stopped" in pointer["text"] and summary["ts"].replace(".", "") in text_of(pointer)


def test_a_deleted_pointer_stays_deleted(bot, slack):
    _, summary = bot.paged()
    page = bot.fire("PaymentsLatency", "payments")
    slack.delete(slack.replies(page)[0])
    for label in ("Stop updating", "Refresh"):
        bot.click(summary, label)
    bot.fire("CheckoutLatency", "checkout")
    assert slack.replies(page) == []


def test_an_alert_that_pages_for_days_is_looked_at_again_each_day(bot, slack):
    bot.outage()
    alert = bot.alert()
    for _ in range(3):
        bot.webhook(alert)
        page = bot.page()
        bot.run(20)
        assert "series checked" in text_of(slack.replies(page)[0])
        bot.skip(25 * 3600)
    assert len(bot.all()) == 3


def test_refresh_on_an_old_summary_does_not_follow_the_next_outage(bot, slack):
    page, summary = bot.paged()
    bot.mend()
    bot.run(1500)
    bot.skip(7200)
    bot.outage()
    bot.fire("CheckoutLatency", "checkout")
    bot.click(summary, "Refresh")
    bot.run(300)
    assert [incident.state for incident in bot.all()] == ["closed", "open"]
    assert [reply["text"][:9] for reply in slack.replies(page)] == ["Recovered"] * 2
    assert "For the present, type /whatchanged" in text_of(slack.ephemerals[-1])
