"""What labels mean, by the conventions of Prometheus, Kubernetes and OpenTelemetry."""

import re
from collections.abc import Mapping
from functools import lru_cache

from bot.investigate.scope import CLUSTER_LABELS, ENVIRONMENT_LABELS


def _otel(*attributes: str) -> tuple[str, ...]:
    """Each as most stores write it, and as it is kept by those that allow dots."""
    return tuple(name for attribute in attributes for name in (attribute.replace(".", "_"), attribute))


CLUSTER = CLUSTER_LABELS
ENVIRONMENT = (*CLUSTER, *ENVIRONMENT_LABELS)
# When a target's label clashes with the metric's own, Prometheus renames the metric's to `exported_*`.
NAMESPACE = (
    *("exported_namespace", "namespace", "kubernetes_namespace"),
    *_otel("k8s.namespace.name", "service.namespace"),
)
POD = ("exported_pod", "pod", "kubernetes_pod_name", "pod_name", *_otel("k8s.pod.name"))
EXPORTED = ("exported_service", "exported_job")
WORKLOAD = (
    *("workload", "deployment", "statefulset", "daemonset", "cronjob", "horizontalpodautoscaler", "job_name"),
    # Stock alerts about these objects name no workload, and would pass for their reporter's or its node's.
    *("persistentvolumeclaim", "persistentvolume", "poddisruptionbudget", "resourcequota"),
)
SERVICE = ("service", *_otel("service.name"), "app", "app_kubernetes_io_name", "application", "component", "job")
NODE = ("exported_node", "node")
MACHINE = (*NODE, "host", "hostname", "instance")
CONTAINER = ("exported_container", "container")
PLACE = ("region", "zone", "availability_zone")
OTEL_VERSION = _otel("service.version")
VERSION = ("version", "app_version", *OTEL_VERSION, "app_kubernetes_io_version", "revision")

REPLICA = (*POD, "instance", "exported_instance", *_otel("service.instance.id", "host.name"), "hostname")
"""These tell apart the copies of one component, which come and go."""
OWNER = (*ENVIRONMENT, *NAMESPACE, *EXPORTED, *WORKLOAD, *SERVICE, *PLACE)
IDENTITY = frozenset((*OWNER, *REPLICA, *MACHINE))
_INCIDENTAL = frozenset(
    (
        *VERSION,
        *("__name__", "container", "container_id", "endpoint", "image", "metrics_path", "pid", "uid"),
        *("controller_revision_hash", "pod_template_hash", "statefulset_kubernetes_io_pod_name", "helm_sh_chart"),
        *("prometheus", "prometheus_replica", "replica"),
    )
)
_RESOURCE = re.compile(
    r"(k8s|os|telemetry|otel.scope)[._].*|(container|host|process|scope)\..*|container_image_.*|host_(id|arch|ip)"
    r"|process_(pid|parent_pid|command.*|executable_.*|runtime_.*)"
)
"""OpenTelemetry's description of the process, which some stores put on every series."""

_SERVER_ERROR = r"5\d\d|5[xX][xX]"
_GRPC_ERROR = "unknown|deadline_?exceeded|unimplemented|internal|unavailable|data_?loss"
_FAILED = rf"{_SERVER_ERROR}|(?i:(server_|status_code_)?err(or)?|fail(ed|ure)?|time_?out|{_GRPC_ERROR})"
_GRPC_NUMBER = "2|4|12|13|14|15"
FAILED = {
    **dict.fromkeys(("code", "status", "status_code", "statusCode", "status_class", "response_code"), _FAILED),
    **dict.fromkeys(("http_status", *_otel("http.status_code", "http.response.status_code")), _SERVER_ERROR),
    "envoy_response_code_class": f"5|{_SERVER_ERROR}",
    **dict.fromkeys(("grpc_code", "grpc_status", *_otel("rpc.response.status_code"), "status.code"), _FAILED),
    **dict.fromkeys(("grpc_response_status", *_otel("rpc.grpc.status_code")), _GRPC_NUMBER),
    **dict.fromkeys(_otel("error.type"), f"{_FAILED}|_OTHER|.*(Error|Exception)"),
    **dict.fromkeys(
        ("outcome", "result", "classification"), rf"{_SERVER_ERROR}|(?i:(server_)?error|fail(ed|ure)?|timeout)"
    ),
    "rcode": "SERVFAIL|REFUSED",
    "success": "false",
    "error": "true",
}
"""The values of each status label that mean the server failed. Each reads the same in Python and in PromQL."""


@lru_cache(maxsize=4096)
def is_incidental(name: str) -> bool:
    """It changes with a restart or a rollout, or describes the scrape: a series is not split by it."""
    return name in _INCIDENTAL or bool(_RESOURCE.fullmatch(name))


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
