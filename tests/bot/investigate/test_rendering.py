import re
from datetime import UTC
from zoneinfo import ZoneInfo

import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace

from bot.investigate.markdown import escape, postmortem, render_markdown
from bot.investigate.terminal import render_text
from detectors.results import Suspect
from tests.bot.investigate.scenes import NOW, finding, key, report_of


def blaming(name, **options):
    return report_of([finding(name)], [Suspect(name, 1)], **options)


def test_text_is_in_the_readers_time_zone_and_says_what_was_not_seen():
    styled = render_text(blaming("payments", failures=["Datadog did not answer"]), ZoneInfo("Asia/Tokyo"))
    text = re.sub(r"\x1b\[\d+m", "", styled)
    assert "\n20:51  payments  p99 latency 120 ms → 2.4 s (20x)\n" in text
    assert text.endswith("4,812 series checked · 1 changed · Datadog did not answer · data to 2025-03-14 20:58 JST")


def test_text_hides_all_but_six_lines_unless_asked():
    report = report_of([finding(name) for name in "abcdefgh"], [Suspect("a", 1)])
    assert "and 2 more lines (--all)" in render_text(report, UTC)
    assert render_text(report, UTC, everything=True).count("p99 latency") == 8


@pytest.mark.parametrize("render", [render_text, render_markdown])
def test_a_label_cannot_send_codes_to_the_terminal(render):
    assert "\x07" not in render(blaming("a\x1b]0;title\x07"), UTC)


def test_names_stay_text_in_markdown():
    name = "1. <b>x</b> | [a](b) ![c](d) *e* _f_ `g` &amp; snake_case"
    report = blaming(name, links={key(name): "https://prom.example/graph?q=rate(x[5m]) | y"})
    html = MarkdownIt().enable("table").render(render_markdown(report, UTC))
    assert "<td>1. &lt;b&gt;x&lt;/b&gt; | [a](b) ![c](d) *e* _f_ `g` &amp;amp; snake_case</td>" in html
    assert html.count("<a ") == 1
    assert 'href="https://prom.example/graph?q=rate%28x%5B5m%5D%29%20%7C%20y"' in html


def test_only_web_links_are_links():
    assert "](" not in render_markdown(blaming("a", links={key("a"): "file:///notes"}), UTC)


def test_the_postmortem_has_every_verdict_and_outlives_a_quiet_ending():
    first, second = blaming("cart"), blaming("payments")
    posted = [first, first, second, replace(second, recovered=True), report_of()]
    text = postmortem([replace(report, time=NOW + 60 * n) for n, report in enumerate(posted)], UTC)
    assert text.startswith("# Look first at payments")
    assert [row.split(" | ")[:2] for row in text.splitlines()[-4:]] == [
        ["| 11:58", "Look first at cart (high confidence)"],
        ["| 12:00", "Look first at payments (high confidence)"],
        ["| 12:01", "Recovered. Look first at payments (high confidence)"],
        ["| 12:02", "Nothing unusual"],
    ]


def test_a_decimal_is_not_escaped_as_if_it_began_a_list():
    assert (escape("0.98 → 9"), escape("1. first")) == ("0.98 → 9", "1\\. first")
