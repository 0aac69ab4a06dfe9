"""What labels mean, by the conventions of Prometheus, Kubernetes and OpenTelemetry."""

import re
from collections.abc import Mapping

from bot.investigate.scope import CLUSTER_LABELS, ENVIRONMENT_LABELS

CLUSTER = CLUSTER_LABELS
ENVIRONMENT = (*CLUSTER, *ENVIRONMENT_LABELS)
# When a target's label clashes with the metric's own, Prometheus renames the metric's to `exported_*`.
NAMESPACE = ("exported_namespace", "namespace", "kubernetes_namespace", "k8s_namespace_name", "k8s.namespace.name")
POD = ("exported_pod", "pod", "kubernetes_pod_name", "pod_name", "k8s_pod_name", "k8s.pod.name")
EXPORTED = ("exported_service", "exported_job")
WORKLOAD = (
    *("workload", "deployment", "statefulset", "daemonset", "cronjob", "horizontalpodautoscaler", "job_name"),
    # Stock alerts about these objects name no workload, and would pass for their reporter's or its node's.
    *("persistentvolumeclaim", "persistentvolume", "poddisruptionbudget", "resourcequota"),
)
SERVICE = (
    "service",
    "service_name",
    "service.name",
    "app",
    "app_kubernetes_io_name",
    "application",
    "component",
    "job",
)
NODE = ("exported_node", "node")
MACHINE = (*NODE, "host", "hostname", "instance")
CONTAINER = ("exported_container", "container")
PLACE = ("region", "zone", "availability_zone")
VERSION = ("version", "app_version", "service_version", "service.version", "app_kubernetes_io_version", "revision")

REPLICA = (*POD, "instance", "exported_instance", "service_instance_id", "service.instance.id", "hostname")
"""These tell apart the copies of one component, which come and go."""
OWNER = (*ENVIRONMENT, *NAMESPACE, *EXPORTED, *WORKLOAD, *SERVICE, *PLACE)
IDENTITY = frozenset((*OWNER, *REPLICA, *MACHINE))
INCIDENTAL = frozenset(
    (
        *VERSION,
        *("__name__", "container", "container_id", "endpoint", "image", "metrics_path", "pid", "uid"),
        *("controller_revision_hash", "pod_template_hash", "statefulset_kubernetes_io_pod_name", "helm_sh_chart"),
        *("prometheus", "prometheus_replica", "replica", "otel_scope_version"),
    )
)
"""These change with a restart or a rollout, or describe the scrape: a series is not split by them."""

_SERVER_ERROR = r"5\d\d|5[xX][xX]"
_GRPC_ERROR = "unknown|deadline_?exceeded|unimplemented|internal|unavailable|data_?loss"
_FAILED = rf"{_SERVER_ERROR}|(?i:(server_|status_code_)?err(or)?|fail(ed|ure)?|time_?out|{_GRPC_ERROR})"
_GRPC_NUMBER = "2|4|12|13|14|15"
FAILED = {
    **dict.fromkeys(("code", "status", "status_code", "statusCode", "status_class", "response_code"), _FAILED),
    **dict.fromkeys(("http_status", "http_status_code", "http_response_status_code"), _SERVER_ERROR),
    **dict.fromkeys(("http.response.status_code", "envoy_response_code_class"), f"5|{_SERVER_ERROR}"),
    **dict.fromkeys(("grpc_code", "grpc_status", "rpc_response_status_code"), _FAILED),
    **dict.fromkeys(("grpc_response_status", "rpc_grpc_status_code"), _GRPC_NUMBER),
    **dict.fromkeys(
        ("outcome", "result", "classification"), rf"{_SERVER_ERROR}|(?i:(server_)?error|fail(ed|ure)?|timeout)"
    ),
    "rcode": "SERVFAIL|REFUSED",
    "success": "false",
    "error": "true",
}
"""The values of each status label that mean the server failed. Each reads the same in Python and in PromQL."""


def first(labels: Mapping[str, str], names: tuple[str, ...]) -> str:
    """The first of these labels that the series carries."""
    for name in names:
        if labels.get(name):
            return name
    return ""


def value_of(labels: Mapping[str, str], names: tuple[str, ...]) -> str:
    return labels.get(first(labels, names), "")


def failed(labels: Mapping[str, str]) -> bool:
    return any(re.fullmatch(FAILED[name], value) for name, value in labels.items() if name in FAILED)
