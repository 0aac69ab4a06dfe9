"""The scheduled watch on a real Prometheus, with the clock passed in."""

import subprocess
import sys

import numpy as np
import pytest
from sqlalchemy import select

from bot.errors import ProviderError
from bot.incidents.mutes import active_mutes, add_mute, end_mute
from bot.slack.commands import Health
from bot.slack.questions import answer
from bot.store.blobs import Blob, save_blob
from bot.store.database import reading, writing
from bot.store.models import Mute
from bot.store.pending import Pending
from bot.store.slack import Asked, Interaction
from bot.store.watch import StoredWatch
from bot.watch import feed, state
from bot.watch.health import health_reply
from detectors.seconds import DAY, HOUR
from tests.bot.watch.ticking import Ticking
from tests.fakes.slack import controls
from tests.fakes.slack.limits import breaches
from tests.servers.process import free_port
from tests.servers.prometheus import prometheus_server

MINUTE = 60
START = 1_750_032_000  # a midnight
T0 = START + 4 * DAY + 10 * HOUR
TIMES = np.arange(START, T0 + 2 * DAY, MINUTE)
LEVELS = {"queue_depth": 40, "latency_seconds": 0.2, "threads": 80, "cache_bytes": 5e8}


def during(start, end=np.inf):
    return (T0 + start <= TIMES) & (T0 + end > TIMES)


