import numpy as np
import pytest

from detectors.learning import bank, forecasts
from detectors.learning.history import watch_series
from detectors.learning.watched import Watched
from detectors.seconds import DAY
from tests.detectors.learning.generated import SERIES, START, calm

FAMILIES = [
    "difference",
    "simple moving average",
    "weighted moving average",
    "moving average of differences",
    "EWMA",
    "decomposition",
    "decomposition MAD",
    "historical average",
    "historical average MAD",
    "Holt-Winters",
    "SVD",
    "wavelet",
    "ARIMA",
    "threshold",
]


def bare(values, step=300):
    return Watched(START, step, values, values, np.zeros(len(values)), np.zeros(len(values), bool))


@pytest.mark.parametrize("family", [*FAMILIES, "watch"])
def test_every_family_sees_a_spike(family):
    _, values = calm(25)
    values[-1] += 200
    rows = bank.severities(watch_series(START, 300, values, SERIES))
    own = [np.abs(row) for name, row in rows if name.split("/")[0] == family]
    assert any(row[-1] > 2 * row[-500:-1].max() for row in own)


@pytest.mark.parametrize("step", [1, 60, 300, 3600, DAY, 7 * DAY])
@pytest.mark.parametrize("length", [1, 2, 9, 70, 650])
def test_no_severity_depends_on_later_points(step, length):
    values = np.random.default_rng(0).lognormal(size=700)
    values[30:45] = np.nan
    whole, cut = bank.features(bare(values, step)), bank.features(bare(values[:length], step))
    np.testing.assert_allclose(cut, whole[:, :length], rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("fill", [0.0, 7.0, np.nan, 1e29])
def test_flat_empty_and_huge_series_give_finite_features(fill):
    values = np.full(900, fill)
    assert np.isfinite(bank.features(bare(values))).all()
    values[500] = 1
    assert np.isfinite(bank.features(bare(values))).all()


def test_the_lookback_is_enough_for_the_newest_point():
    _, values = calm(50)
    values[-1] += 15
    whole, recent = (bank.features(bare(part))[:, -1] for part in (values, values[-bank.LOOKBACK // 300 :]))
    np.testing.assert_allclose(recent, whole, rtol=0.1, atol=0.2)


def test_low_rank_agrees_with_a_full_svd():
    _, values = calm(1)
    left, strengths, right = np.linalg.svd(values[-30:].reshape(3, 10))
    expected = values[-1] - strengths[0] * left[-1, 0] * right[0, -1]
    assert forecasts.low_rank(values, 10, 3)[-1] == pytest.approx(expected, abs=1e-4)


def test_arima_recovers_the_innovations():
    shocks = np.random.default_rng(0).normal(size=5000)
    changes = shocks.copy()
    for point in range(2, len(changes)):
        changes[point] += 0.5 * changes[point - 1] - 0.3 * changes[point - 2]
    assert np.abs(forecasts.arima(np.cumsum(changes), 2000) - shocks)[3000:].mean() < 0.06
