"""Datadog's query text. Only its terms, `avg:metric{filter} by {tags}.modifiers()`, are read or changed."""

import re
from collections.abc import Iterable, Mapping

from bot.times import SECONDS_IN

_TERM = re.compile(
    r"\b(?P<aggregator>\w+):(?P<metric>[A-Za-z][\w.]*)\{(?P<filter>[^{}]*)\}"
    r"(?:\s*by\s*\{(?P<by>[^{}]*)\})?(?P<modifiers>(?:\.\w+\([^()]*\))*)"
)
_MONITOR = re.compile(r"(?P<outer>.*?)last_(?P<count>\d{1,4})(?P<unit>[mhdw])\)(?:,\s*\w+\))?\s*:\s*(?P<rest>.+)", re.S)
_BOOLEAN = re.compile(r"\b(?:AND|OR|IN|NOT)\b")
_PLAIN = re.compile(r"[\w.:/-]+")
"""All that Datadog allows in a tag. There is no escaping, so anything else is never put in a query."""


def is_plain(text: str) -> bool:
    return bool(_PLAIN.fullmatch(text))


def terms(text: str) -> list[re.Match[str]]:
    return list(_TERM.finditer(text))


def is_count(text: str) -> bool:
    """Whether the query is a bare count, which grows with the step. A ratio of two is not, nor a rate."""
    found = terms(text)
    divided = re.search(r"/|per_(second|minute|hour)", _TERM.sub("", text))
    return bool(found) and not divided and all(".as_count()" in term["modifiers"] for term in found)


def with_rollup(text: str, step: int) -> str:
    """
    >>> with_rollup("sum:a{*}.as_count() / p99:b{*} + avg:c{*}.rollup(max, 300)", 60)
    'sum:a{*}.as_count().rollup(sum, 60) / p99:b{*}.rollup(60) + avg:c{*}.rollup(max, 300)'
    """

    def add(term: re.Match[str]) -> str:
        if ".rollup(" in term["modifiers"]:
            return term[0]
        # Without an aggregator a gauge is averaged; a distribution takes none.
        summed = ".as_count()" in term["modifiers"] and term["aggregator"] == "sum"
        return f"{term[0]}.rollup({'sum, ' if summed else ''}{step})"

    return _TERM.sub(add, text)


def filtered(text: str, labels: Mapping[str, str]) -> str:
    """
    >>> filtered("avg:load{*} by {host}", {"host": "a", "odd": "x}y"})
    'avg:load{host:a} by {host}'
    """

    def narrow(term: re.Match[str]) -> str:
        old = term["filter"].strip()
        tags = [tag for tag in (f"{key}:{labels[key]}" for key in _groups(term) if key in labels) if is_plain(tag)]
        # Commas cannot be mixed with AND, OR and IN.
        new = " AND ".join([f"({old})", *tags]) if _BOOLEAN.search(old) else ",".join([old, *tags]).removeprefix("*,")
        return _term(term, new, _groups(term))

    return _TERM.sub(narrow, text)


def grouped(text: str, tag: str) -> str:
    return _TERM.sub(lambda term: _term(term, term["filter"], [*_groups(term), tag]), text)


def read_monitor(text: str) -> tuple[str, int, str] | None:
    """A metric monitor's aggregation over time, its range in seconds, and its condition.

    >>> read_monitor("avg(last_5m):avg:load{*} > 2")
    ('avg', 300, 'avg:load{*} > 2')
    """
    found = _MONITOR.fullmatch(text.strip())
    if not found or not terms(found["rest"]):
        return None
    return found["outer"].partition("(")[0], int(found["count"]) * SECONDS_IN[found["unit"]], found["rest"]


def _groups(term: re.Match[str]) -> list[str]:
    return [tag.strip() for tag in (term["by"] or "").split(",") if tag.strip()]


def _term(term: re.Match[str], tags: str, groups: Iterable[str]) -> str:
    by = ",".join(dict.fromkeys(groups))
    return f"{term['aggregator']}:{term['metric']}{{{tags}}}{f' by {{{by}}}' if by else ''}{term['modifiers']}"
