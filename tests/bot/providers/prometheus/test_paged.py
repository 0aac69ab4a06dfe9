import pytest

from detectors.frame import Bad, Kind
from tests.bot.providers.prometheus.apps import AWKWARD, END, ONSET
from tests.bot.providers.prometheus.asking import alert_on, provider_for

RATIO = (
    'sum by (service, env) (rate(http_requests_total{code=~"5.."}[2m]))'
    " / sum by (service, env) (rate(http_requests_total[2m]))"
)
PAYMENTS = {"service": "payments", "env": "prod"}


@pytest.fixture
def paged(prometheus, window):
    provider = provider_for(prometheus.url)

    def look(expression, labels, name="Page"):
        labels = {"alertname": name, "severity": "critical", "paid-by": "money", **labels}
        signal = provider.paged_signal(alert_on(expression, END - 60, labels, name))
        if signal is None:
            return None
        found = provider.fetch(signal.query, window, 60).points
        if not found:
            return signal, None, None
        (points,) = found
        return signal, points.series, pytest.approx(points.values[[0, -1]].tolist(), rel=0.01)

    return look


def test_an_error_ratio_starts_from_zero_and_is_the_alerts_own(paged):
    signal, series, ends = paged(f"{RATIO} > 0.01", PAYMENTS)
    assert (signal.comparison, signal.threshold, signal.lead, ends) == (">", 0.01, 120, [0, 0.2])
    assert (series.component, series.kind, series.unit, series.title) == ("payments", Kind.ERRORS, "ratio", "errors")


def test_a_rule_that_names_its_service_only_in_the_selector(paged):
    _, series, ends = paged('sum(rate(http_requests_total{service="payments",env="prod",code="500"}[1m])) > 1', {})
    assert (series.component, series.unit, ends) == ("payments", "/s", [0, 4])


def test_of_two_conditions_the_one_that_fired(paged):
    signal, _, ends = paged(f"sum by (service) (rate(http_requests_total[1m])) > 1000 or {RATIO} > 0.1", PAYMENTS)
    assert (signal.threshold, ends) == (0.1, [0, 0.2])


def test_absent_is_a_count_that_falls_to_zero(paged):
    signal, series, ends = paged('absent_over_time(up{job="worker"}[1m])', {"job": "worker"})
    assert (signal.comparison, signal.threshold, series.component, series.bad) == ("==", 0, "worker", Bad.DOWN)
    assert ends == [1, 0]


def test_a_recording_rule_lends_its_meaning_and_range(paged):
    signal, series, ends = paged("service:errors:ratio5m > 0.1", {"service": "reports"})
    assert (signal.lead, series.unit, series.title, ends) == (300, "ratio", "errors", [0, 0.3])


def test_a_page_with_no_expression_is_looked_up_by_name(paged):
    signal, series, _ = paged("", {**PAYMENTS, "instance": "b:80"}, name="Slow")
    assert (signal.threshold, signal.lead, series.title, series.unit) == (1, 900, "p90 latency", "s")


def test_an_unreadable_expression_falls_back_on_the_alerts_state(paged):
    signal, series, ends = paged("with (x = y) x", PAYMENTS, name="Opaque")
    assert (signal.threshold, series.component, ends) == (None, "payments", [0, 1])


def test_an_expression_that_the_server_rejects_falls_back_too(paged):
    assert paged("http_requests_total / on () queue_depth > 1", PAYMENTS, name="Opaque")[2] == [0, 1]


def test_an_expression_too_deep_to_parse_falls_back_too(paged):
    assert paged("(" * 8000 + "up" + ")" * 8000, PAYMENTS, name="Opaque")[2] == [0, 1]


def test_a_rate_of_errors_is_zero_only_while_its_requests_are_counted(paged):
    rule = 'sum by (service) (rate(http_requests_total{code="500"}[1m])) > 1'
    assert paged(rule, {"service": "payments"})[2] == [0, 4]
    assert paged(rule, {"service": "gone"})[2] is None


def test_another_servers_alert_is_declined(paged):
    assert paged("elsewhere_total > 1", PAYMENTS) is None


def test_label_values_stay_text(paged):
    assert paged("queue_depth > 1", {"service": AWKWARD, "queue": AWKWARD})[2] == [5, 5]


def test_a_rule_that_compares_with_the_whole_is_not_narrowed(paged):
    share = "sum by (env) (rate(http_requests_total[1m])) / on () group_left sum(rate(http_requests_total[1m])) > 0.4"
    assert paged(share, {"env": "prod"})[2] == [0.5, 0.5]


def test_firing_alerts_are_read_from_the_server(prometheus):
    (alert,) = provider_for(prometheus.url).firing(END)
    assert (alert.name, alert.started, alert.labels["service"]) == ("Opaque", ONSET, "payments")
    assert provider_for(prometheus.url).firing(ONSET - 60) == []
