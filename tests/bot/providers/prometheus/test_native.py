import time

import numpy as np
import pytest

from bot.providers.protocol import Window
from tests.bot.providers.prometheus.asking import fetch_all, fetch_alone, one, provider_for
from tests.servers.prometheus import NATIVE_FLAGS, prometheus_server, write_native_histogram


def test_native_histograms_give_traffic_errors_and_percentiles(tmp_path):
    end = int(time.time()) // 60 * 60
    times, window = np.arange(end - 1200, end + 1, 15), Window(end - 900, end, 30)
    late = times > end - 300
    fast, slow = np.zeros((2, 12, len(times)), dtype=int)
    fast[3], fast[4], slow[9] = 100, 50, 50 * late
    with prometheus_server(tmp_path, flags=NATIVE_FLAGS) as server:
        for code, observations in (("200", fast), ("503", slow)):
            write_native_histogram(server, "api_latency_seconds", {"service": "api", "code": code}, times, observations)
        provider = provider_for(server.url)
        found = fetch_all(provider, window)

        def ends(name):
            return one(found, "api", f"api_latency_seconds:{name}").values[[0, -1]].tolist()

        assert ends("rate") == pytest.approx([10, 200 / 15])
        assert ends("error_ratio") == pytest.approx([0, 0.25])
        assert 1 / 32 < ends("p99")[0] <= 1 / 16
        assert 1 < ends("p99")[1] <= 2
        assert ends("mean")[1] > 10 * ends("mean")[0]
        for points in found:
            alone = fetch_alone(provider, points.series, window)
            # Prometheus 3 interpolates within a bucket on a logarithmic scale.
            assert alone.values == pytest.approx(points.values, rel=0.07, abs=1e-9), points.series.query
