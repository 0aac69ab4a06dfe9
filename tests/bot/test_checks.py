"""What `doctor` says about Slack and the database."""

import pytest

from bot.config import Config
from bot.slack.check import check_slack
from bot.store.check import check_database
from tests.bot.configs import BOTH_DATABASES, prometheus_at
from tests.fakes.slack import CHANNEL
from tests.servers.process import free_port


def config(**sections):
    return Config.model_validate({"providers": prometheus_at()} | sections)


def faults(checks):
    assert all(check.fix for check in checks if not check.ok)
    return " ".join(f"{check.subject} {check.detail} {check.fix}" for check in checks if not check.ok)


def test_a_sound_slack_has_no_faults_and_gets_no_post(slack):
    checks = check_slack(config(slack=slack.config()))
    assert len(checks) == 3 and faults(checks) == "" and slack.messages() == []


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"bot_token": "xoxb-wrong"}, "slack.bot_token refused: invalid_auth"),
        ({"app_token": "xapp-wrong"}, "connections:write"),
        ({"channel": "C0000000404"}, "channel_not_found"),
    ],
)
def test_a_wrong_setting(slack, settings, said):
    found = faults(check_slack(config(slack=slack.config() | settings)))
    assert said in found and "-wrong" not in found


def test_a_missing_scope_a_missing_invitation_and_no_answer(slack):
    slack.scopes.remove("files:write")
    slack.channels[CHANNEL].is_member = False
    found = faults(check_slack(config(slack=slack.config())))
    assert "missing files:write" in found and "/invite" in found
    slack.down = True
    assert "did not answer" in faults(check_slack(config(slack=slack.config())))


@BOTH_DATABASES
def test_a_sound_database_is_left_as_it_is(database, tmp_path):
    assert [check.ok for check in check_database(config(database=database))] == [True]
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("url", "said"),
    [
        ("sqlite:///{folder}/no/bot.db", "cannot write in"),
        ("sqlite:///{folder}/notes.txt", "not a database"),
        ("sqlite://", "sqlite:///FILE"),
        ("mysql://me:hunter2@127.0.0.1/bot", "postgresql://"),
        ("postgresql://me:hunter2@127.0.0.1:{port}/bot", "server is running"),
    ],
)
def test_a_database_that_cannot_be_used(tmp_path, url, said):
    (tmp_path / "notes.txt").write_text("notes " * 100)
    found = faults(check_database(config(database=url.format(folder=tmp_path, port=free_port()))))
    assert said in found and "hunter2" not in found
