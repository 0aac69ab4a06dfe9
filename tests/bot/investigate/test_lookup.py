import numpy as np
import pytest

from bot.errors import InputError, ProviderError
from bot.investigate.components import known_components
from bot.investigate.lookup import fetch_watched, find_series, match_series, no_match
from bot.providers.failure import denied
from detectors.frame import Kind, Series
from detectors.seconds import DAY, HOUR
from tests.bot.investigate.scripted import PAGE, config, key, of

SERIES = [
    Series("a", "http:p99", component="cart", kind=Kind.LATENCY),
    Series("b", "http:buckets", component="cart", kind=Kind.LATENCY, mix="le"),
]


def test_buckets_match_only_when_asked_for():
    assert match_series(SERIES, ["cart", "latency"]) == [0]
    assert match_series(SERIES, ["cart", "buckets"]) == [1]
    assert match_series(SERIES, ["cart", "latency"], buckets=True) == [0, 1]


def test_the_words_are_not_blamed_when_nothing_came_back():
    assert str(no_match([], ["cart"])) == "There is no data at that time."


def test_series_are_found_by_words(main):
    def found(words):
        return list(find_series(config(aliases={"payments": ["pay"]}), words, PAGE - HOUR, PAGE).rows)

    assert found("pay LATENCY env=prod") == [key("latency", "pay")]
    main.asked.clear()
    week = find_series(config(), "cart latency", PAGE - 7 * DAY, PAGE)
    assert (list(week.rows), week.start <= PAGE - 7 * DAY) == ([key("latency", "cart")], True)
    assert [query.template.key for query, window in main.asked if window.start < PAGE - DAY] == list(week.rows)
    assert set(found("cart")) == {key("latency", "cart"), key("widgets", "cart")}
    with pytest.raises(InputError, match=r'"latncy"\. Did you mean latency'):
        found("cart latncy")
    with pytest.raises(InputError, match="400 days"):
        find_series(config(), "cart", 0, PAGE)
    main.failures["latency"] = denied("main", "HTTP 401")
    with pytest.raises(ProviderError, match="refused"):
        found("latency")


def test_a_watch_gets_its_components_on_its_own_step(main):
    frame = fetch_watched(config(), ["cart"], [], PAGE - 120, PAGE, 60).frame
    assert (frame.step, frame.values.shape, main.scope.only) == (60, (2, 3), True)


def test_known_components_are_remembered(main):
    settings = config(aliases={"payments": ["pay"]})
    assert known_components(settings) == known_components(settings) == ["cart", "pay", "payments"]
    assert len(main.asked) == 3


def test_a_watchs_short_tick_keeps_a_slow_sources_own_step(main):
    main.stamps = "start"
    main.metrics = {"requests": [of("pay", lambda times: np.where(times % 300, np.nan, 7))]}
    frame = fetch_watched(config(), ["pay"], [], PAGE - 60, PAGE + 60, 60).frame
    assert (frame.start, frame.series[0].resolution) == (PAGE - 60, 300)
    np.testing.assert_array_equal(frame.values, [[np.nan, 7, np.nan]])
