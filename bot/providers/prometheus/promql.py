"""Writing and rewriting PromQL. Expressions go through the parser, and label values are always quoted."""

import json
import re
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from datetime import timedelta
from functools import lru_cache
from typing import TypeVar

import promql_parser as ast

Node = TypeVar("Node", bound=ast.Expr)

PART = "part__"
"""The label that tells apart the expressions sent in one request."""
RANGE = "$range"
"""Stands for the range that suits the step and the scrape interval."""

_SLOT = 'where__="here"'
_PLAIN_LABEL = re.compile(r"[a-zA-Z_][a-zA-Z0-9_]*")
# A name of one word may be a keyword, such as `offset` or `nan`.
_PLAIN_METRIC = re.compile(r"up|ALERTS|[a-zA-Z][a-zA-Z0-9]*[_:][a-zA-Z0-9_:]*")
_REGEX_ESCAPES = str.maketrans({special: f"\\{special}" for special in r"\.+*?()|[]{}^$"})
_OPERATORS = (
    (ast.MatchOp.Equal, "="),
    (ast.MatchOp.NotEqual, "!="),
    (ast.MatchOp.Re, "=~"),
    (ast.MatchOp.NotRe, "!~"),
)
_ACROSS_SERIES = {"topk", "bottomk", "limitk", "limit_ratio", "count_values", "scalar", "absent", "absent_over_time"}

quote: Callable[[str], str] = json.JSONEncoder(ensure_ascii=False).encode


@lru_cache(maxsize=4096)
def label(name: str) -> str:
    """Prometheus 3 allows any name, in quotes."""
    return name if _PLAIN_LABEL.fullmatch(name) else quote(name)


def label_list(names: Iterable[str]) -> str:
    return ", ".join(map(label, names))


def matcher(name: str, operator: str, value: str) -> str:
    return f"{label(name)}{operator}{quote(value)}"


def any_of(values: Iterable[str]) -> str:
    r"""A regular expression for exactly these values.

    >>> print(any_of(["a.b", "c|d"]))
    a\.b|c\|d
    """
    return "|".join(value.translate(_REGEX_ESCAPES) for value in values)


def equal_to(labels: Mapping[str, str]) -> list[str]:
    return [matcher(name, "=", value) for name, value in labels.items()]


def where_carried(labels: Mapping[str, str]) -> list[str]:
    """Matchers that let through the series which lack the label."""
    return [matcher(name, "=~", any_of([value, ""])) for name, value in sorted(labels.items())]


def selector(name: str, matchers: Sequence[str] = ()) -> str:
    if name and not _PLAIN_METRIC.fullmatch(name):
        name, matchers = "", [matcher("__name__", "=", name), *matchers]
    return f"{name}{{{', '.join(matchers)}}}" if matchers else name


def any_metric(names: Iterable[str], matchers: Sequence[str] = ()) -> str:
    return selector("", [matcher("__name__", "=~", any_of(names)), *matchers])


def tagged(expressions: Mapping[str, str]) -> str:
    """One expression for several, whose rows carry their key in the `PART` label."""
    tags = {quote(tag.replace("$", "$$")): text for tag, text in expressions.items()}
    return either([f'label_replace({text}, "{PART}", {tag}, "", "")' for tag, text in tags.items()])


def either(expressions: Sequence[str]) -> str:
    """Joined as a balanced tree, since each `or` copies everything to its left."""
    if len(expressions) == 1:
        return expressions[0]
    half = len(expressions) // 2
    return f"({either(expressions[:half])} or {either(expressions[half:])})"


def nodes(expression: ast.Expr, kind: type[Node]) -> list[Node]:
    found: list[ast.Expr] = []
    ast.walk(expression, found.append)
    return [node for node in found if isinstance(node, kind)]


def selectors(expression: ast.Expr) -> list[ast.VectorSelector]:
    return nodes(expression, ast.VectorSelector)


def metric_name(vector: ast.VectorSelector) -> str:
    return vector.name or equalities(vector).get("__name__", "")


def equalities(vector: ast.VectorSelector) -> dict[str, str]:
    return {each.name: each.value for each in vector.matchers.matchers if each.op == ast.MatchOp.Equal}


