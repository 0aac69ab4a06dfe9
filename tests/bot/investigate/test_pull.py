import threading
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from msgspec.structs import replace

from bot.alerts.alert import Alert
from bot.files.packing import pack, unpack
from bot.investigate.pull import pull
from bot.investigate.request import Request
from bot.investigate.summary import summarise
from bot.providers.failure import Failure, denied
from bot.providers.protocol import PagedSignal, Query
from bot.providers.series import guessed
from detectors.case import ChangeEvent
from detectors.seconds import HOUR
from tests.bot.investigate.scripted import ONSET, PAGE, config, key, of
from tests.fakes.provider import ScriptedProvider, steady

ALERT = Alert(sender="json", key="1", name="Slow", started=PAGE, labels={"service": "pay", "env": "prod", "team": "a"})
REQUEST = Request(at=PAGE, until=PAGE + 60, alerts=[ALERT])


def today(provider):
    return [(query.text, window) for query, window in provider.asked if window.end > PAGE - HOUR]


def test_only_the_environment_restricts_and_neighbours_come_first(main):
    settings = config(aliases={"payments": ["pay"]}, calls={"cart": ["pay"], "web": ["cart"]})
    case = pull(settings, REQUEST).case
    assert (main.scope.restrict, main.scope.components) == ({"env": "prod"}, ["payments", "pay", "cart"])
    assert {(each.component, each.labels["env"]) for each in case.frame.series} == {
        ("payments", "prod"),
        ("cart", "prod"),
    }
    assert (case.alert_component, case.calls[0]) == ("payments", ("cart", "payments"))
    assert [text for text, _ in today(main)] == ["latency", "requests", "widgets"]


def test_an_outage_in_two_clusters_is_confined_to_neither(main):
    alerts = [replace(ALERT, labels={"cluster": cluster, "env": "prod"}) for cluster in "ab"]
    pull(config(), replace(REQUEST, alerts=alerts))
    assert main.scope.restrict == {"env": "prod"}


def test_the_paged_series_is_the_alerts_and_the_window_reaches_behind_its_lead(main):
    main.paged = PagedSignal(Query("latency", guessed("Slow")), ">", 0.5, lead=4 * HOUR)
    snapshot = pull(config(), REQUEST)
    assert (snapshot.case.alert_series, snapshot.rule.threshold) == (key("Slow", "pay"), 0.5)
    assert snapshot.case.frame.start <= PAGE - 8 * HOUR
    assert sorted(snapshot.case.earlier) == [1, 2, 3, 4, 5, 6, 7]


def test_without_a_series_of_its_own_the_alerts_state_stands_in(main):
    main.metrics["ALERTS"] = [({}, lambda times: 1.0 * (times >= PAGE))]
    main.paged = PagedSignal(Query("latency", guessed("Slow")), ">", 0.5, fallback=Query("ALERTS", guessed("state")))
    snapshot = pull(config(), replace(REQUEST, alerts=[replace(ALERT, labels={"service": "gone"})]))
    assert (snapshot.case.alert_series, snapshot.rule.threshold) == ("state", None)


def test_of_series_that_the_labels_do_not_tell_apart_the_one_past_the_threshold_paged(main):
    main.metrics["latency"].reverse()
    main.paged = PagedSignal(Query("latency", guessed("Slow")), ">", 0.5)
    snapshot = pull(config(), replace(REQUEST, alerts=[replace(ALERT, labels={"env": "prod"})]))
    assert (snapshot.case.alert_series, snapshot.case.alert_component) == (key("Slow", "pay"), "pay")


@pytest.mark.parametrize("hours", [1, 5, 30, 24 * 20])
def test_a_long_incident_keeps_its_baseline_and_a_bounded_width(main, hours):
    frame = pull(config(), replace(REQUEST, until=PAGE + hours * HOUR), pull(config(), REQUEST)).case.frame
    assert frame.start <= PAGE - 3 * HOUR
    assert frame.column(PAGE) >= 60
    assert frame.values.shape[1] <= 800
    assert not np.isnan(frame.values).any()


