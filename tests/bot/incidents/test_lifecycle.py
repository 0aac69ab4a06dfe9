import dataclasses

import numpy as np
import pytest
from msgspec.structs import replace

from bot.errors import ProviderError
from bot.incidents.fading import with_faded_change
from bot.store import pending
from bot.store.database import writing
from bot.store.models import StoredAlert
from bot.store.snapshots import load_snapshot
from tests.fakes.slack import text_of


def news(slack, page):
    return [reply["text"] for reply in slack.replies(page)[1:]]


def test_an_unchanged_outage_is_edited_in_place_and_makes_no_news(bot, slack):
    page, summary = bot.paged()
    edits = summary.get("edits", 0)
    bot.run(600)
    assert summary["edits"] == edits + 10 and news(slack, page) == []
    assert len(slack.files) <= 3


def test_recovery_is_read_from_the_metrics_and_closes_it_with_no_webhook(bot, slack):
    page, summary = bot.paged()
    bot.mend()
    bot.run(480)
    assert summary["text"].startswith("Recovered")
    bot.run(900)
    assert [text[:9] for text in news(slack, page)] == ["Recovered"]
    assert bot.all()[0].state == "closed" and bot.all(pending.Pending) == []


def test_what_was_over_before_the_first_summary_is_not_announced_again(bot, slack):
    for fault in bot.outage():
        fault.start, fault.end = fault.start - 300, bot.now - 180
    bot.ask("checkout 30m")
    bot.run(1000)
    assert [message["text"][:9] for message in slack.messages()] == ["Recovered"]


def test_a_change_that_drops_out_of_the_analysis_keeps_its_story(bot):
    _, summary = bot.paged()
    bot.world.faults.clear()
    bot.run(180)
    assert summary["text"].startswith("Recovered. Look first at payments") and "(20x)" in text_of(summary)
    assert text_of(summary).count("this week") == 1


def test_a_resolved_webhook_is_not_recovery(bot):
    _, summary = bot.paged()
    bot.webhook(replace(bot.all(StoredAlert)[0].alert, resolved=int(bot.now)))
    bot.run(120)
    assert "Recovered" not in text_of(summary) and bot.all()[0].state == "open"
    bot.skip(1800)
    bot.run(2)
    assert "Closed" in text_of(summary) and "Recovered" not in text_of(summary)


def test_lost_data_is_not_recovery(bot, slack):
    page, summary = bot.paged()
    for fault in list(bot.world.faults):
        bot.fault(fault.service, fault.metric, np.nan, ago=0)
    bot.run(600)
    assert "Recovered" not in text_of(summary) and not any("Recovered" in text for text in news(slack, page))


def test_a_provider_that_fails_later_leaves_what_was_known(bot):
    _, summary = bot.paged()
    bot.world.trouble = "prom did not answer"
    bot.run(60)
    assert "payments" in summary["text"] and "prom did not answer" in text_of(summary)
    bot.world.trouble = ""
    bot.run(60)
    assert "did not answer" not in text_of(summary)


@pytest.mark.parametrize(
    ("trouble", "said"),
    [
        ("prom did not answer", "Cannot tell: prom did not answer"),
        (ProviderError("prom refused the key"), "prom refused the key"),
        (ZeroDivisionError("a secret"), "ZeroDivisionError"),
    ],
)
def test_a_failure_is_said_in_the_thread_and_tried_again(bot, trouble, said):
    bot.world.trouble = trouble
    _, summary = bot.paged()
    assert said in summary["text"] and "a secret" not in text_of(summary)
    bot.world.trouble = ""
    bot.run(25)
    assert "Look first at payments" in summary["text"]


def test_a_pull_that_keeps_killing_its_worker_is_reported(bot, slack):
    page, summary = bot.paged()
    with writing(bot.engine) as session:
        session.get(pending.Pending, ("investigate", 1)).attempts = 3
    bot.run(60)
    assert "cut short" in text_of(summary) and slack.replies(page) == [summary]


