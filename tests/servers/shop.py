"""A small shop in a real Prometheus: back-filled history, then live scrapes of services that a test can mend."""

import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

from tests.servers.process import eventually
from tests.servers.prometheus import prometheus_server

SERVICES = ("frontend", "checkout", "payments", "search")
USUAL = {"latency_seconds": 0.1, "error_ratio": 0.002}
FAULTS = {("payments", "latency_seconds"): (25, 60), ("checkout", "latency_seconds"): (6, 40)}
"""The factor, and how many seconds before the start it began."""
CALLS = {"frontend": ["checkout", "search"], "checkout": ["payments"]}
HISTORY = 240
FIRST_SCRAPE = 6  # Prometheus takes five seconds to find its targets, and the history must leave no gap
RULE = {"alert": "CheckoutLatency", "expr": 'latency_seconds{service="checkout"} > 0.3', "labels": {"severity": "page"}}
LABELS = {"alertname": "CheckoutLatency", "service": "checkout"}
SUSPECT = "Look first at payments"
PAYMENTS_LINE = "|payments>* latency"


class Services(ThreadingHTTPServer):
    broken = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Metrics)
        self.noise, self.started = np.random.default_rng(0), int(time.time())

    def values(self, service, name, times):
        factor, age = FAULTS.get((service, name), (1, 0))
        faulty = self.broken & (times >= self.started - age)
        return USUAL[name] * self.noise.normal(1, 0.02, len(times)) * np.where(faulty, factor, 1)


class Metrics(BaseHTTPRequestHandler):
    def do_GET(self):
        now = np.array([time.time()])
        self.send_response(200)
        self.send_header("Content-Type", "text/plain; version=0.0.4")
        self.end_headers()
        for name in USUAL:
            for service in SERVICES:
                self.wfile.write(
                    f'{name}{{service="{service}"}} {self.server.values(service, name, now)[0]}\n'.encode()
                )

    def log_message(self, *_):
        pass


@contextmanager
def broken_shop(folder, alertmanager=None):
    """Yields the services, with their Prometheus's address as `url`."""
    with Services() as services:
        threading.Thread(target=services.serve_forever, args=(0.05,), daemon=True).start()
        address = f"127.0.0.1:{services.server_port}"
        times = np.arange(services.started - HISTORY, services.started + FIRST_SCRAPE)
        series = [
            (
                name,
                {"service": service, "job": "shop", "instance": address},
                times,
                services.values(service, name, times),
            )
            for name in USUAL
            for service in SERVICES
        ]
        try:
            with prometheus_server(folder, series, [RULE], {"shop": [address]}, alertmanager) as prometheus:
                eventually(lambda: prometheus.query("up == 1"))
                services.url, services.prometheus = prometheus.url, prometheus.process
                yield services
        finally:
            services.shutdown()
