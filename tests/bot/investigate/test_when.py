from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.errors import InputError
from bot.investigate.when import parse_past_time, parse_time

BERLIN = ZoneInfo("Europe/Berlin")


def local(text):
    return int(datetime.fromisoformat(text).replace(tzinfo=BERLIN).timestamp())


NOW = local("2025-03-14 15:00")  # a Friday


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("now", "2025-03-14 15:00"),
        ("at 14:05", "2025-03-14 14:05"),
        ("2:05pm", "2025-03-14 14:05"),
        ("3 AM", "2025-03-14 03:00"),
        ("15:01", "2025-03-14 15:01"),
        ("23:50", "2025-03-13 23:50"),
        ("Yesterday 09:00", "2025-03-13 09:00"),
        ("yesterday at 9am", "2025-03-13 09:00"),
        ("tue 09:00", "2025-03-11 09:00"),
        ("friday 16:00", "2025-03-07 16:00"),
        ("Dec 31 23:00", "2024-12-31 23:00"),
        ("13:05 UTC", "2025-03-14 14:05"),
        ("15:05 UTC+2", "2025-03-14 14:05"),
        ("14:05 CET", "2025-03-14 14:05"),
        ("08:05 -05:00", "2025-03-14 14:05"),
        ("2025-03-01 09:30", "2025-03-01 09:30"),
        ("2025-03-01T08:30:00Z", "2025-03-01 09:30"),
        ("2025-03-01T10:30:00+02:00", "2025-03-01 09:30"),
        ("13/03/2025 09:30", "2025-03-13 09:30"),
        ("05.03.2025 09:30", "2025-03-05 09:30"),
        ("20m ago", "2025-03-14 14:40"),
        ("1 hour 5 minutes ago", "2025-03-14 13:55"),
        ("now-2h", "2025-03-14 13:00"),
        (str(NOW - 60), "2025-03-14 14:59"),
        (f"{NOW - 60}000", "2025-03-14 14:59"),
    ],
)
def test_typed_times(typed, meant):
    assert parse_time(typed, NOW, BERLIN) == local(meant)


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("teatime", "write 14:05"),
        ("14", "write 14:05"),
        ("25:61", "write 14:05"),
        ("01/03/2025 09:30", "day/month or month/day"),
        ("09:30 01/03", "day/month or month/day"),
        ("13.02 14:05", "write 14:05"),
        ("14:05 CEST", "as an offset"),
        ("14:05 PST", "as an offset"),
        ("2025-03-15 09:00", "in the future"),
    ],
)
def test_what_cannot_be_known_is_not_guessed(typed, message):
    with pytest.raises(InputError, match=message):
        parse_past_time(typed, NOW, BERLIN)


@given(st.lists(st.sampled_from([*"0129:-/+. TZm", "14:05", "pm", "ago", "yesterday", "mon", "9999", "feb 29"])))
def test_any_text_gives_a_past_time_or_a_message(pieces):
    try:
        assert 0 <= parse_past_time("".join(pieces), NOW, BERLIN) <= NOW
    except InputError as error:
        assert str(error)
