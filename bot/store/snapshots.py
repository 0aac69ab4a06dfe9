"""Each incident's latest snapshot."""

from sqlalchemy import Engine, Text, cast, select

from bot.files.packing import pack, unpack
from bot.investigate.snapshot import Snapshot
from bot.store.blobs import compress_blobs, drop_blob, load_blob, save_blob
from bot.store.models import Incident

PREFIX = "snapshot "


def save_snapshot(engine: Engine, incident_id: int, snapshot: Snapshot) -> None:
    save_blob(engine, f"{PREFIX}{incident_id}", pack(snapshot))


def load_snapshot(engine: Engine, incident_id: int) -> Snapshot | None:
    data = load_blob(engine, f"{PREFIX}{incident_id}")
    return unpack(data) if data else None


def drop_snapshot(engine: Engine, incident_id: int) -> None:
    drop_blob(engine, f"{PREFIX}{incident_id}")


def compress_snapshots(engine: Engine) -> None:
    """Those of incidents that have ended. An open one's is replaced every minute, and speed matters more."""
    compress_blobs(engine, select(PREFIX + cast(Incident.id, Text)).where(Incident.state != "open"))
