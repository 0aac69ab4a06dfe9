"""A gateway before a real Prometheus that behaves as Mimir and Thanos do, and notes what it is asked."""

from contextlib import contextmanager
from dataclasses import dataclass, field

import httpx

from tests.fakes.http_service import serve

PREFIX = "/prometheus"


@dataclass
class Gateway:
    url: str = ""
    required: dict = field(default_factory=dict)
    """Headers without which it answers 401."""
    warnings: list = field(default_factory=list)
    asked: list = field(default_factory=list)
    """(endpoint, parameters) pairs."""


@contextmanager
def gateway_to(upstream, tls=None):
    """`tls` is a server's `SSLContext`. Like a store with no ruler and no targets, it lacks rules and metadata."""
    gateway = Gateway()

    def answer(call):
        endpoint = call.path.rpartition("/")[2]
        if any(call.headers.get(name.lower()) != value for name, value in gateway.required.items()):
            return 401, b"no org id"
        if not call.path.startswith(PREFIX) or endpoint in ("rules", "metadata"):
            return 404, b"404 page not found"
        gateway.asked.append((endpoint, call.params))
        reply = client.request(call.method, call.target.removeprefix(PREFIX), headers=call.headers, content=call.body)
        if gateway.warnings:
            return 200, {**reply.json(), "warnings": gateway.warnings}
        return reply.status_code, reply.content

    with httpx.Client(base_url=upstream, timeout=60) as client, serve(answer, tls) as service:
        gateway.url = service.url + PREFIX
        yield gateway
