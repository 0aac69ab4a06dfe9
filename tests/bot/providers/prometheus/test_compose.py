"""A shop outside Kubernetes: only `job` and `instance`, and what the client libraries and exporters send by default."""

import time

import numpy as np
import pytest

from bot.providers.protocol import Scope, Window
from tests.bot.providers.prometheus.apps import gauge
from tests.bot.providers.prometheus.asking import alert_on, fetch_all, one, provider_for
from tests.servers.prometheus import counter, prometheus_server

END = int(time.time()) // 60 * 60 - 7200
TIMES = np.arange(END - 3600, END + 1, 15)
LATE = TIMES > END - 600
WINDOW = Window(END - 1800, END, 30)


def target(job, instance):
    return {"job": job, "instance": instance}


def shop():
    spring, client, otel = target("orders", "app1:8080"), target("ledger", "app1:8081"), target("stock", "app1:8082")
    python, database, machine = target("pay", "app1:8000"), target("postgres", "db:9187"), target("node", "app1:9100")
    container = {**target("cadvisor", "app1:8088"), "name": "pay"}
    active = {**database, "datname": "shop", "state": "active"}
    levels = [
        *(("up", each, 1) for each in (spring, client, otel, python, database, machine)),
        ("up", target("mailer", "app1:8025"), np.where(LATE, np.nan, 1)),
        ("node_uname_info", {**machine, "nodename": "app1"}, 1),
        ("jvm_gc_live_data_size_bytes", spring, 1e8),
        ("jvm_memory_used_bytes", {**client, "area": "heap"}, 2e8),
        ("jvm_memory_used_after_last_gc_bytes", {**otel, "jvm_memory_type": "heap"}, 3e8),
        ("process_cpu_usage", spring, 0.4),
        ("http_server_requests_seconds_max", spring, 0.3),
        ("http_server_requests_active_seconds_count", spring, TIMES % 4),
        ("http_server_requests_active_seconds_sum", spring, TIMES % 7),
        ("container_memory_working_set_bytes", container, 1e8),
        ("container_memory_cache", container, 1e7),
        ("pg_stat_activity_max_tx_duration", {**active, "backend_type": "client backend"}, 0.1),
        ("pg_stat_activity_max_tx_duration", {**active, "backend_type": "autovacuum worker"}, 400),
        ("pg_database_size_bytes", database, 8192 * (TIMES - TIMES[0])),
        ("emails_sent_total", python, TIMES > END - 30),
        ("redis_up", target("redis", "db:9121"), 1),
        ("redis_latest_fork_seconds", target("redis", "db:9121"), 0.01),
    ]
    rates = [
        ("http_server_requests_seconds_count", spring, 10),
        ("http_server_requests_seconds_sum", spring, 1),
        ("hikaricp_connections_timeout_total", spring, 2),
        ("process_cpu_seconds_total", python, 0.1),
        ("process_refund_failures_total", python, 3),
        ("flask_http_request_total", {**python, "status": "200"}, 4),
        ("pg_stat_database_xact_commit", database, 100),
        ("pg_stat_database_active_time", database, 500),
        ("pg_stat_database_idle_in_transaction_time", database, 20),
        ("pg_stat_database_blks_hit", database, 20),
        ("apiserver_request_total", {**target("apiserver", "k:443"), "code": "200"}, 5),
        ("authentication_attempts", target("apiserver", "k:443"), 5),
        ("authentication_errors_total", python, 6),
    ]
    return [gauge(*each, TIMES) for each in levels] + [counter(name, own, TIMES, rate) for name, own, rate in rates]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with prometheus_server(tmp_path_factory.mktemp("compose"), shop()) as server:
        yield server


@pytest.fixture(scope="module")
def found(server):
    return fetch_all(provider_for(server.url), WINDOW)


@pytest.mark.parametrize(
    ("component", "name", "value"),
    [
        ("orders", "jvm_heap", 1e8),
        ("ledger", "jvm_heap_client", 2e8),
        ("stock", "jvm_heap_otel", 3e8),
        ("orders", "jvm_cpu", 0.4),
        ("orders", "jvm_pool_timeouts", 2),
        ("pay", "process_refund_failures_total:rate", 3),
        ("pay", "authentication_errors_total:rate", 6),
        ("postgres", "pg_transaction_time", 0.005),
        ("postgres", "pg_longest_transaction", 0.1),
    ],
)
def test_what_matters_is_read(found, component, name, value):
    assert one(found, component, name).values[-1] == pytest.approx(value)


@pytest.mark.parametrize(
    "noise",
    [
        "seconds_max",
        "active_seconds",
        "memory_cache",
        "idle_in_transaction",
        "blks_hit",
        "fork",
        "authentication_attempts",
    ],
)
def test_what_moves_on_a_healthy_day_is_not(found, noise):
    assert [points.series.key for points in found if noise in points.series.key] == []


def test_one_rare_event_is_below_its_rates_floor(found):
    emails = one(found, "pay", "emails_sent_total:rate")
    assert 0 < emails.values[-1] < emails.series.floor < 2 * emails.values[-1]


def test_a_size_that_only_grows_is_no_counter(found):
    assert one(found, "postgres", "pg_database_size_bytes").series.unit == "bytes"


def test_dockers_cadvisor_does_not_make_it_a_cluster(server, found):
    (place,) = provider_for(server.url).surroundings(Scope(), WINDOW).places
    assert (place.name, "pay" in place.components) == ("app1", True)
    assert not one(found, "app1", "up").series.transient


def paged(server, expression, **labels):
    provider = provider_for(server.url)
    signal = provider.paged_signal(alert_on(expression, END - 60, labels))
    (points,) = provider.fetch(signal.query, WINDOW, 60).points
    return points.series.component, points.values[[0, -1]].tolist()


def test_a_rule_that_names_no_service_is_about_the_only_one_with_its_metric(server):
    assert paged(server, "sum(rate(flask_http_request_total[1m])) < 5") == ("pay", pytest.approx([4, 4]))


def test_a_rule_for_a_target_that_has_gone_rises_when_it_goes(server):
    assert paged(server, "up offset 15m unless up", job="mailer", instance="app1:8025") == ("mailer", [0, 1])
