import html
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.errors import InputError
from bot.slack import commands
from bot.slack.commands import Event, Export, Graph, Health, Help, Investigate, Map, Mute, Mutes, Unmute, Why

BERLIN = ZoneInfo("Europe/Berlin")


def at(hour, minute, day=4):
    return int(datetime(2026, 3, day, hour, minute, tzinfo=BERLIN).timestamp())


NOW = at(15, 0)


def parse(text):
    return commands.parse(text, NOW, BERLIN)


@pytest.mark.parametrize(
    ("text", "command"),
    [
        ("", Investigate()),
        ("<@U0BOT> what changed?", Investigate()),
        ("checkout 30m env=prod", Investigate(component="checkout", lookback=1800, labels={"env": "prod"})),
        ("What changed in cart since 14:05?", Investigate(component="cart", lookback=55 * 60)),
        ("cart last hour?", Investigate(component="cart", lookback=3600)),
        ("health?", Health()),
        ("last 2 hours", Investigate(lookback=7200)),
        ("checkout at 14:05", Investigate(component="checkout", at=at(14, 5))),
        ("at 2:05 pm checkout 30m", Investigate(component="checkout", at=at(14, 5), lookback=1800)),
        ("at 14:05 30m", Investigate(at=at(14, 5), lookback=1800)),
        ("at 14:05 ad", Investigate(component="ad", at=at(14, 5))),
        ("at 13:05 UTC", Investigate(at=at(14, 5))),
        ("cart yesterday 14:05", Investigate(component="cart", at=at(14, 5, day=3))),
        ("at 23:50", Investigate(at=at(23, 50, day=3))),
        ("20 min ago", Investigate(at=at(14, 40))),
        ("\N{EM DASH}at 14:05 \N{EM DASH}env=prod", Investigate(at=at(14, 5), labels={"env": "prod"})),
        ("team=\u201cR&amp;D east\u201d", Investigate(labels={"team": "R&D east"})),
        ("<http://api.shop.io|api.shop.io>", Investigate(component="api.shop.io")),
        ("host=<http://db.shop.io|db.shop.io>", Investigate(labels={"host": "db.shop.io"})),
        ("`checkout 30m`", Investigate(component="checkout", lookback=1800)),
        ("*checkout*", Investigate(component="checkout")),
        ('"health"', Investigate(component="health")),
        ("investigate map", Investigate(component="map")),
        ("helth", Investigate(component="helth", resembles="health")),
        ("WHY checkout errors?", Why(words=("checkout", "errors"))),
        ("graph cart \u2018p99 latency\u2019\u00a02h", Graph(words=("cart", "p99 latency"), lookback=7200)),
        ("map", Map()),
        ("health cart", Health(component="cart")),
        ("mute cart p99 latency", Mute(component="cart", metric="p99 latency", seconds=3600)),
        (
            "mute cart cpu for 1 day env=prod",
            Mute(component="cart", metric="cpu", seconds=86400, labels={"env": "prod"}),
        ),
        ("mute cart cpu until retrained", Mute(component="cart", metric="cpu", seconds=None)),
        ("unmute cart", Unmute(component="cart")),
        ("mutes", Mutes()),
        ("event cart raised timeout=5s for 1h", Event(component="cart", text="raised timeout=5s for 1h", at=NOW)),
        ("event cart flag at 50% at 14:05", Event(component="cart", text="flag at 50%", at=at(14, 5))),
        ("event db it's up 5m ago env=prod", Event(component="db", text="it's up", at=at(14, 55), environment="prod")),
        ("event lb env=a to env=b", Event(component="lb", text="env=a to env=b", at=NOW)),
        ("`event env=prod db up`", Event(component="db", text="up", at=NOW, environment="prod")),
        ("export", Export()),
        ("export #12", Export(incident=12)),
        ("\N{EM DASH}help", Help()),
    ],
)
def test_what_people_type(text, command):
    assert parse(text) == command


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("mtue cart cpu", "Did you mean mute"),
        ("grpah cart cpu", "Did you mean graph"),
        ("cart checkout", "cannot place checkout"),
        ("why", "Which metric"),
        ("mute cart", "one of its metrics"),
        ("mute cart cpu 5", "one duration"),
        ("mute cart cpu until friday", "one duration"),
        ("mute cart cpu 1.5h", "whole units"),
        ("mute cart cpu 0m", "longer than zero"),
        ("mute cart cpu 90d", "30 days at most"),
        ("cart 8d", "7 days at most"),
        ("at", "Give a time"),
        ("at 25:99", "as a time"),
        ("at 2030-01-01 10:00", "future"),
        ("env=a env=b", "twice"),
        ("env=", "no value"),
        ("env!=prod", "not queries"),
        ('graph up{job="x"}', "not queries"),
        ("graph rate(x[5m])", "not queries"),
        ("graph \u201cp99 latency", "never closed"),
        ("event cart", "say what was done"),
        ("export all", "number"),
        ("x" * 1001, "may have 1,000"),
    ],
)
def test_mistakes_get_advice(text, advice):
    with pytest.raises(InputError, match=advice):
        parse(text)


PIECES = [
    *commands.SUBCOMMANDS,
    "at",
    "ago",
    "since",
    "last",
    "hour",
    "for",
    "until",
    "retrained",
    "14:05",
    "2026-03-04",
    "30m",
    "9" * 12,
    "env=",
]
PIECES += ['"', "`", "\u201c", "<", ">", "|", "&amp;", "<!channel>", "yesterday", "pm", "+99:00", "\u0663", "\u00b2"]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=6), max_size=7), st.sampled_from([" ", ""]))
def test_any_text_is_a_command_within_limits_or_gets_advice(pieces, glue):
    try:
        command = parse(glue.join(pieces))
    except InputError as error:
        assert str(error)
    else:
        assert (getattr(command, "at", None) or NOW) <= NOW
        assert (getattr(command, "lookback", None) or 0) <= commands.LONGEST_WINDOW


@given(st.permutations(["cart", "30m", "at 14:05", "env=prod"]))
def test_the_order_of_arguments_does_not_matter(parts):
    assert parse(" ".join(parts)) == Investigate(component="cart", lookback=1800, at=at(14, 5), labels={"env": "prod"})


names = st.text("ab \u00e9\u65e5=<&>{}$\\*", min_size=1, max_size=12)
notes = st.lists(st.text("xy=\"'`\u201c\u2014<&>{}", min_size=1, max_size=8), min_size=1, max_size=5).map(" ".join)


@given(names, names, notes)
def test_quoted_names_and_an_events_text_come_through_as_typed(name, value, note):
    def sent(text):
        return parse(html.escape(text, quote=False))

    assert sent(f'why "{name}" errors zone="{value}"') == Why(words=(name, "errors"), labels={"zone": value})
    assert sent(f'event "{name}" {note} at 14:05') == Event(component=name, text=note, at=at(14, 5))
