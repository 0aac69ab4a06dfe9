import base64
import logging

import pytest

from bot.providers import http
from bot.providers.failure import Failure, Slow
from bot.providers.http import Http
from tests.fakes.certificates import private_ca
from tests.fakes.http_service import serve


def failure_of(reply, **options):
    with serve(lambda call: reply) as service, pytest.raises(Failure) as raised:
        Http("prom", service.url, **options).get("/", dict)
    return raised.value, len(service.calls)


def test_passing_errors_are_retried():
    replies = iter([(503, b""), (429, b"", {"X-RateLimit-Reset": "0"}), (200, {"up": 1})])
    with serve(lambda call: next(replies)) as service:
        assert Http("prom", service.url).get("/", dict) == {"up": 1}
    assert service.calls[0].headers["accept-encoding"] == "identity"


@pytest.mark.parametrize(
    ("reply", "message", "calls"),
    [
        ((400, {"error": "parse error"}), "prom rejected a query (HTTP 400: parse error)", 1),
        ((401, b""), "prom refused the credentials (HTTP 401)", 1),
        ((404, b"<html>"), "prom has no API at that address (HTTP 404: Not Found)", 1),
        ((302, b"", {"Location": "/login"}), "prom has no API at that address (HTTP 302: Found)", 1),
        ((429, b"", {"Retry-After": "600"}), "prom is throttling requests", 1),
        ((500, {"errors": ["a", "b"]}), "prom failed (HTTP 500: a; b)", 3),
        ((200, b"<html>Sign in</html>"), "prom sent a reply that could not be read", 1),
    ],
)
def test_each_failure_names_its_cause_and_a_fix(reply, message, calls):
    failure, made = failure_of(reply)
    assert str(failure).startswith(message)
    assert failure.fix
    assert made == calls


def test_a_secret_that_the_server_repeats_is_hidden():
    failure, _ = failure_of((400, {"error": "bad token s3cret"}), headers={"Authorization": "Bearer s3cret\n"})
    assert str(failure).endswith("bad token ***)")


def test_a_password_that_the_server_repeats_as_it_was_sent_is_hidden():
    failure, _ = failure_of((400, {"error": f"bad {base64.b64encode(b'me:s3cret').decode()}"}), auth=("me", "s3cret"))
    assert str(failure).endswith("bad ***)")


def test_a_password_in_the_url_is_sent_and_never_shown(caplog):
    caplog.set_level(logging.DEBUG)
    with serve(lambda call: (404, b"")) as service, pytest.raises(Failure) as raised:
        Http("prom", service.url.replace("//", "//me:s3cret@") + "/prefix/?key=s3cret").get("/api", dict)
    assert service.calls[0].path == "/prefix/api"
    assert service.calls[0].headers["authorization"] == "Basic " + base64.b64encode(b"me:s3cret").decode()
    assert "s3cret" not in f"{raised.value}{raised.value.fix}{caplog.text}"


def test_a_key_that_no_header_can_hold_is_refused_unquoted():
    with pytest.raises(Failure, match=r"^prom has a key or header with a stray character$"):
        Http("prom", "http://127.0.0.1", headers={"Authorization": "Bearer s3\ncret"})


def test_a_reply_that_trickles_in_meets_the_deadline():
    def trickle():
        while not service.closing.wait(0.02):
            yield b" "

    with serve(lambda call: (200, trickle())) as service, pytest.raises(Slow):
        Http("prom", service.url).get("/", dict, timeout=0.3)


def test_an_oversized_reply_is_refused(monkeypatch):
    monkeypatch.setattr(http, "MAX_BODY", 100)
    assert "for one query" in str(failure_of((200, b" " * 200))[0])


def test_a_private_ca_is_trusted_only_when_configured(tmp_path):
    context, ca_file = private_ca(tmp_path)
    with serve(lambda call: (200, {}), context) as service:
        assert Http("prom", service.url, ca_file=ca_file).get("/", dict) == {}
        with pytest.raises(Failure, match="CERTIFICATE_VERIFY_FAILED"):
            Http("prom", service.url).get("/", dict)
    with pytest.raises(Failure, match="cannot use"):
        Http("prom", service.url, ca_file=tmp_path / "missing.pem")
