"""A generated cluster on a real Prometheus, with only its URL and no call graph."""

import time

import numpy as np
import pytest

from bot.investigate.pull import pull
from bot.investigate.request import Request
from bot.investigate.summary import summarise
from bot.providers.prometheus.budget import BUDGETS_A_MINUTE
from bot.providers.protocol import Scope, Window
from detectors.seconds import HOUR
from tests.bot.providers.prometheus.asking import config_for, fetch_all, fetch_alone, one, provider_for
from tests.fakes.cluster import STATE
from tests.fakes.outages import OUTAGES, alert, housekeeping, shop
from tests.servers.prometheus import prometheus_server

WORKLOADS = {"frontend", "checkout", "payments", "catalog", "cart"}


def undone_rollout(cluster):
    """One pod of the new version, taken away again. And cart goes back to a ReplicaSet of last week."""
    payments = cluster.workloads["payments"]
    tried = cluster.replica_set(payments, cluster.end - 20 * 60)
    cluster.start_pod(payments, tried, "registry.example/shop/payments:v2", cluster.since(20) & ~cluster.since(10))
    cluster.roll("cart", 15, tag="v0.9")
    created = cluster.workloads["cart"].created
    created[list(created)[-1]] -= 7 * 86400
    return []


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """One server for all the outages, five hours apart. Every other one lacks the recording rule for owners."""
    last, series, outages = int(time.time()) // HOUR * HOUR, [], {}
    for index, outage in enumerate((*OUTAGES, undone_rollout, housekeeping)):
        generated = shop(last - 40 * HOUR + 5 * HOUR * index, seed=index, recorded=index % 2 == 0)
        outages[outage.__name__] = generated, outage(generated)
        series += generated.series()
    with prometheus_server(tmp_path_factory.mktemp("cluster"), series) as server:
        yield server.url, outages


def investigate(cluster, outage, **settings):
    url, outages = cluster
    generated, alerts = outages[outage]
    snapshot = pull(config_for(url, **settings), Request(at=generated.end - 30, until=generated.end, alerts=alerts))
    assert snapshot.failures == []
    return snapshot, summarise(snapshot)


def last_hour(cluster, outage):
    end = cluster[1][outage][0].end
    return Window(end - HOUR, end, 30)


def folded_under(report, component):
    return {line.component for line in report.timeline if line.explained_by == component}


def test_a_bad_rollout_while_its_callers_scale(cluster):
    _, report = investigate(cluster, "bad_rollout")
    assert report.suspects[0].component == "payments"
    assert "v2.31" in report.headline + report.reason
    events = [(line.component, line.text) for line in report.timeline if line.type == "event"]
    assert events == [("payments", "deployed payments:v2.31")]
    assert "checkout errors > 1%" in report.paged


def test_a_shared_database_in_another_namespace_slows_down(cluster):
    _, report = investigate(cluster, "slow_database")
    assert report.suspects[0].component == "postgres"
    assert folded_under(report, "postgres") == WORKLOADS - {"cart"}


def test_a_node_dies(cluster):
    snapshot, report = investigate(cluster, "dead_node")
    assert report.suspects[0].component == "worker-3"
    (node,) = [place for place in snapshot.case.places if place.name == "worker-3"]
    assert folded_under(report, "worker-3") >= WORKLOADS.intersection(node.components) != set()


def test_a_leak_then_oom_kills_and_a_crash_loop(cluster):
    snapshot, report = investigate(cluster, "memory_leak")
    assert report.suspects[0].component == snapshot.case.alert_component == "cart"
    assert not [each for each in (*report.suspects, *report.timeline) if "kube-state-metrics" in each.component]
    shown = {metric for line in report.timeline if line.component == "cart" for metric in line.metrics}
    assert shown >= {"container_memory", "oom_kills", "crash_loops"}


def test_a_healthy_rolling_restart_and_the_morning_ramp(cluster):
    _, report = investigate(cluster, "calm_morning")
    assert (report.verdict, report.headline) == ("quiet", "Nothing unusual")


def test_jobs_and_nodes_may_come_and_go(cluster):
    _, report = investigate(cluster, "housekeeping")
    assert (report.verdict, report.timeline) == ("quiet", [])


@pytest.mark.parametrize("outage", ["bad_rollout", "slow_database"])
def test_components_are_workloads_and_nodes_with_or_without_the_recording_rule(cluster, outage):
    found = fetch_all(provider_for(cluster[0]), last_hour(cluster, outage))
    monitoring = {"kps-kube-state-metrics", "prometheus-kps-prometheus", "kps-prometheus-node-exporter"}
    nodes = {f"worker-{number}" for number in range(1, 5)}
    assert {each.series.component for each in found} - monitoring == {
        *WORKLOADS,
        *nodes,
        "postgres",
        "ingress-nginx-controller",
    }
    assert one(found, "frontend", "ingress:rate").series.labels["namespace"] == "shop"
    assert not [each for each in found if each.series.component in monitoring and each.series.name == "container_cpu"]


