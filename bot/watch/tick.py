"""The scheduled watch: pull the new points, run the detectors, and send what is wrong the way of any page."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from msgspec import structs

from bot.alerts.alert import Alert
from bot.errors import ProviderError
from bot.incidents.intake import record_alerts
from bot.incidents.mutes import absorb, active_mutes, covers
from bot.investigate.scope import Aliases
from bot.learning.review import review
from bot.store.database import reading, writing
from bot.store.models import Mute
from bot.store.watch import StoredWatch
from bot.tasks.runtime import Runtime
from bot.watch.episodes import alarming, reconcile
from bot.watch.feed import HISTORY_SECONDS, Feed, as_pulled, feeds
from bot.watch.observe import observe, replay
from bot.watch.outlook import BLIND, Outlook
from bot.watch.state import drop_monitor, load_monitor, save_monitor
from detectors.frame import Frame
from detectors.streaming.monitor import Monitor

BLIND_SECONDS = 600  # a provider's restart takes less; after this, the silence must not pass for calm

log = logging.getLogger(__name__)


def tick(runtime: Runtime) -> None:
    watched = feeds(runtime.config, runtime.config.watch.components, runtime.config.watch.signals)
    with ThreadPoolExecutor() as threads:
        list(threads.map(partial(_tick, runtime, int(runtime.clock())), watched))


def _tick(runtime: Runtime, now: int, feed: Feed) -> None:
    config = runtime.config
    with reading(runtime.engine) as session:
        stored, mutes = session.get(StoredWatch, feed.provider), active_mutes(session, now)
    outlook = stored.outlook if stored else Outlook()
    monitor = load_monitor(runtime.engine, feed.provider) if outlook.watching == feed.watching else None
    if monitor is None or (monitor.last or 0) < now - HISTORY_SECONDS:
        monitor, outlook = None, structs.replace(outlook, watching=feed.watching, latest=[], times=[], health={})
        drop_monitor(runtime.engine, feed.provider)
    stored_last = monitor.last if monitor else None
    if monitor:
        replay(monitor, outlook, mutes)

    wrong, absorbed, trouble = outlook.episodes, set[str](), ""
    try:
        monitor = monitor or Monitor(feed.step(now))
        monitor.zone, monitor.budget = config.timezone, config.watch.budget
        seen = None
        for frame in feed.following(monitor, now):
            # Only in the first frame can a new series have a past that the monitor was not shown.
            if seen is None and _adopted(feed, monitor, frame, now):
                stored_last = None
            outlook, readings = observe(monitor, outlook, frame, mutes)
            if len(readings.times):
                seen = readings, review(runtime.engine, readings, frame.step)
                absorbed.update(readings.absorbed)
        if seen:
            whole = list(map(Aliases(config.aliases), feed.components))
            wrong = alarming(*seen, outlook.latest, feed.signals, whole)
    except ProviderError as error:
        # What was learned so far is kept, and the next tick goes on from there.
        trouble = str(error)
        log.warning("the watch cannot see: %s", trouble)

    outlook = structs.replace(
        outlook, blind_since=(outlook.blind_since or now) if trouble else None, blind_because=trouble
    )
    episodes, alerts = reconcile(outlook.episodes, _with_blindness(wrong, feed, outlook, now), now)
    outlook = structs.replace(outlook, episodes=episodes)
    with writing(runtime.engine) as session:
        session.merge(StoredWatch(provider=feed.provider, outlook=outlook))
        record_alerts(session, alerts, now)
        for mute in _absorbed(active_mutes(session, now), outlook, absorbed):
            absorb(session, mute, now)
    # After the alerts, which do not wait for it. A crash in between only makes the next tick catch up.
    if monitor:
        save_monitor(runtime.engine, feed.provider, monitor, stored_last)


def _adopted(feed: Feed, monitor: Monitor, frame: Frame, now: int) -> bool:
    """Teach it the past of the frame's new series, if they have one."""
    known = set(monitor.keys)
    if monitor.last and (new := [one for one in frame.series if one.key not in known]):
        try:
            monitor.adopt(feed.past_of(new, monitor, now))
        except ProviderError as error:
            log.warning("new series are watched without their past: %s", error)
    return len(monitor.keys) > len(known)


def _with_blindness(wrong: dict[str, Alert], feed: Feed, outlook: Outlook, now: int) -> dict[str, Alert]:
    wrong = {subject: alert for subject, alert in wrong.items() if subject != BLIND}
    if outlook.blind_since is not None and now - outlook.blind_since >= BLIND_SECONDS:
        name, key = f"the watch cannot see {feed.provider}", f"{BLIND} {feed.provider}"
        wrong[BLIND] = Alert(sender="watch", key=key, name=name, started=now, summary=outlook.blind_because)
    return wrong


def _absorbed(mutes: Sequence[Mute], outlook: Outlook, keys: set[str]) -> list[Mute]:
    """The mutes all of whose series are ordinary again."""
    reporting = [as_pulled(one.series) for one in outlook.latest if one.muted and not one.silent]
    covered = {mute: {series.key for series in reporting if covers(mute, series)} for mute in mutes}
    return [mute for mute, its in covered.items() if mute.until_retrained and its and its <= keys]
