"""Real Prometheus, VictoriaMetrics and Alertmanager on loopback, with back-filled history.

A series is `(name, labels, times, values)`: Unix seconds, and NaN where there is no sample.
"""

import json
import struct
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass

import httpx
import numpy as np
import yaml

from bot.providers.prometheus import promql
from tests.servers.process import eventually, free_port, listening, program, running


@dataclass(frozen=True)
class Server:
    url: str
    port: int
    process: subprocess.Popen

    @property
    def address(self):
        return f"127.0.0.1:{self.port}"

    def query(self, expression, **parameters):
        reply = httpx.post(f"{self.url}/api/v1/query", data={"query": expression, **parameters}, timeout=60)
        return reply.raise_for_status().json()["data"]["result"]


def counter(name, labels, times, rates):
    """A counter that grows by `rates` a second. It has no sample where the rate is NaN."""
    rates = np.broadcast_to(np.asarray(rates, dtype=float), np.shape(times))
    totals = np.nancumsum(rates) * (times[1] - times[0])
    return name, labels, times, np.where(np.isnan(rates), np.nan, totals)


def histogram(name, labels, times, rates, means, bounds=(0.025, 0.1, 0.25, 1.0, 2.5, 10.0)):
    """A classic histogram of `rates` observations a second, exponentially distributed around `means`."""
    for bound in (*bounds, np.inf):
        le = "+Inf" if bound == np.inf else f"{bound:g}"
        yield counter(f"{name}_bucket", {**labels, "le": le}, times, rates * (1 - np.exp(-bound / means)))
    yield counter(f"{name}_count", labels, times, rates)
    yield counter(f"{name}_sum", labels, times, rates * means)


def samples(times, values):
    values = np.broadcast_to(np.asarray(values, dtype=float), np.shape(times))
    present = ~np.isnan(values)
    return np.asarray(times, dtype=np.int64)[present].tolist(), values[present].tolist()


