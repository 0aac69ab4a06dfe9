"""Splits a rolled-up series by the labels that it was rolled up over, to find which value the symptom follows."""

from dataclasses import replace

import promql_parser as ast

from bot.providers.prometheus import labels, promql
from bot.providers.prometheus.api import Api
from bot.providers.prometheus.direct import Split, parsed
from bot.providers.prometheus.signals import scans
from bot.providers.protocol import Query, Window
from detectors.frame import Bad, Kind, Series

MAX_LABELS = 6
"""Each costs up to two queries."""
_FIRST = (*labels.VERSION, "destination_version", *labels.PLACE, *labels.POD, "instance", "node")
_SAYS_NOTHING = {*labels.ENVIRONMENT, *labels.NAMESPACE, *labels.SERVICE, *labels.EXPORTED, "le", "quantile"}


def breakdowns(api: Api, query: str, series: Series, window: Window, allowance: int) -> list[Query]:
    """By the most telling label, and by as many more as `allowance` scanned series pay for."""
    expression = parsed(query)
    if isinstance(expression, ast.BinaryExpr) and str(expression.op) == "or":  # the zero for when there is nothing
        query = expression.lhs.prettify()
        expression = ast.parse(query)
    vectors = promql.selectors(expression) if expression else []
    aggregates = promql.nodes(expression, ast.AggregateExpr) if expression else []
    if not (expression and vectors and aggregates) or series.mix:
        return []
    selectors = [selector for _, selector in scans(query)]
    carried = set(api.label_names(window.start, window.end, selectors[:1]))
    if carried.intersection(labels.POD):
        carried.discard("instance")  # the pod's address, or that of whoever reported on it
    if series.kind == Kind.ERRORS:
        carried -= labels.FAILED.keys()  # that errors follow the status 500 is no news
    # The signal that paged is held to the alert's labels by matchers of the form `=~"value|"`.
    fixed = {
        each.name for each in vectors[0].matchers.matchers if each.op == ast.MatchOp.Equal or each.value.endswith("|")
    }
    free = carried - _SAYS_NOTHING - series.labels.keys() - fixed
    rest = sorted(name for name in free.difference(_FIRST) if not labels.is_incidental(name))
    ordered = [name for name in _FIRST if name in free] + rest
    traffic = _traffic(series, expression)
    counts = api.instant(f"count({selectors[-1]})", window.end) if len(ordered) > 1 else []
    cost = len(selectors) * int(counts[0].value[1]) if counts else 1
    affordable = min(max(allowance // (2 * cost), 1), MAX_LABELS)
    counted = replace(
        series, name=f"{series.name}:traffic", kind=Kind.TRAFFIC, bad=Bad.EITHER, unit="/s", title="requests"
    )
    return [
        Query(_split(text, name), replace(template, mix=name, traffic=""), cost=cost, detail=Split())
        for name in ordered[:affordable]
        for text, template in ((query, series), (traffic, counted))
        if text
    ]


def _split(text: str, label: str) -> str:
    def kept(node: ast.Expr) -> ast.Expr | None:
        if isinstance(node, ast.AggregateExpr) and node.param is None:
            return promql.regrouped(node, node.expr, [label])
        return None

    return ast.transform(ast.parse(text), post_visit=kept).prettify()


def _traffic(series: Series, expression: ast.Expr) -> str:
    """The requests behind a ratio or percentile: its last rate is the one that it divides by."""
    rates = [call for call in promql.nodes(expression, ast.Call) if call.func.name in ("rate", "irate", "increase")]
    if not rates or not (series.kind == Kind.LATENCY or (series.kind == Kind.ERRORS and series.unit != "/s")):
        return ""
    rate = f"rate({rates[-1].args[0].prettify()})"
    if promql.metric_name(promql.selectors(rates[-1])[0]).endswith("_bucket"):
        return f"sum({promql.add_matchers(rate, [promql.matcher('le', '=', '+Inf')])})"
    if any(call.func.name.startswith("histogram_") for call in promql.nodes(expression, ast.Call)):
        return f"sum(histogram_count({rate}))"
    return f"sum({rate})" if len(rates) > 1 else ""
