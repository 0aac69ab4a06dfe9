"""Recognising a page in another bot's message."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

from bot.alerts.datadog import MONITOR_STATES
from bot.slack.markup import unformat

MOST_TEXT = 20_000
"""Of a message's text. What identifies a page comes first."""

# Alertmanager's and Grafana's title, which also becomes the title of a PagerDuty incident that they open.
GROUP_STATUS = re.compile(r"\[(FIRING|RESOLVED)(?: ?: ?(\d{1,6}))?(?:, ?RESOLVED: ?\d+)?\]", re.IGNORECASE)
MONITOR_STATUS = re.compile(
    rf"^\W{{0,9}}?(?::\w+: ?)?(?:\[P\d\] ?)?(?:\[({MONITOR_STATES})(?: on ([^\]]*))?\]|({MONITOR_STATES}):)",
    re.IGNORECASE,
)
MONITOR_LINK = re.compile(r"https://[\w.-]*(?:datadoghq|ddog-gov)\.\w+/(?:monitors[/#](\d+)|event/)[^\s|>]*")
INCIDENT_LINK = re.compile(r"(https://[\w.-]*pagerduty\.com/incidents/(\w+))[^\s|>]*(?:\|([^>]*))?")
INCIDENT_STATUS = re.compile(
    r"^\W{0,9}(?::\w+:\W{0,9})?(?:(?:status|incident)\W{1,9})?(triggered|acknowledged|resolved)\W{0,3}(?:$|:|by\b|#|\|)",
    re.IGNORECASE | re.MULTILINE,
)
ALERTMANAGER_LINK = re.compile(r"https?://[^\s|>]*/#/alerts\?receiver=[^\s|>]*")
GRAFANA_LINK = re.compile(r"https?://[^\s|>]*/alerting/(?:grafana/|list)[^\s|>]*")
TEST_PAGE = re.compile(r"\[TEST\]|\bTestAlert Grafana\b")


class Page(msgspec.Struct, frozen=True, kw_only=True):
    sender: str
    """`alertmanager`, `grafana`, `datadog` or `pagerduty`."""
    channel: str
    ts: str
    thread: str
    """The ts to reply under."""
    title: str
    """Without its status, so the same for a page and its resolution."""
    text: str = ""
    """All that the message says, as plain text."""
    resolved: bool = False
    edited: bool = False
    """The event is an edit of a message that may have been seen before."""
    count: int = 1
    """How many alerts it stands for."""
    lists_labels: bool = False
    """The title is in Alertmanager's form, which lists the values of the alerts' common labels."""
    reference: str = ""
    """The PagerDuty incident or Datadog monitor."""
    link: str = ""

    @property
    def time(self) -> int:
        return int(float(self.ts))


def read_page(event: Mapping[str, Any]) -> Page | None:
    """The page or resolution in a `message` event. None for people, test alerts and other bots' chatter."""
    edited = event.get("subtype") == "message_changed"
    message = event.get("message", {}) if edited else event
    if not message.get("bot_id") or not message.get("ts"):
        return None
    raw = "\n".join(_texts(message))[:MOST_TEXT]
    text = unformat(raw)
    base = Page(
        sender="",
        channel=event.get("channel", ""),
        ts=message["ts"],
        thread=message.get("thread_ts") or message["ts"],
        title="",
        text=text,
        edited=edited,
    )
    author = f"{message.get('username', '')} {(message.get('bot_profile') or {}).get('name', '')}".lower()
    page = _pagerduty(base, raw, author) or _datadog(base, raw, author) or _alert_group(base, raw, message)
    return None if page is None or TEST_PAGE.search(text[:300]) else page