def test_a_young_server_is_looked_at_closely(main):
    def young(times):
        return np.where(times > PAGE - 240, steady(0.1, PAGE - 30)(times), np.nan)

    main.metrics = {"latency": [of("pay", young)], "errors": [of("pay", np.zeros_like)]}
    first = pull(config(), REQUEST)
    assert (first.case.frame.step, first.case.frame.start) == (1, PAGE - 239)
    main.asked.clear()
    assert pull(config(), replace(REQUEST, until=PAGE + 90), first).case.frame.start == PAGE - 239
    assert len(today(main)) == 2


@pytest.mark.parametrize("at", [PAGE, PAGE + 200], ids=["refresh", "second page"])
def test_only_new_points_are_pulled(main, at):
    stored = unpack(pack(pull(config(), REQUEST)))
    later = replace(REQUEST, at=at, until=PAGE + 300)
    whole = pull(config(), later)
    main.asked.clear()
    refreshed = pull(config(), later, **{"own" if at == PAGE else "borrowed": stored})
    assert max(window.end - window.start for _, window in main.asked) < 400
    for one, other in [(refreshed.case.frame, whole.case.frame), (refreshed.case.earlier[7], whole.case.earlier[7])]:
        assert (one.start, one.series) == (other.start, other.series)
        np.testing.assert_array_equal(one.values, other.values)


def test_a_page_of_the_same_moment_does_not_take_over_anothers_signal(main):
    first = pull(config(), replace(REQUEST, alerts=[replace(ALERT, series=key("latency", "pay"))]))
    second = pull(config(), replace(REQUEST, alerts=[replace(ALERT, name="Empty", labels={})]), borrowed=first)
    assert first.case.alert_series and (second.case.alert_series, second.rule.name) == (None, "Empty")


def test_another_environments_pull_does_not_leak_in(main):
    staging = pull(config(), replace(REQUEST, at=PAGE - 60, alerts=[], labels={"env": "staging"}))
    frame = pull(config(), REQUEST, borrowed=staging).case.frame
    assert {series.labels["env"] for series in frame.series} == {"prod"}
    assert not np.isnan(frame.values).any()


def test_on_a_refresh_a_new_series_gets_its_history_and_a_vanished_one_stays(main):
    first = pull(config(), REQUEST)
    main.metrics["requests"].append(of("cart", steady(5)))
    main.metrics["widgets"] = []
    frame = pull(config(), replace(REQUEST, until=PAGE + 600), first).case.frame
    assert not np.isnan(frame.values[frame.rows[key("requests", "cart")]]).any()
    assert np.isnan(frame.values[frame.rows[key("widgets", "cart")]]).tolist()[:: frame.values.shape[1] - 1] == [
        False,
        True,
    ]


def test_a_provider_that_fails_mid_incident_keeps_its_lines_and_catches_up(providers, main):
    providers.append(ScriptedProvider({"latency": [of("cart", steady(1))]}, "other"))
    first = pull(config(), REQUEST)
    main.failures["latency"] = denied("main", "HTTP 401")
    during = pull(config(), replace(REQUEST, until=PAGE + 960), first)
    frame, report = during.case.frame, summarise(during)
    assert frame.series[frame.rows[key("latency", "pay")]].delay == 900
    assert 'latency{env="prod",service="cart",via="other"}' in frame.rows
    assert (report.suspects[0].component, report.recovered) == ("pay", False)
    assert report.unseen == ["main refused the credentials (HTTP 401)"]
    main.failures.clear()
    after = pull(config(), replace(REQUEST, until=PAGE + 1200), during).case.frame
    assert not np.isnan(after.values).any()
    assert {series.delay for series in after.series} == {0}


