"""Queries whose rows are series as they stand: curated signals, one series alone, and a series split by a label."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import promql_parser as ast

from bot.config.signals import SignalConfig
from bot.providers.prometheus import promql, signals
from bot.providers.prometheus.api import Api, Row, grid
from bot.providers.prometheus.catalogue import ASSUMED_INTERVAL, Catalogue
from bot.providers.prometheus.components import Components
from bot.providers.prometheus.meaning import meaning_of
from bot.providers.prometheus.promql import RANGE
from bot.providers.prometheus.reading import range_for
from bot.providers.prometheus.signals import Source
from bot.providers.protocol import Points, Query, Reply, Window
from bot.providers.series import curated
from detectors.frame import Kind, Series, series_key

MAX_POINTS_IN_STEP = 12
"""When a step is longer than a query's range, this many evaluations stand for it."""
MAX_NESTING = 600
"""Brackets and operators: several times what the longest stock rule has. Thousands overflow the parser's stack."""
_NESTING = (*"([+-*/%^<>=", "or", "and", "unless", "atan2")


def parsed(query: str) -> ast.Expr | None:
    """None for a dialect, such as MetricsQL, that only the server understands, and for what is too deep to parse."""
    if sum(map(query.lower().count, _NESTING)) > MAX_NESTING:
        return None
    try:
        expression = ast.parse(query.replace(RANGE, "1m"))
    except ValueError:
        return None
    # The parser takes MetricsQL's `{a="1" or b="2"}`, whose filters a rewrite would lose.
    return None if any(vector.matchers.or_matchers for vector in promql.selectors(expression)) else expression


def scans_of(query: str) -> list[tuple[str, str]]:
    return signals.scans(query) if parsed(query) else []


def _read(api: Api, query: Query, window: Window, timeout: float) -> tuple[list[Row], list[str]]:
    """A step only samples. Where the query looks back over much less than a step, its mean over the step is asked."""
    text, step, seconds = query.text, window.step, max(query.template.window, ASSUMED_INTERVAL)
    if step > 2 * seconds:
        # The comparison drops the NaN of a ratio with no traffic, which would spoil the mean.
        text = f"avg_over_time((({text}) > -Inf)[{step}s:{max(seconds, step // MAX_POINTS_IN_STEP)}s])"
    return api.range(text, window, timeout)


@dataclass(frozen=True)
class Curated:
    settings: SignalConfig
    components: Components

    def query(self, catalogue: Catalogue, matchers: Sequence[str], cost: int, step: int) -> Query:
        text, template = self.settings.query, curated(self.settings)
        if parsed(text):
            interval = catalogue.interval(metric for metric, _ in signals.scans(text))
            text = promql.add_matchers(text.replace(RANGE, f"{range_for(text, interval, step)}s"), matchers)
            # What neither the config nor the signal's name tells is read from the query.
            guess = meaning_of(ast.parse(text))
            if not self.settings.kind and template.kind == Kind.OTHER:
                template = replace(template, kind=guess.kind, bad=self.settings.bad or guess.bad)
            unit = template.unit or guess.unit if self.settings.unit is None else template.unit
            template = replace(template, unit=unit, window=guess.window)
        return Query(text, template, cost=max(cost, 1), detail=self)

    def fetch(self, api: Api, query: Query, window: Window, timeout: float) -> Reply:
        rows, warnings = _read(api, query, window, timeout)
        several = len({row.labels.get("__name__") for row in rows}) > 1
        times, points = grid(window), []
        for row in rows:
            own = {name: value for name, value in row.labels.items() if name != "__name__"}
            carried = row.labels if several else own
            series = replace(
                query.template,
                key=series_key(query.template.name, carried),
                labels=carried,
                component=self._component(own),
                query=promql.only(query.text, own),
            )
            points.append(Points(series, times, row.values))
        return Reply(points, warnings)

    def _component(self, carried: Mapping[str, str]) -> str:
        said = self.settings
        owner = self.components.owner(carried, Source(component=(said.component_label or "",)))[0]
        return self.components.name(owner._replace(name=said.component or owner.name or said.name))


def narrow_curated(series: Series) -> str:
    """Its query picks it from the whole result. Moving its labels into the selectors spares the server the rest."""
    expression = parsed(series.query)
    if not isinstance(expression, ast.BinaryExpr) or not series.labels:
        return series.query
    own = {name: value for name, value in series.labels.items() if name != "__name__"}
    return promql.select(expression.lhs.prettify(), own)


def fetch_one(api: Api, query: Query, window: Window, timeout: float) -> Reply:
    series = query.template
    rows, warnings = _read(api, query, window, timeout)
    # Labels that a series lacks cannot be asked for, so rows with more of them may come too.
    rows.sort(key=lambda row: (row.labels.get("__name__") != series.labels.get("__name__"), len(row.labels)))
    return Reply([Points(series, grid(window), row.values) for row in rows[:1]], warnings)


@dataclass(frozen=True)
class Split:
    """Marks a query whose rows are the values of its template's `mix` label."""

    def fetch(self, api: Api, query: Query, window: Window, timeout: float) -> Reply:
        template, points = query.template, []
        rows, warnings = _read(api, query, window, timeout)
        for row in rows:
            if value := row.labels.get(template.mix):
                carried = {**template.labels, template.mix: value}
                alone = promql.only(query.text, {template.mix: value})
                series = replace(template, key=series_key(template.name, carried), labels=carried, query=alone)
                points.append(Points(series, grid(window), row.values))
        return Reply(points, warnings)
