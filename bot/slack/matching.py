"""Which alerts a page stands for. No webhook carries the page's message, so words and time must tell."""

import functools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from bot.alerts.alert import Alert
from bot.investigate.scope import CLUSTER_LABELS, COMPONENT_LABELS, ENVIRONMENT_LABELS, HOST_LABELS
from bot.slack.pages import Page

CLOCK_SKEW = 120
RESOLVED_LAG = 900
"""A notification can trail its alert's end by a few group intervals."""
SAME_MOMENT = 180
"""How long an alert takes to become a PagerDuty page: the group wait, and the pager's own delay."""
SUBJECT_LABELS = (*COMPONENT_LABELS, *HOST_LABELS, "instance", "pod")
IDENTITY_LABELS = (*CLUSTER_LABELS, *ENVIRONMENT_LABELS, "namespace", *SUBJECT_LABELS)
FILLER = frozenset({"a", "alert", "alerts", "at", "for", "in", "is", "of", "on", "the"})


@dataclass(frozen=True, slots=True)
class Match:
    alerts: list[Alert] = field(default_factory=list)
    """Likeliest first. Empty when none fits."""
    doubt: str = ""
    """A sentence for the summary when the page could as well be another alert's."""


def words(text: str) -> list[str]:
    """Lower-case words. Hyphens and dots inside a word stay, so that `cart` is not found in `cart-db`."""
    return re.findall(r"\w+(?:[-.]\w+)*", text.lower())


def components_named(page: Page, known: Iterable[str]) -> list[str]:
    """For a page that matches no alert: the components that its title names, or else its text."""
    known = sorted(known, key=len, reverse=True)
    # CheckoutErrorsHigh names checkout.
    split = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|_", " ", page.title)
    for text in map(_spaced, (page.title, split, page.text)):
        if named := [name for name in known if _says(text, name) or _says(text, name.rpartition("/")[2])]:
            return sorted(named, key=lambda name: not _says(text, name))
    return []


def match_page(page: Page, alerts: Iterable[Alert]) -> Match:
    live = [alert for alert in alerts if _was_live(alert, page)]
    live.sort(key=lambda alert: alert.started, reverse=True)
    # A monitor has a key for each of its groups, so its number only narrows the choice.
    own = [alert for alert in live if alert.sender == page.sender and alert.key.split("/")[0] == page.reference]
    others = [alert for alert in live if not (page.reference and alert.sender == page.sender)]
    if fitting := _by_words(page, own, named=True) + _by_words(page, others):
        return _choose(page, fitting, own)
    if page.sender == "pagerduty" and not page.lists_labels and not page.resolved:
        recent = [alert for alert in others if page.time - alert.started <= SAME_MOMENT]
        if recent:
            chosen = _choose(page, recent, own)
            return Match(chosen.alerts, chosen.doubt or f"Only its time ties this page to {_describe(recent[0])}.")
    return Match()


def _was_live(alert: Alert, page: Page) -> bool:
    ended_long_before = alert.resolved is not None and alert.resolved < page.time - RESOLVED_LAG
    return not ended_long_before and alert.started <= page.time + CLOCK_SKEW


def _by_words(page: Page, alerts: Sequence[Alert], named: bool = False) -> list[Alert]:
    """The alerts that account for most of the page's words."""
    title, text = _spaced(page.title), _spaced(f"{page.title} {page.text}")
    wanted = set(title.split()) - FILLER
    scored = []
    for alert in alerts:
        phrases = (alert.name, alert.summary, *alert.labels, *alert.labels.values())
        own = set("".join(map(_phrase, phrases)).split())
        by_name = named or _says(text, alert.name) or _says(text, alert.summary)
        by_subject = (
            not page.lists_labels
            and page.time - alert.started <= RESOLVED_LAG
            and any(_says(title, alert.labels.get(label, "")) for label in SUBJECT_LABELS)
        )
        if by_name or (wanted and wanted <= own) or by_subject:
            said = sum(_says(text, alert.labels.get(label, "")) for label in IDENTITY_LABELS)
            # Labels that the title leaves out say nothing about a member of a group.
            agrees = (alert.resolved is not None) == page.resolved
            scored.append(((by_name, -len(wanted - own), said if page.count == 1 else 0, agrees), alert))
    if not scored:
        return []
    best = max(score for score, _ in scored)
    tied = [alert for score, alert in scored if score == best]
    if named or not page.lists_labels:
        return tied
    # The title of a group lists only the labels that its members share.
    groups = [tied] if page.count > 1 or page.resolved else [[alert] for alert in tied]
    other_words = -best[1]
    # A title with other words in place of an alert's labels is the same rule, firing elsewhere.
    return [alert for group in groups if not 0 < _left_unsaid(text, group) <= other_words for alert in group]


def _left_unsaid(text: str, alerts: Sequence[Alert]) -> int:
    """How many of the identifying values that the alerts share are missing from the page."""
    values = ({alert.labels.get(label, "") for alert in alerts} for label in IDENTITY_LABELS)
    shared = {min(found) for found in values if len(found) == 1} - {""}
    return sum(not _says(text, value) for value in shared)


def _choose(page: Page, fitting: Sequence[Alert], certain: Sequence[Alert]) -> Match:
    groups: dict[str, list[Alert]] = {}
    sure = [alert for alert in fitting if alert in certain]
    for alert in fitting:
        if alert not in sure:
            groups.setdefault(_describe(alert), []).append(alert)
    # A group of one rule grows after its page is posted, and a resolution's title has no count.
    one_group = page.count > 1 and len({alert.name for alert in fitting}) == 1
    if len(groups) <= page.count or one_group or (page.resolved and page.lists_labels):
        return Match([*(alert for group in groups.values() for alert in group), *sure])
    names = list(groups)
    taken, rivals = names[: page.count], names[page.count :]
    more = f" or {len(rivals) - 2} more" if len(rivals) > 2 else ""
    doubt = f"This page is ambiguous. I took it for {taken[0]}, but it could be {' or '.join(rivals[:2])}{more}."
    return Match([*(alert for name in taken for alert in groups[name]), *sure], doubt)


def _describe(alert: Alert) -> str:
    values = dict.fromkeys(alert.labels[label] for label in IDENTITY_LABELS if alert.labels.get(label))
    return f"{alert.name} ({', '.join(values)})" if values else alert.name


def _spaced(text: str) -> str:
    return f" {' '.join(words(text))} "


# In a storm, every page is held against the same few thousand names and values.
_phrase = functools.lru_cache(maxsize=8192)(_spaced)


def _says(spaced: str, phrase: str) -> bool:
    return bool(phrase) and (wanted := _phrase(phrase)) != "  " and wanted in spaced
