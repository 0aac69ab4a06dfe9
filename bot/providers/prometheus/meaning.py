"""What an expression measures, from its shape and the names in it."""

from dataclasses import replace

import promql_parser as ast

from bot.providers.prometheus import labels, promql
from bot.providers.prometheus.signals import is_timed, percentile_name, rate_unit, recorded_range
from bot.providers.series import guessed
from detectors.frame import Bad, Kind, Series

_STATES = ("kube_pod_", "kube_node_", "kube_job_", "kube_deployment_", "kube_statefulset_", "kube_daemonset_")
_RESCALED = {("ratio", "*", 100.0): "percent", ("s", "*", 1000.0): "ms", ("ms", "/", 1000.0): "s"}


def unwrapped(expression: ast.Expr) -> ast.Expr:
    while isinstance(expression, ast.ParenExpr):
        expression = expression.expr
    return expression


def meaning_of(expression: ast.Expr) -> Series:
    """A series with only its kind, direction, unit, title and window filled in."""
    recorded = (recorded_range(promql.metric_name(vector)) for vector in promql.selectors(expression))
    return replace(_meaning(expression), window=max(promql.longest_range(expression), *recorded, 0))


def _meaning(expression: ast.Expr) -> Series:
    node = unwrapped(expression)
    if isinstance(node, ast.BinaryExpr):
        return _of_binary(node)
    if isinstance(node, ast.AggregateExpr):
        inner = _meaning(node.expr)
        # What is counted has usually been filtered, as in `count(up == 0)`, so its title no longer holds.
        return replace(inner, unit="", title="") if str(node.op).startswith("count") else inner
    if isinstance(node, ast.Call):
        return _of_call(node)
    if isinstance(node, ast.SubqueryExpr | ast.UnaryExpr):
        return _meaning(node.expr)
    vectors = promql.selectors(node)
    return _of_selector(vectors[0]) if vectors else Series("", "")


def _of_selector(vector: ast.VectorSelector) -> Series:
    metric = promql.metric_name(vector)
    meaning = replace(guessed(metric), generic=False)
    if _selects_failures(vector) or "burnrate" in metric:
        return replace(
            meaning, kind=Kind.ERRORS, bad=Bad.UP, unit="ratio" if "burnrate" in metric else "", title="errors"
        )
    if metric == "up" or metric.endswith("_up"):
        return replace(meaning, kind=Kind.ERRORS, bad=Bad.DOWN, title="targets up" if metric == "up" else metric)
    if metric.startswith(_STATES) and "resource" not in metric:
        said = promql.equalities(vector)
        return replace(meaning, kind=Kind.ERRORS, unit="", title=said.get("reason") or said.get("condition", ""))
    return meaning


def _selects_failures(vector: ast.VectorSelector) -> bool:
    for each in vector.matchers.matchers:
        if each.name in labels.FAILED:
            negated = each.op in (ast.MatchOp.NotEqual, ast.MatchOp.NotRe)
            failing = each.value.lstrip("^([").startswith(("4", "5")) or labels.failed({each.name: each.value})
            return failing != negated
    return False


def _of_call(call: ast.Call) -> Series:
    measured = [argument for argument in call.args if promql.selectors(argument)]
    inner = _meaning(measured[0]) if measured else Series("", "")
    if call.func.name == "histogram_quantile":
        family = guessed(inner.name.replace("_bucket", ""))
        share = unwrapped(call.args[0])
        percentile = percentile_name(share.val) if isinstance(share, ast.NumberLiteral) else "percentile"
        if is_timed(family):
            return replace(inner, kind=Kind.LATENCY, bad=Bad.UP, unit=family.unit, title=f"{percentile} latency")
        return replace(inner, unit=family.unit)
    if call.func.name in ("rate", "irate"):
        return replace(inner, unit="/s" if inner.kind == Kind.ERRORS else rate_unit(inner.name, inner.unit))
    return replace(inner, unit="") if call.func.name in ("changes", "resets", "count_over_time") else inner


def _of_binary(node: ast.BinaryExpr) -> Series:
    left, right, operator = unwrapped(node.lhs), unwrapped(node.rhs), str(node.op)
    if isinstance(left, ast.NumberLiteral):
        meaning = _meaning(right)
        return _complement(meaning, left.val) if operator == "-" else _rescaled(meaning, operator, left.val)
    if isinstance(right, ast.NumberLiteral):
        return _rescaled(_meaning(left), operator, right.val)
    if operator != "/":
        return _meaning(left)
    if isinstance(left, ast.BinaryExpr) and isinstance(left.lhs, ast.NumberLiteral):  # 100 * a / b
        return _rescaled(_quotient(left.rhs, right), str(left.op), left.lhs.val)
    return _quotient(left, right)


def _rescaled(meaning: Series, operator: str, number: float) -> Series:
    if operator not in ("*", "/"):
        return meaning
    return replace(meaning, unit=_RESCALED.get((meaning.unit, operator, number), ""))


def _complement(meaning: Series, whole: float) -> Series:
    """The whole, less the share that succeeded or is free."""
    flipped = {Bad.UP: Bad.DOWN, Bad.DOWN: Bad.UP}.get(meaning.bad, meaning.bad)
    unit = {1.0: "ratio", 100.0: "percent"}.get(whole, meaning.unit)
    titles = {"node_cpu_seconds_total": "CPU busy", "node_memory_MemAvailable_bytes": "memory used"}
    title = "errors" if meaning.kind == Kind.ERRORS and flipped == Bad.UP else titles.get(meaning.name, "")
    return replace(meaning, bad=flipped, unit=unit, title=title)


def _quotient(above: ast.Expr, below: ast.Expr) -> Series:
    meaning = _meaning(above)
    if meaning.name.endswith("_sum") and _meaning(below).name.endswith("_count"):
        family = guessed(meaning.name.removesuffix("_sum"))
        title = "mean latency" if family.kind == Kind.LATENCY else ""
        return replace(meaning, kind=family.kind, bad=family.bad, unit=family.unit, title=title)
    if meaning.kind == Kind.ERRORS and meaning.bad == Bad.UP:
        return replace(meaning, unit="ratio", title="errors")
    if any(each.name in labels.FAILED for vector in promql.selectors(above) for each in vector.matchers.matchers):
        return replace(meaning, kind=Kind.ERRORS, bad=Bad.DOWN, unit="ratio", title="success rate")
    return replace(meaning, unit="ratio")
