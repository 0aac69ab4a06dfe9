"""Periodic chores."""

import logging

from sqlalchemy import delete, select

from bot.errors import ProviderError
from bot.providers.registry import open_providers
from bot.store.database import reading, writing
from bot.store.models import Incident, Mute, StoredEvent
from bot.store.slack import Interaction, Pace, Post
from bot.store.snapshots import compress_snapshots, drop_snapshot
from bot.tasks.runtime import Runtime
from detectors.seconds import DAY

log = logging.getLogger(__name__)

INTERACTION_SECONDS = DAY  # kept only so that Slack's retries are recognised


def refresh_catalogues(runtime: Runtime) -> None:
    """So that no page waits for a provider to count its series."""
    for provider in open_providers(runtime.config):
        try:
            provider.refresh()
        except ProviderError as error:
            log.warning("the catalogue was not refreshed: %s", error)


def prune(runtime: Runtime) -> None:
    """Forget what is older than the retention, and shrink the rest. Labels keep their own copy of their data."""
    now = runtime.clock()
    before = now - runtime.config.retention
    with reading(runtime.engine) as session:
        old = session.scalars(select(Incident.id).where(Incident.closed_at < before)).all()
    # One at a time, since a webhook may be waiting to write.
    for incident_id in old:
        drop_snapshot(runtime.engine, incident_id)
        with writing(runtime.engine) as session:
            session.execute(delete(Incident).filter_by(id=incident_id))
    with writing(runtime.engine) as session:
        session.execute(delete(StoredEvent).where(StoredEvent.time < int(before)))
        session.execute(delete(Mute).where(Mute.expires_at < int(before)))
        session.execute(delete(Interaction).where(Interaction.received_at < now - INTERACTION_SECONDS))
        session.execute(delete(Post).where(Post.incident_id.is_(None), Post.attempted_at < now - INTERACTION_SECONDS))
        session.execute(delete(Pace).where(Pace.clear_at < now))
    if old:
        log.info("pruned old incidents", extra={"count": len(old)})
    compress_snapshots(runtime.engine)
