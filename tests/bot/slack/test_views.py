import re
from typing import get_args
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from bot.errors import InputError
from bot.investigate.report import Line, Report, SuspectEntry
from bot.slack.commands import Command, Help, parse
from bot.slack.escape import escape, link
from bot.slack.views import mutes, replies
from bot.slack.views.actions import Action, Click, read_click
from bot.slack.views.cause import cause_form
from bot.slack.views.state import Acknowledged, Asker, Doubt, IncidentState, Labelled, MuteEntry, Similar
from bot.slack.views.summary import failed, looking, summary
from tests.fakes.slack import breaches, controls, text_of
from tests.fakes.slack.limits import too_long, view_breaches, walk

NOW = 1_741_953_480
MUTE = MuteEntry(id=3, component="search", metric="cpu", user="U1", until=NOW + 3600, environment="prod")


def line(number, **fields):
    usual = {"component": f"service-{number}", "text": "errors 0.2% → 1.9% (9x)", "link": f"https://p.example/{number}"}
    return Line(**{"id": f"l{number}", "type": "finding", "time": NOW - 600 + number, "rank": number} | usual | fields)


def report(lines=3, **fields):
    usual = {"headline": "Look first at payments (high confidence)", "timeline": [line(n) for n in range(lines)]}
    return Report(**{"verdict": "changed", "confidence": "high", "time": NOW, "checked": 4812} | usual | fields)


def as_sent(message):
    return {"text": message.text, "blocks": message.blocks}


def shown(report, **state):
    return as_sent(summary(report, IncidentState(id=7, **state)))


def clicks(message):
    return [read_click({**element, "selected_option": option}) for _, _, element, option in controls(message)]


def test_the_summary_fits_a_phone_and_keeps_the_signal_that_paged():
    lines = [line(n, paged=n == 19) for n in range(20)]
    message = shown(report(timeline=lines, unseen=["Datadog did not answer"]), chart="F0000000001")
    assert message["text"] == "Look first at payments (high confidence)"
    assert re.findall(r"\|service-(\d+)>", text_of(message)) == ["0", "1", "2", "3", "4", "19"]
    assert f"<!date^{NOW - 600}^{{time}}|11:48 UTC>" in text_of(message)
    assert "4,812 series checked · 0 changed · Datadog did not answer" in text_of(message)
    assert [block["slack_file"] for block in message["blocks"] if block["type"] == "image"] == [{"id": "F0000000001"}]
    assert Click(Action.SHOW_ALL, 7) in clicks(message)


def test_each_finding_can_be_acknowledged_muted_and_labelled_but_an_event_cannot():
    offered = clicks(shown(report(timeline=[line(0, type="event"), line(1)])))
    assert [(click.action, click.subject) for click in offered if click.subject] == [
        (action, "l1") for action in ("acknowledge", "mute_hour", "mute_day", "mute_until_retrained", "real", "noise")
    ]
    assert [click.action for click in offered if not click.subject] == ["refresh", "service_map", "cause", "stop"]


def test_a_label_costs_one_click():
    buttons = [label for label, _, element, _ in controls(shown(report(1))) if element["type"] == "button"]
    assert buttons[:3] == ["Acknowledge", "Real", "Noise"]


def test_what_people_did_is_shown_and_can_be_undone():
    message = shown(
        report(), acknowledged={"l0": Acknowledged("U2", NOW)}, labels={"l1": Labelled("U3", False)}, mutes=[MUTE]
    )
    assert f"Acknowledged by <@U2> at <!date^{NOW}^" in text_of(message)
    assert "Marked as noise by <@U3>" in text_of(message)
    assert "*search* cpu in prod muted by <@U1> until" in text_of(message)
    assert Click(Action.ACKNOWLEDGE, 7, "l0") not in clicks(message)
    assert {Click(Action.UNLABEL, 7, "l1"), Click(Action.UNMUTE, 7, "3")} <= set(clicks(message))


def test_show_all_shows_all_that_fits_and_counts_the_rest():
    assert text_of(shown(report(30), show_all=True)).count("|service-") == 30
    text = text_of(shown(report(500), show_all=True))
    assert f"{500 - text.count('service-')} more lines" in text


def test_long_links_go_before_lines_do_and_the_first_suspects_goes_last():
    text = text_of(shown(report(timeline=[line(n, link="https://p.example/" + "q" * 2500) for n in range(6)])))
    assert text.count("service-") == 6
    assert "|service-0>" in text
    assert "|service-5>" not in text


@pytest.mark.parametrize(
    ("status", "words"), [("recovered", "*Recovered* at"), ("closed", "*Closed* at"), ("stopped", "stopped* by <@U1>")]
)
def test_an_ended_incident_says_how_and_offers_no_stop(status, words):
    message = shown(report(), status=status, ended=NOW, stopped_by="U1")
    assert words in text_of(message)
    assert ("Recovered" in message["text"]) == (status == "recovered")
    assert Click(Action.STOP, 7) not in clicks(message)


def test_doubts_history_and_the_incident_page_are_shown():
    similar = Similar(NOW - 864000, "https://example.slack.com/p1", "a full disk")
    text = text_of(
        shown(report(), similar=similar, notes=["It is ambiguous."], failure="timed out", page_url="https://b/i")
    )
    for words in (
        "p1|the incident>",
        "a full disk",
        "It is ambiguous.",
        "failed: timed out",
        "<https://b/i|Incident page>",
    ):
        assert words in text


def test_confirmations_say_that_the_pager_is_untouched():
    for message in (mutes.acknowledged("cart"), mutes.muted(MUTE, NOW)):
        assert "pager is untouched" in text_of({"blocks": message.blocks})