def history():
    rng = np.random.default_rng(0)
    factors = {
        ("cart", "queue_depth"): np.where(during(0), 4, 1),
        ("cart", "latency_seconds"): np.where(during(2 * HOUR, 2.5 * HOUR), 9, 1),
        ("search", "latency_seconds"): np.where(during(0, 40 * MINUTE) & (TIMES // 180 % 2 == 0), 9, 1),
        ("mail", "queue_depth"): np.where(during(0), np.nan, 1),
    }
    for service in ("cart", "search", "mail", "calm"):
        for name, level in LEVELS.items():
            values = level * rng.normal(1, 0.03, len(TIMES)) * factors.get((service, name), 1)
            yield name, {"service": service, "env": "prod"}, TIMES, values
    yield "queue_depth", {"service": "cart", "env": "staging"}, TIMES, rng.normal(40, 1, len(TIMES))
    yield "late_arrivals", {"service": "calm", "env": "prod"}, TIMES, np.where(during(HOUR), 7.0, np.nan)


@pytest.fixture(scope="module")
def prometheus(tmp_path_factory):
    with prometheus_server(tmp_path_factory.mktemp("prometheus"), list(history())) as server:
        yield server


class Watch(Ticking):
    def at(self, *offsets):
        return [(row.name, row.resolved is None) for row in self.tick_at(T0 + offset + 30 for offset in offsets)]

    def health(self, component=""):
        return health_reply(self.config, self.engine, component, self.now)

    def why(self):
        return {component: why for component, _, why in self.health().table[1:]}


@pytest.fixture
def pulls(monkeypatch):
    """The first and last time of each."""
    spans, fetch = [], feed.fetch_watched
    monkeypatch.setattr(feed, "fetch_watched", lambda *given: spans.append(given[3:5]) or fetch(*given))
    return spans


@pytest.fixture
def watching(prometheus, engine):
    return lambda **watch: Watch(engine, prometheus.url, [*LEVELS, "late_arrivals"], **watch)


def test_nothing_is_watched_until_it_is_listed(watching):
    watch = watching()
    assert watch.at(20 * MINUTE) == []
    assert watch.health().notes[0].startswith("Nothing is watched")


def test_a_step_is_muted_another_fault_is_caught_and_retraining_unmutes(watching):
    watch = watching(components=["cart", "calm"])
    assert watch.at(-MINUTE) == []
    assert watch.at(10 * MINUTE) == [("cart queue_depth is unusual", True)]
    assert watch.alerts()[0].alert.labels == {"service": "cart", "env": "prod"}
    component, score, why = watch.health().table[1]
    assert (component, why[:13]) == ("cart (production)", "queue_depth 4")
    assert int(score.split()[0]) > 25
    assert watch.why()["cart (staging)"] == "as usual"

    with writing(watch.engine) as session:
        mute = Mute(component="cart", metrics=["queue_depth"], title="queue", user="U1", level=160)
        mute.environment = {"environment": "production"}
        add_mute(session, mute, None, watch.now)
    assert watch.why()["cart (production)"] == "as usual (1 muted)"
    assert watch.at(12 * MINUTE) == [("cart queue_depth is unusual", False)]

    assert watch.at(2 * HOUR + 10 * MINUTE)[1:] == [("cart latency_seconds is unusual", True)]

    assert not any(still_open for _, still_open in watch.at(40 * HOUR))
    with reading(watch.engine) as session:
        assert active_mutes(session, watch.now) == []
        assert session.scalars(select(Pending).filter_by(task="announce_unmute")).one()
    assert len(watch.at(41 * HOUR)) == 2


def test_flapping_is_one_alert(watching):
    watch = watching(signals=["latency_seconds"])
    watch.at(-MINUTE, *range(MINUTE, 45 * MINUTE, 2 * MINUTE))
    assert watch.at(110 * MINUTE) == [("search latency_seconds is unusual", False)]


def test_what_came_and_went_while_the_bot_was_down_is_not_posted(watching):
    assert watching(signals=["latency_seconds"]).at(-MINUTE, 5 * HOUR) == []


def test_a_signal_that_stops_reporting_is_news(watching):
    assert ("mail queue_depth stopped reporting", True) in watching(signals=["queue_depth"]).at(-MINUTE, 15 * MINUTE)


@pytest.mark.parametrize("saved_a_minute", [1000, 1], ids=["small", "large"])
def test_a_tick_pulls_only_the_new_points(watching, pulls, monkeypatch, saved_a_minute):
    monkeypatch.setattr(state, "SERIES_SAVED_A_MINUTE", saved_a_minute)
    watch, offsets = watching(components=["calm"]), range(MINUTE, 7 * MINUTE, MINUTE)
    watch.at(0)
    pulls.clear()
    watch.at(*offsets)
    assert pulls == [(T0 + offset, T0 + offset + 30) for offset in offsets]


def test_a_metric_that_is_added_later_is_watched_at_once_with_its_past(watching, prometheus):
    watch = watching(components=["search"])
    watch.use(prometheus.url, ["threads", "queue_depth"])
    watch.at(-MINUTE)
    watch.use(prometheus.url)
    assert watch.at(8 * MINUTE) == [("search latency_seconds is unusual", True)]


def test_a_series_with_no_past_costs_one_short_pull(watching, pulls):
    watch = watching(components=["calm"])
    watch.at(HOUR - MINUTE)
    pulls.clear()
    watch.at(HOUR, HOUR + MINUTE)
    assert [(last - first) // MINUTE for first, last in pulls] == [0, feed.PROBED_COLUMNS, 0]


def test_a_provider_that_stays_down_is_news_and_not_silence(watching, prometheus):
    watch = watching(components=["calm"])
    watch.at(0)
    watch.use(f"http://127.0.0.1:{free_port()}")
    assert watch.at(MINUTE) == []
    assert watch.at(12 * MINUTE) == [("the watch cannot see prom", True)]
    assert any(line.startswith("Not up to date since") for line in watch.health().notes)
    watch.use(prometheus.url)
    assert watch.at(13 * MINUTE) == [("the watch cannot see prom", False)]


def test_a_mistyped_component_does_not_pass_for_calm(watching):
    watch = watching(components=["crat"])
    assert watch.at(0, 11 * MINUTE) == [("the watch cannot see prom", True)]
    assert "no series of crat" in watch.alerts()[0].alert.summary


def test_a_component_that_is_not_watched_is_scored_on_the_spot(watching):
    watch = watching()
    health = health_reply(watch.config, watch.engine, "cart", T0 + 10 * MINUTE)
    assert "queue_depth" in health.table[1][2]
    assert health.chart.startswith(b"\x89PNG")
    with pytest.raises(ProviderError, match="no series of crat"):
        health_reply(watch.config, watch.engine, "crat", T0)


def test_health_is_a_table_with_the_worst_first(watching):
    watch = watching(components=["calm", "cart", "mail"])
    watch.at(10 * MINUTE)
    reply = answer(watch.runtime, Interaction(asked=Asked(kind="command", user="U1", channel="C1")), Health())
    assert breaches(reply.blocks) == []
    assert [row[0]["text"] for row in reply.blocks[1]["rows"][:2]] == ["Component", "cart (production)"]
    assert reply.picture


def test_neither_a_flapping_component_nor_one_that_lost_a_signal_is_as_usual(watching):
    watch = watching(components=["calm", "mail", "search"])
    watch.at(30 * MINUTE)
    why = watch.why()
    assert why["search (production)"].startswith("calm now, but just was ")
    assert why["mail (production)"] == "queue_depth stopped reporting"
    assert list(why.items())[-1] == ("calm (production)", "as usual")


def test_a_large_watch_saves_seldom_and_neither_repeats_nor_loses_an_alert(watching, monkeypatch):
    monkeypatch.setattr(state, "SERIES_SAVED_A_MINUTE", 0.1)
    watch, alarm = watching(components=["cart"]), "cart queue_depth is unusual"
    assert watch.at(-MINUTE, 10 * MINUTE, 11 * MINUTE) == [(alarm, True)]
    with writing(watch.engine) as session:
        mute = add_mute(session, Mute(component="cart", metrics=["queue_depth"], title="", user=""), HOUR, watch.now)
    assert set(watch.why().values()) == {"as usual (1 muted)"}
    assert watch.at(12 * MINUTE) == [(alarm, False)]
    with writing(watch.engine) as session:
        end_mute(session, session.get(Mute, mute.id), watch.now)
    assert watch.at(13 * MINUTE, 14 * MINUTE) == [(alarm, False), (alarm, True)]
    with reading(watch.engine) as session:
        assert session.scalars(select(Blob.id)).all() == [1]
    assert len(watch.at(HOUR)) == 2
    assert state.load_monitor(watch.engine, "prom").last > T0 + 50 * MINUTE


def test_a_crash_before_the_save_is_made_up_for_by_a_pull(watching, monkeypatch):
    watch = watching(components=["cart"])
    watch.at(-MINUTE)
    with monkeypatch.context() as crashing:
        crashing.setattr("bot.watch.tick.save_monitor", lambda *_: None)
        watch.at(10 * MINUTE)
    assert watch.at(11 * MINUTE) == [("cart queue_depth is unusual", True)]
    with reading(watch.engine) as session:
        assert set(np.diff(session.get(StoredWatch, "prom").outlook.times)) == {MINUTE}


def test_a_state_that_cannot_be_read_is_learned_again(watching):
    watch = watching(components=["cart"])
    watch.at(-MINUTE)
    save_blob(watch.engine, "watch prom", b"of another version")
    assert watch.at(10 * MINUTE) == [("cart queue_depth is unusual", True)]


def test_a_blind_watch_says_why_in_slack(watching, slack):
    watch = watching(components=["crat"])
    watch.at(-3 * HOUR, -2 * HOUR)
    assert watch.posted(slack)[0]["text"] == "Cannot tell: the watch cannot see prom (prom has no series of crat)"


def test_an_alarm_is_posted_like_a_page(watching, slack):
    watch = watching(components=["cart"])
    watch.at(10 * MINUTE)
    (summary,) = watch.posted(slack)
    assert "Look first at cart" in summary["text"]
    assert any("Mute" in str(control) for control in controls(summary))


def test_the_warm_up_leaves_health_nothing_to_compile(watching):
    code = """
import gc, sys
from numba.core.dispatcher import Dispatcher
from bot.config import Config
from bot.store.database import connect
from bot.watch.health import compile_detectors, health_reply

def compiled():
    return sum(len(one.signatures) for one in gc.get_objects() if type(one) in Dispatcher.__subclasses__())

compile_detectors(None)
warm = compiled()
health_reply(Config.model_validate_json(sys.argv[1]), connect(sys.argv[2]), "cart", int(sys.argv[3]))
assert 0 < warm == compiled(), (warm, compiled())
"""
    watch = watching()
    given = [watch.config.model_dump_json(exclude_unset=True), str(watch.engine.url), str(T0)]
    subprocess.run([sys.executable, "-c", code, *given], check=True)
