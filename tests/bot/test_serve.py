"""The real command, with a real Prometheus and Alertmanager."""

import fcntl
import os
import re
import signal
import subprocess
import time
import zipfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from bot.tasks import metrics
from tests.fakes.slack import text_of
from tests.servers.bot import COMMAND, TOKEN, Serve
from tests.servers.process import eventually, program
from tests.servers.prometheus import alertmanager_server
from tests.servers.shop import CALLS, LABELS, PAYMENTS_LINE, SUSPECT, broken_shop

TITLE = "[FIRING:1] CheckoutLatency checkout"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with broken_shop(tmp_path_factory.mktemp("prometheus")) as services:
        yield services


def summary_under(slack, page):
    return eventually(lambda: next((reply for reply in slack.replies(page) if SUSPECT in reply["text"]), None))


def group_has_ended(process):
    """Processes that have ended but were never reaped, as in a container with no init, do not count."""
    listing = subprocess.run(["ps", "-A", "-o", "pgid=,stat="], capture_output=True, text=True, check=True).stdout
    return not any(
        int(group) == process.pid and state[0] != "Z" for group, state in map(str.split, listing.splitlines())
    )


def test_from_a_rule_firing_to_recovery(tmp_path, slack, monkeypatch):
    monkeypatch.setenv("SLACK_BOT_TOKEN", slack.config()["bot_token"])
    with ExitStack() as stack:
        bot = Serve(tmp_path, slack, "", calls=CALLS)
        webhook = {"url": f"{bot.url}/webhooks/alertmanager", "http_config": {"authorization": {"credentials": TOKEN}}}
        receiver = {"webhook_configs": [webhook | {"send_resolved": False}]}
        alertmanager = stack.enter_context(alertmanager_server(tmp_path / "alertmanager", receiver))
        shop = stack.enter_context(broken_shop(tmp_path / "prometheus", alertmanager.address))
        bot.settings["providers"]["prom"]["url"] = shop.url
        stack.enter_context(bot).ready()

        eventually(lambda: bot.metric("whatchanged_open_incidents"))
        page = slack.page(TITLE)
        summary = summary_under(slack, page)
        assert "Paged on checkout" in text_of(summary) and slack.replies(page) == [summary]
        eventually(lambda: any(block["type"] == "image" for block in summary["blocks"]))

        shop.broken = False  # recovery takes a minute of good points to show
        slack.click(summary, "Mute for 1 h", near=PAYMENTS_LINE)
        eventually(lambda: "1 muted" in text_of(summary))
        assert PAYMENTS_LINE not in text_of(summary)

        def recovered():
            slack.click(summary, "Refresh")
            time.sleep(3)
            return summary["text"].startswith("Recovered")

        eventually(recovered, timeout=180)
        assert slack.replies(page) == [summary] and slack.refusals == []

        bot.process.terminate()
        assert bot.process.wait(60) == 0
        eventually(lambda: group_has_ended(bot.process))
        assert [line for line in bot.logged() if line["level"] != "info"] == []

    export = [*COMMAND, "export", "--config", bot.config]
    assert "Look first" in subprocess.run(export, capture_output=True, text=True, check=True).stdout
    subprocess.run([*export, "1"], cwd=tmp_path, check=True)
    with zipfile.ZipFile(tmp_path / "incident-1.zip") as archive:
        assert SUSPECT in archive.read("timeline.md").decode()


