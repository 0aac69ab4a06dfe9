import base64
import copy
import json
import threading
from datetime import UTC, datetime

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from bot.config.web import HttpConfig, WebhooksConfig
from tests.bot.alerts.endpoint import Endpoint
from tests.bot.alerts.posts import BEARER, BODIES, SECRET, credentials, member
from tests.servers.process import eventually
from tests.servers.prometheus import alertmanager_server
from tests.servers.web import served


@pytest.mark.parametrize("sender", BODIES)
def test_nothing_is_stored_without_the_secret(sender, caplog):
    endpoint, body = Endpoint(), json.dumps(BODIES[sender]).encode()
    assert endpoint.post(sender, body, {}).status_code == 401
    assert endpoint.post(sender, body, credentials(sender, body, "another")).status_code == 401
    assert endpoint.post(sender, body, dict.fromkeys(credentials(sender, body), "Bearer é".encode())).status_code == 401
    assert not endpoint.stored
    assert f"{sender} webhook refused" in caplog.text
    assert SECRET not in caplog.text
    assert len(endpoint.read(sender, body)) == 1


@pytest.mark.parametrize("sender", WebhooksConfig.model_fields)
def test_an_endpoint_is_off_until_it_has_a_secret(sender):
    reply = Endpoint({}).post(sender, {})
    assert reply.status_code == 404
    assert f"webhooks.{sender}" in reply.text
    for settings in ({}, {"token": ""}, {"secret": ""}, {"topics": []}):
        with pytest.raises(ValidationError):
            WebhooksConfig.model_validate({sender: settings})


def test_the_token_may_be_a_basic_password():
    basic = {"authorization": "Basic " + base64.b64encode(f"anyone:{SECRET}".encode()).decode()}
    assert Endpoint().read("eventbridge", BODIES["eventbridge"], basic)


@pytest.mark.parametrize(
    ("sender", "body", "status", "cause"),
    [
        ("alertmanager", b"{", 400, "not JSON"),
        ("alertmanager", b"\xff", 400, "not UTF-8"),
        ("alertmanager", b'{"x":' + b"[" * 100_000, 400, "not JSON"),
        ("alertmanager", {}, 400, "missing required field `alerts`"),
        ("alertmanager", {"alerts": [member(startsAt="soon")]}, 400, "startsAt is not a time"),
        ("alertmanager", {"alerts": [member(labels=dict.fromkeys(map(str, range(201)), ""))]}, 400, "200 labels"),
        ("events", {"component": "cart", "verison": "1"}, 400, "unknown field `verison`"),
        ("events", {"component": "cart", "time": "2026-03-04 10:16"}, 400, "no time zone"),
        ("events", {"component": "cart", "time": "2099-01-01T00:00:00Z"}, 400, "future"),
        ("events", b" " * (2**20 + 1), 413, "larger than 1 MB"),
        ("nagios", {}, 404, "alertmanager, grafana"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_its_cause(sender, body, status, cause):
    reply = Endpoint().post(sender, body)
    assert reply.status_code == status
    assert cause in reply.json()["error"]


def test_a_body_of_unstated_length_is_cut_off():
    async def endless():
        while True:
            yield b" " * 65536

    assert Endpoint().request("POST", "/webhooks/events", content=endless(), headers=BEARER).status_code == 413


def test_argos_default_method_is_explained():
    assert "POST" in Endpoint().request("GET", "/webhooks/argocd").json()["error"]


def test_storing_is_off_the_event_loop_and_its_failure_asks_for_a_retry():
    threads = []

    def away(alerts, events):
        threads.append(threading.current_thread())
        raise OSError("postgresql://user:password@db")

    reply = Endpoint(receive=away).post("events", BODIES["events"])
    assert reply.status_code == 503
    assert "password" not in reply.text
    assert threads[0] is not threading.main_thread()


@pytest.mark.parametrize(("ready", "status"), [(lambda: True, 200), (lambda: False, 503), (lambda: 1 / 0, 503)])
def test_health_and_readiness(ready, status):
    endpoint = Endpoint(ready=ready)
    assert [endpoint.request("GET", path).status_code for path in ("/healthz", "/readyz")] == [200, status]


def test_requests_are_counted():
    endpoint = Endpoint()
    endpoint.post("argocd", {})
    assert (
        'whatchanged_webhook_requests_total{sender="argocd",status="400"}' in endpoint.request("GET", "/metrics").text
    )


def test_the_listen_address_needs_a_host_and_a_port():
    assert (HttpConfig(listen="[::1]:80").host, HttpConfig().port) == ("::1", 8080)
    with pytest.raises(ValidationError, match="a host and a port"):
        HttpConfig(listen="localhost")


def places(part):
    for key in part if isinstance(part, dict) else range(len(part)) if isinstance(part, list) else ():
        yield part, key
        yield from places(part[key])


AWKWARD = ["", "\x00", "\ud800", "9" * 400, "0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59Z", 10**400, 1e308, [], {}]
scalars = st.sampled_from(AWKWARD) | st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=10)


@pytest.mark.parametrize("sender", BODIES)
@given(data=st.data())
def test_any_damaged_body_is_stored_in_good_order_or_refused_with_a_cause(sender, data):
    body = copy.deepcopy(BODIES[sender])
    parent, key = data.draw(st.sampled_from(list(places(body))))
    if data.draw(st.integers(0, 4)):
        parent[key] = data.draw(scalars)
    else:
        del parent[key]
    endpoint = Endpoint()
    reply = endpoint.post(sender, body)
    assert reply.status_code == 202 or (reply.status_code == 400 and reply.json()["error"] and not endpoint.stored)
    for item in endpoint.stored:
        assert 2000 <= datetime.fromtimestamp(getattr(item, "started", None) or item.time, UTC).year <= 2100
        assert "\\x00" not in repr(item)


def test_a_real_alertmanager_retries_a_503_and_resolves_the_same_key(tmp_path):
    attempts = []

    def away_at_first(alerts, events):
        attempts.extend(alerts)
        if len(attempts) == 1:
            raise OSError("the database is away")

    with served(Endpoint(receive=away_at_first).app) as url:
        hook = {"url": f"{url}/webhooks/alertmanager", "http_config": {"authorization": {"credentials": SECRET}}}
        with alertmanager_server(tmp_path, {"webhook_configs": [hook]}) as alertmanager:
            alert = {"labels": {"alertname": "CartErrors"}, "startsAt": datetime.now(UTC).isoformat()}
            httpx.post(f"{alertmanager.url}/api/v2/alerts", json=[alert]).raise_for_status()
            eventually(lambda: len(attempts) >= 2)
            httpx.post(f"{alertmanager.url}/api/v2/alerts", json=[alert | {"endsAt": datetime.now(UTC).isoformat()}])
            eventually(lambda: attempts[-1].resolved)
    assert attempts[1].resolved is None
    assert len({alert.key for alert in attempts}) == 1
