"""Takes the threshold off an alert rule's expression, leaving the signal that it watches."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace

import promql_parser as ast

from bot.providers.prometheus import promql
from bot.providers.prometheus.meaning import meaning_of, unwrapped
from detectors.frame import Kind

COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
}
_MIRRORED = {">": "<", ">=": "<=", "<": ">", "<=": ">=", "==": "==", "!=": "!="}
_ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": operator.pow,
}


@dataclass(frozen=True)
class Condition:
    signal: ast.Expr
    comparison: str = ""
    threshold: float | None = None
    absence: bool = False
    """The rule fires when the signal has no series."""

    def holds(self, value: float) -> bool:
        return self.threshold is None or COMPARISONS[self.comparison](value, self.threshold)


def conditions(expression: ast.Expr) -> list[Condition]:
    """One for each way in which the rule can fire.

    >>> [(c.signal.prettify(), c.comparison, c.threshold) for c in conditions(ast.parse("a > 2 * 3 unless b or 1 > c"))]
    [('a', '>', 6.0), ('c', '<', 1.0)]
    """
    node = unwrapped(expression)
    if isinstance(node, ast.Call) and node.func.name in ("absent", "absent_over_time"):
        inner = node.args[0].prettify()
        present = inner if node.func.name == "absent" else f"last_over_time({inner})"
        return [Condition(ast.parse(f"count({present})"), "==", 0, absence=True)]
    if isinstance(node, ast.AggregateExpr) and str(node.op) in ("max", "min") and _is_filter(node.expr):
        return [replace(each, signal=promql.regrouped(node, each.signal)) for each in conditions(node.expr)]
    if isinstance(node, ast.AggregateExpr) and str(node.op) in ("topk", "bottomk") and _is_filter(node.expr):
        return conditions(node.expr)  # it only limits the number of alerts
    if not isinstance(node, ast.BinaryExpr):
        return [Condition(node)]
    match str(node.op):
        case "or":
            return conditions(node.lhs) + conditions(node.rhs)
        case "unless" if _has_gone(node):
            return [Condition(ast.parse(f"count without () ({node.prettify()})"), ">", 0)]
        case "unless":
            return conditions(node.lhs)
        case "and":
            return _of_both(conditions(node.lhs), conditions(node.rhs))
        case "*" if node.modifier and node.modifier.matching and _is_filter(node.lhs):
            return conditions(node.lhs)  # the other side only lends its labels
        case comparison if _is_filter(node):
            return _of_comparison(node, comparison)
    return [Condition(node)]


def from_zero(signal: ast.Expr) -> ast.Expr:
    """Makes each ratio 0, and not absent, while its counter of errors does not exist yet."""

    def filled(node: ast.Expr) -> ast.Expr | None:
        if not isinstance(node, ast.BinaryExpr) or str(node.op) != "/" or _matching(node):
            return None
        if not all(isinstance(unwrapped(side), ast.AggregateExpr) for side in (node.lhs, node.rhs)):
            return None
        if any(str(inner.op) == "/" for inner in promql.nodes(node.rhs, ast.BinaryExpr)):
            return None
        above, below = node.lhs.prettify(), node.rhs.prettify()
        return ast.parse(f"({above} or 0 * {below}) / {below}")

    return ast.transform(signal, post_visit=filled)


def _is_filter(expression: ast.Expr) -> bool:
    node = unwrapped(expression)
    if not isinstance(node, ast.BinaryExpr):
        return False
    return str(node.op) in COMPARISONS and not (node.modifier and node.modifier.return_bool)


def _has_gone(node: ast.BinaryExpr) -> bool:
    """`up offset 10m unless up` fires for what was there and is no more: its left side alone never moves."""
    earlier, now = unwrapped(node.lhs), unwrapped(node.rhs)
    return isinstance(earlier, ast.VectorSelector) and bool(earlier.offset) and isinstance(now, ast.VectorSelector)


def _of_both(left: list[Condition], right: list[Condition]) -> list[Condition]:
    """The left side gives an alert its value, and the right is a guard, with three exceptions."""
    first, second = left[0], right[0]
    if second.threshold is None or second.absence:
        return left
    # A burn rate: the same threshold over a long and a short window. The short one shows the onset and the recovery.
    if (first.comparison, first.threshold) == (second.comparison, second.threshold):
        windows = [meaning_of(each.signal).window for each in (first, second)]
        return right if 0 < windows[1] < windows[0] else left
    # Enough traffic to judge by is a guard, on whichever side it stands.
    kinds = [meaning_of(each.signal).kind for each in (first, second)]
    if kinds[0] == Kind.TRAFFIC and first.comparison in (">", ">=") and kinds[1] in (Kind.ERRORS, Kind.LATENCY):
        return right
    only_exists = first.threshold is None or (first.comparison, first.threshold) == (">", 0)
    metrics = [promql.metric_name(vector) for vector in promql.selectors(first.signal)]
    return right if only_exists and all(metric.endswith(("_count", "_info")) for metric in metrics) else left


def _of_comparison(node: ast.BinaryExpr, comparison: str) -> list[Condition]:
    for signal, other, written in ((node.lhs, node.rhs, comparison), (node.rhs, node.lhs, _MIRRORED[comparison])):
        if (threshold := _constant(other)) is not None:
            # `x > 0.9 < 1` and `(x unless y) == 1` have the signal further in.
            inner = conditions(signal) if not _has_default(signal) else [Condition(unwrapped(signal))]
            return [each if each.comparison else Condition(each.signal, written, threshold) for each in inner]
    scaled = unwrapped(node.rhs)
    if isinstance(scaled, ast.BinaryExpr) and str(scaled.op) == "*":  # errors > 0.01 * requests
        for factor, whole in ((scaled.lhs, scaled.rhs), (scaled.rhs, scaled.lhs)):
            if (share := _constant(factor)) is not None:
                return [Condition(_joined(node, "/", whole), comparison, share)]
    # Two vectors, such as replicas wanted and replicas ready: their difference is compared with zero.
    return [Condition(_joined(node, "-", node.rhs), comparison, 0)]


def _joined(comparison: ast.BinaryExpr, operation: str, right: ast.Expr) -> ast.Expr:
    return ast.parse(f"({comparison.lhs.prettify()}) {operation} {_matching(comparison)} ({right.prettify()})")


def _has_default(signal: ast.Expr) -> bool:
    """`(x or vector(0)) > 1` is one signal, and not two conditions."""
    node = unwrapped(signal)
    return isinstance(node, ast.BinaryExpr) and str(node.op) == "or"


def _constant(expression: ast.Expr) -> float | None:
    node = unwrapped(expression)
    if isinstance(node, ast.NumberLiteral):
        return node.val
    if isinstance(node, ast.UnaryExpr):
        value = _constant(node.expr)
        return None if value is None else -value
    if isinstance(node, ast.BinaryExpr) and str(node.op) in _ARITHMETIC:
        left, right = _constant(node.lhs), _constant(node.rhs)
        if left is not None and right:
            return _ARITHMETIC[str(node.op)](left, right)
    return None


def _matching(node: ast.BinaryExpr) -> str:
    modifier = node.modifier
    if not modifier or not modifier.matching:
        return ""
    word = "on" if modifier.matching.type == ast.LabelModifierType.Include else "ignoring"
    text = f"{word} ({promql.label_list(modifier.matching.labels)})"
    for cardinality, side in (
        (ast.VectorMatchCardinality.ManyToOne, "left"),
        (ast.VectorMatchCardinality.OneToMany, "right"),
    ):
        if modifier.card == cardinality:
            text += f" group_{side} ({promql.label_list(modifier.group_labels or ())})"
    return text
