import time
from dataclasses import replace

import numpy as np
import pytest

from bot.alerts.alert import Alert
from bot.config import Config
from bot.config.load import load_config
from bot.investigate.doctor import check_providers
from bot.investigate.pull import drill, pull
from bot.investigate.request import Request
from bot.investigate.summary import summarise
from bot.providers.protocol import Scope, Window
from bot.providers.registry import open_providers
from tests.fakes.datadog import API_KEY, APP_KEY, FakeDatadog, settings_for
from tests.fakes.http_service import serve
from tests.fakes.measurements import shop

NOW = int(time.time()) // 300 * 300 - 270
MEASURED = list(shop(NOW))
WINDOW = Window(NOW - 3630, NOW - 30, 60)


def config_for(service, **settings):
    return Config(providers={"dd": settings_for(service.url) | settings})


def request(env, until=NOW - 30):
    return Request(at=NOW - 900, until=until, labels={"env": env})


def test_a_silently_widened_interval_holds_through_a_refresh():
    fake = FakeDatadog(MEASURED)
    fake.max_points = 100
    with serve(fake) as service:
        first = pull(config_for(service), request("partial", NOW - 700))
        service.calls.clear()
        refreshed = pull(config_for(service), request("partial"), first)
    asked_from = [int(call.params["from"]) for call in service.calls if call.path == "/api/v1/query"]
    assert min(asked_from) > NOW - 1800
    frame = refreshed.case.frame
    assert first.case.frame.step == frame.step == 300
    requests = frame.values[frame.rows['shop.requests{env="partial",service="cart"}']]
    np.testing.assert_allclose(requests[-6:], 100, rtol=0.02)
    assert summarise(refreshed).verdict == "quiet"


def test_events_are_paged_and_keep_to_deploys_of_this_environment():
    events = [
        (NOW - 1300, "Deployed payments", ["service:payments", "env:prod", "version:2.31"], None),
        (NOW - 1200, "Deployed cart", ["service:cart", "env:staging"], None),
        (NOW - 1100, "[Triggered] deploy is slow", ["service:cart"], 4410),
    ]
    fake = FakeDatadog(MEASURED, events)
    fake.event_page = 1
    with serve(fake) as service:
        found = pull(config_for(service), request("production")).case.events
    assert [(event.time, event.component, event.text) for event in found] == [(NOW - 1300, "payments", "deployed 2.31")]


def test_the_budget_goes_to_errors_and_latency_first():
    with serve(FakeDatadog(MEASURED)) as service:
        plan = open_providers(config_for(service, metric_budget=2))[0].plan(Scope(), WINDOW)
    assert [query.template.name for query in plan.queries] == ["shop.errors", "shop.latency"]
    assert plan.left_out == ["1 of dd's 3 metrics (over its metric_budget)"]


def test_apm_is_discovered_with_only_the_keys_and_broken_down_with_its_traffic():
    names = {"latency": "web.request", "errors": "web.request.errors", "requests": "web.request.hits"}
    traced = [replace(each, name=names[each.name], tags={**each.tags, "version": "7"}) for each in MEASURED]
    traced.append(replace(traced[0], name="web.request.apdex.by.service"))
    with serve(FakeDatadog(traced, prefix="trace.")) as service:
        config = config_for(service, prefixes=[])
        snapshot = pull(config, request("production"))
        key = 'trace.web.request{env="production",service="cart"}'
        [by_version] = [each for each in drill(config, snapshot, [key]).breakdowns if each.key == key][:1]
    frame = snapshot.case.frame
    assert (len(frame.series), snapshot.failures) == (12, [])
    latency = frame.series[frame.rows[key]]
    assert (latency.kind, latency.query[:4]) == ("latency", "p99:")
    assert frame.series[frame.rows[latency.traffic]].kind == "traffic"
    assert by_version.label == "version"
    assert by_version.traffic.series[0].labels["version"] == by_version.values.series[0].labels["version"] == "7"


def test_typed_labels_never_become_query_text():
    with serve(FakeDatadog(MEASURED)) as service:
        plan = open_providers(config_for(service))[0].plan(Scope({"a},secret{*": "x", "region": "x} + y{"}), WINDOW)
    assert plan.queries[0].text == "sum:shop.errors{*} by {service,env,region}.as_count()"


