"""Whether an alert belongs to an outage. Each answer is its reason, or empty for no."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, product
from operator import attrgetter

import networkx as nx

from bot.alerts.alert import Alert
from bot.incidents.subjects import Subject, subject_of
from bot.investigate.report import Line, Report
from bot.investigate.scope import Aliases, conflict, is_called
from bot.store.models import Incident, StoredAlert
from detectors.frame import Kind

SPREAD_SECONDS = 900  # how long an outage takes to trip the slowest of its rules
TOGETHER_SECONDS = 180  # changes this close are one event as far as rate windows can tell
WIDE = 3  # components on which one rule fires at once, beyond what chance would do
STORM = 10
BY_TIMING = "they changed together"
"""The one reason that two unrelated outages can share."""


@dataclass(eq=False)
class Outage:
    """An incident, stored or about to be, and what its alerts are about."""

    incident: Incident
    subjects: dict[Subject, None] = field(default_factory=dict)
    """First one first."""
    named: dict[str, list[Subject]] = field(default_factory=dict)
    """By component and by host, and under the empty name those with neither. A storm has thousands."""
    rules: set[str] = field(default_factory=set)
    requests: set[tuple[str, float]] = field(default_factory=set)
    """Each rule, with the time of each webhook that brought it."""
    doubts: dict[Subject, str] = field(default_factory=dict)
    latest: int = 0
    joined: list[StoredAlert] = field(default_factory=list)

    def add(self, row: StoredAlert, subject: Subject) -> None:
        if subject not in self.subjects:
            self.subjects[subject] = None
            for name in {subject.name, subject.host or subject.name}:
                self.named.setdefault(name, []).append(subject)
        if row.doubt:
            self.doubts[subject] = row.doubt
        self.rules.add(row.name)
        self.requests.add((row.name, row.received_at))
        self.latest = max(self.latest, row.started)
        self.incident.environment = dict(subject.environment) | self.incident.environment

    def take(self, row: StoredAlert, subject: Subject) -> None:
        self.add(row, subject)
        self.joined.append(row)

    def admits(self, subject: Subject) -> bool:
        return not conflict(self.incident.environment, dict(subject.environment))

    def is_live(self) -> bool:
        return self.incident.state == "open" and self.incident.recovered_at is None

    def is_spreading(self, row: StoredAlert, within: int = SPREAD_SECONDS) -> bool:
        return self.is_live() and row.started <= self.latest + within

    def has_ended_before(self, row: StoredAlert, subject: Subject) -> bool:
        """Once it has stopped spreading and is over or stopped, another rule is another outage."""
        repeats = row.name in self.rules or row.alert.sender == "watch"
        if self.is_live() or repeats or row.started <= self.latest + SPREAD_SECONDS:
            return False
        return not any(_is_title_of(subject, known) or _is_title_of(known, subject) for known in self.subjects)

    def is_storm(self) -> bool:
        return spans(STORM, self.subjects)

    def claim(self, subject: Subject) -> tuple[bool, bool, float]:
        """Where an alert could join several, the highest takes it."""
        return _is_called(subject, self.incident.suspect), self.is_storm(), self.incident.opened_at


def same_subject(outage: Outage, subject: Subject) -> Subject | None:
    """An alert about the same thing. That holds for as long as the incident lasts, and reopens it when it flaps."""
    alike = chain.from_iterable(outage.named.get(name, ()) for name in (subject.component, subject.host, ""))
    return next((known for known in (alike if subject.name else outage.subjects) if _is_same(subject, known)), None)


def _is_same(one: Subject, other: Subject) -> bool:
    if one.component and one.component == other.component:
        return not (one.namespace and other.namespace) or one.namespace == other.namespace
    if one.host and one.host == other.host and not (one.component and other.component):
        return True
    return _describes(one, other) or _describes(other, one)


def _describes(titled: Subject, other: Subject) -> bool:
    """For an alert with nothing but a title, as from PagerDuty or a page that matched no alert."""
    names_it = not titled.name and bool(titled.title) and other.name.lower() in titled.mentions
    return names_it or _is_title_of(titled, other)


def _is_title_of(titled: Subject, other: Subject) -> bool:
    return not titled.name and bool(titled.title) and titled.title <= other.vocabulary


def same_cause(
    outage: Outage, row: StoredAlert, subject: Subject, peers: Collection[Subject], calls: nx.DiGraph
) -> str:
    """Reasons that hold only while the outage spreads. `peers` are the alerts not yet placed, this one included."""
    if (row.name, row.received_at) in outage.requests and row.alert.sender != "watch":
        return "one notification"
    in_storm = outage.is_spreading(row, TOGETHER_SECONDS) and outage.is_storm()
    if in_storm and len(outage.rules) >= STORM:
        return "everything is firing"
    if spans(WIDE, (one for one in chain(outage.subjects, peers) if one.rule == subject.rule and outage.admits(one))):
        if subject.rule in outage.rules:
            return "one rule on many components"
        if in_storm:
            return "one storm"
    return _by_metrics(outage, subject, calls)


def _by_metrics(outage: Outage, subject: Subject, calls: nx.DiGraph) -> str:
    suspect = outage.incident.suspect
    lines = _in_force(outage.incident.report)
    first = next(iter(outage.subjects))
    ours, theirs = _known_as(first, calls), _known_as(subject, calls)
    leading, own = lines_of(first, lines) or [line for line in lines if line.paged], lines_of(subject, lines)
    # A report covers the whole environment, so its suspect may be another outage's.
    causes = {line.explained_by or line.component for line in leading}
    if suspect in causes or _on_one_path(calls, ours, [suspect]):
        ours, causes = [*ours, suspect], causes | {suspect}
    if _on_one_path(calls, ours, theirs):
        return "one calls the other"
    mapped = theirs and any(name in calls for name in ours)
    explains = any(_is_called(subject, cause) for cause in causes)
    if explains or any(line.explained_by in causes or _is_called(first, line.explained_by) for line in own):
        # Between components that no call graph knows, the ranking has only timing to go by.
        guessed = own and subject.component and first.component and not mapped
        return _by_timing(outage, subject, leading, own) if guessed else "one explains the other"
    # Where the call graph knows both and does not join them, changing together is chance.
    if own and leading and not mapped and abs(_leading(own).time - _leading(leading).time) <= TOGETHER_SECONDS:
        return _by_timing(outage, subject, leading, own)
    return ""


def _by_timing(outage: Outage, subject: Subject, ours: Sequence[Line], theirs: Sequence[Line]) -> str:
    """Timing is weak evidence. It gives way to other owners, and to a change event of its own on each side."""
    for owner in (attrgetter("namespace"), attrgetter("team")):
        known = set(filter(None, map(owner, outage.subjects)))
        if known and owner(subject) and owner(subject) not in known:
            return ""
    deployed = _moved_after_own_event(outage.incident.report) if outage.incident.report else set()
    own = {line.component for line in theirs}
    rest = {outage.incident.suspect, *(name for line in ours for name in (line.component, line.explained_by))} - own
    return "" if deployed & own and deployed & rest else BY_TIMING


def _moved_after_own_event(report: Report) -> set[str]:
    first_moves = {line.component: line.time for line in reversed(report.findings)}
    events = (line for line in report.timeline if line.type == "event")
    return {one.component for one in events if 0 <= first_moves.get(one.component, 0) - one.time <= SPREAD_SECONDS}


def doubt_about(outage: Outage, subject: Subject) -> str:
    """For an alert that joins `BY_TIMING`: its own change, which is all that its readers can rely on."""
    line = _leading(lines_of(subject, _in_force(outage.incident.report)))
    maybe = "not be behind the first page" if line.component == outage.incident.suspect else "be a separate outage"
    return f"{line.component} may {maybe}: only timing ties them. Its own change: {line.text}."


def is_any_still_failing(report: Report, alerts: Sequence[Alert], aliases: Aliases) -> bool:
    """A report's own `recovered` speaks only for the signal that paged first, and for the suspect."""
    subjects, lines = [subject_of(alert, aliases) for alert in alerts], _in_force(report)
    symptoms = [line for line in lines if line.kind in (Kind.LATENCY, Kind.ERRORS)]
    first = [(one.name, one.rule) for one in subjects[:1]]
    return any(lines_of(one, symptoms if (one.name, one.rule) in first else lines) for one in subjects)


def _in_force(report: Report | None) -> list[Line]:
    return [line for line in report.findings if not line.recovered] if report else []


def _on_one_path(calls: nx.DiGraph, ones: Sequence[str], others: Sequence[str]) -> bool:
    pairs = product(filter(calls.has_node, ones), filter(calls.has_node, others))
    return any(nx.has_path(calls, one, other) or nx.has_path(calls, other, one) for one, other in pairs)


def _is_called(subject: Subject, component: str) -> bool:
    names = [subject.name] if subject.name else subject.mentions
    return any(is_called(component.lower(), name.lower()) for name in names)


def _known_as(subject: Subject, calls: nx.DiGraph) -> list[str]:
    return [component for component in calls if _is_called(subject, component)]


def lines_of(subject: Subject, lines: Sequence[Line]) -> list[Line]:
    return [line for line in lines if _is_called(subject, line.component)]


def _leading(lines: Sequence[Line]) -> Line:
    return min(lines, key=lambda line: line.rank)


def spans(count: int, subjects: Iterable[Subject]) -> bool:
    """Whether they are about at least that many different things."""
    names = set()
    for subject in subjects:
        names.add(subject.name or subject.rule)
        if len(names) >= count:
            return True
    return False
