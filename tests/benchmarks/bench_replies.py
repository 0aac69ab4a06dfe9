"""Slack acknowledgements and webhook replies of a real `serve`: idle, then during ten investigations.
Also the time until each command, button and page shows its result.

The database starts with 10,000 past incidents. Run: python -m tests.benchmarks.bench_replies [SERIES]
"""

import os
import re
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

from bot.alerts.alert import Alert
from bot.investigate.report import Report
from bot.providers.limits import DIRECTORY_VARIABLE
from bot.store.database import open_database, writing
from bot.store.models import Incident, StoredAlert
from tests.benchmarks.bench_pull import AHEAD, STEP, gauges
from tests.fakes.slack import CHANNEL, FakeSlack, text_of
from tests.servers.bot import Serve
from tests.servers.process import eventually
from tests.servers.prometheus import prometheus_server

INVESTIGATIONS = 10
PAST_INCIDENTS = 10_000
IDLE_SECONDS = 5
PAUSE = 0.05
COMMANDS = (
    *("help", "mutes", "mute svc-3 backlog", "unmute svc-7", "event svc-7 deployed v2", "export"),
    *("graph svc-7 latency", "health svc-7", "map svc-7", "why svc-7 latency"),
)
BUTTONS = ("Acknowledge", "Real", "Service map", "What was the cause?", "Mute for 1 h", "Refresh", "Stop updating")


def add_past(url, now):
    engine = open_database(url)
    report = Report(verdict="quiet", confidence="high", headline="Nothing unusual", time=0)
    with writing(engine) as session:
        for number in range(1, PAST_INCIDENTS + 1):
            at = now - 86400 - 600 * number
            times = {"at": at, "opened_at": at, "active_at": at, "closed_at": at}
            session.add(Incident(id=number, state="closed", channel=CHANNEL, report=report, **times))
        session.flush()
        for number in range(1, PAST_INCIDENTS + 1):
            alert = Alert(sender="json", key=str(number), name="Slow", started=0)
            times = {"started": 0, "received_at": 0, "seen_at": 0}
            session.add(StoredAlert(key=alert.key, name=alert.name, alert=alert, incident_id=number, **times))
    engine.dispose()


def probe(bot, slack, started, labels, until):
    """Seconds that each webhook (a repeat, which is written too) and each command took to be answered."""
    webhooks, acks = [], []
    while not until():
        began = time.perf_counter()
        assert bot.alerts(started, labels).is_success
        webhooks.append(time.perf_counter() - began)
        ack = slack.command("mutes")
        assert ack.ok
        acks.append(ack.seconds)
        time.sleep(PAUSE)
    return {"webhook replies": webhooks, "Slack acks": acks}


def show(title, samples):
    for name, seconds in samples.items():
        median, tail, worst = 1000 * np.percentile(seconds, [50, 99, 100])
        print(
            f"{title:<6}{name:<16} median {median:4.0f} ms  99% {tail:4.0f} ms  worst {worst:4.0f} ms  n={len(seconds)}"
        )


def time_results(bot, slack):
    summary = next(message for message in slack.messages() if "svc-7" in message["text"])

    def seen():
        edits = sum(message.get("edits", 0) for message in slack.messages())
        return len(slack.ephemerals), len(slack.messages()), len(slack.replies(summary)), len(slack.views), edits

    def timed(name, act):
        eventually(lambda: not bot.metric("whatchanged_running_tasks") + bot.metric("whatchanged_due_tasks"))
        time.sleep(1)  # Slack's limit on posts to one channel
        before, began = seen(), time.perf_counter()
        act()
        eventually(lambda: seen() != before)
        print(f"{name:<28}{time.perf_counter() - began:5.2f} s")

    link = re.search(r"/incident/[^/]+/", str(summary["blocks"]))[0]
    began = time.perf_counter()
    bot.client.get(f"{link}data").raise_for_status()
    print(f"{'the incident page':<28}{time.perf_counter() - began:5.2f} s")
    for label in BUTTONS:
        timed(label, partial(slack.click, summary, label))
    for words in COMMANDS:
        timed(words, partial(slack.command, words))


def measure(bot, slack, now):
    def summaries():
        return sum("svc-7" in message["text"] and "series checked" in text_of(message) for message in slack.messages())

    def alert(number):
        return {"alertname": "Slow", "service": "svc-7", "cluster": f"cluster-{number}"}

    eventually(lambda: bot.metric('whatchanged_task_runs_total{outcome="done",task="catalogue"}'), 600)
    bot.alerts(now, alert(0))
    eventually(summaries, 600)
    eventually(lambda: not bot.metric("whatchanged_running_tasks"))
    end = time.monotonic() + IDLE_SECONDS
    show("idle", probe(bot, slack, now, alert(0), lambda: time.monotonic() > end))
    time_results(bot, slack)
    began, before = time.perf_counter(), summaries()
    bot.alerts(now, *(alert(number + 1) for number in range(INVESTIGATIONS)))
    end = time.monotonic() + 60
    wanted = before + INVESTIGATIONS
    show("busy", probe(bot, slack, now, alert(1), lambda: summaries() >= wanted or time.monotonic() > end))
    print(f"{summaries() - before} more summaries in {time.perf_counter() - began:.0f} s (target: 99% under 300 ms)")


def main(count):
    now = int(time.time()) // STEP * STEP
    with tempfile.TemporaryDirectory() as scratch, FakeSlack() as slack:
        folder = Path(scratch)
        os.environ[DIRECTORY_VARIABLE] = str(folder / "cache")
        with prometheus_server(folder / "prometheus", gauges(count, now, AHEAD)) as prometheus:
            bot = Serve(folder, slack, prometheus.url, deadline="5m")
            bot.settings["http"]["public_url"] = bot.url
            add_past(bot.settings["database"], now)
            with bot:
                measure(bot.ready(), slack, now)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10_000)
