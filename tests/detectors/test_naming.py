import pytest

from detectors.naming import Trait, describe, traits


@pytest.mark.parametrize(
    ("name", "kind", "bad", "unit"),
    [
        ("http_request_duration_seconds", "latency", "up", "s"),
        ("http_request_duration_seconds_count", "traffic", "either", ""),
        ("TargetResponseTime", "latency", "up", ""),
        ("trace.http.request.p95", "latency", "up", ""),
        ("latency-90", "latency", "up", ""),
        ("HTTPCode_Target_5XX_Count", "errors", "up", ""),
        ("error_ratio", "errors", "up", "ratio"),
        ("TcpRetransSegs", "errors", "up", ""),
        ("SuccessRate(%)", "errors", "down", "percent"),
        ("up", "errors", "down", ""),
        ("CPUUtilization", "saturation", "up", ""),
        ("system.cpu.idle", "saturation", "down", ""),
        ("node_memory_MemAvailable_bytes", "saturation", "down", "bytes"),
        ("FreeableMemory", "saturation", "down", ""),
        ("kafka_consumergroup_lag", "saturation", "up", ""),
        ("requests_per_second", "traffic", "either", "/s"),
        ("network_receive_bytes", "traffic", "either", "bytes"),
        ("requests_success", "traffic", "either", ""),
        ("request_success_rate", "errors", "down", ""),
        ("http_server_requests_seconds_max", "latency", "up", "s"),
        ("terror_level", "other", "either", ""),
        ("", "other", "either", ""),
    ],
)
def test_names_in_any_style(name, kind, bad, unit):
    meaning = describe(name)
    assert (meaning.kind, meaning.bad, meaning.unit) == (kind, bad, unit)


@pytest.mark.parametrize(
    ("trait", "has_it", "lacks_it"),
    [
        (Trait.REQUESTS, "RequestCount", "request_size_bytes"),
        (Trait.BACKEND, "pg_locks_count", "http_redis_calls"),
        (Trait.CRASHES, "container_restarts", "error_ratio"),
        (Trait.TRANSFERS, "DiskWriteBytes", "node_disk_io_time_seconds_total"),
        (Trait.ACCUMULATES, "container_fs_usage_bytes", "container_fs_writes_bytes_total"),
    ],
)
def test_traits(trait, has_it, lacks_it):
    assert trait in traits(has_it) and trait not in traits(lacks_it)
