"""Grafana's webhook contact point, which sends Alertmanager's shape."""

import re

from bot.alerts.alert import Alert
from bot.alerts.alertmanager import read_group
from bot.alerts.auth import Unauthorised, check_signature, check_token
from bot.alerts.webhook import CLOCK_SKEW, TEST, Post, Received
from bot.config.web import GrafanaSender


def read(post: Post, settings: GrafanaSender) -> Received:
    if settings.token:
        check_token(post, settings.token)
    if settings.secret:
        signed = _timestamp(post, settings.timestamp_header) + post.body
        check_signature(post, settings.secret, "X-Grafana-Alerting-Signature", signed=signed)
    alerts = [alert for alert in read_group(post, "grafana") if not _is_test(alert)]
    return Received(alerts) if alerts else TEST


def _timestamp(post: Post, header: str | None) -> bytes:
    if not header:
        return b""
    sent = post.headers.get(header.lower(), "")
    if not re.fullmatch(r"[0-9]{1,12}", sent) or abs(int(sent) - post.now) > CLOCK_SKEW:
        raise Unauthorised(f"{header} is missing, or more than {CLOCK_SKEW} s from this machine's clock")
    return f"{sent}:".encode()


def _is_test(alert: Alert) -> bool:
    return alert.name == "TestAlert" and alert.labels.get("instance") == "Grafana"
