"""Whole investigations of plain services and of a lone machine."""

import time

import numpy as np
import pytest

from bot.investigate.pull import pull
from bot.investigate.request import Request
from bot.investigate.summary import summarise
from detectors.seconds import HOUR
from tests.bot.providers.prometheus.apps import gauge
from tests.bot.providers.prometheus.asking import alert_on, config_for
from tests.fakes.gateway import gateway_to
from tests.servers.prometheus import counter, histogram, prometheus_server

NOW = int(time.time()) // 60 * 60
SERVICES = ("web", "search", "ledger")


def hour_until(end):
    return np.arange(end - HOUR, end + 1, 15)


def services(times, stopped=None):
    """With no `up`, as when they are pushed or back-filled."""
    random = np.random.default_rng(0)
    for service in SERVICES:
        rates = 50 * random.lognormal(0, 0.05, len(times))
        rates[(times > times[-1] - 480) & (service == stopped)] = np.nan
        yield counter("http_requests_total", {"service": service, "code": "200"}, times, rates)
        means = 0.05 * random.lognormal(0, 0.05, len(times))
        yield from histogram("http_request_duration_seconds", {"service": service}, times, rates, means)


def machine(times, busy):
    """Idle, it still stirs: its CPU goes from 0.3% to 3% five minutes before the end."""
    target = {"job": "node", "instance": "localhost:9100"}
    used = np.where(times > times[-1] - 300, busy, 0.003) * np.random.default_rng(0).lognormal(0, 0.01, len(times))
    yield gauge("up", target, 1, times)
    yield gauge("node_uname_info", {**target, "nodename": "attic"}, 1, times)
    yield gauge("node_load1", target, 2 * used, times)
    yield counter("node_cpu_seconds_total", {**target, "cpu": "0", "mode": "idle"}, times, 1 - used)
    yield counter("node_context_switches_total", target, times, 1e5 * used)


@pytest.fixture(scope="module")
def investigate(tmp_path_factory):
    series = [
        *machine(hour_until(NOW - 16 * HOUR), busy=0.03),
        *machine(hour_until(NOW - 12 * HOUR), busy=0.95),
        *services(hour_until(NOW - 8 * HOUR), stopped="ledger"),
        *services(hour_until(NOW - 4 * HOUR)),
    ]
    with prometheus_server(tmp_path_factory.mktemp("plain"), series) as server:
        yield lambda at: summarise(pull(config_for(server.url), Request(at=at, until=at)))


def test_an_idle_machine_is_quiet(investigate):
    assert investigate(NOW - 16 * HOUR).headline == "Nothing unusual"


def test_a_loaded_machine_is_named_by_its_host_name(investigate):
    report = investigate(NOW - 12 * HOUR)
    assert report.suspects[0].component == "attic"
    assert "node_cpu" in {metric for line in report.timeline for metric in line.metrics}


def test_a_service_that_stopped_reporting_is_the_suspect(investigate):
    assert [suspect.component for suspect in investigate(NOW - 8 * HOUR).suspects] == ["ledger"]


@pytest.mark.parametrize("behind", [0, 30, 180])
def test_a_store_that_runs_behind_is_no_outage(investigate, behind):
    report = investigate(NOW - 4 * HOUR + behind)
    assert report.verdict == "quiet"
    assert ("runs behind" in " ".join(report.unseen)) == (behind > 60)


def test_a_page_surveys_the_server_once_and_reads_nothing_past_its_newest_samples(tmp_path):
    with prometheus_server(tmp_path, list(services(hour_until(newest := int(time.time()) - 120)))) as server:
        now = int(time.time())
        page = alert_on("rate(http_requests_total[1m]) < 1", now, {"service": "web"}, "Idle")
        with gateway_to(server.url) as gateway:
            snapshot = pull(config_for(gateway.url), Request(at=now, until=now, alerts=[page]))
    assert summarise(snapshot).suspects == []
    assert [endpoint for endpoint, _ in gateway.asked].count("values") == 1
    assert max(int(form["end"]) for endpoint, form in gateway.asked if endpoint == "query_range") <= newest + 30


def test_a_metric_too_large_to_count_costs_only_itself(tmp_path):
    times = hour_until(NOW)
    huge = [gauge("sessions_errors", {"service": "web", "user": str(user)}, 1, times[-2:]) for user in range(21_000)]
    with prometheus_server(tmp_path, [*services(times), *huge], flags=["--query.max-samples=20000"]) as server:
        snapshot = pull(config_for(server.url), Request(at=NOW, until=NOW))
    assert "sessions_errors" in " ".join(snapshot.left_out)
    assert {series.component for series in snapshot.case.frame.series} == set(SERVICES)