def test_clearly_worse_is_news_once(bot, slack):
    page, _ = bot.paged()
    bot.fault("payments", factor=10, ago=0)
    bot.run(1200)
    assert [text[:23] for text in news(slack, page)] == ["Clearly worse: payments"]


def test_a_suspect_after_a_quiet_start_is_news(bot, slack):
    bot.webhook()
    page = bot.page()
    bot.run(5)
    assert "Nothing unusual" in slack.replies(page)[0]["text"]
    bot.fault("checkout", "error_ratio", 15, ago=0)
    bot.run(600)
    assert [text[:35] for text in news(slack, page)] == ["New suspect. Look first at checkout"]


def test_flapping_is_one_incident_and_a_few_replies(bot, slack):
    page, _ = bot.paged()
    for _ in range(4):
        bot.mend()
        bot.skip(420)
        bot.skip(180)
        bot.now += 300
        bot.outage()
        bot.webhook()
        bot.run(2)
    bot.mend()
    bot.skip(600)
    bot.skip(1000)
    assert len(bot.all()) == 1
    said = [text[:10] for text in news(slack, page)]
    assert said == ["Recovered:", "It is back", "Recovered:", "This is fl", "Recovered:"]


def test_an_alert_soon_after_the_close_reopens_it_and_a_later_one_is_counted(bot, slack):
    bot.paged()
    bot.mend()
    bot.skip(600)
    bot.skip(1000)
    assert bot.all()[0].state == "closed"
    bot.outage()
    bot.webhook()
    bot.run(2)
    assert [incident.state for incident in bot.all()] == ["open"]
    bot.mend()
    bot.skip(7 * 3600)
    bot.now += 86400
    _, summary = bot.paged()
    assert "(2 times this week)" in text_of(summary)


def test_a_relapse_after_a_summary_that_began_as_recovered_is_news(bot, slack):
    for fault in bot.outage():
        fault.start, fault.end = fault.start - 300, bot.now - 180
    page = slack.mention("checkout 30m")
    bot.run(200)
    assert slack.replies(page)[0]["text"].startswith("Recovered") and news(slack, page) == []
    for fault in list(bot.world.faults):
        bot.fault(fault.service, factor=fault.factor, ago=0)
    bot.run(400)
    assert [text[:10] for text in news(slack, page)] == ["It is back"]


def test_a_page_alone_reopens_what_had_recovered(bot, slack):
    bot.outage()
    bot.world.firing = [bot.alert(sender="prometheus")]
    page = bot.page()
    bot.run(2)
    bot.mend()
    bot.skip(420)
    bot.skip(1000)
    assert bot.all()[0].state == "closed"
    bot.outage()
    bot.page()
    bot.run(5)
    assert [incident.state for incident in bot.all()] == ["open"]
    assert "Recovered" not in text_of(slack.replies(page)[0])


def test_a_signal_that_stays_high_has_not_faded_though_its_rule_has_no_threshold(bot):
    bot.paged()
    before, snapshot = bot.all()[0].report, dataclasses.replace(load_snapshot(bot.engine, 1), rule=None)
    quiet = replace(before, verdict="quiet", timeline=[], suspects=[])
    assert not with_faded_change(before, quiet, snapshot).recovered
    usual = replace(quiet.paged_signal, after=quiet.paged_signal.before)
    assert with_faded_change(before, replace(quiet, paged_signal=usual), snapshot).recovered


def test_a_paged_signal_that_went_silent_is_never_nothing_unusual(bot, slack):
    bot.fault("checkout", factor=np.nan, ago=600)
    bot.webhook()
    bot.run(5)
    assert slack.messages()[0]["text"] == "The signal that paged stopped reporting"


def test_an_incident_that_is_still_open_is_not_an_earlier_one_like_it(bot, slack):
    bot.paged()
    bot.run(60)
    bot.ask("checkout")
    assert "Look first" in slack.messages()[-1]["text"] and "Looks like" not in text_of(slack.messages()[-1])


def test_a_page_in_a_step_that_is_still_filling_is_looked_at_again_when_it_ends(bot):
    bot.now += 10
    bot.paged()
    bot.run(110)
    assert [request.until - request.at for request in bot.world.requests] == [0, 25, 85]
