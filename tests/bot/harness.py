"""The whole bot in one process, on a clock that the test moves. Only the providers and the drawing are stood in for."""

import json
import time
import zlib
from dataclasses import dataclass, field

import numpy as np
from slack_bolt import BoltRequest
from sqlalchemy import func, select

from bot.alerts.alert import Alert
from bot.config import Config
from bot.errors import InputError
from bot.files.headers import series_from_header
from bot.incidents.intake import receive
from bot.investigate.lookup import match_series
from bot.investigate.snapshot import Rule, Snapshot
from bot.slack.listeners import create_bolt_app
from bot.store import pending
from bot.store.database import reading
from bot.store.models import Incident
from bot.tasks.run import run_task
from bot.tasks.runtime import Runtime
from detectors.case import Case
from detectors.frame import Frame
from tests.bot.configs import prometheus_at
from tests.fakes.slack import text_of

STEP = 30
SERVICES = ("frontend", "checkout", "payments", "search", "index", "mail", "ads", "cart", "auth")
CALLS = [("frontend", "checkout"), ("checkout", "payments"), ("search", "index")]
USUAL = {"latency_seconds": 0.1, "error_ratio": 0.002, "requests_per_second": 200}


@dataclass
class Fault:
    service: str
    metric: str
    factor: float
    start: float
    end: float = np.inf


@dataclass
class World:
    """What the providers would say."""

    faults: list = field(default_factory=list)
    calls: list = field(default_factory=lambda: list(CALLS))
    firing: list = field(default_factory=list)
    trouble: str | Exception = ""
    """A provider's failure, or an error that the pull raises."""
    requests: list = field(default_factory=list)
    borrowings: int = 0

    def frame(self, start, end):
        times = np.arange(start // STEP, end // STEP + 1) * STEP
        series = [series_from_header(f'{name}{{service="{service}"}}') for service in SERVICES for name in USUAL]
        values = np.empty((len(series), len(times)))
        for row, one in zip(values, series, strict=True):
            noise = np.random.default_rng(zlib.crc32(one.key.encode())).normal(1, 0.02, 4096)
            row[:] = USUAL[one.name] * noise[times // STEP % len(noise)]
            for fault in self.faults:
                if (fault.service, fault.metric) == (one.component, one.name):
                    row[(times >= fault.start) & (times < fault.end)] *= fault.factor
        return Frame(int(times[0]), STEP, values, series)

    def pull(self, config, request, own=None, borrowed=None):
        self.requests.append(request)
        self.borrowings += borrowed is not None
        if isinstance(self.trouble, Exception):
            raise self.trouble
        frame = self.frame(request.at - 3600, request.until)
        if self.trouble:
            return Snapshot(Case(frame.take([]), request.at), failures=[self.trouble])
        first = request.alerts[0] if request.alerts else None
        component = request.component or (first.labels.get("service", "") if first else "")
        paged = f'latency_seconds{{service="{component}"}}' if first and component in SERVICES else None
        case = Case(
            frame, request.at, paged, component, calls=self.calls, events=request.events, lookback=request.lookback or 0
        )
        return Snapshot(case, Rule(first.name, ">", 0.3) if paged else None)

    def find_series(self, config, words, start, end, labels=None, buckets=False):
        frame = self.frame(start, end)
        if not (rows := match_series(frame.series, words, buckets=buckets)):
            raise InputError(f"No metric matches {' '.join(words)}")
        return frame.take(rows)


class Bot:
    def __init__(self, slack, database, engine, patch):
        self.slack, self.database, self.engine, self.world = slack, database, engine, World()
        # In the past, so that whatever the fake Slack stamps with the real time is never older than an attempt.
        self.now = time.time() // 3600 * 3600 - 30 * 86400
        self.failed = []
        for module in ("bot.incidents.update", "bot.slack.questions"):
            patch.setattr(f"{module}.pull", self.world.pull)
            patch.setattr(f"{module}.known_components", lambda config: list(SERVICES))
        for module in ("bot.incidents.update", "bot.incidents.pages"):
            patch.setattr(f"{module}.firing_alerts", lambda *_: self.world.firing)
        patch.setattr("bot.slack.questions.find_series", self.world.find_series)
        patch.setattr("bot.incidents.update.timeline_chart", lambda _, report, tz: b"\x89PNG %d" % report.time)
        patch.setattr(slack.sockets, "deliver", self._dispatch)
        self.configure()

    def configure(self, slack=None, **settings):
        """Start again, with these settings."""
        providers = prometheus_at(f"{self.slack.url}/unused")
        sections = {"providers": providers, "slack": self.slack.config() | (slack or {}), "database": self.database}
        self.config = Config.model_validate(sections | settings)
        self.runtime = Runtime(self.config, self.engine, lambda: self.now)
        self.app = create_bolt_app(self.runtime)

    def _dispatch(self, kind, payload, retry, patience):
        answer = self.app.dispatch(BoltRequest(mode="socket_mode", body=json.loads(json.dumps(payload))))
        return {"payload": {}} if answer.status == 200 else None

    def run(self, seconds=0):
        """Do all that is due, up to that many seconds from now."""
        end = self.now + seconds
        for _ in range(5000):
            for name, subject in (due := pending.due(self.engine, self.now)):
                if not run_task(self.runtime, name, subject):
                    self.failed.append(name)
            if not due:
                with reading(self.engine) as session:
                    coming = session.scalar(select(func.min(pending.Pending.due_at))) or np.inf
                self.now = min(coming, end)
                if coming > end:
                    return
        raise AssertionError(f"never at rest: {due}")

    def skip(self, seconds):
        """As if the bot had been off."""
        self.now += seconds
        self.run()

    def fault(self, service, metric="latency_seconds", factor=20, ago=300):
        self.world.faults.append(fault := Fault(service, metric, factor, self.now - ago))
        return fault

    def outage(self):
        """Payments slows down, and so does its caller."""
        return [self.fault("payments"), self.fault("checkout", factor=6, ago=210)]

    def mend(self):
        for fault in self.world.faults:
            fault.end = min(fault.end, self.now)

    def alert(self, name="CheckoutLatency", sender="alertmanager", **labels):
        labels = labels or {"service": "checkout"}
        return Alert(sender=sender, key=f"{name}{labels}{self.now}", name=name, started=int(self.now), labels=labels)

    def webhook(self, *alerts):
        self.now += 0.001
        receive(self.engine, self.config, alerts or [self.alert()], [], self.now)

    def page(self, title="[FIRING:1] CheckoutLatency checkout", **details):
        return self.slack.page(title, at=self.now, **details)

    def fire(self, name, service):
        """A webhook and its page, and time to place them. Returns the page."""
        self.webhook(self.alert(name, service=service))
        page = self.page(f"[FIRING:1] {name} {service}")
        self.run(20)
        return page

    def paged(self):
        """The outage, its webhook and its page. Returns the page and the summary."""
        self.outage()
        self.webhook()
        page = self.page()
        self.run(2)
        (summary,) = self.slack.replies(page)
        return page, summary

    def click(self, *where, **who):
        self.slack.click(*where, **who)
        self.run(2)

    def ask(self, text, **where):
        """The text of the private reply, if there is one."""
        before = len(self.slack.ephemerals)
        (self.slack.mention if "thread" in where else self.slack.command)(text, **where)
        self.run(2)
        return "\n".join(map(text_of, self.slack.ephemerals[before:]))

    def all(self, model=Incident):
        with reading(self.engine) as session:
            return session.scalars(select(model)).all()
