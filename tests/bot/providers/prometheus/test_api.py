import json

import numpy as np
import pytest

from bot.config.prometheus import PrometheusConfig
from bot.providers.prometheus.api import DECODED_AT_ONCE, Api, grid
from bot.providers.protocol import Window
from tests.fakes.http_service import serve


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("width", [1, 6, DECODED_AT_ONCE + 1])
def test_each_series_keeps_its_own_points_among_full_gappy_and_empty_ones(width, indent):
    window, random = Window(600, 600 + 30 * (width - 1), 30), np.random.default_rng(0)
    values = random.normal(size=(3 * DECODED_AT_ONCE // width + 6, width))
    sent = np.ones(values.shape, dtype=bool)
    half = len(values) // 2
    sent[half:] = random.random(values[half:].shape) < 0.7
    sent[-2], values[-1, 0], values[-3, 0] = False, np.inf, np.nan
    spelt = {"inf": "+Inf", "nan": "NaN"}
    result = [
        {
            "metric": {"row": str(row)},
            "values": [[int(t), spelt.get(str(v), str(v))] for t, v in zip(grid(window)[on], one[on], strict=True)],
        }
        for row, (one, on) in enumerate(zip(values, sent, strict=True))
    ]
    body = json.dumps({"status": "success", "data": {"result": result}}, indent=indent).encode()
    with serve(lambda call: (200, body)) as service:
        rows, _ = Api("prom", PrometheusConfig(type="prometheus", url=service.url)).range("up", window)
    assert [row.labels["row"] for row in rows] == list(map(str, range(len(values))))
    np.testing.assert_equal(np.array([row.values for row in rows]), np.where(sent & ~np.isinf(values), values, np.nan))
