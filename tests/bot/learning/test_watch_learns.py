"""From labels to the watch's alarms, on a real Prometheus."""

from dataclasses import replace

import numpy as np
import pytest
from sqlalchemy import select

from bot.investigate.lookup import find_series
from bot.investigate.report import Line
from bot.learning import stored
from bot.learning.health import health_lines
from bot.learning.labels import label_finding, unlabel_finding
from bot.learning.points import load_points
from bot.learning.retrain import retrain_due
from bot.slack import feedback
from bot.slack.views.actions import read_click
from bot.store.database import reading, writing
from bot.store.labels import Signal
from bot.web.page.signal_sheet import SignalSheet
from detectors.analysis import analyse
from detectors.learning.watched import windows
from detectors.seconds import DAY
from tests.bot.configs import BOTH_DATABASES
from tests.bot.watch.ticking import Ticking
from tests.detectors.learning.generated import calm, dips_among_spikes
from tests.fakes.slack import controls, text_of
from tests.servers.process import free_port
from tests.servers.prometheus import prometheus_server

STEP = 300
TIMES, ORDERS, TRUTH = dips_among_spikes(days=34)
LABELLED_UNTIL = int(TIMES[0] + 30 * DAY)
# A job that runs for half an hour at odd times; its fourth run goes wrong.
RUNS = [int(TIMES[0] + day * DAY + hour * 3600) for day, hour in ((20, 3), (21, 11), (22, 18), (23, 7))]
QUEUE = calm(34, seed=3)[1]
for run, size in zip(RUNS, (80, 90, 80, 300), strict=True):
    QUEUE[(run <= TIMES) & (run + 1800 > TIMES)] += size


@pytest.fixture(scope="module")
def prometheus(tmp_path_factory):
    series = [(name, {"service": "shop"}, TIMES, values) for name, values in (("orders", ORDERS), ("queue", QUEUE))]
    with prometheus_server(tmp_path_factory.mktemp("prometheus"), series) as server:
        yield server


class Team(Ticking):
    def alarmed(self, *times):
        """Whether the watch has an alert open after a tick at each of these times."""
        return any(alert.resolved is None for alert in self.tick_at(at + 100 for at in times))

    def frame(self):
        return find_series(self.config, self.metrics, self.now - 3 * 3600, self.now, step=STEP)

    def click(self, mark, onset, incident=1):
        frame = self.frame()
        line = Line(id="a", type="finding", time=onset, component="shop", text="", rank=0, key=frame.series[0].key)
        with writing(self.engine) as session:
            label_finding(session, incident, line, frame, mark, "U1", STEP, self.now)

    def label_a_month(self):
        self.now = LABELLED_UNTIL
        sheet = SignalSheet(self.engine, self.config, self.frame(), "U1", lambda: self.now)
        sheet.paint([(int(TIMES[0]), LABELLED_UNTIL)], "normal")
        spans = [(int(TIMES[a]), int(TIMES[b - 1])) for a, b in zip(*windows(TRUTH == 1), strict=True)]
        sheet.paint([span for span in spans if span[1] < LABELLED_UNTIL], "real")
        retrain_due(self.runtime)
        return sheet

    def health(self):
        return health_lines(self.engine, self.config)[0]


@pytest.fixture
def team(prometheus, engine):
    return lambda signal: Team(engine, prometheus.url, [signal], signals=[signal], every="5m")


def through(run):
    return range(run, run + 1800, STEP)


def test_one_noise_click_stops_the_alarm_and_leaves_a_larger_one(team):
    team = team("queue")
    assert team.alarmed(RUNS[0] - STEP, RUNS[0], RUNS[0] + STEP)
    team.click("noise", RUNS[0])  # ten minutes into the run
    team.alarmed(*range(RUNS[0] + 2 * STEP, RUNS[0] + 3600, STEP))
    retrain_due(team.runtime)
    assert not any(team.alarmed(at) for at in through(RUNS[1]))

    with writing(team.engine) as session:
        unlabel_finding(session, 1, "a", "U1")
    assert team.alarmed(RUNS[2] + STEP)
    team.click("noise", RUNS[2], incident=2)
    assert not team.alarmed(RUNS[2] + 2 * STEP)
    assert team.alarmed(RUNS[3] + STEP)
    assert team.health() == "No signal uses a learned model yet."


@pytest.mark.parametrize("found", [True, False], ids=["on its finding", "when the summary finds nothing"])
def test_the_noise_button_on_the_watchs_own_summary(team, slack, monkeypatch, found):
    if not found:
        monkeypatch.setattr(
            "bot.investigate.summary.analyse",
            lambda case: replace(analyse(case), verdict="quiet", findings=[], suspects=[]),
        )
    team = team("queue")
    assert team.alarmed(RUNS[0] - STEP, RUNS[0] + 2 * STEP)
    (noise,) = [control for label, _, control, _ in controls(team.posted(slack)[-1]) if label == "Noise"]
    with writing(team.engine) as session:
        feedback.label(team.config, read_click(noise), "U1", session, team.now)
    assert "Marked as noise" in text_of(team.posted(slack)[-1])
    team.alarmed(*range(RUNS[0] + 3 * STEP, RUNS[0] + 3600, STEP))
    assert not any(team.alarmed(at) for at in through(RUNS[1]))
    assert team.alarmed(RUNS[3] + STEP)


@BOTH_DATABASES
def test_labels_train_a_model_that_the_watch_then_follows(team):
    team = team("orders")
    team.label_a_month()
    assert team.health().startswith("shop orders: learned model, precision ")
    assert "meets the preference of 66% and 66%" in team.health()
    later = TIMES > LABELLED_UNTIL
    dips = TIMES[later][windows(TRUTH[later] == 1)[0]]
    spikes = TIMES[later][windows(ORDERS[later] - calm(34)[1][later] > 15)[0]]
    for at in sorted([*dips, *spikes]):
        assert team.alarmed(at + 2 * STEP) == (at in dips)


def test_a_model_is_rebuilt_from_stored_data_when_its_format_and_its_provider_are_gone(team, monkeypatch):
    team = team("orders")
    team.label_a_month()
    monkeypatch.setattr(stored, "VERSION", stored.VERSION + 1)
    assert "learned model," not in team.health()
    team.use(f"http://127.0.0.1:{free_port()}")
    team.now += 400 * DAY
    retrain_due(team.runtime)
    assert "learned model," in team.health()
    with reading(team.engine) as session:
        kept = load_points(session, session.scalar(select(Signal.id)), int(TIMES[0]), LABELLED_UNTIL - STEP, STEP)
    assert np.corrcoef(kept.values, ORDERS[: len(kept.values)])[0, 1] > 0.9


def test_trees_that_cannot_be_read_cost_no_tick(team):
    team = team("orders")
    team.label_a_month()
    with writing(team.engine) as session:
        signal = session.scalar(select(Signal))
        assert b'"trees":"tree' in signal.training
        signal.training = signal.training.replace(b"num_class=", b"what=")
    team.alarmed(LABELLED_UNTIL + STEP)
    assert "learned model," not in team.health()
    retrain_due(team.runtime)
    assert "learned model," in team.health()


def test_undoing_the_labels_retires_the_model(team):
    team = team("orders")
    team.label_a_month().undo()
    retrain_due(team.runtime)
    assert team.health() == "No signal uses a learned model yet."