def back_fill(folder, series):
    source = folder / "history.txt"
    with source.open("w", encoding="utf-8") as output:
        for name, labels, times, values in series:
            pairs = [f"{promql.label(label)}={promql.quote(value)}" for label, value in labels.items()]
            head = f"{{{','.join([promql.quote(name), *pairs])}}}" if "." in name else f"{name}{{{','.join(pairs)}}}"
            output.writelines(f"{head} {value!r} {at}\n" for at, value in zip(*samples(times, values), strict=True))
        output.write("# EOF\n")
    # promtool reads the whole file again for each block, so blocks are as long as it allows.
    create = [program("promtool"), "tsdb", "create-blocks-from", "--max-block-duration=1000h", "openmetrics"]
    done = subprocess.run([*create, source, folder / "data"], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    source.unlink()


@contextmanager
def serving(command, folder, port, ready_path):
    url = f"http://127.0.0.1:{port}"

    def ready():
        return listening(port) and httpx.get(url + ready_path, timeout=60).is_success

    with running(command, folder / "server.log", ready) as process:
        yield Server(url, port, process)


@contextmanager
def prometheus_server(folder, series=(), rules=(), targets=None, alertmanager=None, interval="1s", flags=()):
    """`rules` are rule dicts, `targets` maps a job to its `host:port`s, and `alertmanager` is a `host:port`.

    Back-filled series may reach into the future, so that rules fire and resolve on them as the clock passes.
    A folder that is used again keeps its data.
    """
    folder.mkdir(parents=True, exist_ok=True)
    if series:
        back_fill(folder, series)
    config = {
        "global": {"scrape_interval": interval, "evaluation_interval": interval},
        "rule_files": ["rules.yml"],
        "scrape_configs": [
            {"job_name": job, "static_configs": [{"targets": list(addresses)}]}
            for job, addresses in (targets or {}).items()
        ],
        "alerting": {"alertmanagers": [{"static_configs": [{"targets": [alertmanager]}]}] if alertmanager else []},
    }
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    (folder / "rules.yml").write_text(yaml.safe_dump({"groups": [{"name": "test", "rules": list(rules)}]}))
    port = free_port()
    command = [
        program("prometheus"),
        f"--config.file={folder / 'prometheus.yml'}",
        f"--storage.tsdb.path={folder / 'data'}",
        "--storage.tsdb.retention.time=100y",
        f"--web.listen-address=127.0.0.1:{port}",
        f"--web.external-url=http://127.0.0.1:{port}",
        "--rules.alert.resend-delay=1s",
        *flags,
    ]
    with serving(command, folder, port, "/-/ready") as server:
        yield server


@contextmanager
def victoria_server(folder, series=()):
    folder.mkdir(parents=True, exist_ok=True)
    port = free_port()
    command = [
        program("victoria-metrics"),
        f"-storageDataPath={folder / 'data'}",
        "-retentionPeriod=100y",
        f"-httpListenAddr=127.0.0.1:{port}",
    ]
    with serving(command, folder, port, "/health") as server:
        lines = []
        for name, labels, times, values in series:
            seconds, numbers = samples(times, values)
            if seconds:
                stamps = [second * 1000 for second in seconds]
                lines.append(
                    json.dumps({"metric": {"__name__": name, **labels}, "timestamps": stamps, "values": numbers})
                )
        httpx.post(f"{server.url}/api/v1/import", content="\n".join(lines), timeout=60).raise_for_status()

        def searchable():
            httpx.get(f"{server.url}/internal/force_flush", timeout=60)
            return httpx.get(f"{server.url}/api/v1/series/count", timeout=60).json()["data"][0] >= len(lines)

        eventually(searchable)
        yield server


@contextmanager
def alertmanager_server(folder, receiver, route=None):
    """`receiver` holds the one receiver's `webhook_configs` or `slack_configs`; `route` overrides the grouping."""
    folder.mkdir(parents=True, exist_ok=True)
    grouping = {"group_by": ["alertname"], "group_wait": "0s", "group_interval": "1s", "repeat_interval": "1h"}
    config = {"route": {"receiver": "test", **grouping, **(route or {})}, "receivers": [{"name": "test", **receiver}]}
    (folder / "alertmanager.yml").write_text(yaml.safe_dump(config))
    port = free_port()
    command = [
        program("prometheus-alertmanager"),
        f"--config.file={folder / 'alertmanager.yml'}",
        f"--storage.path={folder / 'data'}",
        f"--web.listen-address=127.0.0.1:{port}",
        f"--web.external-url=http://127.0.0.1:{port}",
        "--cluster.listen-address=",
    ]
    with serving(command, folder, port, "/-/ready") as server:
        yield server


NATIVE_FLAGS = ("--enable-feature=native-histograms", "--web.enable-remote-write-receiver")


def write_native_histogram(server, name, labels, times, observations):
    """By remote write, as promtool cannot back-fill them. Row i of `observations` has those up to 2**(i-8), by time."""

    def varint(number):
        return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)

    def whole(tag, number):
        return varint(tag << 3) + varint(int(number))

    def signed(tag, number):
        return whole(tag, 2 * number if number >= 0 else -2 * number - 1)

    def nested(tag, body):
        return varint(tag << 3 | 2) + varint(len(body)) + body

    pairs = sorted({"__name__": name, **labels}.items())
    series = b"".join(nested(1, nested(1, label.encode()) + nested(2, value.encode())) for label, value in pairs)
    middles = 0.75 * 2.0 ** (np.arange(len(observations)) - 8)
    for at, counts in zip(times, np.cumsum(observations, axis=1).T, strict=True):
        total = varint(3 << 3 | 1) + struct.pack("<d", counts @ middles)
        span = nested(11, signed(1, -8) + whole(2, len(counts)))
        deltas = b"".join(signed(12, delta) for delta in np.diff(counts, prepend=0))
        series += nested(4, whole(1, counts.sum()) + total + whole(6, 0) + span + deltas + whole(15, at * 1000))
    request = nested(1, series)
    snappy = varint(len(request)) + bytes([63 << 2]) + struct.pack("<I", len(request) - 1) + request  # one literal
    headers = {"Content-Encoding": "snappy", "Content-Type": "application/x-protobuf"}
    httpx.post(f"{server.url}/api/v1/write", content=snappy, headers=headers, timeout=60).raise_for_status()
