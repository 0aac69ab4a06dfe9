"""Who calls whom, and who runs where."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from bot.providers.prometheus import labels, promql
from bot.providers.prometheus.api import Api, by_part
from bot.providers.prometheus.catalogue import Catalogue
from bot.providers.prometheus.components import NODE, Components
from bot.providers.prometheus.pack import Pack, available
from bot.providers.prometheus.topology import node_of
from bot.providers.protocol import Window
from detectors.case import Place

_KINDS = {"region": "region", "zone": "zone", "availability_zone": "zone", "node": "node", "host": "node"}


def find_calls(
    api: Api, catalogue: Catalogue, packs: Sequence[Pack], components: Components, window: Window
) -> list[tuple[str, str]]:
    entries = [entry for pack in packs for entry in pack.calls if available(entry.query, catalogue.metrics)]
    queries = {}
    for index, entry in enumerate(entries):
        kept = promql.label_list(catalogue.existing((*labels.ENVIRONMENT, *entry.source().labels)))
        # Counters outlive their last call, so the window's two ends show every edge at a fraction of its cost.
        earlier = f"last_over_time(({entry.query})[1m:1m] offset {window.end - window.start}s)"
        queries[str(index)] = f"count by ({kept}) ({entry.query}) or count by ({kept}) ({earlier})"
    calls = set()
    for tag, samples in by_part(api.instant(promql.tagged(queries), window.end) if queries else []).items():
        source = entries[int(tag)].source()
        for row in components.in_scope(sample.metric for sample in samples):
            caller, callee = components.caller(row, source)[0], components.owner(row, source)[0]
            if caller and callee.name and caller != callee:
                calls.add((components.name(caller), components.name(callee)))
    return sorted(calls)


def find_places(components: Components) -> list[Place]:
    members = defaultdict(set)
    for kind, place, component in (*_pods(components), *_targets(components)):
        if place and component and place != component:
            members[kind, place].add(component)
    for row in components.in_scope(components.topology.rows["kube_node_labels"]):
        node = _name(components, row, node=True)
        for kind in ("zone", "region"):
            if name := row.get(f"label_topology_kubernetes_io_{kind}"):
                members[kind, name] |= {node, *members.get(("node", node), ())}
    return [Place(kind, name, tuple(sorted(found))) for (kind, name), found in sorted(members.items())]


def _name(components: Components, row: Mapping[str, str], *, node: bool = False) -> str:
    return components.name((components.owner(row, NODE) if node else components.owner(row))[0])


def _pods(components: Components) -> Iterator[tuple[str, str, str]]:
    for row in components.in_scope(components.topology.rows["kube_pod_info"]):
        if node_of(row):
            pod = {name: value for name, value in row.items() if name not in labels.NODE}
            yield "node", _name(components, row, node=True), _name(components, pod)


def _targets(components: Components) -> Iterator[tuple[str, str, str]]:
    """Outside Kubernetes a series names its place, or its target shares an address with a node-exporter."""
    topology = components.topology
    exporters = components.in_scope(topology.rows["node_uname_info"])
    hosts = {_host(row): _name(components, row, node=True) for row in exporters}
    for row in (*components.described, *components.in_scope(topology.rows["up"])):
        for label in _KINDS.keys() & row.keys():
            if _KINDS[label] != "node":
                yield _KINDS[label], row[label], _name(components, row)
            elif not components.kubernetes:
                yield "node", _name(components, row, node=True), _name(components, row)
        if "instance" in row and not components.kubernetes:
            owner = components.owner(row)[0]
            if not components.is_monitoring(owner, row):
                yield "node", hosts.get(_host(row), ""), components.name(owner)


def _host(row: Mapping[str, str]) -> tuple[str, str]:
    return labels.value_of(row, labels.CLUSTER), row.get("instance", "").rpartition(":")[0]
