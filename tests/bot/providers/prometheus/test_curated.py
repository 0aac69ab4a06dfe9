"""Signals and packs that users write."""

import pytest

from bot.errors import ConfigError, ProviderError
from bot.providers.prometheus.direct import parsed
from bot.providers.protocol import Scope
from detectors.frame import Kind
from tests.bot.providers.prometheus.asking import fetch_all, fetch_alone, one, provider_for

FAILING = {"name": "failing", "query": 'sum by (service, env) (rate(http_requests_total{code="500"}[$range]))'}
PACK = """
name: mail
claims: [mail_.*, queue_depth]
signals:
  - {name: backlog, title: mail waiting, kind: saturation, bad: up, query: [no_such:rule, 'queue_depth{queue="mail"}']}
  - {name: unused, title: not there, kind: other, bad: up, query: no_such_metric}
"""


def test_curated_signals_add_to_discovery_or_replace_it(store, window):
    assert len(fetch_all(provider_for(store.url, [FAILING]), window)) > 20
    (points,) = fetch_all(provider_for(store.url, [FAILING], discover=False), window)
    assert (points.series.name, points.series.kind, points.series.unit) == ("failing", Kind.ERRORS, "/s")
    assert (points.series.component, points.values[-1]) == ("payments", pytest.approx(4))


def test_a_curated_sum_is_kept_to_the_environment(store, window):
    provider = provider_for(
        store.url, [{"name": "all", "query": "sum(rate(http_requests_total[1m]))", "component": "x"}], discover=False
    )
    (points,) = fetch_all(provider, window, Scope({"env": "prod"}))
    assert (points.series.component, points.values[-1]) == ("x", pytest.approx(20))


def test_one_row_of_a_curated_signal_can_be_fetched_alone(store, window):
    signal = {"name": "queues", "query": "queue_depth / on () group_left sum(queue_depth)", "component_label": "queue"}
    provider = provider_for(store.url, [signal], discover=False)
    sms = one(fetch_all(provider, window), "sms", "queues")
    alone = fetch_alone(provider, sms.series, window)
    assert alone.values == pytest.approx(2 / 14)


def test_a_dialect_is_sent_as_it_is(victoria, prometheus, window):
    signal = {"name": "views", "query": "with (f = page_views_total) sum(rate(f[1m])) by (app)"}
    assert one(fetch_all(provider_for(victoria.url, [signal], discover=False), window), "web", "views").values[-1] == 20
    with pytest.raises(ProviderError, match=r"prom rejected a query .*parse error"):
        fetch_all(provider_for(prometheus.url, [signal], discover=False), window)


def test_a_users_pack_is_switched_on_by_what_exists(prometheus, window, tmp_path):
    (tmp_path / "mail.yaml").write_text(PACK)
    found = fetch_all(provider_for(prometheus.url, packs=[tmp_path / "mail.yaml"]), window)
    backlog = one(found, "web", "backlog")
    assert (backlog.series.title, backlog.series.generic, backlog.values[-1]) == ("mail waiting", False, 7)
    assert not [points for points in found if points.series.name.startswith(("mail_", "queue_", "unused"))]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (PACK.replace("no_such_metric", "'sum('"), "signals.1.query.0"),
        (PACK.replace("claims", "claim"), "claim: Extra inputs"),
        ("name: [", "not valid YAML"),
        (PACK + "signals: []", "appears twice"),
        ("name: 2025-13-45", "looks like a date"),
        ("", "the file"),
        (None, "does not exist"),
    ],
)
def test_a_faulty_pack_is_refused_with_its_cause(tmp_path, text, cause):
    if text is not None:
        (tmp_path / "pack.yaml").write_text(text)
    with pytest.raises(ConfigError, match=cause):
        provider_for("http://127.0.0.1:1", packs=[tmp_path / "pack.yaml"])


def test_a_selector_with_alternatives_is_left_to_the_server():
    assert parsed('up{job="a" or job="b"}') is None
    assert parsed('up{job="a"} or up{job="b"}') is not None
