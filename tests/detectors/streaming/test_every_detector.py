"""The same checks on every detector that the package defines."""

import importlib
import pkgutil

import numpy as np
import pytest

import detectors.streaming
from detectors.streaming.bank import BANK
from detectors.streaming.detector import Detector
from detectors.streaming.shapes import Shape
from tests.detectors.streaming.signals import DAY_POINTS, deviations, noise, parts

MODULES = [f"detectors.streaming.{module.name}" for module in pkgutil.iter_modules(detectors.streaming.__path__)]
FOUND = {
    value.name: value
    for module in MODULES
    for value in vars(importlib.import_module(module)).values()
    if isinstance(value, Detector)
}
POINTS = 4 * DAY_POINTS


@pytest.fixture(params=sorted(FOUND))
def detector(request):
    return FOUND[request.param]


def run(detector, values, width=480):
    return deviations(detector, values, parts(len(values)) if detector.suits == Shape.MIX else None, width)


def test_the_bank_has_them_all():
    assert sorted(FOUND) == sorted(detector.name for detector in BANK)


def test_a_large_step_stands_out_from_noise(detector):
    values = noise(POINTS, 2)
    values[0, -30:] += 400
    found = np.abs(run(detector, values)[0])
    assert np.nanmax(found[-30:]) > 3 * np.nanmax(found[-DAY_POINTS:-30])


def test_missing_points_get_no_verdict_and_do_no_harm(detector):
    values = noise(POINTS, 2)
    values[:, ::7] = values[:, 2000:2300] = np.nan
    found = run(detector, values)
    assert np.isnan(found[np.isnan(values)]).all()
    assert np.isfinite(found[:, -200:]).any()
    assert np.isnan(run(detector, np.full((2, 600), np.nan))).all()


@pytest.mark.parametrize("level", [0.0, 7.3, -1e12])
def test_a_constant_never_deviates(detector, level):
    assert np.nan_to_num(np.abs(run(detector, np.full((2, POINTS), level)))).max() < 1e-6


@pytest.mark.parametrize("points", [1, 2, 5])
def test_a_short_series_is_no_error(detector, points):
    found = run(detector, noise(points, 2))
    assert found.shape == (2, points)
    assert not np.isinf(found).any()


def test_the_unit_does_not_matter(detector):
    # Counts are large here, since for a mix small ones are meant to matter.
    values, factor = 2.0**20 * noise(POINTS, 2), 1024
    expected = run(detector, values) * (1 if detector.bounded else factor)
    np.testing.assert_allclose(run(detector, values * factor)[:, 1:], expected[:, 1:], rtol=1e-4, atol=1e-4)


def test_no_look_ahead(detector):
    values = noise(POINTS, 2)
    np.testing.assert_array_equal(run(detector, values[:, :-100], width=20), run(detector, values)[:, :-100])
