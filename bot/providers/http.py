"""The one way out to a provider over HTTP: a deadline on everything, retries, and errors that hold no secret."""

import ipaddress
import logging
import ssl
import time
import weakref
from base64 import b64encode
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import httpx
import msgspec
import stamina

from bot.logs import SHORTEST_SECRET
from bot.providers.failure import Failure, denied, rejected, slow, throttled

T = TypeVar("T")

TIMEOUT = 10.0
"""Seconds for a call that names no limit, retries included."""
CONNECT_TIMEOUT = 3.0
"""A host that drops packets should not use up the whole deadline."""
ATTEMPTS = 3
MAX_BODY = 1 << 30
"""Over 100,000 series of 360 points; anything larger would exhaust memory when decoded."""
MAX_COMPLAINT = 200
"""Characters of a server's own error message that are passed on."""
PASSING_STATUSES = (500, 502, 503, 504)

# The failure that ends the retries is reported; each attempt before it is only noise on a terminal.
logging.getLogger("stamina").addHandler(logging.NullHandler())


class Http:
    """A client for one provider. It may be shared between threads."""

    def __init__(
        self,
        name: str,
        url: object,
        *,
        headers: Mapping[str, str] | None = None,
        auth: tuple[str, str] | None = None,
        ca_file: Path | None = None,
    ) -> None:
        base = httpx.URL(str(url))
        auth = auth or ((base.username, base.password) if base.userinfo else None)
        # A secret read from a file often ends in a newline, which no header may hold.
        sent = {header: value.strip() for header, value in (headers or {}).items()}
        self.name = name
        self.url = public(url)
        self._secrets = [value.split()[-1] for value in sent.values() if value]
        self._secrets += [b64encode(":".join(auth).encode()).decode(), auth[1]] if auth else []
        if not all(value.isascii() and value.isprintable() for value in sent.values()):
            raise Failure(f"{name} has a key or header with a stray character", "Copy it into the config again.")
        # Prometheus takes six times longer to compress a large reply than to send it over a local network.
        sent["Accept-Encoding"] = "identity" if _near(base) else "gzip"
        self._client = httpx.Client(base_url=self.url, headers=sent, auth=auth, verify=_trust(name, base, ca_file))
        weakref.finalize(self, self._client.close)

    def get(self, path: str, shape: type[T], params: Any = None, *, timeout: float = TIMEOUT) -> T:
        """The JSON reply, decoded as `shape`."""
        return self._decode(self.send("GET", path, params=params, timeout=timeout), shape)

    def post(self, path: str, shape: type[T], *, data: Any = None, json: Any = None, timeout: float = TIMEOUT) -> T:
        """As `get`, with a form or JSON body. It is retried, so it must only read."""
        return self._decode(self.send("POST", path, data=data, json=json, timeout=timeout), shape)

    def send(self, method: str, path: str, *, timeout: float = TIMEOUT, **request: Any) -> bytearray:
        """The body of a successful reply. Anything else, or nothing within `timeout` seconds, is a `Failure`."""
        deadline = time.monotonic() + timeout

        def worth_retrying(error: BaseException) -> bool | float:
            wait = error.retry_after if isinstance(error, Failure) else None
            if wait is None or time.monotonic() + wait >= deadline:
                return False
            return wait or True

        retry = stamina.retry(on=worth_retrying, attempts=ATTEMPTS, timeout=None, wait_jitter=0.1)
        return retry(self._attempt)(method, path, deadline, request)

    def quote(self, complaint: str) -> str:
        """A server's own words, shortened and without our secrets, which some servers repeat."""
        for secret in (secret for secret in self._secrets if len(secret) >= SHORTEST_SECRET):
            complaint = complaint.replace(secret, "***")
        return " ".join(complaint.split())[:MAX_COMPLAINT]

    def _attempt(self, method: str, path: str, deadline: float, request: Mapping[str, Any]) -> bytearray:
        left = deadline - time.monotonic()
        if left <= 0:
            raise slow(self.name)
        timeout = httpx.Timeout(left, connect=min(left, CONNECT_TIMEOUT))
        try:
            with self._client.stream(method, path, timeout=timeout, **request) as response:
                body = self._read(response, deadline)
        except (httpx.ReadTimeout, httpx.WriteTimeout, httpx.PoolTimeout):
            raise slow(self.name) from None
        except httpx.HTTPError as error:
            raise Failure(
                f"{self.name} could not be reached ({self.quote(str(error)) or 'no connection'})",
                f"Check that {self.url} is right and can be reached from here; a private CA needs `ca_file`.",
                total=True,
                retry_after=0,
            ) from None
        if not response.is_success:
            raise self._refusal(response, body)
        return body

    def _read(self, response: httpx.Response, deadline: float) -> bytearray:
        """httpx times each read by itself, so a reply that trickles in would never time out."""
        body = bytearray()  # grows in place, where joining chunks would need twice the memory
        for chunk in response.iter_bytes():
            body += chunk
            if len(body) > MAX_BODY:
                raise Failure(f"{self.name} sent over {MAX_BODY >> 20} MiB for one query", "Aggregate the query.")
            if time.monotonic() > deadline:
                raise slow(self.name)
        return body

    def _refusal(self, response: httpx.Response, body: bytearray) -> Failure:
        status = response.status_code
        if status in (401, 403):
            return denied(self.name, f"HTTP {status}", status)
        if status == 429:
            wait = response.headers.get("Retry-After") or response.headers.get("X-RateLimit-Reset", "")
            return throttled(self.name, float(wait) if wait.isdecimal() else 0)
        cause = f"HTTP {status}: {self.quote(_complaint(body)) or response.reason_phrase}"
        if status in PASSING_STATUSES:
            return Failure(f"{self.name} failed ({cause})", "Look at its own logs.", status=status, retry_after=0)
        if status == 404 or response.is_redirect:
            fix = f"Check that {self.url} is the address of its API, with any path prefix."
            return Failure(f"{self.name} has no API at that address ({cause})", fix, status=status)
        return rejected(self.name, cause, "Try the query in its own UI.", status)

    def _decode(self, body: bytearray, shape: type[T]) -> T:
        try:
            return msgspec.json.decode(body, type=shape, strict=False)
        except msgspec.DecodeError as error:
            raise Failure(
                f"{self.name} sent a reply that could not be read ({self.quote(str(error))})",
                f"Check that {self.url} is the address of its API, and not of a login page.",
            ) from None