def matchers_of(vector: ast.VectorSelector, without: Container[str] = ()) -> list[str]:
    return [
        matcher(each.name, next(text for operator, text in _OPERATORS if operator == each.op), each.value)
        for each in vector.matchers.matchers
        if each.name not in without and not (each.name == "__name__" and each.op == ast.MatchOp.Equal)
    ]


def longest_range(expression: ast.Expr) -> int:
    ranges = [node.range for node in nodes(expression, ast.MatrixSelector)]
    ranges += [node.range for node in nodes(expression, ast.SubqueryExpr) if node.range]
    return int(max(ranges, default=timedelta()).total_seconds())


def add_matchers(text: str, matchers: Sequence[str]) -> str:
    """Add the matchers to every selector.

    >>> print(add_matchers('rate(a_total{b="c"}[1m] offset 1h) / up', ['job="x"']))
    rate(a_total{b="c",job="x"}[1m] offset 1h) / up{job="x"}
    """
    return ",".join(matchers).join(_around_slots(text)) if matchers else text


def select(text: str, labels: Mapping[str, str]) -> str:
    """Only the expression's rows that have these labels, scanning as little as is sure to give the same values."""
    passing = passing_through(ast.parse(text), labels)
    narrowed = add_matchers(text, where_carried(passing))
    return narrowed if len(passing) == len(labels) else only(narrowed, labels)


def only(text: str, labels: Mapping[str, str]) -> str:
    """PromQL has no filter for results, but `absent` makes a row of any labels to match them with."""
    if not labels:
        return text
    row = selector("no_such_metric", equal_to(labels))
    return f"({text}) and on ({label_list(labels)}) absent({row})"


def regrouped(aggregate: ast.AggregateExpr, inner: ast.Expr, keep: Sequence[str] = ()) -> ast.Expr:
    """The same aggregation of another expression, which also keeps these labels."""
    modifier = aggregate.modifier
    listed = modifier.labels if modifier else ()
    if modifier and modifier.type == ast.AggModifierType.Without:
        clause = f"without ({label_list(name for name in listed if name not in keep)})"
    else:
        clause = f"by ({label_list(dict.fromkeys([*listed, *keep]))})"
    return ast.parse(f"{aggregate.op} {clause} ({inner.prettify()})")


def passing_through(expression: ast.Expr, labels: Mapping[str, str]) -> dict[str, str]:
    """The labels that reach the result from every selector unchanged, and never mix rows on the way."""
    passing = set(labels)
    for node in nodes(expression, ast.Expr):
        if isinstance(node, ast.AggregateExpr):
            kept = node.modifier is None or node.modifier.type == ast.AggModifierType.By
            listed = set(node.modifier.labels if node.modifier else ())
            passing = passing & listed if kept else passing - listed
            if str(node.op) in _ACROSS_SERIES and not kept:
                return {}
        elif isinstance(node, ast.BinaryExpr) and node.modifier and (matching := node.modifier.matching):
            kept = matching.type == ast.LabelModifierType.Include
            passing = passing & set(matching.labels) if kept else passing - set(matching.labels)
        elif isinstance(node, ast.Call) and node.func.name in _ACROSS_SERIES:
            return {}
        elif isinstance(node, ast.Call) and node.func.name in ("label_replace", "label_join"):
            passing.discard(node.args[1].val)
    return {name: value for name, value in labels.items() if name in passing}


@lru_cache(maxsize=4096)
def _around_slots(text: str) -> list[str]:
    """Parsed once, then filled in for each of thousands of series."""

    def with_slot(vector: ast.Expr) -> ast.Expr | None:
        if not isinstance(vector, ast.VectorSelector):
            return None
        written = selector(metric_name(vector), [*matchers_of(vector), _SLOT])
        if vector.at:
            edge = "start()" if vector.at.type == ast.AtModifierType.Start else "end()"
            written += f" @ {vector.at.at.timestamp() if vector.at.at else edge}"
        if vector.offset:
            written += f" offset {int(vector.offset.total_seconds())}s"
        return ast.parse(written)

    # In a label's value the slot's quotes would be escaped, so only real slots match.
    return ast.transform(ast.parse(text), post_visit=with_slot).prettify().split(_SLOT)
