"""An incident as an archive for the postmortem, made from the store alone."""

from datetime import datetime, tzinfo

from sqlalchemy import Engine, select

from bot.errors import InputError
from bot.files.snapshot import export_archive
from bot.incidents.separating import without_other_outages
from bot.learning.past import recorded_cause
from bot.slack.escape import one_line
from bot.store.database import reading
from bot.store.models import Incident, StoredReport
from bot.store.snapshots import load_snapshot

HEADLINE_LENGTH = 100


def export_incident(engine: Engine, incident_id: int, tz: tzinfo) -> bytes:
    with reading(engine) as session:
        incident = session.get(Incident, incident_id)
        verdicts = select(StoredReport.report).filter_by(incident_id=incident_id).order_by(StoredReport.id)
        reports, cause = list(session.scalars(verdicts)), recorded_cause(session, incident_id)
    if incident is None:
        raise InputError(f"There is no incident {incident_id}. It may be older than the retention.")
    snapshot = load_snapshot(engine, incident_id)
    if snapshot is None or incident.report is None:
        raise InputError(f"Incident {incident_id} has no data yet.")
    latest = [incident.report] if incident.report.time > reports[-1].time else []
    return export_archive(without_other_outages(snapshot, incident.elsewhere), [*reports, *latest], tz, cause)


def list_incidents(engine: Engine, most: int, tz: tzinfo) -> list[str]:
    with reading(engine) as session:
        latest = session.scalars(select(Incident).order_by(Incident.id.desc()).limit(most)).all()
    return [
        f"{one.id:>6}  {datetime.fromtimestamp(one.at, tz):%Y-%m-%d %H:%M}  {one.state:<7}  "
        + one_line(one.report.headline if one.report else one.failure, HEADLINE_LENGTH)
        for one in reversed(latest)
    ]