def test_turnover_and_scaling_leave_the_states_of_trouble_at_zero(cluster):
    found = fetch_all(provider_for(cluster[0]), last_hour(cluster, "calm_morning"))
    for workload in ("checkout", "frontend"):
        assert np.all(one(found, workload, "deployment_unavailable").values == 0)
        assert np.all(one(found, workload, "container_restarts").values == 0)
        assert np.all(one(found, workload, "pods_up").values == 1)


@pytest.mark.parametrize("outage", ["bad_rollout", "memory_leak", "dead_node"])
def test_each_series_own_query_gives_the_same_values(cluster, outage):
    provider, window = provider_for(cluster[0]), last_hour(cluster, outage)
    for points in fetch_all(provider, window):
        alone = fetch_alone(provider, points.series, window)
        assert alone.values == pytest.approx(points.values, nan_ok=True, rel=1e-6, abs=1e-9), points.series.query


def test_rollbacks_are_told_from_deploys_and_restarts(cluster):
    def events(outage):
        found = provider_for(cluster[0]).surroundings(Scope(), last_hour(cluster, outage)).events
        return sorted((event.component, event.kind, event.version) for event in found)

    assert events("undone_rollout") == [
        ("cart", "rollback", "v0.9"),
        ("payments", "deploy", "v2"),
        ("payments", "rollback", "v1.0"),
    ]
    assert events("calm_morning") == [("checkout", "config", "")]
    assert events("memory_leak") == events("dead_node") == []


def test_stock_alerts_point_at_their_subject_and_never_at_the_reporter(cluster):
    provider, alerts = provider_for(cluster[0]), cluster[1]["dead_node"][1]
    assert all(alert.labels["service"] == STATE["service"] for alert in alerts)
    for page in alerts:
        signal = provider.paged_signal(page)
        assert signal.query.template.component == page.labels.get("deployment", "worker-3")
        (points,) = provider.fetch(signal.query, last_hour(cluster, "dead_node"), 60).points
        assert points.values[[0, -1]].tolist() == ([0, 1] if "deployment" in page.labels else [1, 0])


def test_a_rule_that_sums_the_namespace_away_still_finds_the_workload_behind_its_service(cluster):
    rule = 'sum(rate(http_requests_total{job="payments-svc", code="500"}[5m])) > 1'
    page = alert(cluster[1]["bad_rollout"][0], "Errors", rule)
    assert provider_for(cluster[0]).paged_signal(page).query.template.component == "payments"


def test_a_small_budget_goes_to_the_paged_workload_and_the_summary_says_what_was_left_out(cluster):
    provider, window = provider_for(cluster[0], series_budget=120), last_hour(cluster, "memory_leak")
    scope = Scope(components=["cart"])
    assert 0 < sum(query.cost for query in provider.plan(scope, window).queries) <= 120
    assert one(fetch_all(provider, window, scope), "cart", "http_requests_total:error_ratio")
    _, report = investigate(cluster, "memory_leak", series_budget=300)
    assert "over the budget of 300" in " ".join(report.unseen)


def test_golden_signals_of_every_workload_come_before_any_percentiles(cluster):
    window = last_hour(cluster, "slow_database")
    whole = {each.series.key: each for each in fetch_all(provider_for(cluster[0]), window)}
    part = fetch_all(provider_for(cluster[0], series_budget=560), window, Scope(components=["cart"]))
    missing = {whole[key].series.name.rpartition(":")[2] for key in whole.keys() - {each.series.key for each in part}}
    assert missing == {"p50", "p99", "buckets"}
    assert one(part, "cart", "http_request_duration_seconds:p99")
    for points in part:
        assert points.values == pytest.approx(whole[points.series.key].values, nan_ok=True)


def test_a_watch_of_one_workload_scans_little_else_and_misses_nothing(cluster):
    provider, window = provider_for(cluster[0]), last_hour(cluster, "memory_leak")
    scopes = Scope(components=["cart"]), Scope(components=["cart"], only=True)
    everything, watched = (sum(query.cost for query in provider.plan(scope, window).queries) for scope in scopes)
    assert watched < everything / 2
    found = [
        {each.series.key for each in fetch_all(provider, window, scope) if each.series.component == "cart"}
        for scope in scopes
    ]
    assert found[0] == found[1]


def test_all_incidents_share_one_budget_which_never_refuses_the_paged_workload(cluster):
    end = cluster[1]["memory_leak"][0].end
    config, request = config_for(cluster[0], series_budget=500), Request(at=end, until=end, component="cart")
    first, *_, last = (pull(config, request) for _ in range(3 * BUDGETS_A_MINUTE))
    assert first.failures == []
    assert "as much as its budget allows" in " ".join(last.failures)
    assert "cart" in {series.component for series in last.case.frame.series}


def test_doctor_prints_the_mapping(tmp_path):
    with prometheus_server(tmp_path, list(shop(int(time.time()), minutes=10).series())) as server:
        said = {check.subject: check.detail for check in provider_for(server.url).check()}
    assert "shop/payments (3 pods)" in said["workloads"]
    assert "192.168.0.12:9100 is worker-3" in said["nodes"]
    assert "kube-state-metrics" in said["packs"]
