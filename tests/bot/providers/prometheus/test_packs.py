import time

import numpy as np
import pytest

from bot.providers.prometheus.pack import load_packs
from bot.providers.prometheus.promql import add_matchers
from bot.providers.prometheus.signals import scans
from bot.providers.protocol import Window
from tests.bot.providers.prometheus.apps import END, TIMES, gauge
from tests.bot.providers.prometheus.asking import fetch_all, one, provider_for
from tests.servers.prometheus import prometheus_server


def test_both_servers_accept_every_query_of_every_pack(store):
    api, now = provider_for(store.url)._api, int(time.time())
    measures = [measure for pack in load_packs([]) for measure in pack.signals]
    assert len(measures) > 50
    for query in (query for measure in measures for query in (*measure.query, measure.per) if query):
        sent = add_matchers(query.replace("$range", "1m"), ['job!="none"'])
        _, warnings = api.range(sent, Window(now - 60, now, 60))
        assert warnings == [], sent


@pytest.fixture(scope="module")
def found(prometheus, window):
    return fetch_all(provider_for(prometheus.url), window)


@pytest.mark.parametrize(
    ("component", "name", "title", "value"),
    [
        ("orders", "http_server:error_ratio", "errors", 0.1),
        ("orders", "http_server:mean", "mean latency", 0.1),
        ("orders", "grpc_server:error_ratio", "gRPC errors", 0.2),
        ("orders", "jvm_heap", "heap after collection", 1e8),
        ("orders", "jvm_gc", "time in garbage collection", 0.02),
        ("redis", "redis_misses", "cache misses", 0.1),
        ("search", "envoy_upstream:error_ratio", "upstream errors", 0.25),
    ],
)
def test_a_pack_gives_plain_names_to_what_exists(found, component, name, title, value):
    points = one(found, component, name)
    assert (points.series.title, points.series.generic, points.values[-1]) == (title, False, pytest.approx(value))


def test_an_exporter_stands_for_its_database_and_its_own_process_is_not_read(found):
    assert one(found, "mysqld", "mysql_global_status_threads_running").series.backend
    assert not [points for points in found if "exporter" in points.series.key]


def test_a_recording_rule_is_preferred():
    (cadvisor,) = [pack for pack in load_packs([]) if pack.name == "cadvisor"]
    raw, rule = (
        "container_cpu_usage_seconds_total",
        "node_namespace_pod_container:container_cpu_usage_seconds_total:sum_rate5m",
    )
    (plain,), (recorded,) = cadvisor.signals_among({raw}), cadvisor.signals_among({raw, rule})
    assert (scans(plain.query)[0][0], scans(recorded.query)[0][0]) == (raw, rule)
    assert recorded.recorded_range == pytest.approx(300)


def test_a_node_is_not_ready_even_when_its_reporter_has_just_moved(tmp_path):
    ready = {"node": "worker-1", "condition": "Ready", "status": "true"}
    series = [
        gauge("kube_node_status_condition", {**ready, "instance": "old:8080"}, np.where(TIMES < END - 60, 1, np.nan)),
        gauge("kube_node_status_condition", {**ready, "instance": "new:8080"}, np.where(TIMES < END - 60, np.nan, 0)),
    ]
    with prometheus_server(tmp_path, series) as server:
        found = fetch_all(provider_for(server.url), Window(END - 1800, END, 30))
    assert one(found, "worker-1", "node_not_ready").values[[0, -1]].tolist() == [0, 1]
