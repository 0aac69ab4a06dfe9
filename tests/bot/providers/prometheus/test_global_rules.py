"""Pages from rules that sum every label away."""

from bot.investigate.pull import pull
from bot.investigate.request import Request
from bot.investigate.summary import summarise
from tests.bot.providers.prometheus.apps import END
from tests.bot.providers.prometheus.asking import alert_on, config_for


def page(prometheus, expression):
    return pull(config_for(prometheus.url), Request(at=END, until=END, alerts=[alert_on(expression, END)]))


def test_the_environment_in_the_selector_restricts_the_scope(prometheus):
    snapshot = page(prometheus, 'sum(rate(http_requests_total{env="prod", code="500"}[1m])) > 1')
    assert {series.labels.get("env") for series in snapshot.case.frame.series} == {"prod", None}


def test_a_signal_that_is_nobodys_is_no_suspect(prometheus):
    report = summarise(page(prometheus, 'sum(rate(http_requests_total{code="500"}[1m])) > 1'))
    assert report.suspects and all(suspect.component for suspect in report.suspects)
