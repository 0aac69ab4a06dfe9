"""`/whatchanged health`: each component's score and what is behind it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy import Engine

from bot.config import Config
from bot.errors import InputError
from bot.incidents.mutes import active_mutes
from bot.investigate.charts.health import health_chart
from bot.investigate.scope import Aliases
from bot.investigate.units import format_clock, format_pair
from bot.investigate.wording import listed, signal_name
from bot.learning.health import health_lines
from bot.store.database import reading
from bot.store.models import Mute
from bot.store.watch import StoredWatch
from bot.tasks.runtime import Runtime
from bot.watch.feed import Feed, belongs, feeds
from bot.watch.observe import observe, replay
from bot.watch.outlook import Latest, Outlook
from bot.watch.state import load_monitor
from detectors.frame import Floats, Frame, Series
from detectors.seconds import DAY
from detectors.streaming.alarms import CALM_POINTS
from detectors.streaming.monitor import Monitor
from detectors.streaming.scores import BAND_WIDTH, band

UNWATCHED_HISTORY = 2 * DAY  # enough for a daily pattern, and quick to pull while someone waits
CONTRIBUTORS = 3
LEAST_CONTRIBUTION = 0.1
USUAL = BAND_WIDTH / 2  # a score under this needs no explaining
MOST_ROWS = 15  # what a phone can hold

Row = tuple[str, str, str]
HEADINGS: Row = ("Component", "Score", "Why")


@dataclass(frozen=True)
class HealthReply:
    """In plain text."""

    notes: Sequence[str]
    table: Sequence[Row] = ()
    """The headings, then the components, worst first."""
    chart: bytes | None = None


def health_reply(config: Config, engine: Engine, component: str, now: int) -> HealthReply:
    """A component that is not watched is scored on the spot."""
    aliases = Aliases(config.aliases)
    component = aliases(component)
    with reading(engine) as session:
        mutes = active_mutes(session, now)
    unwatched = component and component not in map(aliases, config.watch.components)
    if unwatched:
        outlooks = [_on_the_spot(feed, mutes, now) for feed in feeds(config, [component])]
    elif config.watch.active:
        outlooks = [
            _watched(engine, feed, mutes) for feed in feeds(config, config.watch.components, config.watch.signals)
        ]
    else:
        hint = "Nothing is watched. Write a component after health, or list some in the config's watch section."
        return HealthReply([hint, *health_lines(engine, config)])

    times = np.unique(np.array([time for outlook in outlooks for time in outlook.times], np.int64))
    scores: dict[str, Floats] = {}
    rows = []
    for outlook in outlooks:
        by_component = defaultdict(list)
        for one in outlook.latest:
            by_component[one.series.component].append(one)
        for name, history in outlook.health.items():
            members = by_component[name]
            if members and (not component or belongs(members[0].series, component)):
                # Where two providers score one component, the worse score stands.
                on_grid = np.interp(times, outlook.times, history, left=np.nan, right=np.nan)
                scores[name] = np.fmax(scores.get(name, on_grid), on_grid)
                rows.append(_row(name, history, members))
    if unwatched and not rows:
        raise InputError(f"I found no metrics of {component}.")
    table = [row for _, row in sorted(rows, key=lambda row: -row[0])]
    notes = [] if table else ["No scores yet: the watch is learning."]
    if len(table) > MOST_ROWS:
        notes.append(f"The worst {MOST_ROWS} of {len(table):,}. Write a component after health to see another.")
    notes += [
        f"Not up to date since {format_clock(outlook.blind_since, config.timezone, now)}: {outlook.blind_because}"
        for outlook in outlooks
        if outlook.blind_since
    ]
    notes += health_lines(engine, config)
    if not table:
        return HealthReply(notes)
    return HealthReply(notes, [HEADINGS, *table[:MOST_ROWS]], health_chart(times, scores, config.timezone))


def compile_detectors(_runtime: Runtime) -> None:
    """Their first run after an installation takes many seconds. Its result is kept on disk, for every process."""
    values = np.random.default_rng(0).normal(100, 1, (2, UNWATCHED_HISTORY // 60))
    Monitor(60).update(Frame(0, 60, values, [Series(name, name, component="warm-up") for name in "ab"]))


def _watched(engine: Engine, feed: Feed, mutes: Sequence[Mute]) -> Outlook:
    with reading(engine) as session:
        stored = session.get(StoredWatch, feed.provider)
    outlook = stored.outlook if stored else Outlook()
    just_muted = outlook.times and any(mute.created_at >= outlook.times[-1] for mute in mutes)
    if not just_muted or (monitor := load_monitor(engine, feed.provider)) is None:
        return outlook
    replay(monitor, outlook, mutes)
    if monitor.last != outlook.times[-1]:
        return outlook
    # A mute counts at once: a copy of the monitor is shown the last values again, without what is muted.
    values = np.array([one.values[-1] for one in outlook.latest]).reshape(-1, 1)
    again = Frame(outlook.times[-1] + monitor.step, monitor.step, values, [one.series for one in outlook.latest])
    return observe(monitor, outlook, again, mutes)[0]


def _on_the_spot(feed: Feed, mutes: Sequence[Mute], now: int) -> Outlook:
    monitor = Monitor(feed.step(now), feed.config.timezone, feed.config.watch.budget)
    outlook = Outlook()
    for frame in feed.following(monitor, now, UNWATCHED_HISTORY):
        outlook, _ = observe(monitor, outlook, frame, mutes)
    return outlook


def _row(name: str, scores: Sequence[float], members: Sequence[Latest]) -> tuple[float, Row]:
    """How bad it is, and its row."""
    score = scores[-1]
    if all(one.silent for one in members):
        return math.inf, (name, "none", "stopped reporting")
    if math.isnan(score):
        return -1, (name, "none", "too little data")
    muted = len({one.series.name for one in members if one.muted})
    # A flapping component may be calm just now. What was muted since is not held against it.
    peak = score if muted else float(np.nanmax(scores[-CALM_POINTS:]))
    unusual = score >= USUAL
    why = _causes(members) if unusual else [f"calm now, but just was {peak:.0f}"] * (peak >= BAND_WIDTH)
    reporting = {one.series.name for one in members if one.muted or not one.silent}
    lost = sorted({signal_name(one.series) for one in members if one.series.name not in reporting})
    why += [f"{listed(lost)} stopped reporting"] if lost else []
    text = ("; ".join(why) or "as usual") + f" ({muted} muted)" * (muted > 0)
    return max(score, USUAL * bool(why)), (name, f"{score:.0f}" + f" {band(score)}" * unusual, text)


def _causes(members: Sequence[Latest]) -> list[str]:
    worst = sorted(members, key=lambda one: -one.contribution)[:CONTRIBUTORS]
    return [
        "{} {} → {}".format(signal_name(one.series), *format_pair(one.typical, one.values[-1], one.series.unit))
        for one in worst
        if one.contribution >= LEAST_CONTRIBUTION and math.isfinite(one.typical + one.values[-1])
    ] or ["many metrics, each a little"]
