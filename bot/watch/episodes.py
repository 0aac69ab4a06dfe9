"""From what the detectors say now to alerts that start and end."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from msgspec import structs

from bot.alerts.alert import Alert
from bot.investigate.scope import CLUSTER_LABELS, ENVIRONMENT_LABELS
from bot.investigate.wording import full_name
from bot.watch.feed import as_pulled, belongs
from bot.watch.outlook import Latest
from detectors.frame import Flags, Series
from detectors.learning.watched import windows
from detectors.streaming.readings import Readings


def alarming(
    readings: Readings, reviewed: Flags, latest: Sequence[Latest], signals: Collection[str], whole: Collection[str]
) -> dict[str, Alert]:
    """An alert for each thing that is wrong in the last column: what came and went during a gap is no longer news.

    `reviewed` holds the series' alarms after people's labels have had their say; `whole` names the watched components.
    """
    rows = {key: row for row, key in enumerate(readings.keys)}
    dismissed = readings.alarm[:, -1] & ~reviewed[:, -1]
    learned = reviewed[:, -1] & ~readings.alarm[:, -1]
    members = defaultdict(list)
    for one in latest:
        if not one.muted:
            members[one.series.component].append(one)
    found = {}

    def raise_on(subject: str, series: Series, trouble: str, flags: Flags) -> None:
        starts, _ = windows(flags)
        found[subject] = _alert(subject, as_pulled(series), trouble, int(readings.times[starts[-1]]))

    for place, component in enumerate(readings.components):
        reporting = {one.series.name for one in members[component] if not one.silent}
        for one in members[component]:
            series, row = one.series, rows[one.series.key]
            listed = series.name in signals
            # A pod that is replaced leaves silent series behind, while its signal and its component go on.
            lost = series.presence or not reporting or (listed and series.name not in reporting)
            if one.silent and lost:
                raise_on(f"silent {component}", series, "stopped reporting", readings.silent[row])
            elif not one.silent and (learned[row] or (listed and reviewed[row, -1])):
                raise_on(f"series {series.key}", series, "is unusual", reviewed[row])
        if members[component] and readings.health_alarm[place, -1]:
            worst = max(members[component], key=lambda one: one.contribution).series
            if any(belongs(worst, name) for name in whole) and not dismissed[rows[worst.key]]:
                raise_on(f"health {component}", worst, "is unusual", readings.health_alarm[place])
    return found


def reconcile(
    before: Mapping[str, Alert], now_wrong: Mapping[str, Alert], now: int
) -> tuple[dict[str, Alert], list[Alert]]:
    """The episodes that are open, and the alerts to send: those that began, and those that ended."""
    # The key tells episodes apart by when they were raised: one that is muted and unmuted has the same start twice.
    began = {
        subject: structs.replace(alert, key=f"{alert.key} {now}")
        for subject, alert in now_wrong.items()
        if subject not in before
    }
    ended = [structs.replace(alert, resolved=now) for subject, alert in before.items() if subject not in now_wrong]
    return {subject: began.get(subject) or before[subject] for subject in now_wrong}, [*began.values(), *ended]


def _alert(subject: str, series: Series, trouble: str, started: int) -> Alert:
    where = {label: value for label, value in series.labels.items() if label in ENVIRONMENT_LABELS + CLUSTER_LABELS}
    return Alert(
        sender="watch",
        key=subject,
        name=f"{full_name(series)} {trouble}",
        started=started,
        labels=where | {"service": series.component},
        series=series.key,
    )
