"""The change events that belong on the timeline: this environment's, and each once."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace

from bot.investigate.scope import ENVIRONMENT_LABELS, REHEARSALS, words_of
from bot.providers.conventions import STAGES
from bot.providers.protocol import Scope
from detectors.case import ChangeEvent
from detectors.seconds import HOUR

SAME_VERSION_WITHIN = HOUR
"""Seconds since the last report. CI reports a canary when it ends, the metrics when it begins."""
SAME_CHANGE_WITHIN = 600
"""With no version to go by: a build, Argo CD's three-minute poll, and a rollout."""
SAME_REPORTER_WITHIN = 300
"""One reporter has no such lag against itself."""
MOST_COMPARED = 20
"""Of one change's reports, so that a flood of them does not take quadratic time."""
SHORT_COMMIT = 7
RELEASES = ("deploy", "rollback")

_NUMBERED = re.compile(r"\d{1,6}(\.\d.*)?")


def merge_events(
    events: Iterable[ChangeEvent],
    scope: Scope,
    named: Callable[[str], str],
    components: Collection[str],
    start: int,
    end: int,
) -> list[ChangeEvent]:
    """`components` are those that have series."""

    def known(name: str) -> str:
        return named(name) if name and named(name) in components else ""

    changes: list[list[ChangeEvent]] = []
    latest: dict[tuple[str, str], list[ChangeEvent]] = {}
    for event in sorted(events, key=lambda event: event.time):
        if not start <= event.time <= end:
            continue
        event = _attributed(replace(event, component=named(event.component)), known)
        if not _belongs(event.environment, scope):
            continue
        # Only the latest can be repeated: v2, back to v1 and v2 again are three changes.
        subject = (event.component, "" if event.kind in RELEASES and event.component else event.text)
        if subject not in latest or not _repeats(event, latest[subject]):
            changes.append([])
            latest[subject] = changes[-1]
        latest[subject].append(event)
    return [_joined(reports) for reports in changes]


def _attributed(event: ChangeEvent, known: Callable[[str], str]) -> ChangeEvent:
    """For Argo CD's `payments-prod`, and for an annotation that names its component only in its text."""
    if known(event.component):
        return event
    if not event.component:
        said = {known(word) for word in re.findall(r"\w+(?:[-.]\w+)*", event.text)} - {""}
        if len(said) != 1:
            return event
        text = f"deployed {event.version}" if event.kind == "deploy" and event.version else event.text
        return replace(event, component=said.pop(), text=text)
    for name, stage in (event.component.rpartition("-")[::2], event.component.partition("-")[::-2]):
        if words_of(stage) & STAGES and known(name):
            return replace(event, component=known(name), environment=event.environment or stage)
    return event


def _belongs(environment: str, scope: Scope) -> bool:
    """Where the scope does not say, it is taken for production, which is what pages people."""
    theirs = words_of(environment)
    if not theirs:
        return True
    named = words_of(" ".join(scope.restrict.get(label, "") for label in ENVIRONMENT_LABELS))
    ours = named or words_of(" ".join([*scope.restrict.values(), scope.prefer.get("namespace", "")]))
    if theirs & REHEARSALS:
        return bool(theirs & ours & REHEARSALS)
    if "production" in theirs:
        # prod-eu is not prod-us, though each is prod.
        elsewhere = "production" in named and not (theirs <= named or named <= theirs)
        return not ours & REHEARSALS and not elsewhere
    return not named or "production" in named or bool(theirs & words_of(" ".join(scope.restrict.values())))


def _repeats(event: ChangeEvent, reports: Sequence[ChangeEvent]) -> bool:
    last = reports[-1]
    gap = event.time - last.time
    versioned = [report for report in reports[-MOST_COMPARED:] if report.version and event.version]
    if any(_same_version(event.version, report.version) for report in versioned):
        return gap <= SAME_VERSION_WITHIN
    if any(_is_another_version(event, report) for report in versioned):
        return False
    if event.source != last.source:
        return gap <= SAME_CHANGE_WITHIN and not (versioned and event.kind != last.kind)
    return gap <= SAME_REPORTER_WITHIN and (last.kind, event.kind) != ("deploy", "rollback")


def _is_another_version(event: ChangeEvent, report: ChangeEvent) -> bool:
    """Of two that differ. One deploy is a commit to GitHub, another repository's to Argo CD and a tag to Kubernetes."""
    return event.source == report.source or all(_NUMBERED.fullmatch(_bare(each.version)) for each in (event, report))


def _same_version(one: str, other: str) -> bool:
    """
    >>> _same_version("registry/shop/payments:v2.31", "2.31"), _same_version("2.3", "2.31")
    (True, False)
    """
    short, long = sorted(map(_bare, (one, other)), key=len)
    is_commit = len(short) >= SHORT_COMMIT and set(long) <= set("0123456789abcdef")
    return short == long or (is_commit and long.startswith(short))


def _bare(version: str) -> str:
    return version.rpartition(":")[2].removeprefix("sha-").removeprefix("v")


def _joined(reports: Sequence[ChangeEvent]) -> ChangeEvent:
    """The earliest time, since order is the evidence, with the words of the report that knows most."""

    def knowledge(event: ChangeEvent) -> tuple[bool, ...]:
        numbered = bool(_NUMBERED.fullmatch(_bare(event.version)))
        return bool(event.version), event.kind == "rollback", event.text.startswith("failed"), numbered

    link = next((report.link for report in reports if report.link), "")
    return replace(max(reports, key=knowledge), time=reports[0].time, link=link)