def _pagerduty(page: Page, raw: str, author: str) -> Page | None:
    links = list(INCIDENT_LINK.finditer(raw))
    states = {state.lower() for state in INCIDENT_STATUS.findall(page.text)}
    # A digest links several incidents, and a reply in the thread is a note on one.
    if len({found[2] for found in links}) != 1 or not (states or "pagerduty" in author):
        return None
    if page.thread != page.ts and "resolved" not in states:
        return None
    label = next((unformat(found[3]) for found in links if found[3]), page.text.partition("\n")[0])
    title = re.sub(
        r"^[^\w#]*(?:(?:Triggered|Acknowledged|Resolved):? (?=#|Incident ))?(?:Incident )?(?:#\d+\W? *)?",
        "",
        label,
        count=1,
    )
    if group := GROUP_STATUS.search(label):
        title = label[group.end() :]
    return msgspec.structs.replace(
        page,
        sender="pagerduty",
        title=_tidy(title) or _line_after(label, page.text),
        resolved="resolved" in states,
        count=int(group[2] or 1) if group else 1,
        lists_labels=bool(group),
        reference=links[0][2],
        link=links[0][1],
    )


def _datadog(page: Page, raw: str, author: str) -> Page | None:
    links = list(MONITOR_LINK.finditer(raw))
    if not links and "datadog" not in author:
        return None
    for line in page.text.splitlines():
        if status := MONITOR_STATUS.match(line):
            return msgspec.structs.replace(
                page,
                sender="datadog",
                title=_tidy(f"{line[status.end() :]} {status[2] or ''}"),
                resolved=(status[1] or status[3]).lower() == "recovered",
                reference=next((found[1] for found in links if found[1]), ""),
                link=unformat(links[0][0]) if links else "",
            )
    return None


def _alert_group(page: Page, raw: str, message: Mapping[str, Any]) -> Page | None:
    grafana, alertmanager = GRAFANA_LINK.search(raw), ALERTMANAGER_LINK.search(raw)
    found = grafana or alertmanager
    page = msgspec.structs.replace(
        page, sender="grafana" if grafana else "alertmanager", link=unformat(found[0]) if found else ""
    )
    for line in page.text.splitlines():
        status = GROUP_STATUS.search(line)
        # Emoji and tags such as [prod] may come first. A sentence that quotes a page is not one.
        if status and (found or re.fullmatch(r"(?::[\w+-]+:|\[[^\[\]]*\]|[^\w\[:])*", line[: status.start()])):
            return msgspec.structs.replace(
                page,
                title=_tidy(line[status.end() :]),
                resolved=status[1].upper() == "RESOLVED",
                count=int(status[2] or 1),
                lists_labels=True,
            )
    # A team's own title template drops the status, but leaves the title's link and the colour.
    for attachment in message.get("attachments") or ():
        target = attachment.get("title_link") or ""
        if ALERTMANAGER_LINK.match(target) or GRAFANA_LINK.match(target):
            resolved = str(attachment.get("color")).lower().lstrip("#") in {"good", "2eb886", "36a64f"}
            return msgspec.structs.replace(page, title=_tidy(unformat(attachment.get("title", ""))), resolved=resolved)
    return None


def _tidy(title: str) -> str:
    return " ".join(title.partition(" | http")[0].split()).strip("*: ")[:500]


def _line_after(label: str, text: str) -> str:
    """For a link that holds only the incident's number, with the title beside it."""
    return _tidy(text.partition(label)[2].lstrip("*: \n").partition("\n")[0])


def _texts(part: object) -> Iterator[str]:
    """Titles first, since senders differ in where they put a page: text, blocks or attachments."""
    if isinstance(part, str) and part:
        yield part
    elif isinstance(part, list):
        for child in part:
            yield from _texts(child)
    elif isinstance(part, Mapping):
        label = part.get("title") or part.get("text")
        target = part.get("title_link") or part.get("url")
        if isinstance(target, str):
            yield f"<{target}|{label.replace('>', '&gt;')}>" if isinstance(label, str) else f"<{target}|>"
        for key in ("title", "pretext", "text", "blocks", "attachments", "elements", "fields", "fallback"):
            yield from _texts(part.get(key))
        if "title" in part:
            yield from _texts(part.get("value"))
