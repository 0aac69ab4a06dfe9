"""Whose a series is. In Kubernetes the obvious labels name whoever was scraped, and not whom it told about."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from bot.investigate.scope import within, words_of
from bot.providers.conventions import REPORTERS
from bot.providers.prometheus import labels
from bot.providers.prometheus.catalogue import Catalogue
from bot.providers.prometheus.signals import Source
from bot.providers.prometheus.topology import OWNER_RULE, Topology, job_of, node_of, pod_of
from bot.providers.protocol import Scope

PLAIN, NODE = Source(), Source("node")

_MONITORING = re.compile(
    r"(^|[-_])(prometheus|thanos|mimir|cortex|victoria-?metrics|vm(select|single|storage|insert|agent|alert)"
    r"|alertmanager|grafana|kube-state-metrics|node[-_]exporter|whatchanged)($|[-_])"
)
_EXPORTER = re.compile(r"(^|(?<=-))prometheus-|[-_](exporter|metrics)$")
_STORES = re.compile(
    r"(^|[-_])(postgres(ql)?|pgbouncer|mysql|mariadb|mongo(db)?|redis|valkey|memcached|cassandra|elasticsearch"
    r"|opensearch|clickhouse|cockroachdb|kafka|rabbitmq|db|database)($|[-_])"
)
_NOBODY = ("", "-", "unknown")


class Owner(NamedTuple):
    name: str
    namespace: str = ""
    environment: tuple[tuple[str, str], ...] = ()
    """Its cluster and environment labels."""
    machine: bool = False

    @property
    def is_store(self) -> bool:
        """By its name, for a database that has no exporter."""
        return not self.machine and bool(_STORES.search(self.name))


class Components:
    def __init__(self, catalogue: Catalogue, topology: Topology, scope: Scope) -> None:
        self.topology = topology
        self.kubernetes = catalogue.kubernetes
        self.restrict = scope.restrict
        """All that it takes from the scope."""
        self._scope = scope
        self._monitoring_jobs = {row["job"] for row in topology.rows["up"] if "job" in row and self._machine(row)}
        described = {part.owner for slices in catalogue.slices.values() for part in slices}
        self.described = self.in_scope(map(dict, described))
        """The catalogue's label sets, each once."""
        # The catalogue leaves out pods, so what a reporter tells of them would pass for its own.
        owners = (self.owner(row)[0] for row in self.described if row.get("job") not in self._monitoring_jobs)
        self.known = {owner for owner in owners if not REPORTERS.search(owner.name)}
        pods = self.in_scope((*topology.rows["kube_pod_owner"], *topology.rows[OWNER_RULE]))
        self.known |= {self.owner(row)[0] for row in pods}
        self.known |= {self.owner(row, NODE)[0] for row in self.in_scope(topology.rows["node_uname_info"])}
        self._seen: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        for owner in self.known:
            for label, value in _qualifiers(owner):
                self._seen[owner.name, label].add(value)

    def in_scope(self, rows: Iterable[dict[str, str]]) -> list[dict[str, str]]:
        return [row for row in rows if within(self._scope, row)]

    def name(self, owner: Owner) -> str:
        """Its bare name, unless another cluster, environment or namespace in the scope has one of that name."""
        telling = (value for label, value in _qualifiers(owner) if _tells(value, self._seen.get((owner.name, label))))
        return "/".join([*dict.fromkeys(telling), owner.name])

    def owner(self, row: Mapping[str, str], source: Source = PLAIN) -> tuple[Owner, str]:
        """The owner of a series or an alert, and the label that told."""
        environment = tuple((name, row[name]) for name in labels.ENVIRONMENT if row.get(name))
        namespace = _said(row, source.namespace)[0] or labels.value_of(row, labels.NAMESPACE)
        name, label = _said(row, source.component)
        if name:
            return Owner(self._behind(namespace, name, label), namespace, environment), label
        if source.subject == "node" or self._is_about_node(row):
            label = "instance" if self._machine(row) else labels.first(row, labels.MACHINE)
            if label:
                return Owner(self._machine(row) or row[label], "", environment, machine=True), label
        name, label = self._service(row, namespace)
        if label == "job" and "/" in name and not namespace:  # OpenTelemetry's `service.namespace/service.name`
            namespace, _, name = name.rpartition("/")
        if source.subject == "backend":
            name = _EXPORTER.sub("", name) or name
        return Owner(name, namespace, environment), label

    def caller(self, row: Mapping[str, str], source: Source) -> tuple[Owner | None, str]:
        name, label = _said(row, source.caller)
        if not name:
            return None, ""
        namespace = _said(row, source.caller_namespace)[0]
        return Owner(self._behind(namespace, name, label), namespace, self.owner(row)[0].environment), label

    def is_monitoring(self, owner: Owner, row: Mapping[str, str]) -> bool:
        """Such a process works harder when the bot queries it, or when there is more to scrape."""
        job = row.get("job", "")
        exporter = job in self._monitoring_jobs or job.endswith(("-exporter", "_exporter"))
        return exporter or owner.machine or bool(_MONITORING.search(owner.name))

    def _machine(self, row: Mapping[str, str]) -> str:
        return self.topology.machines.get((labels.value_of(row, labels.CLUSTER), row.get("instance", "")), "")

    def _is_about_node(self, row: Mapping[str, str]) -> bool:
        """node-exporter's own series, and those that a reporter gives about a node and no pod but its own."""
        if self._machine(row):
            return True
        if not node_of(row) or labels.first(row, labels.WORKLOAD) or "exported_pod" in row:
            return False
        named = labels.value_of(row, labels.POD) or labels.value_of(row, labels.SERVICE)
        return not named or bool(REPORTERS.search(named))

    def _service(self, row: Mapping[str, str], namespace: str) -> tuple[str, str]:
        pod = labels.first(row, labels.POD)
        own = [name for name in labels.SERVICE if row.get(name) and not REPORTERS.search(row[name])]
        workload = labels.first(row, labels.WORKLOAD)
        # In an application's own metrics, `deployment` may be "blue" and `job_name` one of its tasks.
        if own and (workload == "job_name" or not (self.kubernetes or own == ["job"])):
            workload = ""
        candidates = (
            workload,
            pod if pod == "exported_pod" else "",
            labels.first(row, labels.EXPORTED),
            pod if pod_of(row) in self.topology.workloads else "",
            *own,
            pod,
            labels.first(row, (*labels.SERVICE, *labels.MACHINE)),
        )
        telling = next(filter(None, candidates), "")
        return self._behind(namespace, row.get(telling, ""), telling), telling

    def _behind(self, namespace: str, name: str, label: str) -> str:
        if label in labels.POD:
            return self.topology.workload(namespace, name)
        if label == "job_name":
            return job_of(name)
        return self.topology.services.get((namespace, name), name) if "service" in label or "job" in label else name


def _said(row: Mapping[str, str], names: tuple[str, ...]) -> tuple[str, str]:
    return next(((row[name], name) for name in names if row.get(name, "") not in _NOBODY), ("", ""))


def _qualifiers(owner: Owner) -> list[tuple[str, str]]:
    return [*owner.environment, ("namespace", owner.namespace)] if owner.namespace else list(owner.environment)


def _tells(value: str, values: set[str] | None) -> bool:
    """Production goes without saying: it is what people, their config and their deploys mean by the bare name."""
    if not values or len(values) == 1:
        return False
    return [each for each in values if words_of(each) == {"production"}] != [value]
