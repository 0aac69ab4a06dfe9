import time

import pytest
from typer.testing import CliRunner

from bot.cli import app
from tests.bot.configs import prometheus_at, write_config
from tests.bot.providers.backends import datadog_fake
from tests.fakes.measurements import shop
from tests.servers.process import free_port


@pytest.fixture(scope="module")
def datadog():
    with datadog_fake(None, list(shop(int(time.time())))) as backend:
        yield backend.settings


def doctor(folder, **config):
    return CliRunner().invoke(app, ["doctor", "--config", str(write_config(folder, **config))])


def test_a_sound_config_passes_and_shows_its_components(tmp_path, datadog):
    result = doctor(tmp_path, providers={"dd": datadog}, aliases={"pay": ["payments"]}, calls={"cart": ["ledgr"]})
    assert result.exit_code == 0, result.output
    assert "pay (also payments): 3 series in dd" in result.output
    assert "with no metrics: ledgr" in result.output


def test_every_fault_is_listed_with_its_fix_and_no_secret(tmp_path, datadog):
    unreachable = prometheus_at(f"http://me:s3cret@127.0.0.1:{free_port()}")
    providers = {"dd": datadog | {"app_key": "wrong-s3cret"}, **unreachable}
    slack = {"bot_token": "${UNSET_BOT_TOKEN}", "app_token": "xapp-1", "channel": "C0123456789"}
    result = doctor(tmp_path, providers=providers, slack=slack)
    assert result.exit_code == 1
    for expected in ("UNSET_BOT_TOKEN", "dd refused the credentials", "prom could not be reached", "3 to mend"):
        assert expected in result.output
    assert result.output.count("To mend:") == 3
    assert "s3cret" not in result.output


def test_slack_and_the_database_are_checked_too(tmp_path, datadog):
    nowhere = f"http://127.0.0.1:{free_port()}/"
    slack = {"bot_token": "xoxb-1", "app_token": "xapp-1", "channel": "C0123456789", "api_url": nowhere}
    result = doctor(tmp_path, providers={"dd": datadog}, slack=slack, database=f"sqlite:///{tmp_path}/bot.db")
    assert "fail  slack" in result.output.lower()
    assert "ok    database" in result.output.lower()
