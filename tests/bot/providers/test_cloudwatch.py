"""What moto lacks, against botocore's Stubber, which checks requests and replies against AWS's own model."""

import itertools
import json
import sys
import time
from datetime import UTC, datetime

import pytest
from botocore.stub import ANY, Stubber

from bot.alerts.alert import Alert
from bot.config import Config
from bot.investigate.pull import pull
from bot.investigate.request import Request
from bot.investigate.scope import scope_of
from bot.providers.failure import Failure
from bot.providers.protocol import Scope, Window
from bot.providers.registry import open_providers
from detectors.seconds import DAY
from tests.bot.alerts import posts
from tests.bot.alerts.endpoint import Endpoint

END = int(time.time()) // 3600 * 3600
WINDOW = Window(END - 120, END, 60)
BALANCER = {"LoadBalancer": "app/shop/50dc"}
GROUP = {**BALANCER, "TargetGroup": "targetgroup/payments/73e2"}
NAMES = (f"aws{number}" for number in itertools.count())


def config_for(name, signal=None, **settings):
    provider = {"type": "cloudwatch", "region": "eu-west-1", "url": "http://127.0.0.1:1", **settings}
    return Config(providers={name: provider}, signals=[{"name": "wait", "query": signal}] if signal else [])


def stubbed(signal=None, **settings):
    [provider] = open_providers(config_for(next(NAMES), signal, **settings))
    stubber = Stubber(provider.api.client())
    stubber.activate()
    return provider, stubber


def described(name, dimensions):
    pairs = [{"Name": key, "Value": value} for key, value in dimensions.items()]
    return {"Namespace": "AWS/ApplicationELB", "MetricName": name, "Dimensions": pairs}


def result(label, offset, value, status="Complete", identity="m0"):
    stamps = [datetime.fromtimestamp(END + offset, UTC)]
    return {"Id": identity, "Label": label, "Timestamps": stamps, "Values": [value], "StatusCode": status}


def load_balancer(dormant=(), **settings):
    provider, stubber = stubbed(namespaces=["AWS/ApplicationELB"], **settings)
    zones = [{"AvailabilityZone": zone} for zone in "ab"]
    latency = [described("TargetResponseTime", each) for each in (GROUP, *zones, *(GROUP | zone for zone in zones))]
    for _ in range(12):
        stubber.add_response("list_metrics", {"Metrics": [], "NextToken": str(next(NAMES))})
    stubber.add_response("list_metrics", {"Metrics": latency, "NextToken": "2"})
    stubber.add_response("list_metrics", {"Metrics": [described("RequestCount", each) for each in (GROUP, BALANCER)]})
    stubber.add_response("list_metrics", {"Metrics": list(dormant)}, {"Namespace": "AWS/ApplicationELB"})
    return provider, stubber


def test_percentiles_are_requested_and_pages_merged():
    provider, stubber = load_balancer()
    latency = provider.plan(Scope(), WINDOW).queries[0]
    stat = {"Metric": described("TargetResponseTime", GROUP), "Stat": "p99", "Period": 60}
    expected = {
        "MetricDataQueries": [{"Id": "m0", "MetricStat": stat}],
        "StartTime": datetime.fromtimestamp(END - 180, UTC),
        "EndTime": datetime.fromtimestamp(END, UTC),
        "ScanBy": "TimestampAscending",
    }
    first = {"MetricDataResults": [result("p99", -120, 0.1, "PartialData")], "NextToken": "2"}
    stubber.add_response("get_metric_data", first, expected)
    stubber.add_response(
        "get_metric_data", {"MetricDataResults": [result("p99", -60, 2)]}, expected | {"NextToken": ANY}
    )
    reply = provider.fetch(latency, WINDOW, 60)
    [points] = reply.points
    assert (points.series.component, points.series.unit, reply.warnings) == ("payments", "s", [])
    assert (points.times.tolist(), points.values.tolist()) == ([END - 120, END - 60], [0.1, 2])
    [by_zone] = provider.breakdowns(points.series, WINDOW)
    assert (by_zone.template.mix, by_zone.cost) == ("AvailabilityZone", 2)


def test_the_paged_component_gets_the_budget_first_and_doctor_prints_the_bill():
    provider, _ = load_balancer(metric_budget=1)
    plan = provider.plan(Scope(components=["shop"]), WINDOW)
    assert [query.text for query in plan.queries] == ["AWS/ApplicationELB RequestCount Sum LoadBalancer=app/shop/50dc"]
    assert plan.left_out == [f"2 of {provider.name}'s 3 metrics (over its metric_budget)"]
    assert "requests 1 metrics, and AWS bills for each:\n     1 x TargetResponseTime" in provider.check()[0].detail


def test_a_watch_pays_only_for_its_components():
    provider, _ = load_balancer()
    assert sum(query.cost for query in provider.plan(Scope(components=["payments"], only=True), WINDOW).queries) == 2


