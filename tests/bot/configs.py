"""Pieces of config that tests share."""

import pytest
import yaml

BOTH_DATABASES = pytest.mark.parametrize("database", ["sqlite", "postgresql"], indirect=True)
NOWHERE = "http://127.0.0.1:9"
"""For tests that never ask their provider."""


def prometheus_at(url=NOWHERE, **settings):
    """The `providers` section."""
    return {"prom": {"type": "prometheus", "url": url, **settings}}


def write_config(folder, **sections):
    (folder / "config.yaml").write_text(yaml.safe_dump(sections))
    return folder / "config.yaml"
