import threading

from bot.incidents.mutes import absorb
from bot.store.database import writing
from bot.store.models import Acknowledgement, Mute
from tests.bot.harness import SERVICES
from tests.fakes.slack import USER, text_of

PAYMENTS_LINE = "*payments* latency"


def test_acknowledging_shows_who_and_leaves_the_pager_alone(bot, slack):
    _, summary = bot.paged()
    bot.click(summary, "Acknowledge", near=PAYMENTS_LINE)
    assert "pager is untouched" in text_of(slack.ephemerals[-1])
    bot.run(120)
    assert f"Acknowledged by <@{USER}>" in text_of(summary)


def test_an_acknowledged_line_needs_more_to_be_news(bot, slack):
    page, summary = bot.paged()
    bot.click(summary, "Acknowledge", near=PAYMENTS_LINE)
    bot.fault("payments", factor=2.4, ago=0)
    bot.run(900)
    assert slack.replies(page) == [summary]
    bot.fault("payments", factor=10, ago=0)
    bot.skip(3000)
    assert "Clearly worse" in slack.replies(page)[-1]["text"]


def test_two_people_clicking_at_once_make_one_record(bot, slack):
    _, summary = bot.paged()
    people = [USER, slack.add_user("U0000000002")]
    for label in ("Acknowledge", "Mute for 1 h"):
        clicks = [threading.Thread(target=slack.click, args=(summary, label, PAYMENTS_LINE, user)) for user in people]
        for step in ("start", "join"):
            for click in clicks:
                getattr(click, step)()
    bot.run(5)
    assert len(bot.all(Acknowledgement)) == len(bot.all(Mute)) == 1
    assert len(slack.ephemerals) == 4


def test_a_mute_takes_the_line_out_without_a_pull_and_one_click_undoes_it(bot, slack):
    page, summary = bot.paged()
    bot.click(summary, "Mute for 1 day", near=PAYMENTS_LINE)
    assert "→" not in "".join(line for line in text_of(summary).splitlines() if "*payments*" in line)
    assert "1 muted" in text_of(summary)
    bot.click(summary, "Undo")
    assert "Look first at payments" in summary["text"] and "muted" not in text_of(summary)
    assert len(bot.world.requests) == 1 and slack.replies(page) == [summary]


def test_a_mute_never_hides_the_signal_that_paged_nor_counts_as_recovery(bot):
    _, summary = bot.paged()
    bot.click(summary, "Mute for 1 h", near="*checkout* latency")
    bot.click(summary, "Mute for 1 h", near=PAYMENTS_LINE)
    bot.run(180)
    assert "Paged on checkout" in text_of(summary) and "Recovered" not in text_of(summary)


def test_a_mute_expires(bot):
    _, summary = bot.paged()
    bot.click(summary, "Mute for 1 h", near=PAYMENTS_LINE)
    bot.skip(3500)
    assert "1 muted" in text_of(summary)
    bot.skip(400)
    assert "muted" not in text_of(summary)


def test_a_mute_keeps_to_its_environment(bot, slack):
    bot.outage()
    bot.webhook(bot.alert(service="checkout", env="staging"))
    bot.run(5)
    bot.click(slack.messages()[0], "Mute for 1 h", near=PAYMENTS_LINE)
    bot.webhook(bot.alert(service="checkout", env="prod"))
    bot.run(5)
    bot.webhook(bot.alert("MailIsLate", service="mail"))
    bot.run(30)
    assert ["1 muted" in text_of(message) for message in slack.messages()] == [True, False, False]


def test_an_absorbed_mute_ends_with_a_note(bot, slack):
    page, summary = bot.paged()
    bot.click(summary, "Mute until retrained", near=PAYMENTS_LINE)
    bot.ask("mute search latency until retrained")
    with writing(bot.engine) as session:
        for mute in bot.all(Mute):
            absorb(session, session.merge(mute), bot.now)
    bot.run(5)
    assert slack.replies(page)[-1]["text"].startswith("Unmuted payments")
    assert any(message["text"].startswith("Unmuted search") for message in slack.messages())
    assert "Nothing is muted" in bot.ask("mutes")


def test_stop_updating_holds_and_refresh_still_looks_once(bot, slack):
    page, summary = bot.paged()
    bot.click(summary, "Stop updating")
    bot.webhook(bot.alert("CheckoutSlow"))
    bot.run(600)
    assert f"stopped* by <@{USER}>" in text_of(summary) and len(bot.world.requests) == 1
    bot.click(summary, "Refresh")
    bot.run(600)
    assert len(bot.world.requests) == 2 and slack.messages() == slack.replies(page) == [summary]


def test_a_refresh_that_finds_nothing_new_is_still_answered(bot, slack):
    bot.ask("")
    (summary,) = slack.messages()
    edits = summary["edits"]
    bot.click(summary, "Refresh")
    assert (len(bot.world.requests), summary["edits"]) == (2, edits)
    assert ["anything new" in text_of(reply) for reply in slack.ephemerals] == [True]


def test_show_all_and_fewer(bot):
    for service in SERVICES:
        bot.fault(service, "error_ratio", 8, ago=240)
    _, summary = bot.paged()
    short = text_of(summary)
    bot.click(summary, "Show all")
    assert text_of(summary).count("→") > short.count("→")
    bot.click(summary, "Show fewer")
    assert text_of(summary) == short


def test_the_service_map_is_posted_in_the_thread_once_slack_has_scanned_it(bot, slack):
    page, summary = bot.paged()
    slack.image_refusals = 2
    bot.click(summary, "Service map")
    bot.run(10)
    _, picture = slack.replies(page)
    assert slack.files[picture["blocks"][-1]["slack_file"]["id"]]["content"].startswith(b"\x89PNG")