class _Complaint(msgspec.Struct):
    """Where the providers put the reason for an error."""

    error: str = ""
    errors: list[str] = []
    message: str = ""


def _complaint(body: bytearray) -> str:
    try:
        said = msgspec.json.decode(body, type=_Complaint)
    except msgspec.DecodeError:
        return "" if body.lstrip().startswith(b"<") else body.decode(errors="replace")
    return "; ".join(said.errors) or said.message or said.error


def public(url: object) -> str:
    """Without what may hold credentials: fit for links, messages and cache keys."""
    return str(httpx.URL(str(url)).copy_with(userinfo=b"", query=None, fragment=None)).rstrip("/")


def _near(url: httpx.URL) -> bool:
    """Whether the server is on this machine or its private network, going by its address alone."""
    try:
        return ipaddress.ip_address(url.host).is_private
    except ValueError:
        return url.scheme == "http" or "." not in url.host or url.host.endswith((".svc", ".local", ".internal"))


def _trust(name: str, url: httpx.URL, ca_file: Path | None) -> ssl.SSLContext | bool:
    if url.scheme == "http":
        # It trusts nobody and is never used; loading the usual certificates would cost 30 ms.
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        return ssl.create_default_context(cafile=ca_file) if ca_file else True
    except OSError as error:
        raise Failure(f"{name} cannot use {ca_file} ({error.strerror})", "Point `ca_file` at a PEM file.") from None
