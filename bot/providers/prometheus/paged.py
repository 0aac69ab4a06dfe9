"""The signal that paged, and the alerts that the server knows to be firing."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace

import promql_parser as ast

from bot.alerts.alert import Alert
from bot.providers.conventions import STATE_METRICS, WORSE
from bot.providers.failure import Failure
from bot.providers.prometheus import labels, promql
from bot.providers.prometheus.api import Api, Labels, Rule, Sample
from bot.providers.prometheus.catalogue import Catalogue
from bot.providers.prometheus.components import NODE, PLAIN, Components
from bot.providers.prometheus.direct import parsed
from bot.providers.prometheus.meaning import meaning_of
from bot.providers.prometheus.probing import heartbeats
from bot.providers.prometheus.rules import COMPARISONS, Condition, conditions, from_zero
from bot.providers.protocol import PagedSignal, Query
from detectors.frame import Bad, Kind, Series, series_key

MAX_CONDITIONS = 4
"""Sides of an `or` that are tried, to find the one that fired."""
_NOT_IDENTIFYING = {"alertname", "alertstate", "severity", "__name__", "uid", "prometheus", "prometheus_replica"}
_ONLY_WHILE_TRUE = ("_reason", "kube_node_spec_taint", "kube_job_failed", "ALERTS")
"""Endings of metrics that have no series while all is well."""
_REJECTED = (400, 422)
"""The server will not run the expression without its guards, which is no reason to think that it is failing."""
_NODE_METRICS = ("node_", "kube_node_", "instance:node_", "instance_device:node_")


def rule_for(name: str, carried: Mapping[str, str], rules: Sequence[Rule]) -> Rule | None:
    """Rules may share a name, and differ in the labels that they add."""
    named = [rule for rule in rules if rule.type == "alerting" and rule.name == name]
    return max(named, key=lambda rule: len((rule.labels or {}).items() & carried.items()), default=None)


def firing(api: Api, rules: Sequence[Rule], at: int) -> list[Alert]:
    samples = api.instant('ALERTS{alertstate="firing"} or ALERTS_FOR_STATE', at)
    active_since = {_own(sample): int(sample.value[1]) for sample in samples if "alertstate" not in sample.metric}
    own = (_own(sample) for sample in samples if "alertstate" in sample.metric)
    return [_alert(dict(each), active_since.get(each), rules, at) for each in own]


def _alert(carried: Labels, active_since: int | None, rules: Sequence[Rule], at: int) -> Alert:
    name = carried.get("alertname", "")
    rule = rule_for(name, carried, rules)
    return Alert(
        sender="prometheus",
        key=hashlib.sha256(repr((carried, active_since)).encode()).hexdigest()[:16],
        name=name,
        started=min(at, (active_since or at) + int(rule.duration if rule else 0)),
        labels=carried,
        expression=rule.query if rule else "",
        language="promql" if rule else "",
    )


class PagedSearch:
    def __init__(
        self, api: Api, alert: Alert, rules: Sequence[Rule], catalogue: Catalogue, components: Components
    ) -> None:
        self._api, self._alert, self._rules, self._components = api, alert, rules, components
        self._catalogue, self._metrics = catalogue, catalogue.metrics
        self._rule = rule_for(alert.name, alert.labels, rules)
        passing = _NOT_IDENTIFYING | set((self._rule and self._rule.labels) or ())
        if alert.labels.get("job") == STATE_METRICS:  # its own address changes when it restarts
            own = (name for name in ("pod", "service") if STATE_METRICS in alert.labels.get(name, ""))
            passing |= {"instance", *own}
        self._identifying = {name: value for name, value in alert.labels.items() if name not in passing}

    def signal(self) -> PagedSignal | None:
        waited = int(self._rule.duration) if self._rule else 0
        state = self._state() if "ALERTS" in self._metrics else None
        expression = parsed(self._alert.expression or (self._rule.query if self._rule else ""))
        names = {promql.metric_name(vector) for vector in promql.selectors(expression)} if expression else set()
        if expression and (self._rule or names & (self._metrics | {""})):
            try:
                condition, carried = self._fired(conditions(expression)[:MAX_CONDITIONS])
            except Failure as failure:
                if failure.status not in _REJECTED:
                    raise
            else:
                series = self._series(condition, carried)
                query = Query(series.query, series)
                return PagedSignal(query, condition.comparison, condition.threshold, waited + series.window, state)
        known_here = state and (self._rule or self._api.instant(self._firing(), self._alert.started + 1))
        return PagedSignal(state, lead=waited) if state and known_here else None

    def _fired(self, candidates: Sequence[Condition]) -> tuple[Condition, Labels | None]:
        """The condition that held for the alert's series, and the labels that pick out that series, if it was seen."""
        seen: list[tuple[Condition, Labels | None]] = []
        for condition in candidates:
            samples = self._api.instant(self._narrowed(condition.signal), self._alert.started)
            own = [sample for sample in samples if self._agrees(sample.metric)]
            if own:
                carried = {name: value for name, value in self._identifying.items() if name in own[0].metric}
                if any(condition.holds(sample.value[1]) for sample in own):
                    return condition, carried
                seen.append((condition, carried))
            elif condition.absence:
                return condition, {}
        return seen[0] if seen else (candidates[0], None)

    def _narrowed(self, signal: ast.Expr) -> str:
        """It keeps every row that agrees with the alert, and scans few others."""
        passing = promql.passing_through(signal, self._identifying)
        return promql.add_matchers(signal.prettify(), self._catalogue.where_carried(passing))

    def _agrees(self, carried: Mapping[str, str]) -> bool:
        return all(carried.get(name, value) == value for name, value in self._identifying.items())

    def _series(self, condition: Condition, carried: Labels | None) -> Series:
        meaning = self._meaning(condition)
        signal = from_zero(condition.signal) if meaning.kind == Kind.ERRORS else condition.signal
        text = self._narrowed(signal) if carried is None else promql.select(signal.prettify(), carried)
        text = f"{'min' if meaning.bad == Bad.DOWN else 'max'}({text})"
        vectors = promql.selectors(condition.signal)
        if condition.absence or self._only_while_true(condition):
            # A count of failing targets must not wait for one that answers.
            watched = vectors[0] if vectors and not condition.absence and meaning.name != "up" else None
            text += f" or {self._zero(watched)}"
        # A rule for one service often names it in the selector, and sums its label away.
        named = {name: value for vector in vectors[:1] for name, value in promql.equalities(vector).items()}
        metric = promql.metric_name(vectors[0]) if vectors else ""
        said = named | self._alert.labels
        if metric and not self._components.owner(said)[0].name:
            said = self._only_source(metric, said) | said
        return self._named(meaning, text, said, about_node=metric.startswith(_NODE_METRICS))

    def _only_source(self, metric: str, said: Mapping[str, str]) -> Labels:
        """A rule need not name its service at all, when no other has the metric."""
        slices = self._catalogue.slices.get(promql.selector(metric), ())
        rows = self._components.in_scope(part.labels for part in slices)
        agreeing = [row for row in rows if all(said.get(name, value) == value for name, value in row.items())]
        owners = {self._components.owner(row)[0] for row in agreeing}
        if len(owners) != 1 or not owners <= self._components.known:
            return {}
        return {name: value for name, value in agreeing[0].items() if name not in labels.PLACE}

    def _meaning(self, condition: Condition) -> Series:
        meaning = meaning_of(condition.signal)
        recording = next((rule for rule in self._rules if rule.type == "recording" and rule.name == meaning.name), None)
        if recording and (recorded := parsed(recording.query)):
            behind = meaning_of(recorded)
            plain = isinstance(condition.signal, ast.VectorSelector) and behind.kind != Kind.OTHER
            meaning = replace(behind if plain else meaning, window=max(behind.window, meaning.window))
        if condition.absence:
            title = "targets up" if meaning.name == "up" else f"series of {meaning.name}"
            return replace(meaning, kind=Kind.ERRORS, bad=Bad.DOWN, title=title, window=0)
        # A metric's name describes its level or rate. For anything more involved, the alert's name says more.
        if not meaning.title and len(promql.selectors(condition.signal)) == 1:
            meaning = replace(meaning, title=meaning.name)
        if condition.comparison == "==":
            return replace(meaning, bad=Bad.DOWN if condition.threshold == 0 else Bad.UP)
        return replace(meaning, bad=WORSE.get(condition.comparison, Bad.EITHER))

    def _only_while_true(self, condition: Condition) -> bool:
        """Whether having no series means zero, as for a count of failing targets or a container's waiting reason."""
        if condition.holds(0) and condition.comparison:
            return False
        operators = {str(node.op) for node in promql.nodes(condition.signal, ast.BinaryExpr)}
        filters = operators & {*COMPARISONS, "unless"}
        states = any(
            promql.metric_name(vector).endswith(_ONLY_WHILE_TRUE) for vector in promql.selectors(condition.signal)
        )
        counts_errors = (meaning := meaning_of(condition.signal)).kind == Kind.ERRORS and meaning.unit in ("", "/s")
        return bool(filters) or states or (counts_errors and meaning.name.endswith(("_total", "_count")))

    def _zero(self, vector: ast.VectorSelector | None) -> str:
        """Zero only while the series' source is reporting, since lost data is not recovery."""
        if vector and any(each.name in labels.FAILED for each in vector.matchers.matchers):
            matchers = promql.matchers_of(vector, without=labels.FAILED)
            own = {name: value for name, value in self._identifying.items() if name not in labels.FAILED}
            matchers += self._catalogue.where_carried(own)
            return f"0 * count({promql.selector(promql.metric_name(vector), matchers)})"
        job = (promql.equalities(vector).get("job") or self._identifying.get("job")) if vector else None
        if job and any(row.get("job") == job for row in self._components.topology.rows["up"]):
            return f"0 * count({promql.selector('up', [promql.matcher('job', '=', job)])} == 1)"
        alive = heartbeats(self._catalogue)
        return f"0 * count({promql.selector(alive[0])})" if alive else "vector(0)"

    def _firing(self) -> str:
        named = ['alertstate=~"pending|firing"', promql.matcher("alertname", "=", self._alert.name)]
        return promql.selector("ALERTS", [*named, *self._catalogue.where_carried(self._identifying)])

    def _state(self) -> Query:
        """Pending counts too: it is when the rule's condition began to hold."""
        meaning = Series("", "", kind=Kind.ERRORS, bad=Bad.UP, title=f"{self._alert.name} active")
        series = self._named(meaning, f"max({self._firing()}) or {self._zero(None)}", self._alert.labels)
        return Query(series.query, series)

    def _named(self, meaning: Series, query: str, carried: Mapping[str, str], *, about_node: bool = False) -> Series:
        owner = self._components.owner(carried, NODE if about_node else PLAIN)[0]
        own = {name: carried[name] for name in (*labels.ENVIRONMENT, "namespace", *labels.PLACE) if carried.get(name)}
        name, component = self._alert.name, self._components.name(owner) if owner.name else ""
        return replace(meaning, key=series_key(name, own), name=name, labels=own, component=component, query=query)


def _own(sample: Sample) -> tuple[tuple[str, str], ...]:
    return tuple(sorted(item for item in sample.metric.items() if item[0] not in ("__name__", "alertstate")))
