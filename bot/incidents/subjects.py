"""What an alert is about, as far as its labels and words tell."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from bot.alerts.alert import Alert
from bot.investigate.scope import (
    CLUSTER_LABELS,
    ENVIRONMENT_LABELS,
    HOST_LABELS,
    REHEARSALS,
    Aliases,
    conflict,
    named_components,
    words_of,
)
from bot.providers.conventions import REPORTERS, is_stage, workload_of
from bot.slack.matching import FILLER, words

# A page has no map to tell which database or machine is behind an exporter.
COLLECTOR = re.compile(rf"{REPORTERS.pattern}|exporter|blackbox|^nodes?$")
WORKLOAD_LABELS = ("statefulset", "daemonset")
TITLE_STAGES = {"production", "staging", "development"}  # in a title, "test" or "preview" is seldom a stage


@dataclass(frozen=True)
class Subject:
    rule: str
    component: str
    namespace: str
    team: str
    host: str
    environment: tuple[tuple[str, str], ...]
    title: frozenset[str]
    """The words of its name."""
    mentions: frozenset[str]
    """Those that may name its component: its title's, and its PagerDuty service's."""
    vocabulary: frozenset[str]
    """The words of its name, summary and labels."""

    @property
    def name(self) -> str:
        return self.component or self.host


def subject_of(alert: Alert, aliases: Aliases) -> Subject:
    labels = alert.labels
    candidates = [
        *(labels.get(label, "") for label in WORKLOAD_LABELS),
        *named_components(labels),
        workload_of(labels.get("pod", "")),
    ]
    component = next((name for name in candidates if name and not COLLECTOR.search(name)), "")
    host = next((labels[label] for label in HOST_LABELS if labels.get(label)), "")
    title = frozenset(word for word in words(alert.name) if not word.isdigit()) - FILLER - {"firing"}
    environment = environment_of(labels)
    if not labels and len(stage := words_of(alert.name) & TITLE_STAGES) == 1:
        environment = {"environment": stage.pop()}
    return Subject(
        rule=alert.name,
        component=aliases(component),
        namespace=labels.get("exported_namespace") or labels.get("namespace", "") if component else "",
        team=labels.get("team") or labels.get("owner", ""),
        host=host or ("" if component else re.sub(r":\d+$", "", labels.get("instance", ""))),
        environment=tuple(environment.items()),
        title=title,
        mentions=title.union(words(alert.summary)) if alert.sender == "pagerduty" else title,
        vocabulary=frozenset(words(" ".join([alert.name, alert.summary, *labels.values()]))),
    )


def environment_of(labels: Mapping[str, str]) -> dict[str, str]:
    """The same for every sender, however each spells it.

    >>> environment_of({"env": "Prod", "k8s_cluster": "eu-1", "pod": "cart-0"})
    {'environment': 'production', 'cluster': 'eu-1'}
    """
    stage = words_of(next((labels[label] for label in ENVIRONMENT_LABELS if labels.get(label)), ""))
    if not stage and is_stage(labels.get("namespace", "")):
        stage = words_of(labels["namespace"])
    cluster = next((labels[label] for label in CLUSTER_LABELS if labels.get(label)), "")
    found = {"environment": "-".join(sorted(stage)), "cluster": cluster}
    return {name: value for name, value in found.items() if value}


def fits(narrow: Mapping[str, str], actual: Mapping[str, str]) -> bool:
    """Whether what was said of one environment holds in another. What names no stage may be production."""
    rehearsal = words_of(narrow.get("environment", "")) & REHEARSALS
    return not conflict(narrow, actual) and not (rehearsal and "environment" not in actual)