@pytest.mark.parametrize(
    ("monitor", "expected"),
    [
        ("avg(last_5m):avg:load{env:prod} by {host} > 5", ("avg:load{env:prod} by {host}", ">", 5, 300)),
        ("percentile(last_1h):p99:trace.web{*} >= 0.5", ("p99:trace.web{*}", ">=", 0.5, 3600)),
        (
            "sum(last_10m):sum:a{*}.as_count() / sum:b{*}.as_count() > 0.01",
            ("sum:a{*}.as_count() / sum:b{*}.as_count()", ">", 0.01, 600),
        ),
        ("pct_change(avg(last_5m),last_1h):avg:load{*} > 50", ("avg:load{*}", "", None, 300)),
        ("avg(last_4h):anomalies(avg:load{*}, 'basic', 2) >= 1", ("avg:load{*}", "", None, 14400)),
        ('logs("status:error").index("*").rollup("count").last("5m") > 1', None),
    ],
)
def test_a_monitor_gives_its_signal(monitor, expected):
    alert = Alert(sender="datadog", key="1", name="Load", started=NOW, expression=monitor, language="datadog")
    with serve(FakeDatadog()) as service:
        paged = open_providers(config_for(service))[0].paged_signal(alert)
    assert (paged and (paged.query.text, paged.comparison, paged.threshold, paged.lead)) == expected


def test_crawled_metrics_are_waited_for():
    with serve(FakeDatadog(MEASURED, prefix="aws.elb.")) as service:
        snapshot = pull(config_for(service, prefixes=["aws."]), request("partial", until=int(time.time())))
    assert snapshot.case.frame.series and snapshot.case.frame.end <= time.time() - 1200


def test_in_a_large_account_the_budget_reaches_apm_and_every_kind():
    names = [f"{family}.part{n}.errors" for family in ("datadog.agent", "app") for n in range(60)]
    names += ["trace.web.request", "trace.web.request.hits", "web.latency", "web.cpu"]
    with serve(FakeDatadog([replace(MEASURED[0], name=name) for name in names], prefix="")) as service:
        config = config_for(service, prefixes=[], tags=["env:production"], metric_budget=10)
        planned = {query.template.name for query in open_providers(config)[0].plan(Scope(), WINDOW).queries}
    assert planned >= set(names[-4:])
    assert not any(name.startswith("datadog.") for name in planned)


def test_a_key_that_may_not_read_events_costs_only_the_events():
    with serve(FakeDatadog(MEASURED)) as service:
        service.fault = lambda call: (403, {"errors": ["Forbidden"]}) if "events" in call.path else None
        report = summarise(pull(config_for(service), request("partial")))
    assert (report.verdict, report.unseen) == ("quiet", ["left out: dd's change events (its key may not read them)"])


def test_events_can_be_switched_off_in_the_file(tmp_path):
    with serve(FakeDatadog(MEASURED)) as service:
        settings = f"type: datadog, url: '{service.url}', api_key: {API_KEY}, app_key: {APP_KEY}, events: false"
        (tmp_path / "config.yaml").write_text(f"providers: {{dd: {{{settings}}}}}")
        pull(load_config(tmp_path / "config.yaml"), request("partial"))
    assert {call.path for call in service.calls} == {"/api/v1/metrics"}


def test_a_count_that_the_query_makes_a_rate_is_not_divided_again():
    signals = [{"name": "orders", "query": "per_minute(sum:shop.requests{*}.as_count())"}]
    with serve(FakeDatadog()) as service:
        config = Config(providers=config_for(service).providers, signals=signals)
        assert open_providers(config)[0].plan(Scope(), WINDOW).queries[0].per == 0


@pytest.mark.parametrize(("behind", "verdict"), [(300, "no_data"), (0, "quiet")])
def test_a_page_is_not_called_quiet_before_its_minutes_have_arrived(behind, verdict):
    rule = {"expression": "avg(last_1m):avg:shop.latency{env:partial} by {service} > 1", "language": "datadog"}
    alert = Alert(sender="datadog", key="1", name="Slow", started=NOW - 90, labels={"env": "partial"}, **rule)
    with serve(FakeDatadog(MEASURED)) as service:
        asked = Request(at=NOW - 90, until=NOW - 90, alerts=[alert])
        delay = int(time.time()) - asked.at + behind if behind else 1
        report = summarise(pull(config_for(service, delay=f"{delay}s"), asked))
    assert report.verdict == verdict
    assert report.headline.startswith("Too early to tell: the metrics end ") == bool(behind)


def test_doctor_suspects_the_site_when_the_keys_are_refused():
    with serve(FakeDatadog()) as service:
        [check] = check_providers(config_for(service, api_key="from-another-site"))
    assert "`site`, and this is datadoghq.com" in check.fix
