"""What every provider must do, through the whole pipeline."""

import time
from types import SimpleNamespace

import msgspec
import numpy as np
import pytest

from bot.alerts.alert import Alert
from bot.config import Config
from bot.investigate import granularity
from bot.investigate.doctor import check_providers
from bot.investigate.lookup import fetch_frame, find_series
from bot.investigate.pull import pull
from bot.investigate.request import Request
from bot.investigate.summary import summarise
from bot.providers.registry import open_providers
from detectors.frame import Kind
from tests.bot.providers.backends import BACKENDS, datadog_fake
from tests.fakes.measurements import CALLS, ONSET_MINUTES_AGO, SERVICES, shop
from tests.servers.process import free_port

NOW = int(time.time()) // 300 * 300 - 270
ONSET = NOW - 30 - 60 * ONSET_MINUTES_AGO
PAGE = NOW - 600


@pytest.fixture(scope="module", autouse=True)
def stopped_clock():
    """So that the newest bucket is still filling, however long the tests take."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(granularity, "time", SimpleNamespace(time=lambda: NOW))
        yield


@pytest.fixture(scope="module", params=BACKENDS, ids=lambda backend: backend.__name__)
def backend(request, tmp_path_factory):
    with request.param(tmp_path_factory.mktemp("server"), list(shop(NOW))) as backend:
        yield backend


@pytest.fixture(scope="module")
def healthy():
    with datadog_fake(None, list(shop(NOW))) as backend:
        yield backend.settings | {"events": False}


@pytest.fixture(scope="module")
def outage(backend):
    return pull(config_for(backend), page(backend))


def config_for(backend, **more):
    return Config.model_validate({"providers": {"main": backend.settings}, "calls": CALLS, "deadline": "90s", **more})


def page(backend, until=NOW):
    labels = {"service": "checkout", "env": "production", "severity": "page"}
    rule = {"expression": backend.expression, "language": backend.language}
    alert = Alert(sender="json", key="1", name="CheckoutErrors", started=PAGE, labels=labels, **rule)
    return Request(at=PAGE, until=until, alerts=[alert])


def test_the_same_outage_has_the_same_suspect(outage):
    report = summarise(outage)
    assert not outage.failures
    assert (report.verdict, report.suspects[0].component) == ("changed", "payments")
    assert ONSET <= report.onset <= ONSET + 120


def test_only_the_alerts_environment_is_pulled(outage):
    frame = outage.case.frame
    assert not outage.left_out
    assert {series.component for series in frame.series} == set(SERVICES)
    assert {series.labels.get("env") for series in frame.series} <= {"production", None}
    assert {Kind.LATENCY, Kind.ERRORS, Kind.TRAFFIC} <= {series.kind for series in frame.series}


def test_counts_become_rates(outage):
    frame = outage.case.frame
    row = next(row for row, each in enumerate(frame.series) if (each.component, each.kind) == ("cart", Kind.TRAFFIC))
    assert frame.series[row].unit == "/s"
    assert np.nanmedian(frame.values[row, -40:]) == pytest.approx(100, rel=0.03)


def test_the_signal_that_paged_is_the_alerts_own_series(backend, outage):
    case = outage.case
    row = case.frame.rows[case.alert_series]
    assert case.frame.series[row].component == case.alert_component == "checkout"
    if backend.language != "cloudwatch":  # its expression holds no threshold
        before, after = (case.frame.values[row, case.frame.column(at) - 10 :][:11] for at in (ONSET, NOW))
        assert np.nanmax(before) < outage.rule.threshold < np.nanmax(after)


def test_changed_series_have_links(outage):
    assert outage.case.alert_series in outage.links
    assert all(link.startswith("http") and "dummy" not in link for link in outage.links.values())


def test_a_series_can_be_fetched_again_alone(backend, outage):
    frame = outage.case.frame
    row = next(row for row, each in enumerate(frame.series) if (each.component, each.kind) == ("cart", Kind.TRAFFIC))
    providers = open_providers(config_for(backend))
    query = providers[0].narrow(frame.series[row])
    again = fetch_frame(providers, [("main", query)], frame.start, frame.end, frame.step, 60).frame
    assert [series.key for series in again.series] == [frame.series[row].key]
    assert again.values[0, again.column(ONSET)] == pytest.approx(frame.values[row, frame.column(ONSET)], nan_ok=True)


def test_a_refresh_equals_a_whole_pull(backend, outage):
    earlier = pull(config_for(backend), page(backend, until=NOW - 420))
    refreshed = pull(config_for(backend), page(backend), earlier).case.frame
    whole = outage.case.frame
    assert refreshed.end > earlier.case.frame.end
    assert refreshed.rows.keys() == whole.rows.keys()
    np.testing.assert_allclose(refreshed.values[[refreshed.rows[key] for key in whole.rows]], whole.values, rtol=1e-6)


@pytest.mark.parametrize("env", ["coarse", "partial"])
def test_a_steady_metric_is_no_finding_whatever_its_buckets(backend, env):
    snapshot = pull(config_for(backend), Request(at=NOW - 120, until=NOW, labels={"env": env}))
    report = summarise(snapshot)
    assert report.checked >= 3
    assert (report.verdict, report.timeline) == ("quiet", [])


def test_a_curated_signal_is_found_by_name(backend):
    signals = [{"name": "wait", "query": backend.signal, "kind": "latency"}]
    frame = find_series(config_for(backend, signals=signals), "wait checkout", ONSET, NOW, labels={"env": "production"})
    assert [(series.name, series.kind, series.bad) for series in frame.series] == [("wait", "latency", "up")]
    assert np.nanmax(frame.values) == pytest.approx(0.4, rel=0.15)


def test_doctor_tells_good_signals_from_bad(backend):
    queries = {"good": backend.signal, "empty": backend.signal.replace("atency", "atencyy"), "broken": "sum(("}
    signals = [{"name": name, "query": query} for name, query in queries.items()]
    checks = {check.subject: check for check in check_providers(config_for(backend, signals=signals))}
    assert {subject for subject, check in checks.items() if not check.ok} == {"signal empty", "signal broken"}
    assert all(check.fix for check in checks.values() if not check.ok)
    assert "payments" in checks["components"].detail


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("down", "could not be reached"), ("slow", "in time"), (429, "throttling"), (403, "refused the credentials")],
)
def test_a_failing_provider_costs_only_its_own_series(backend, healthy, fault, cause, monkeypatch):
    monkeypatch.setattr("bot.providers.cloudwatch_api.ATTEMPTS", 1)
    settings = backend.settings | ({"url": f"http://127.0.0.1:{free_port()}"} if fault == "down" else {})
    misbehave = backend.service.hang if fault == "slow" else lambda call: (fault, b"", {"Retry-After": "600"})
    monkeypatch.setattr(backend.service, "fault", misbehave)
    # A name of its own, so that requests which hang do not hold another test's slots.
    name = f"{settings['type']}-{fault}"
    providers = {name: settings, "other": healthy}
    config = config_for(backend, providers=providers, deadline="2s" if fault == "slow" else "90s")
    snapshot = pull(config, msgspec.structs.replace(page(backend), alerts=[], labels={"env": "production"}))
    report = summarise(snapshot)
    assert snapshot.failures
    assert all(phrase.startswith(name) and cause in phrase for phrase in snapshot.failures)
    assert report.suspects[0].component == "payments"
    assert any(name in phrase for phrase in report.unseen)
