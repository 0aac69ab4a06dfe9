"""Datadog's webhooks integration. The user writes the body, from the template in docs/webhooks.md."""

import re
from collections import defaultdict

import msgspec

from bot.alerts.alert import Alert
from bot.alerts.auth import check_token
from bot.alerts.webhook import TEST, Post, Received, decode, fingerprint, seconds
from bot.config.web import TokenSender

MONITOR_STATES = r"(?:Re-)?(?:Triggered|Warn|No data)|Renotify|Recovered"
STATUS_TAGS = re.compile(rf"(?:\[(?:P\d|(?:{MONITOR_STATES})[^\]]*)\] *)*", re.I)


class Notification(msgspec.Struct):
    monitor: str | int
    transition: str
    title: str
    date: str | int
    cycle: str = ""
    query: str = ""
    scope: str = ""
    tags: str = ""
    link: str = ""


def read(post: Post, settings: TokenSender) -> Received:
    check_token(post, settings.token)
    notification = decode(post.body, Notification)
    transition = notification.transition.lower()
    if "[TEST]" in notification.title:
        return TEST
    recovered = "recovered" in transition
    if not (recovered or re.fullmatch(MONITOR_STATES, transition, re.I)):
        return Received(note="ignored: not a monitor's change of state")
    time = seconds(notification.date, "date")
    scope = _labels(notification.scope)
    alert = Alert(
        sender="datadog",
        key=f"{notification.monitor}/{fingerprint(scope)}/{notification.cycle}",
        name=STATUS_TAGS.sub("", notification.title, count=1) or f"Monitor {notification.monitor}",
        started=time,
        resolved=time if recovered else None,
        labels=_labels(notification.tags) | scope,
        expression=notification.query,
        language="datadog" if notification.query else "",
        link=notification.link,
    )
    return Received([alert])


def _labels(tags: str) -> dict[str, str]:
    """A key with several values, such as the services of a shared host, identifies none of them."""
    values = defaultdict(set)
    for tag in tags.split(","):
        name, _, value = tag.strip().partition(":")
        if name and value and not name.startswith("!"):
            values[name].add(value)
    return {name: found.pop() for name, found in values.items() if len(found) == 1}
