"""Which workload each pod belongs to, and which machine it ran on, at any time in the window."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from bot.providers.conventions import workload_of
from bot.providers.prometheus import labels, promql
from bot.providers.prometheus.api import Api, Labels, by_part
from bot.providers.prometheus.catalogue import Catalogue

Named = tuple[str, str]
"""A namespace, and a name in it."""

OWNER_RULE = "namespace_workload_pod:kube_pod_owner:relabel"
_READ = {
    OWNER_RULE: ("workload", "workload_type"),
    "kube_pod_owner": ("owner_kind", "owner_name"),
    "kube_replicaset_owner": ("replicaset", "owner_kind", "owner_name"),
    "kube_replicaset_created": ("replicaset",),
    "kube_pod_info": labels.NODE,
    "kube_node_labels": ("node", "label_topology_kubernetes_io_zone", "label_topology_kubernetes_io_region"),
    "node_uname_info": ("instance", "node", "nodename"),
    "up": (*labels.OWNER, *labels.MACHINE),
}
"""The metrics that describe the cluster, and what is read from each besides its cluster, namespace and pod."""
DESCRIBING = {*_READ, "kube_pod_container_info"}
"""Every investigation reads these, for the map and for deploys."""
LEAST_SECONDS = 600
"""However short the window, the map is read over enough time to hold a scrape."""
_SCHEDULED = re.compile(r"-\d{8,}$")
"""A CronJob names each Job after the minute at which it was due."""


@dataclass
class Topology:
    workloads: dict[Named, str] = field(default_factory=dict)
    """By pod. A pod's name is never reused by another workload, so one map holds for the whole window."""
    replica_sets: dict[Named, str] = field(default_factory=dict)
    created: dict[Named, float] = field(default_factory=dict)
    """When each ReplicaSet was created."""
    jobs: set[Named] = field(default_factory=set)
    """Workloads that are meant to end."""
    services: dict[Named, str] = field(default_factory=dict)
    """The workload behind each Service or job that is scraped."""
    machines: dict[Named, str] = field(default_factory=dict)
    """The node of each node-exporter, by cluster and `instance`."""
    rows: Mapping[str, list[Labels]] = field(default_factory=lambda: defaultdict(list))
    """The label sets that all this was read from, by metric."""

    def workload(self, namespace: str, pod: str) -> str:
        """A pod that started after the map was read, or in a cluster with no such map, goes by its name."""
        return self.workloads.get((namespace, pod)) or workload_of(pod)


def job_of(name: str) -> str:
    return _SCHEDULED.sub("", name)


def pod_of(row: Mapping[str, str]) -> Named:
    return labels.value_of(row, labels.NAMESPACE), labels.value_of(row, labels.POD)


def read_topology(api: Api, catalogue: Catalogue, matchers: Sequence[str], start: int, end: int) -> Topology:
    queries, seconds = {}, max(end - start, LEAST_SECONDS)
    for metric in _READ.keys() & catalogue.metrics:
        kept = catalogue.existing((*labels.ENVIRONMENT, *labels.NAMESPACE, *labels.POD, *_READ[metric]))
        seen = f"last_over_time({promql.selector(metric, matchers)}[{seconds}s])"
        queries[metric] = f"max by ({promql.label_list(kept)}) ({seen})"
    samples = by_part(api.instant(promql.tagged(dict(sorted(queries.items()))), end) if queries else [])
    rows = defaultdict(list, {metric: [sample.metric for sample in found] for metric, found in samples.items()})
    topology = Topology(rows=rows)
    for sample in samples["kube_replicaset_created"]:
        topology.created[pod_of(sample.metric)[0], sample.metric.get("replicaset", "")] = sample.value[1]
    _read_owners(topology)
    _read_machines(topology)
    _read_services(topology)
    return topology


def _read_services(topology: Topology) -> None:
    """A rule often sums the namespace away, so each name is also entered with none."""
    behind = defaultdict(set)
    for row in topology.rows["up"]:
        if (pod := pod_of(row)) in topology.workloads:
            for name in filter(None, (row.get("service"), row.get("job"))):
                behind[pod[0], name].add(topology.workloads[pod])
                behind["", name].add(topology.workloads[pod])
    for service, workloads in behind.items():
        # A Service may also lead to a canary, which is named after the workload.
        shortest = min(workloads, key=len)
        if all(workload.startswith(shortest) for workload in workloads):
            topology.services[service] = shortest


def _read_owners(topology: Topology) -> None:
    for row in topology.rows["kube_replicaset_owner"]:
        if owner := _owner(row):
            topology.replica_sets[pod_of(row)[0], row.get("replicaset", "")] = owner
    for row in topology.rows["kube_pod_owner"]:
        namespace, pod = pod_of(row)
        kind, owner = row.get("owner_kind"), _owner(row)
        if kind == "ReplicaSet":
            owner = topology.replica_sets.setdefault((namespace, owner), owner.rpartition("-")[0] or owner)
        elif kind == "Job":
            owner = job_of(owner)
            topology.jobs.add((namespace, owner))
        elif kind == "Node":  # a static pod, named after its node
            owner = pod.removesuffix(f"-{owner}")
        topology.workloads[namespace, pod] = owner or pod
    for row in topology.rows[OWNER_RULE]:
        # The rule makes a workload of each static pod and each run of a CronJob.
        if row.get("workload") and row.get("workload_type") != "staticpod":
            topology.workloads[pod_of(row)] = job_of(row["workload"])
        if row.get("workload_type", "").lower() in ("job", "cronjob"):
            topology.jobs.add((pod_of(row)[0], job_of(row.get("workload", ""))))


def _read_machines(topology: Topology) -> None:
    nodes = {pod_of(row): node_of(row) for row in topology.rows["kube_pod_info"]}
    for row in topology.rows["node_uname_info"]:
        # The kernel's name for the machine is not always the one that Kubernetes uses.
        if name := nodes.get(pod_of(row)) or row.get("node") or row.get("nodename"):
            topology.machines[labels.value_of(row, labels.CLUSTER), row.get("instance", "")] = name


def node_of(row: Mapping[str, str]) -> str:
    return labels.value_of(row, labels.NODE)


def _owner(row: Mapping[str, str]) -> str:
    """kube-state-metrics wrote `<none>` for no owner before version 2.7."""
    return row.get("owner_name", "").replace("<none>", "")
