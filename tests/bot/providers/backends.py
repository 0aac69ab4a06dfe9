"""The shop's measurements, loaded into each provider's real server or fake."""

import json
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from tests.fakes import datadog, wavefront
from tests.fakes.http_service import Service, front, serve
from tests.servers.prometheus import prometheus_server, victoria_server


@dataclass
class Backend:
    service: Service
    settings: dict
    language: str
    expression: str
    """Of an alert on checkout's errors."""
    signal: str
    """A curated query for the latency of checkout, at least."""


def as_samples(measured):
    """Each is scraped when its interval ends, so the last has not been yet."""
    for each in measured:
        times = each.times[1:]
        if each.is_count:
            yield f"shop_{each.name}_total", each.tags, times, np.cumsum(each.values)[:-1]
        else:
            yield f"shop_{each.name}_seconds", each.tags, times, each.values[:-1]


@contextmanager
def promql_backend(server):
    with server as real, front(real.url) as service:
        expression = "sum by (service, env) (rate(shop_errors_total[2m])) > 2"
        yield Backend(service, {"type": "prometheus", "url": service.url}, "promql", expression, "shop_latency_seconds")


def prometheus(folder, measured):
    return promql_backend(prometheus_server(folder, list(as_samples(measured))))


def victoria_metrics(folder, measured):
    return promql_backend(victoria_server(folder, list(as_samples(measured))))


@contextmanager
def datadog_fake(folder, measured):
    with serve(datadog.FakeDatadog(measured)) as service:
        settings = datadog.settings_for(service.url)
        expression = "sum(last_5m):sum:shop.errors{*} by {service,env}.as_count() > 600"
        yield Backend(service, settings, "datadog", expression, "avg:shop.latency{*} by {service,env}")


@contextmanager
def wavefront_fake(folder, measured):
    with serve(wavefront.FakeWavefront(measured)) as service:
        settings = wavefront.settings_for(service.url)
        yield Backend(service, settings, "wavefront", 'rate(ts("shop.errors.count")) > 2', 'ts("shop.latency")')


@contextmanager
def cloudwatch_moto(folder, measured):
    import boto3
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    try:
        url = "http://{}:{}".format(*server.get_host_and_port())
        client = boto3.client("cloudwatch", endpoint_url=url, region_name="eu-west-1")
        for each in measured:
            common = {"MetricName": each.name.title(), "Dimensions": dimensions(each.tags)}
            points = zip(each.times.tolist(), each.values.tolist(), strict=True)
            data = [{**common, "Timestamp": datetime.fromtimestamp(at, UTC), "Value": value} for at, value in points]
            client.put_metric_data(Namespace="Shop", MetricData=data)
        client.close()
        tags = {"service": "checkout", "env": "production"}
        metric = {"Namespace": "Shop", "MetricName": "Errors", "Dimensions": dimensions(tags)}
        expression = json.dumps([{"Id": "m1", "MetricStat": {"Metric": metric, "Period": 300, "Stat": "Sum"}}])
        with front(url) as service:
            settings = {"type": "cloudwatch", "url": service.url, "region": "eu-west-1", "namespaces": ["Shop"]}
            signal = "Shop Latency Average service=checkout env=production"
            yield Backend(service, settings, "cloudwatch", expression, signal)
    finally:
        server.stop()


def dimensions(tags):
    return [{"Name": name, "Value": value} for name, value in tags.items()]


BACKENDS = (prometheus, victoria_metrics, datadog_fake, wavefront_fake, cloudwatch_moto)
