"""Each incident's latest snapshot."""

from collections.abc import Mapping

from sqlalchemy import Engine, Text, cast, select

from bot.files.packing import pack, unpack
from bot.investigate.request import Request
from bot.investigate.snapshot import Snapshot
from bot.investigate.span import SLACK, USUAL_HISTORY
from bot.store.blobs import compress_blobs, drop_blob, load_blob, save_blob
from bot.store.database import reading
from bot.store.models import Incident

PREFIX = "snapshot "
LENT_SECONDS = 900  # a question that was answered at once is often followed by another


def save_snapshot(engine: Engine, incident_id: int, snapshot: Snapshot) -> None:
    save_blob(engine, f"{PREFIX}{incident_id}", pack(snapshot))


def load_snapshot(engine: Engine, incident_id: int) -> Snapshot | None:
    data = load_blob(engine, f"{PREFIX}{incident_id}")
    return unpack(data) if data else None


def borrow_snapshot(engine: Engine, request: Request, environment: Mapping[str, str]) -> Snapshot | None:
    """Another incident's that holds most of what the request needs, so that only the newest points are pulled."""
    others = select(Incident.id, Incident.environment, Incident.labels).where(
        (Incident.state == "open") | (Incident.opened_at > request.at - LENT_SECONDS),
        Incident.at.between(request.at - USUAL_HISTORY, request.at + SLACK),
        Incident.report.is_not(None),
    )
    with reading(engine) as session:
        found = session.execute(others.order_by(Incident.id.desc())).all()
    for other, its_environment, labels in found:
        if its_environment == environment and labels.items() <= request.labels.items():
            return load_snapshot(engine, other)
    return None


def drop_snapshot(engine: Engine, incident_id: int) -> None:
    drop_blob(engine, f"{PREFIX}{incident_id}")


def compress_snapshots(engine: Engine) -> None:
    """Those of incidents that have ended. An open one's is replaced every minute, and speed matters more."""
    compress_blobs(engine, select(PREFIX + cast(Incident.id, Text)).where(Incident.state != "open"))
