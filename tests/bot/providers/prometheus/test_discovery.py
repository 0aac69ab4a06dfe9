"""With only a URL and no metadata, on Prometheus and on VictoriaMetrics."""

import numpy as np
import pytest

from bot.providers.protocol import Scope, Window
from detectors.frame import Bad, Kind
from tests.bot.providers.prometheus.apps import AWKWARD, END, ONSET
from tests.bot.providers.prometheus.asking import fetch_all, fetch_alone, one, provider_for


@pytest.fixture(scope="module")
def found(store, window):
    return fetch_all(provider_for(store.url), window)


def ends(points):
    return pytest.approx(points.values[[0, -1]].tolist(), rel=0.01, nan_ok=True)


def test_counters_become_rates_summed_over_replicas(found):
    requests = one(found, "payments", "http_requests_total:rate")
    assert ends(requests) == [20, 20]
    assert (requests.series.kind, requests.series.unit, requests.series.title) == (Kind.TRAFFIC, "/s", "requests")


def test_a_status_that_first_appears_in_the_outage_gives_a_ratio_from_zero(found):
    errors = one(found, "payments", "http_requests_total:error_ratio")
    assert ends(errors) == [0, 0.2]
    assert errors.series.traffic == one(found, "payments", "http_requests_total:rate").series.key


def test_a_counter_of_errors_that_first_appears_in_the_outage_rises_from_zero(found):
    assert ends(one(found, "web", "mail_errors_total:ratio")) == [0, 0.25]
    assert ends(one(found, "web", "panics_total:rate")) == [0, 1]


def test_staging_is_not_merged_with_production(found):
    assert ends(one(found, "staging/payments", "http_requests_total:error_ratio")) == [0, 0]


@pytest.mark.parametrize("restrict", [{"env": "prod"}, {"environment": "production", "cluster": "eu-1"}])
def test_an_environment_restricts_only_the_series_that_carry_one(store, window, restrict):
    found = fetch_all(provider_for(store.url), window, Scope(restrict))
    assert {points.series.labels.get("env") for points in found} == {"prod", None}
    assert {"payments", "web"} <= {points.series.component for points in found}


def test_histograms_become_percentiles_a_mean_and_a_mix(found):
    p99 = one(found, "payments", "http_request_duration_seconds:p99")
    assert 0.1 < p99.values[0] < 0.25 < 2.5 < p99.values[-1]
    assert (p99.series.title, p99.series.unit, p99.series.bad) == ("p99 latency", "s", Bad.UP)
    assert p99.series.traffic in {points.series.key for points in found}
    assert ends(one(found, "payments", "http_request_duration_seconds:mean")) == [0.05, 1.025]
    buckets = [each.values for each in found if (each.series.component, each.series.mix) == ("payments", "le")]
    assert np.sum(buckets, axis=0) == pytest.approx(20)


def test_summaries_give_their_mean_and_quantiles(found):
    assert ends(one(found, "web", "render_seconds:mean")) == [0.2, 0.2]
    quantile = one(found, "web", "render_seconds", quantile="0.99")
    assert ends(quantile) == [0.9, 0.9]
    assert quantile.series.kind == Kind.LATENCY


def test_a_label_with_few_values_is_a_mix(found):
    english = one(found, "web", "page_views_total:by_language", language="en")
    assert (english.series.mix, ends(english)) == ("language", [12, 2])
    assert ends(one(found, "web", "page_views_total:rate")) == [20, 20]


def test_a_counter_with_no_suffix_or_metadata_is_known_by_its_samples(found):
    assert ends(one(found, "web", "jobs_processed:rate")) == [3, 3]


def test_a_gauge_keeps_the_labels_that_say_what_it_measures(found):
    assert ends(one(found, "web", "queue_depth", queue="mail")) == [7, 7]
    assert ends(one(found, "web", "open_sessions")) == [31, 31]
    assert ends(one(found, AWKWARD, "queue_depth", queue=AWKWARD)) == [5, 5]


def test_a_slowly_scraped_counter_gets_a_longer_range(found):
    backups = one(found, "backup", "backups_total:rate")
    assert backups.values == pytest.approx(2)
    assert backups.series.window == 360
    assert one(found, "web", "page_views_total:rate").series.window == 45


def test_a_target_that_vanished_shows_at_once(found):
    up = one(found, "worker", "up")
    assert up.series.presence
    assert ONSET <= up.times[~np.isnan(up.values)][-1] <= ONSET + 60


def test_clocks_and_the_monitoring_system_are_not_read(found):
    keys = " ".join(points.series.key for points in found)
    noise = ("prometheus", "timestamp", "export_finished", "uptime", "start_time", "scrape_", "go_", "_info")
    assert [word for word in noise if word in keys] == []


def test_keys_are_unique(found):
    assert len({points.series.key for points in found}) == len(found)


def test_each_series_own_query_gives_the_same_values(store, window, found):
    provider = provider_for(store.url)
    for points in found:
        alone = fetch_alone(provider, points.series, window)
        assert alone.values == pytest.approx(points.values, nan_ok=True, rel=1e-6, abs=1e-9), points.series.query


def test_a_long_step_averages_what_lies_between(store, found):
    provider, errors = provider_for(store.url), one(found, "payments", "http_requests_total:error_ratio")
    coarse = fetch_alone(provider, errors.series, Window(END - 1200, END, 1200))
    assert coarse.values[-1] == pytest.approx(0.1, abs=0.02)


def test_a_rolled_up_series_breaks_down_by_version_with_its_traffic(store, window, found):
    provider = provider_for(store.url)
    for name in ("http_requests_total:error_ratio", "http_request_duration_seconds:p99"):
        queries = provider.breakdowns(one(found, "payments", name).series, window)
        assert [query.template.mix for query in queries] == ["version", "version", "instance", "instance"]
        values, traffic = (
            {each.series.labels["version"]: each.values[-1] for each in provider.fetch(query, window, 60).points}
            for query in queries[:2]
        )
        assert values["1"] < 0.25 < values["2"]
        assert traffic == pytest.approx({"1": 10, "2": 10})


def test_meshes_and_traces_give_the_call_graph(store, window, found):
    calls = provider_for(store.url).surroundings(Scope(), window).calls
    assert calls == [("cart", "prices"), ("shop", "stock"), ("vote-bot", "voting")]
    assert ends(one(found, "stock", "istio:rate")) == [6, 6]
    assert one(found, "stock", "istio_calls:rate").series.caller == "shop"
    assert ends(one(found, "voting", "linkerd_calls:error_ratio", caller="vote-bot")) == [0.25, 0.25]
    assert ends(one(found, "prices", "service_graph:error_ratio", caller="cart")) == [0, 0.25]


def test_a_new_build_is_a_deploy_and_a_zone_is_a_place(store, window):
    around = provider_for(store.url).surroundings(Scope(), window)
    assert [(event.component, event.text, event.time) for event in around.events] == [
        ("web", "deployed 1.1", ONSET + 30)
    ]
    assert [(place.kind, place.name, place.components) for place in around.places] == [("zone", "eu-a", ("web",))]
