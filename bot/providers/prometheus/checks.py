"""What `doctor` prints about a server: what was found there, and how pods and nodes were mapped."""

from collections import Counter
from collections.abc import Iterator

from bot.investigate.wording import listed
from bot.providers.prometheus.survey import Survey
from bot.providers.prometheus.topology import OWNER_RULE
from bot.providers.protocol import Check, Plan

MAX_LISTED = 200
"""More components than a large cluster has; past that, the list is of no use to a reader."""


def checks(survey: Survey, plan: Plan, budget: int) -> Iterator[Check]:
    discovery, components = survey.discovery, survey.components
    catalogue, topology = discovery.catalogue, components.topology
    if not catalogue.metrics:
        yield Check("metrics", False, "it answers, but has no metrics", "Check its targets, and the tenant header.")
        return
    yield Check("metrics", True, f"{len(catalogue.metrics):,} metrics give {len(discovery.signals):,} signals")
    if packs := [pack.name for pack in discovery.packs if pack.signals or pack.requests]:
        yield Check("packs", True, ", ".join(packs))
    scanned = f"an investigation scans {sum(query.cost for query in plan.queries):,} of {budget:,} series allowed"
    if plan.left_out:
        scanned += f", and leaves out {'; '.join(plan.left_out)}"
    yield Check("budget", True, scanned)
    if topology.workloads:
        through = OWNER_RULE if topology.rows[OWNER_RULE] else "kube_pod_owner"
        pods = Counter((namespace, workload) for (namespace, _), workload in topology.workloads.items())
        mapped = [f"{namespace}/{name} ({count} pods)" for (namespace, name), count in sorted(pods.items())]
        yield Check("workloads", True, f"through {through}: {_listed(mapped)}")
    elif components.kubernetes and "pod" in catalogue.labels:
        yield Check("workloads", True, "guessed from the names of pods; scrape kube-state-metrics to be sure of them")
    if topology.machines:
        nodes = sorted(f"{instance} is {name}" for (_, instance), name in topology.machines.items())
        yield Check("nodes", True, _listed(nodes))


def _listed(names: list[str]) -> str:
    return listed(names, MAX_LISTED, last=", ")