def test_kills_and_restarts_leave_one_summary_with_its_marks(tmp_path, slack, shop):
    def restart_after_death():
        bot.process.wait(90)
        eventually(lambda: group_has_ended(bot.process))
        bot.start()
        bot.ready()

    with Serve(tmp_path, slack, shop.url, http=True, calls=CALLS) as bot:
        # A Prometheus that is paused keeps the investigation going.
        shop.prometheus.send_signal(signal.SIGSTOP)
        try:
            # Slack takes the post, and the bot never hears so.
            slack.on("chat.postMessage", bot.kill)
            assert bot.ready().alerts(shop.started, LABELS).is_success
            page = slack.page(TITLE)
            restart_after_death()
            eventually(lambda: bot.metric('whatchanged_running_tasks{task="investigate"}'))
            bot.process.terminate()
            assert bot.process.wait(60) == 0
        finally:
            shop.prometheus.send_signal(signal.SIGCONT)
        restart_after_death()
        summary = summary_under(slack, page)

        # Only the parent is killed: its workers must follow it.
        assert slack.click(summary, "Acknowledge", near="|checkout>").ok
        assert slack.click(summary, "Mute for 1 day", near=PAYMENTS_LINE).ok
        bot.process.kill()
        restart_after_death()
        eventually(lambda: "1 muted" in text_of(summary) and "Acknowledged by" in text_of(summary))
        assert slack.messages() == [summary]

        slack.signing_secret = "another-secret"
        assert slack.command("help").status == 401
        assert bot.client.post("/slack/events", content=b"x" * 2_000_000).status_code == 413
        assert bot.client.post("/slack/events", content=b"{").status_code in (400, 401)


def test_slack_down_at_the_start_a_dropped_socket_and_a_dead_worker(tmp_path, slack, shop):
    slack.down = True
    with Serve(tmp_path, slack, shop.url, calls=CALLS) as bot:
        assert bot.ready().alerts(shop.started, LABELS).is_success
        assert bot.metric("whatchanged_slack_connected") == 0
        slack.down = False
        eventually(lambda: slack.sockets.connections and any(SUSPECT in one["text"] for one in slack.messages()))
        slack.sockets.drop()
        workers = [line["pid"] for line in bot.logged() if line["message"] == "started a worker process"]
        for pid in workers:
            os.kill(pid, signal.SIGKILL)
        assert slack.command("why checkout latency").ok
        eventually(lambda: any(one["text"].startswith("Why checkout") for one in slack.messages()))
        assert bot.metric("whatchanged_worker_deaths_total") >= 1
        # A question takes no worker from the pages.
        assert "questions" in {line.get("lane") for line in bot.logged()}
        assert "xoxb-" not in bot.log.read_text() and "xapp-" not in bot.log.read_text()


def test_the_documented_alert_rule_is_valid_and_names_real_metrics(tmp_path):
    rules = re.search(r"```yaml\n(groups:.*?)```", (Path(__file__).parents[2] / "docs/deploying.md").read_text(), re.S)[
        1
    ]
    (tmp_path / "rules.yml").write_text(rules)
    subprocess.run([program("promtool"), "check", "rules", tmp_path / "rules.yml"], check=True)
    served = {metric.name for gauge in (metrics.SLACK_CONNECTED, metrics.LAST_SWEEP) for metric in gauge.collect()}
    assert set(re.findall(r"whatchanged_\w+", rules)) == served


@pytest.mark.parametrize("said", ["invalid_auth", "cannot listen", "another `serve`"])
def test_a_start_that_cannot_work_says_why(tmp_path, slack, shop, said):
    bot = Serve(tmp_path, slack, shop.url)
    if said == "invalid_auth":
        bot.settings["slack"]["bot_token"] = "xoxb-wrong"
    elif said == "cannot listen":
        bot.settings["http"]["listen"] = slack.url.removeprefix("http://")
    with (tmp_path / "bot.db-lock").open("w") as lock, ExitStack() as stack:
        if said == "another `serve`":
            fcntl.flock(lock, fcntl.LOCK_EX)
        assert stack.enter_context(bot).process.wait(60) == 1
    assert said in bot.log.read_text() and "Traceback" not in bot.log.read_text()


def test_a_channel_that_cannot_be_posted_to_is_named_at_the_start(tmp_path, slack, shop):
    bot = Serve(tmp_path, slack, shop.url)
    bot.settings["slack"]["channel"] = "C0123456789"
    with bot:
        (error,) = [line["message"] for line in bot.ready().logged() if line["level"] == "error"]
    assert "slack.channel" in error and "channel_not_found" in error
