"""Signing in, tenants, private CAs and partial replies, as the long-term stores have them."""

from urllib.parse import parse_qs, urlsplit

import pytest

from bot.errors import ProviderError
from bot.providers.protocol import Scope, Window
from tests.bot.providers.prometheus.asking import fetch_all, one, provider_for
from tests.fakes.certificates import private_ca
from tests.fakes.gateway import gateway_to


@pytest.fixture
def gateway(prometheus):
    with gateway_to(prometheus.url) as gateway:
        yield gateway


@pytest.mark.parametrize(
    ("settings", "required"),
    [
        ({"bearer_token": "s3cret"}, {"Authorization": "Bearer s3cret"}),
        ({"username": "ann", "password": "s3cret"}, {"Authorization": "Basic YW5uOnMzY3JldA=="}),
        ({"headers": {"X-Scope-OrgID": "s3cret"}}, {"X-Scope-OrgID": "s3cret"}),
    ],
)
def test_credentials_and_the_tenant_are_sent(gateway, window, settings, required):
    gateway.required = required
    assert one(fetch_all(provider_for(gateway.url, **settings), window), "web", "page_views_total:rate")
    with pytest.raises(ProviderError, match="prom refused the credentials"):
        fetch_all(provider_for(gateway.url), window)


def test_a_private_ca_is_trusted_only_when_named(prometheus, window, tmp_path):
    tls, certificate = private_ca(tmp_path)
    with gateway_to(prometheus.url, tls) as gateway:
        assert fetch_all(provider_for(gateway.url, ca_file=certificate), window)
        with pytest.raises(ProviderError, match="certificate"):
            fetch_all(provider_for(gateway.url), window)


def test_a_store_that_is_down_behind_thanos_makes_the_reply_partial(gateway, window):
    provider = provider_for(gateway.url)
    query = provider.plan(Scope(), window).queries[0]
    gateway.warnings = ["PromQL warning: bucket label is missing"]
    assert provider.fetch(query, window, 60).warnings == []
    gateway.warnings.append("No StoreAPIs matched for this query")
    assert provider.fetch(query, window, 60).warnings == ["prom answered in part (No StoreAPIs matched for this query)"]


def test_what_was_counted_while_a_store_was_down_is_counted_again(gateway, window):
    def counts():
        gateway.asked.clear()
        provider_for(gateway.url).plan(Scope(), window)
        return any("count_values" in form.get("query", "") for _, form in gateway.asked)

    gateway.warnings = ["No StoreAPIs matched for this query"]
    assert counts()
    gateway.warnings = []
    assert (counts(), counts()) == (True, False)


def test_a_second_investigation_reuses_the_catalogue_and_small_signals_share_requests(gateway, window):
    fetch_all(provider_for(gateway.url), window)
    gateway.asked.clear()
    found = fetch_all(provider_for(gateway.url), window)
    assert len({points.series.name for points in found}) > 20
    endpoints = [endpoint for endpoint, _ in gateway.asked]
    assert endpoints[:4] == ["values", "query", "query", "query_range"]
    assert len(endpoints) < 12


def test_no_range_has_more_points_than_the_server_allows(prometheus, window):
    provider, start = provider_for(prometheus.url), window.end - 30 * 86400
    step = provider.step_for(start, window.end, 30)
    assert step % 30 == 0
    assert fetch_all(provider, Window(start // step * step, window.end // step * step, step))


def test_links_go_to_the_public_address_and_hold_no_password(prometheus, window):
    series = one(fetch_all(provider_for(prometheus.url), window), "web", "page_views_total:rate").series
    link = provider_for(prometheus.url, link_url="https://ann:s3cret@metrics.example/prom/?key=1").link(series, window)
    assert link.startswith("https://metrics.example/prom/graph?")
    assert prometheus.query(parse_qs(urlsplit(link).query)["g0.expr"][0], time=window.end)