def test_the_deadline_gives_a_partial_answer_that_says_what_is_missing(main):
    main.failures["requests"] = released = threading.Event()
    main.name = "hanging"
    snapshot = pull(config(deadline="2s"), REQUEST)
    released.set()
    assert {series.name for series in snapshot.case.frame.series} == {"latency"}
    assert snapshot.failures == ["hanging did not answer in time, which left out widgets, requests"]


def test_a_struggling_server_is_left_alone(main):
    main.metrics = {f"latency{number}": [] for number in range(20)}
    main.failures = dict.fromkeys(main.metrics, Failure("main failed (HTTP 503)", status=503))
    snapshot = pull(config(), REQUEST)
    assert (len(main.asked), snapshot.failures) == (3, ["main failed (HTTP 503)"])
    assert summarise(snapshot).verdict == "no_data"


def test_a_bug_in_one_query_costs_that_query_and_quotes_nothing(main):
    main.failures["widgets"] = KeyError("s3cret")
    snapshot = pull(config(), REQUEST)
    assert (snapshot.failures, snapshot.left_out) == ([], ["widgets (main failed unexpectedly (KeyError))"])


def test_two_investigations_share_the_concurrency_cap(main):
    class Pause:
        def wait(self, timeout):
            threading.Event().wait(0.02)

    main.concurrency, main.failures = 2, dict.fromkeys(main.metrics, Pause())
    pulls = [threading.Thread(target=pull, args=(config(), REQUEST)) for _ in range(2)]
    for action in ("start", "join"):
        for thread in pulls:
            getattr(thread, action)()
    assert main.most_running == 2


@pytest.mark.parametrize(("spare", "covered"), [(0, 12), (100, 30)])
def test_many_changed_series_get_their_history_within_the_budget(main, spare, covered):
    main.metrics, main.spare = {"latency": [of(f"s{number}", steady(0.1, ONSET)) for number in range(30)]}, spare
    earlier = pull(config(), REQUEST).case.earlier
    assert {day: len(frame.series) for day, frame in earlier.items()} == dict.fromkeys((1, 2, 7), covered)


def test_earlier_days_follow_the_clock_across_daylight_saving(main):
    at = int(datetime(2025, 3, 30, 9, tzinfo=ZoneInfo("Europe/Berlin")).timestamp())
    main.metrics = {"latency": [of("pay", steady(0.1, at - 300))]}
    case = pull(config(timezone="Europe/Berlin"), Request(at=at, until=at)).case
    assert case.frame.start - case.earlier[1].start == 23 * HOUR
    assert case.earlier[1].values.shape == case.frame.values.shape


def test_an_unknown_component_is_never_nothing_unusual(main):
    main.metrics.pop("latency")
    snapshot = pull(config(), Request(at=PAGE, until=PAGE, component="carts"))
    assert snapshot.failures == ['No metrics were found for "carts". Did you mean cart?']


def test_bare_names_reach_a_component_that_is_qualified_by_its_environment(main):
    main.metrics = {"latency": [of("prod/pay", steady(0.1, ONSET)), of("staging/pay", steady(0.1), env="staging")]}
    request = Request(at=PAGE, until=PAGE, component="pay", events=[ChangeEvent(ONSET, "pay", "deployed")])
    snapshot = pull(config(calls={"web": ["pay"]}), request)
    case = snapshot.case
    assert (case.alert_component, case.events[0].component, case.calls[0][1]) == ("prod/pay",) * 3
    assert not snapshot.failures


def test_a_slow_late_source_neither_blurs_the_onset_nor_takes_the_blame(providers):
    late = ScriptedProvider({"up": [of("db", np.ones_like)], "requests": [of("db", steady(20))]}, "late")
    late.delay, late.step_for = 600, lambda start, end, wanted: 300
    providers.append(late)
    future = 4_000_000_200  # so that it is "now" to the late source
    providers[0].metrics = {"latency": [of("pay", steady(0.1, future - 200))]}
    report = summarise(pull(config(), Request(at=future, until=future)))
    assert (report.onset, [suspect.component for suspect in report.suspects]) == (future - 180, ["pay"])