def test_a_search_gives_a_series_for_each_label_and_says_when_it_is_partial():
    search = """SEARCH('{AWS/EC2,InstanceId} MetricName="CPUUtilization"', 'Average')"""
    provider, stubber = stubbed(json.dumps([{"Id": "e1", "Expression": search}]))
    found = [result("i-1", -60, 5, identity="e1"), result("i-2", -60, 7, "PartialData", "e1")]
    stubber.add_response("get_metric_data", {"MetricDataResults": found})
    reply = provider.fetch(provider.plan(Scope(), WINDOW).queries[0], WINDOW, 60)
    assert [points.series.key for points in reply.points] == ['wait{label="i-1"}', 'wait{label="i-2"}']
    assert reply.warnings == [f"{provider.name} answered in part (PartialData)"]


@pytest.mark.parametrize(
    ("code", "status", "cause"),
    [("Throttling", 400, "is throttling"), ("AccessDenied", 403, "refused"), ("ValidationError", 400, "rejected")],
)
def test_errors_are_named(code, status, cause):
    provider, stubber = stubbed("Shop Latency Average")
    stubber.add_client_error("get_metric_data", code, http_status_code=status)
    with pytest.raises(Failure, match=cause):
        provider.fetch(provider.plan(Scope(), WINDOW).queries[0], WINDOW, 60)


@pytest.mark.parametrize(("days", "period"), [(0, 60), (14, 60), (15, 300), (63, 3600)])
def test_older_data_is_asked_for_at_the_period_that_exists(days, period):
    [provider] = open_providers(config_for("aws"))
    assert provider.step_for(END - days * DAY, END, 30) == period


def test_an_alarm_with_arithmetic_keeps_its_period_and_its_region():
    inputs = {"Id": "m1", "ReturnData": False}
    inputs["MetricStat"] = {"Metric": described("RequestCount", GROUP), "Stat": "Sum", "Period": 300}
    expression = json.dumps([inputs, {"Id": "e1", "Expression": "m1 * 2"}])
    [provider] = open_providers(config_for("aws"))

    def paged(region):
        rule = {"expression": expression, "language": "cloudwatch", "labels": {"region": region}}
        return provider.paged_signal(Alert(sender="cloudwatch", key="1", name="busy", started=END, **rule))

    assert (paged("eu-west-1").query.template.resolution, paged("us-east-1")) == (300, None)


def test_without_boto3_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "boto3", None)
    snapshot = pull(config_for("aws", namespaces=["Shop"]), Request(at=END, until=END))
    assert snapshot.failures == ["aws needs boto3 (pip install 'whatchanged[aws]')"]


def test_errors_that_were_silent_for_hours_are_asked_for_unless_their_resource_is_gone():
    gone = {**BALANCER, "TargetGroup": "targetgroup/retired/0000"}
    provider, _ = load_balancer([described("HTTPCode_Target_5XX_Count", each) for each in (GROUP, gone)])
    errors = provider.plan(Scope(), WINDOW).queries[0]
    assert (errors.template.name, errors.cost, "payments" in errors.text) == ("HTTPCode_Target_5XX_Count", 1, True)


@pytest.mark.parametrize(
    ("reason", "rule", "delay"),
    [
        (posts.REASON, (">=", 5), 0),
        ("Threshold Crossed: 1 datapoint [1.0] was less than the threshold (1.5E7).", ("<", 1.5e7), 600),
        ("Thresholds Crossed: 1 datapoint [9.0] was greater than the upper thresholds [4.4].", ("", None), 600),
    ],
)
def test_an_alarm_gives_its_threshold_and_its_component(reason, rule, delay):
    body = posts.eventbridge()
    body["detail"]["state"]["reason"] = reason
    body["detail"]["configuration"]["metrics"][0]["metricStat"]["metric"]["name"] = "Requests"
    [alert] = Endpoint().read("eventbridge", body)
    config = config_for("aws")
    paged = open_providers(config)[0].paged_signal(alert)
    assert (paged.query.text, paged.query.template.delay) == ("Shop Requests Sum Service=cart", delay)
    assert (paged.comparison, paged.threshold, paged.query.template.title) == (*rule, "Requests per 1 min")
    assert scope_of(config, Request(at=END, until=END, alerts=[alert])).components == ["cart"]


@pytest.mark.parametrize(
    ("name", "query", "delay"),
    [
        ("errors", "Shop Errors Sum", 0),
        ("successful_orders", "Shop Orders Sum", 600),
        ("orders", json.dumps([{"Id": "e1", "Expression": "SUM(SEARCH('{Shop,Zone} Orders', 'Sum'))"}]), 600),
    ],
)
def test_a_growing_sum_is_waited_for_wherever_a_fall_would_be_a_finding(name, query, delay):
    config = Config(providers=config_for("aws").providers, signals=[{"name": name, "query": query}])
    assert open_providers(config)[0].plan(Scope(), WINDOW).queries[0].template.delay == delay


def test_with_nothing_to_look_for_it_does_not_pass_for_checked():
    snapshot = pull(config_for("aws"), Request(at=END, until=END))
    assert snapshot.left_out == ["aws's metrics (it has no `namespaces` and no signals)"]
