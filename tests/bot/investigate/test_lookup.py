from bot.investigate.lookup import match_series, no_match
from detectors.frame import Kind, Series

SERIES = [
    Series("a", "http:p99", component="cart", kind=Kind.LATENCY),
    Series("b", "http:buckets", component="cart", kind=Kind.LATENCY, mix="le"),
]


def test_buckets_match_only_when_asked_for():
    assert match_series(SERIES, "cart latency") == [0]
    assert match_series(SERIES, "cart buckets") == [1]
    assert match_series(SERIES, "cart latency", buckets=True) == [0, 1]


def test_the_words_are_not_blamed_when_nothing_came_back():
    assert str(no_match([], ["cart"])) == "There is no data at that time."
