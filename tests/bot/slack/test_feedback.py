import io
import json
import zipfile

import pytest
from sqlalchemy import delete

from bot.incidents.export import export_incident
from bot.learning.health import health_lines
from bot.learning.past import forget_pruned
from bot.learning.points import load_points
from bot.store.database import reading, writing
from bot.store.labels import Evidence, Label, PastIncident, Signal
from bot.store.models import Incident
from detectors.seconds import DAY
from tests.bot.configs import BOTH_DATABASES
from tests.fakes.slack import CHANNEL, USER, text_of


def record_cause(bot, summary, *answers):
    bot.click(summary, "What was the cause?")
    bot.slack.submit(bot.slack.views[-1], *answers)
    bot.run(2)


def next_day(bot, channel=CHANNEL, outage=None):
    """The summary of another outage, by default the same one."""
    bot.mend()
    bot.skip(DAY)
    (outage or bot.outage)()
    bot.webhook()
    page = bot.page(channel=channel)
    bot.run(10)
    return bot.slack.replies(page)[0]


def prune_incidents(bot):
    with writing(bot.engine) as session:
        session.execute(delete(Incident))
    forget_pruned(bot.engine)


@BOTH_DATABASES
def test_a_label_has_its_author_and_data_and_outlives_the_incident(bot):
    _, summary = bot.paged()
    bot.click(summary, "Real", near="latency")
    assert f"Marked real by <@{USER}>" in text_of(summary)
    assert "pager is untouched" in text_of(bot.slack.ephemerals[-1])

    prune_incidents(bot)
    assert bot.all(Evidence) == []
    (label,), (signal,) = bot.all(Label), bot.all(Signal)
    assert (label.mark, label.author, signal.key) == ("real", USER, 'latency_seconds{service="payments"}')
    assert label.size == pytest.approx(1.9, rel=0.1)
    with reading(bot.engine) as session:
        values = load_points(session, signal.id, label.start - 1800, label.end, 60).values
    assert values[0] == pytest.approx(0.1, rel=0.1)
    assert values[-1] == pytest.approx(2, rel=0.1)


def test_a_label_is_undone_from_the_summary_or_the_confirmation(bot):
    _, summary = bot.paged()
    bot.click(summary, "Noise", near="latency")
    assert "Marked as noise" in text_of(summary)
    bot.click(bot.slack.ephemerals[-1], "Undo")
    assert "Marked" not in text_of(summary)
    bot.click(summary, "Real", near="latency")
    bot.click(summary, "Undo Real")
    assert [(label.mark, label.undone_by) for label in bot.all(Label)] == [("noise", USER), ("real", USER)]


def test_of_two_people_at_once_the_later_counts(bot):
    _, summary = bot.paged()
    bot.slack.click(summary, "Real", near="latency")
    bot.slack.click(summary, "Noise", near="latency", user=bot.slack.add_user("U2"))
    bot.run(2)
    assert [(label.mark, label.author) for label in bot.all(Label) if not label.undone_by] == [("noise", "U2")]


def test_acknowledging_and_muting_are_not_labels(bot):
    _, summary = bot.paged()
    bot.click(summary, "Acknowledge", near="latency")
    bot.click(summary, "Mute for 1 h", near="latency")
    assert bot.all(Label) == []


def test_the_cause_is_shown_exported_counted_and_can_be_taken_back(bot):
    _, summary = bot.paged()
    (incident,) = bot.all()
    record_cause(bot, summary, incident.suspect, "<!channel> dropped an index")
    assert f"Recorded cause: {incident.suspect}: &lt;!channel&gt; dropped an index" in text_of(summary)
    assert bot.all(PastIncident)[0].cause_author == USER
    assert "in 1 of 1 incident (100%)" in health_lines(bot.engine, bot.config)[-1]
    with zipfile.ZipFile(io.BytesIO(export_incident(bot.engine, incident.id, bot.config.timezone))) as archive:
        facts = json.loads(archive.read(next(name for name in archive.namelist() if name.endswith("incident.json"))))
    assert facts["cause"]["components"] == [incident.suspect]

    record_cause(bot, summary, "Something else", "DNS")
    assert "in 0 of 1 incident" in health_lines(bot.engine, bot.config)[-1]
    record_cause(bot, summary, "Take the answer back")
    assert "Recorded cause" not in text_of(summary)
    assert "No cause has been recorded" in health_lines(bot.engine, bot.config)[-1]


@BOTH_DATABASES
def test_a_repeat_links_to_the_earlier_thread_and_its_cause_even_after_pruning(bot):
    _, first = bot.paged()
    assert "Looks like" not in text_of(first)
    record_cause(bot, first, "payments", "a dropped index")
    link = bot.all()[0].permalink
    prune_incidents(bot)
    (line,) = [line for line in text_of(next_day(bot)).splitlines() if "Looks like" in line]
    assert link in line
    assert "payments: a dropped index" in line


def test_another_outage_resembles_nothing(bot):
    bot.paged()
    other = next_day(bot, outage=lambda: (bot.fault("index"), bot.fault("search", "error_ratio", 15)))
    assert "index" in text_of(other)
    assert "Looks like" not in text_of(other)


@pytest.mark.parametrize(
    ("there", "here", "shown"),
    [
        ({"is_private": True, "members": [USER]}, [USER, "U2"], False),
        ({"members": [USER]}, [USER, "UGUEST"], False),
        ({"is_private": True, "members": [USER, "U2"]}, [USER], True),
    ],
)
def test_an_incident_from_another_channel_is_named_only_if_everyone_here_is_there(bot, there, here, shown):
    # The answer is cached by channel, so each case has its own.
    channel = bot.slack.add_channel(f"CTHERE{len(here)}{len(there)}", **there)
    bot.slack.channels[CHANNEL].members = here
    record_cause(bot, next_day(bot, channel), "payments", "the secret")
    assert ("the secret" in text_of(next_day(bot))) is shown


def test_when_slack_will_not_say_who_is_there_nothing_is_named(bot):
    next_day(bot, bot.slack.add_channel("CUNKNOWN"))
    bot.slack.fail("conversations.members", 500, times=100)
    summary = next_day(bot)
    assert "Look first" in text_of(summary)
    assert "Looks like" not in text_of(summary)


def test_the_page_is_linked_only_with_a_public_url(bot):
    _, summary = bot.paged()
    assert "Incident page" not in text_of(summary)
    bot.configure(http={"public_url": "https://bot.example.com/whatchanged"})
    bot.click(summary, "Real", near="latency")
    assert "<https://bot.example.com/whatchanged/incident/" in text_of(summary)
    assert "<https://bot.example.com/whatchanged/signal/" in text_of(bot.slack.ephemerals[-1])
