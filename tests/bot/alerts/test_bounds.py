import pytest

from bot.alerts.alert import Alert
from bot.alerts.bounds import MOST_ITEMS, bounded
from bot.alerts.webhook import Received
from bot.errors import InputError


def test_one_alert_too_many_is_refused():
    alerts = [Alert(sender="alertmanager", key="k", name="Rule", started=1_700_000_000)] * MOST_ITEMS
    assert len(bounded(Received(alerts, [])).alerts) == MOST_ITEMS
    with pytest.raises(InputError, match="may hold 20,000"):
        bounded(Received([*alerts, alerts[0]], []))
