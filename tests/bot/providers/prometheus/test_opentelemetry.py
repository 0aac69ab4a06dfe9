"""Services that push OTLP, in the names that each store gives them. Dots need Prometheus 3."""

import subprocess
import time

import numpy as np
import pytest

from bot.investigate.pull import pull
from bot.investigate.request import Request
from bot.investigate.summary import summarise
from bot.providers.protocol import Window
from detectors.seconds import HOUR
from tests.bot.providers.prometheus.asking import config_for, fetch_all, fetch_alone, one, provider_for
from tests.servers.process import program
from tests.servers.prometheus import histogram, prometheus_server

NOW = int(time.time()) // 60 * 60
HEALTHY = NOW - 4 * HOUR
SHAPES = {
    "prometheus": {"dots": False, "units": True, "target_info": True},
    "collector": {"dots": False, "units": True, "target_info": False},
    "prometheus_with_dots": {"dots": True, "units": True, "target_info": True},
    "victoria_metrics": {"dots": True, "units": False, "target_info": False},
}


def pushed(end, broken):
    """Each as (name, unit, resource, labels, times, values). Cart is rolled out seven minutes before the end."""
    random, times = np.random.default_rng(0), np.arange(end - HOUR, end + 1, 30)
    for service, version in (("web", "1.0"), ("ledger", "1.0"), ("cart", "1.0"), ("cart", "2.0")):
        running = np.where((service != "cart") | ((times > end - 420) == (version == "2.0")), 1, np.nan)
        process = f"{service}-{version}"
        resource = {"service.version": version, "host.name": process, "process.pid": version[0], "k8s.pod.uid": process}
        resource |= {"service.name": service, "service.namespace": "shop", "service.instance.id": process}
        harm = 10 if broken and version == "2.0" else 1
        for rate, http, database in ((50, "200", {}), (0.2 * harm, "500", {"error.type": "java.sql.SQLException"})):
            rates, means = (each * running * random.lognormal(0, 0.03, len(times)) for each in (rate, 0.04 * harm))
            for family, labels in (
                ("http.server.request.duration", {"http.response.status_code": http}),
                ("db.client.operation.duration", database),
            ):
                for part, own, *samples in histogram("", labels, times, rates, means):
                    yield f"{family}{{}}{part}", "_seconds", resource, own, *samples
        yield "queue.depth{}", "", resource, {}, times, running * random.normal(10, 1, len(times))
        yield "jvm.memory.used_after_last_gc{}", "_bytes", resource, {}, times, running * 1e8
        yield "target_info", "", resource, {}, times, running


def stored(series, dots, units, target_info):
    def spelt(name):
        return name if dots else name.replace(".", "_")

    for name, unit, resource, labels, *samples in series:
        carried = resource | labels
        if target_info:
            described = {key: value for key, value in resource.items() if key == "service.version" or key[0] != "s"}
            target = {"job": f"shop/{resource['service.name']}", "instance": resource["service.instance.id"]}
            carried = target | (described if name == "target_info" else labels)
        if target_info or name != "target_info":
            yield spelt(name.format(unit * units)), {spelt(key): value for key, value in carried.items()}, *samples


@pytest.fixture(scope="module", params=SHAPES)
def url(request, tmp_path_factory):
    shape = SHAPES[request.param]
    if shape["dots"] and b"version 2." in subprocess.check_output([program("prometheus"), "--version"]):
        pytest.skip("names with dots need Prometheus 3")
    series = stored([*pushed(HEALTHY, broken=False), *pushed(NOW, broken=True)], **shape)
    with prometheus_server(tmp_path_factory.mktemp("otel"), list(series)) as server:
        yield server.url


def test_a_bad_rollout_is_named_with_its_version(url):
    snapshot = pull(config_for(url), Request(at=NOW, until=NOW))
    report = summarise(snapshot)
    assert (report.suspects[0].component, report.unseen) == ("cart", [])
    assert [(event.component, event.text) for event in snapshot.case.events] == [("cart", "deployed 2.0")]


def test_new_hosts_and_process_ids_are_no_change(url):
    assert summarise(pull(config_for(url), Request(at=HEALTHY, until=HEALTHY))).verdict == "quiet"


def test_series_have_plain_meanings_and_their_own_queries_give_the_same_values(url):
    provider, window = provider_for(url), Window(NOW - 300, NOW, 30)
    found = [points for points in fetch_all(provider, window) if points.series.component == "cart"]
    titled = {points.series.title: points for points in found}
    assert titled["errors"].values[-1] == pytest.approx(2 / 52, rel=0.1)
    assert titled["db client operation errors"].values[-1] == pytest.approx(2 / 52, rel=0.1)
    assert titled["mean latency"].series.unit == titled["db client operation mean latency"].series.unit == "s"
    assert one(found, "cart", "jvm_heap_otel").values[-1] == 1e8
    for points in found:
        alone = fetch_alone(provider, points.series, window)
        assert alone.values == pytest.approx(points.values, rel=1e-6, abs=1e-9, nan_ok=True), points.series.query
