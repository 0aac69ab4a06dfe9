import time
from dataclasses import replace

import pytest

from bot.config import Config
from bot.investigate.lookup import fetch_frame
from bot.investigate.pull import drill, pull
from bot.investigate.request import Request
from bot.providers.registry import open_providers
from tests.fakes.http_service import serve
from tests.fakes.measurements import shop
from tests.fakes.wavefront import FakeWavefront, settings_for

NOW = int(time.time()) // 60 * 60 - 30
STEADY = [each for each in shop(NOW) if each.tags["env"] == "partial"]
REQUEST = Request(at=NOW - 600, until=NOW)


def config_for(service):
    return Config(providers={"wf": settings_for(service.url)})


def test_the_granularity_that_came_back_is_the_one_used():
    fake = FakeWavefront(STEADY)
    fake.granularity = 300
    with serve(fake) as service:
        frame = pull(config_for(service), REQUEST).case.frame
    assert (frame.step, frame.end % 300) == (300, 0)
    assert frame.end <= NOW


def test_only_a_cumulative_count_becomes_a_rate():
    each_minute = replace(STEADY[2], name="orders.count", is_count=False)
    with serve(FakeWavefront([*STEADY, each_minute])) as service:
        units = {series.name: series.unit for series in pull(config_for(service), REQUEST).case.frame.series}
    assert (units["shop.requests.count"], units["shop.orders.count"]) == ("/s", "")


@pytest.mark.parametrize(
    ("warning", "failures"), [('ts("limits.rate_limit") has been pre-aligned', 0), ("Limit of series reached", 1)]
)
def test_only_a_warning_of_lost_data_is_a_failure(warning, failures):
    fake = FakeWavefront(STEADY)
    fake.warnings = warning
    with serve(fake) as service:
        assert len(pull(config_for(service), REQUEST).failures) == failures


def test_a_series_is_broken_down_by_source():
    with serve(FakeWavefront(STEADY)) as service:
        snapshot = pull(config_for(service), REQUEST)
        breakdowns = drill(config_for(service), snapshot, [snapshot.case.frame.series[0].key]).breakdowns
    assert {each.label: each.values.series[0].labels.get(each.label) for each in breakdowns}["source"] == "host-1"


def test_a_tag_with_a_quote_in_it_stays_out_of_queries():
    odd = replace(STEADY[0], tags={"service": 'a") or ts("b', "env": "partial"})
    with serve(FakeWavefront([STEADY[0], odd])) as service:
        series = pull(config_for(service), REQUEST).case.frame.series[1]
        providers = open_providers(config_for(service))
        again = fetch_frame(providers, [("wf", providers[0].narrow(series))], NOW - 600, NOW, 60, 60).frame
    assert 'ts("b' not in series.query
    assert [each.component for each in again.series] == [odd.tags["service"]]