def test_a_long_list_of_mutes_counts_what_it_leaves_out():
    message = as_sent(mutes.mute_list([MUTE] * 200, NOW))
    assert f"{200 - len(clicks(message))} more" in text_of(message)


def test_help_has_a_working_example_of_every_command():
    examples = re.findall(r"`/whatchanged(.*?)`", text_of(as_sent(replies.usage())))
    assert {type(parse(example, NOW, ZoneInfo("UTC"))) for example in examples} == set(get_args(Command)) - {Help}


def test_text_stays_text():
    assert (
        escape("<!channel> a&b\n*bold* http_requests_total")
        == "&lt;!channel&gt; a&amp;b \u2217bold\u2217 http_requests_total"
    )
    assert link("https://p.example/?q=a|b>c&d", "x") == "<https://p.example/?q=a%7Cb%3Ec&amp;d|x>"
    assert escape("a\u200cb\x1b") == "a\u200cb"
    assert link("/graph?g0.expr=up", "x") == link("javascript:alert(1)", "x") == "x"


def test_an_unknown_button_is_an_input_error():
    with pytest.raises(InputError):
        read_click({"value": "explode 1"})


def copies(lines, count):
    return [replace(line) for line in lines * count]


AWKWARD = ["", "<!channel>", "<@U9>", "<https://x.example|y>", "&", '"', "\\", "*", "\n", "\x00", "\ud800", "é", "🔥"]
texts = st.text(max_size=20) | st.builds(str.__mul__, st.sampled_from(AWKWARD), st.sampled_from([1, 90, 4000]))
urls = texts | st.builds("https://p.example/{}".format, texts) | st.just("https://p.example/" + "q" * 570)
times = st.integers(0, 2**32)
lines = st.builds(
    Line, id=texts, time=times, component=texts, text=texts, rank=st.integers(0, 9), link=urls, paged=st.booleans()
)
reports = st.builds(
    Report,
    time=times,
    headline=texts,
    reason=texts,
    paged=texts,
    suspects=st.lists(st.builds(SuspectEntry, component=texts, reason=texts, score=st.just(1.0)), max_size=1),
    timeline=st.builds(copies, st.lists(lines, max_size=4), st.sampled_from([1, 30])),
    correlations=st.lists(texts, max_size=6),
    unseen=st.lists(texts, max_size=6),
)
entries = st.builds(
    MuteEntry, id=texts, component=texts, metric=texts, user=texts, until=st.none() | times, environment=texts
)
doubts = st.builds(Doubt, texts, st.just(1), st.just(1))
states = st.builds(
    IncidentState,
    id=st.integers(0, 10**9),
    status=st.sampled_from(["open", "recovered", "closed", "stopped"]),
    stopped_by=texts,
    mutes=st.lists(entries, max_size=5),
    chart=texts,
    show_all=st.booleans(),
    page_url=urls,
    similar=st.none() | st.builds(Similar, times, urls, texts),
    cause=texts,
    notes=st.lists(texts, max_size=5),
    failure=texts,
    doubts=st.lists(doubts, max_size=3),
    asker=st.none()
    | st.builds(Asker, texts, texts, st.dictionaries(texts, texts, max_size=2), st.none(), times, times),
)


def check(message):
    assert not breaches(message.blocks)
    assert not too_long(message.blocks)
    assert 0 < len(message.text) <= 4000
    marked_up = [part for _, part in walk(message.blocks) if part.get("type") == "mrkdwn"]
    assert all(part["verbatim"] for part in marked_up)
    for text in (message.text, *(part["text"] for part in marked_up)):
        assert not re.search(r"<(?!!date\^|https://p\.example/)", text.encode().decode())


@given(reports, states)
def test_any_summary_is_within_slacks_limits_and_mentions_nobody(report, state):
    check(summary(report, state))


@given(reports, lines, entries, texts, urls)
def test_any_reply_is_within_slacks_limits_and_mentions_nobody(report, line, entry, text, url):
    for message in (
        looking(text),
        failed(text, 1),
        mutes.acknowledged(text),
        mutes.muted(entry, NOW),
        mutes.mute_list([entry] * 60, NOW),
        replies.notice(text),
        replies.answer(text, [text] * 120, [[text, "99 critical", text]] * 16),
        replies.new_suspect(report),
        replies.worse(line),
        replies.recovered(report),
        replies.pointer(url, text),
        replies.pointer(url, doubt=Doubt(text, 1, 1), stopped=True),
        replies.usage(),
    ):
        check(message)


@pytest.mark.parametrize("letter", ['"', "&", "x"])
def test_the_fullest_summary_is_within_slacks_limits(letter):
    text, url = letter * 5000, "https://p.example/" + "q" * 570
    full = report(
        timeline=[line(n, component=text, text=text) for n in range(90)], headline=text, reason=text, paged=text
    )
    entry = MuteEntry(id=1, component=text, metric=text, user=text, until=None, environment=text)
    history = {"similar": Similar(NOW, url, text), "cause": text, "page_url": url}
    state = IncidentState(id=1, show_all=True, mutes=[entry] * 9, notes=[text] * 9, failure=text, **history)
    check(summary(replace(full, correlations=[text] * 9, unseen=[text] * 9), state))


def test_the_cause_form_is_within_slacks_limits_however_many_components_changed():
    changed = report(timeline=[line(0, component="x" * 150), *map(line, range(1, 300))])
    assert not view_breaches(cause_form(1, changed, "payments", "a note"))
