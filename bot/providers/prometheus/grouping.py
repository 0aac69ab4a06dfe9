"""Sorts a reply's rows by the component that they add up to, and says how to select each group again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import filterfalse

from bot.providers.conventions import pod_ending
from bot.providers.prometheus import labels, promql
from bot.providers.prometheus.api import Row
from bot.providers.prometheus.components import Components, Owner
from bot.providers.prometheus.signals import Signal
from detectors.frame import series_key


@dataclass(frozen=True, eq=False)
class Target:
    """What the rows of one pod or scraped address have in common."""

    owner: Owner
    component: str
    labels: dict[str, str]
    """Those that its component's series carry."""
    pins: dict[str, str]
    """Its values for the labels that set its component apart."""
    transient: bool
    """It is a Job, or a node that the autoscaler may remove."""

    @cached_property
    def identity(self) -> str:
        return series_key("", self.labels)

    @cached_property
    def backend(self) -> bool:
        return self.owner.is_store

    @cached_property
    def matchers(self) -> list[str]:
        return _matchers([self])


@dataclass(slots=True)
class Group:
    """The rows that make one series, or one family of them."""

    targets: dict[Target, None]
    split: dict[str, str]
    rows: list[Row] = field(default_factory=list)
    others: list[Row] = field(default_factory=list)
    """The rows of the signal's second query."""

    @property
    def first(self) -> Target:
        return next(iter(self.targets))

    def labels(self) -> dict[str, str]:
        own = self.first.labels
        return own | {name: value for name, value in self.split.items() if value} if self.split else own

    def matchers(self) -> list[str]:
        shared = self.first.matchers if len(self.targets) == 1 else _matchers(list(self.targets))
        return shared + promql.equal_to(self.split)


def free_labels(rows: Sequence[Row], signal: Signal) -> list[str]:
    """The labels that say what was measured, and not where or by whom."""
    carried = set().union(*[row.labels for row in rows])
    return sorted(filterfalse(labels.is_incidental, carried.difference(labels.IDENTITY, signal.source.labels)))


class Grouper:
    def __init__(self, components: Components) -> None:
        self._components = components
        # The same targets come back for every metric, and finding their owners is the slow part.
        self._targets: dict[object, dict[tuple[str | None, ...], Target | None]] = {}

    def groups(self, signal: Signal, rows: Sequence[Row], others: Sequence[Row]) -> list[Group]:
        carried = set().union(*[row.labels for row in (*rows, *others)])
        splits = free_labels(rows, signal) if signal.split is None else sorted(carried.intersection(signal.split))
        telling = tuple(sorted(carried & {*labels.IDENTITY, *signal.source.labels}))
        targets = self._targets.setdefault((signal.source, signal.process, telling), {})
        groups: dict[tuple[str, ...], Group] = {}
        for index, row in enumerate((*rows, *others)):
            scraped = tuple(map(row.labels.get, telling))
            if scraped not in targets:
                targets[scraped] = self._target(row.labels, signal, telling)
            if target := targets[scraped]:
                split = {name: row.labels.get(name, "") for name in splits}
                identity = (target.identity, *split.values())
                group = groups.get(identity) or groups.setdefault(identity, Group({}, split))
                group.targets[target] = None
                (group.rows if index < len(rows) else group.others).append(row)
        return list(groups.values())

    def _target(self, row: Mapping[str, str], signal: Signal, carried: Sequence[str]) -> Target | None:
        components, source = self._components, signal.source
        owner, told_by = components.owner(row, source)
        caller, caller_told_by = components.caller(row, source)
        if (signal.process and components.is_monitoring(owner, row)) or (source.caller and not caller):
            return None
        # Pods move between zones as they are replaced. Machines stay put.
        places = ("region",) if labels.first(row, labels.POD) and not owner.machine else labels.PLACE
        kept = dict(owner.environment) | {name: row[name] for name in places if row.get(name)}
        kept |= {name: value for name, value in (("namespace", owner.namespace), ("service", owner.name)) if value}
        pinned = [*labels.ENVIRONMENT, *places, told_by]
        if not owner.machine:
            pinned.append(labels.first(row, (*source.namespace, *labels.NAMESPACE)))
        if told_by in labels.SERVICE:  # the same job may also hold series that name their service
            pinned += labels.SERVICE[: labels.SERVICE.index(told_by)]
        if caller:
            kept["caller"] = components.name(caller)
            pinned += [caller_told_by, labels.first(row, source.caller_namespace)]
        pins = {name: row.get(name, "") for name in pinned if name in carried}
        is_job = (owner.namespace, owner.name) in components.topology.jobs
        transient = is_job or (owner.machine and components.kubernetes)
        return Target(owner, components.name(owner), kept, pins, transient)


def _matchers(targets: Sequence[Target]) -> list[str]:
    matchers = []
    for name in targets[0].pins:
        values = {target.pins[name] for target in targets if name in target.pins}
        if name in labels.POD and any(values):
            patterns = {_like(pod, targets[0].owner.name) for pod in values}
            matchers.append(promql.matcher(name, "=~", "|".join(sorted(patterns))))
        elif len(values) == 1:
            matchers.append(promql.matcher(name, "=", values.pop()))
        else:
            matchers.append(promql.matcher(name, "=~", promql.any_of(sorted(values))))
    return matchers


def _like(pod: str, workload: str) -> str:
    """A pattern that also finds the workload's earlier and later pods."""
    ending = pod_ending(pod, workload)
    return promql.any_of([workload if ending else pod]) + ending
