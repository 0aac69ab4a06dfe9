"""Deploys, read from the metrics: a new image, build or ReplicaSet. Scaling changes none of these."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from bot.providers.prometheus import labels, promql
from bot.providers.prometheus.api import Api, Labels, by_part
from bot.providers.prometheus.catalogue import Catalogue
from bot.providers.prometheus.components import Components, Owner
from bot.providers.prometheus.probing import heartbeats
from bot.providers.prometheus.promql import PART
from bot.providers.protocol import Window
from detectors.case import ChangeEvent
from detectors.frame import Flags

SAME_ROLLOUT = 300
"""Seconds within which a new ReplicaSet, its images and its build are one change."""
OLD_REPLICA_SET = 600
"""A ReplicaSet that gets its first pod this long after it was created is one that was rolled back to."""
MAX_BUILD_METRICS = 40
CADVISOR_IMAGES = "container_memory_working_set_bytes"
"""Without kube-state-metrics, any of cAdvisor's metrics names each container's image."""

IMAGE, BUILD, REVISION = "image", "build", "revision"
_TELLING = (IMAGE, BUILD, REVISION)
"""Of several signs of one change, the first is the one to report."""
_BUILD_LABELS = (*labels.VERSION, "git_version", "commit", "git_commit")
_NAMING = ("image_spec", "image", "owner_name", *_BUILD_LABELS)
"""The labels that may hold what runs, the most exact first."""
MAX_PATTERN = 2000
"""Characters of versions, past which it is shorter to ask for all of them."""
_NOT_OURS = ("go_", "kubernetes_", "cadvisor_", "python_")


@dataclass(frozen=True, slots=True)
class _Switch:
    time: int
    sign: str
    version: str
    back: bool


@dataclass(frozen=True)
class _Watched:
    """A metric whose labels say what runs."""

    metric: str
    matchers: Sequence[str]
    kept: Sequence[str]
    seconds: int
    """In which it is sure to have a sample."""

    def query(self, further_back: int = 0, only: Sequence[str] = ()) -> str:
        selector = promql.selector(self.metric, [*self.matchers, *only])
        present = f"last_over_time({selector}[{self.seconds + further_back}s])"
        return f"count by ({promql.label_list(self.kept)}) ({present})"


def find_deploys(
    api: Api, catalogue: Catalogue, components: Components, matchers: Sequence[str], window: Window
) -> list[ChangeEvent]:
    watched = _watched(catalogue, matchers, window.step)
    changed = _changed(api, watched, components, window) if watched else {}
    if not changed:
        return []
    queries = {tag: watched[tag].query(only=_only(rows)) for tag, rows in changed.items()}
    with api.turn():
        rows = api.range(promql.tagged(queries), window)[0]
    running: defaultdict[tuple[Owner, str, str], dict[str, Flags]] = defaultdict(dict)
    for row in rows:
        owner, sign, slot, version = _what_runs(row.labels, row.labels.pop(PART), components)
        if version and owner.name:
            versions = running[owner, sign, slot]
            versions[version] = versions.get(version, False) | ~np.isnan(row.values)
    switches = defaultdict(list)
    for (owner, sign, _), versions in running.items():
        for column, version, back in _switches(versions):
            time = window.start + column * window.step
            created = components.topology.created.get((owner.namespace, version), time)
            switches[owner].append(_Switch(time, sign, version, back or created < time - OLD_REPLICA_SET))
    return [
        replace(_event(rollout), component=components.name(owner), source=api.name)
        for owner, found in switches.items()
        for rollout in _rollouts(found)
    ]


def _watched(catalogue: Catalogue, matchers: Sequence[str], step: int) -> dict[str, _Watched]:
    watched = {}

    def watch(tag: str, metric: str, kept: Sequence[str], *more: str) -> None:
        if metric in catalogue.metrics:
            names = catalogue.existing((*labels.ENVIRONMENT, *labels.NAMESPACE, *kept))
            watched[tag] = _Watched(metric, [*matchers, *more], names, max(2 * catalogue.interval([metric]), step))

    images = "kube_pod_container_info" if "kube_pod_container_info" in catalogue.metrics else CADVISOR_IMAGES
    watch(IMAGE, images, (*labels.POD, *labels.CONTAINER, "image", "image_spec"))
    watch(f"{REVISION}:replicas", "kube_pod_owner", ["owner_name"], 'owner_kind="ReplicaSet"')
    watch(f"{REVISION}:stateful", "kube_statefulset_status_update_revision", ["statefulset", "revision"])
    builds = [name for name in catalogue.metrics if name.endswith("build_info") and not name.startswith(_NOT_OURS)]
    for name in sorted(builds)[:MAX_BUILD_METRICS]:
        watch(f"{BUILD}:{name}", name, (*labels.IDENTITY, *_BUILD_LABELS))
    if catalogue.existing(labels.OTEL_VERSION):
        # Prometheus keeps OpenTelemetry's resource in one metric, and VictoriaMetrics on every series.
        for name in (catalogue.metrics & {"target_info"}) or heartbeats(catalogue)[:1]:
            watch(f"{BUILD}:{name}", name, (*labels.IDENTITY, *labels.OTEL_VERSION))
    return watched


def _changed(
    api: Api, watched: Mapping[str, _Watched], components: Components, window: Window
) -> dict[str, list[Labels]]:
    """The rows of whatever ran in more than one version. Only these few are worth reading over time."""
    query = promql.tagged({tag: each.query(window.end - window.start) for tag, each in watched.items()})
    changed: defaultdict[str, list[Labels]] = defaultdict(list)
    for tag, samples in by_part(api.instant(query, window.end)).items():
        seen: defaultdict[tuple[Owner, str], dict[str, list[Labels]]] = defaultdict(dict)
        for sample in samples:
            owner, _, slot, version = _what_runs(sample.metric, tag, components)
            if version and owner.name:
                seen[owner, slot].setdefault(version, []).append(sample.metric)
        for versions in seen.values():
            if len(versions) > 1:
                changed[tag] += chain(*versions.values())
    return changed


def _only(rows: Sequence[Labels]) -> list[str]:
    """A matcher for these rows' versions, if one label holds them all."""
    name, *others = {labels.first(row, _NAMING) for row in rows}
    pattern = promql.any_of(sorted({row.get(name, "") for row in rows}))
    return [] if others or len(pattern) > MAX_PATTERN else [promql.matcher(name, "=~", pattern)]


