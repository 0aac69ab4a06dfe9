"""Two outages that start together, with no call graph to tell them apart."""

import pytest

from bot.alerts.alert import Alert
from bot.incidents.intake import receive
from bot.store.models import StoredAlert
from detectors.case import ChangeEvent
from tests.fakes.slack import text_of


@pytest.fixture
def search(bot):
    bot.world.calls = []
    return bot.fault("search", "error_ratio", 10)


def page_search(bot, name="SearchErrors"):
    return bot.fire(name, "search")


@pytest.mark.parametrize("label", ["namespace", "team"])
@pytest.mark.parametrize(("owner", "incidents"), [("shop", 1), ("discovery", 2)])
def test_another_owner_outweighs_timing(bot, search, label, owner, incidents):
    bot.outage()
    bot.webhook(bot.alert(service="checkout", **{label: "shop"}))
    bot.run(2)
    bot.webhook(bot.alert("SearchErrors", service="search", **{label: owner}))
    bot.run(20)
    assert len(bot.all()) == incidents


@pytest.mark.parametrize(("deployed", "incidents"), [(["payments"], 1), (["search"], 1), (["payments", "search"], 2)])
def test_a_deploy_on_each_side_outweighs_timing(bot, search, deployed, incidents):
    events = [ChangeEvent(int(search.start) - 60, name, "deployed v2") for name in deployed]
    receive(bot.engine, bot.config, [], events, bot.now)
    bot.paged()
    page_search(bot)
    assert len(bot.all()) == incidents


def test_a_page_that_only_timing_ties_in_is_told_so_and_keeps_the_incident_from_recovering(bot, slack, search):
    _, summary = bot.paged()
    for name in ("SearchErrors", "SearchBudget"):
        (pointer,) = slack.replies(page_search(bot, name))
        assert "search may be a separate outage" in pointer["text"] and "(10x)" in pointer["text"]
        assert "Same incident" not in text_of(pointer) and "payments" not in text_of(pointer)
    assert text_of(summary).count("search may be a separate outage") == 1
    bot.mend()
    search.end = float("inf")
    bot.skip(600)
    assert "Recovered" not in text_of(summary)


def test_such_a_page_does_not_take_the_summary_of_an_incident_that_has_no_page(bot, slack, search):
    bot.outage()
    bot.webhook()
    bot.run(5)
    (pointer,) = slack.replies(page_search(bot))
    assert "may be a separate outage" in pointer["text"]


@pytest.mark.parametrize("where", ["summary", "pointer"])
def test_not_related_gives_each_its_own_summary(bot, slack, search, where):
    _, summary = bot.paged()
    pages = [page_search(bot, name) for name in ("SearchErrors", "SearchBudget")]
    for _ in range(2):  # two people at once
        slack.click(summary if where == "summary" else slack.replies(pages[1])[0], "Not related")
    bot.run(10)
    assert "already been separated" in text_of(slack.ephemerals[-1])
    (own,), (pointer,) = map(slack.replies, pages)
    assert "Look first at search" in own["text"] and "*payments*" not in text_of(own)
    assert "nothing else that was checked moved" in text_of(own)
    assert "Look first at payments" in summary["text"] and "*search*" not in text_of(summary)
    assert "search, marked as not related" in text_of(summary) and "separate outage" not in text_of(summary)
    assert "Same incident" in text_of(pointer) and own["ts"].replace(".", "") in text_of(pointer)
    assert "Same incident" in text_of(slack.replies(page_search(bot, "SearchAgain"))[0]) and len(bot.all()) == 2
    bot.mend()
    search.end = float("inf")
    bot.skip(600)
    assert "Recovered" in summary["text"] and "Recovered" not in own["text"]


def test_a_suspect_that_could_be_either_outages_stays_in_both(bot, slack):
    bot.world.calls = []
    bot.fault("index", factor=40, ago=330)
    bot.fault("search", factor=8, ago=270)
    bot.fault("checkout", factor=6, ago=210)
    bot.fire("CheckoutLatency", "checkout")
    bot.click(slack.replies(page_search(bot))[0], "Not related")
    assert [one.elsewhere for one in bot.all()] == [["search"], ["checkout"]]


def test_another_senders_alert_and_a_later_cause_go_with_the_separated_one(bot, search):
    bot.fault("index", "error_ratio", 12)
    _, summary = bot.paged()
    page_search(bot)
    bot.webhook(Alert(sender="pagerduty", key="Q1", name="[FIRING:1] SearchErrors search", started=int(bot.now)))
    bot.run(20)
    bot.click(summary, "Not related")
    bot.fire("IndexErrors", "index")
    assert [row.incident_id for row in bot.all(StoredAlert)] == [1, 2, 2, 2]


def test_a_page_with_only_a_title_keeps_its_doubt_when_its_webhook_comes(bot, slack, search):
    bot.paged()
    alert = bot.alert("Search errors", service="search")
    page = bot.page("[FIRING:1] Search errors search")
    bot.run(10)
    bot.webhook(alert)
    bot.run(70)
    assert "separate outage" in slack.replies(page)[0]["text"]


def test_an_incident_that_is_over_is_not_taken_apart(bot, slack, search):
    _, summary = bot.paged()
    page_search(bot)
    bot.now += 86400
    bot.click(summary, "Not related")
    assert "is over" in text_of(slack.ephemerals[-1]) and len(bot.all()) == 1