def _what_runs(row: Labels, tag: str, components: Components) -> tuple[Owner, str, str, str]:
    """Its owner, the kind of sign, which of the owner's containers or builds it is, and the version."""
    sign, _, slot = tag.partition(":")
    owner, version = components.owner(row)[0], labels.value_of(row, _NAMING)
    if sign == IMAGE:
        slot = labels.value_of(row, labels.CONTAINER)
        # Nodes write the same image with and without its registry.
        version = version.rpartition("/")[2] if slot not in ("", "POD") else ""
    elif "owner_name" in row:
        owner = owner._replace(name=components.topology.replica_sets.get((owner.namespace, version), ""))
    return owner, sign, slot, version


def _switches(versions: Mapping[str, Flags]) -> Iterator[tuple[int, str, bool]]:
    """The column at which each version took over, and whether it had been there before the one that it replaced."""
    if len(versions) < 2:
        return
    names, present = list(versions), np.array(list(versions.values()))
    # Columns with nothing are a gap in the scrapes, or the pause in a rollout that stops every pod first.
    seen = np.flatnonzero(present.any(axis=0))
    present = present[:, seen]
    first = present.argmax(axis=1)
    current = int(np.argmax(np.where(present[:, 0], present.sum(axis=1), -1)))
    for column in np.flatnonzero((present[:, 1:] != present[:, :-1]).any(axis=0)) + 1:
        arrived = np.flatnonzero(present[:, column] & ~present[:, column - 1])
        if len(arrived) and arrived[0] != current:
            taking_over = int(arrived[0])
        elif not present[current, column:].any() and first[current] > 0:
            # A rollout that was undone halfway: the old version never left.
            taking_over = int(present[:, column].argmax())
        else:
            continue
        yield int(seen[column]), names[taking_over], bool(first[taking_over] < first[current])
        current = taking_over


def _rollouts(switches: Sequence[_Switch]) -> list[list[_Switch]]:
    rollouts: list[list[_Switch]] = []
    for switch in sorted(switches, key=lambda switch: switch.time):
        last = rollouts[-1] if rollouts else []
        again = any(each.sign == switch.sign and each.time < switch.time for each in last)
        if last and switch.time - last[0].time <= SAME_ROLLOUT and not again:
            last.append(switch)
        else:
            rollouts.append([switch])
    return rollouts


def _event(rollout: Sequence[_Switch]) -> ChangeEvent:
    told = min(rollout, key=lambda switch: _TELLING.index(switch.sign))
    time, back = rollout[0].time, any(switch.back for switch in rollout)
    if told.sign == REVISION:
        text = f"rolled {'back to' if back else 'out'} revision {told.version} (same image)"
        return ChangeEvent(time, "", text, "rollback" if back else "config")
    image, _, digest = told.version.partition("@")
    shown = image if ":" in image or not digest else f"{image}@{digest.removeprefix('sha256:')[:12]}"
    text = f"rolled back to {shown}" if back else f"deployed {shown}"
    return ChangeEvent(time, "", text, "rollback" if back else "deploy", version=shown.rpartition(":")[2])
