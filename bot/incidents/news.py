"""What deserves a new reply, and so a notification. Everything else is an edit of the summary."""

from collections.abc import Sequence

from msgspec.structs import replace
from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.investigate.report import Line, Report
from bot.slack.views import replies
from bot.slack.views.blocks import Message
from bot.store.models import Acknowledgement, Incident, News, Told
from bot.store.pending import request

LEADING_LINES = 3
WORSE_FACTOR = 2  # twice as far from usual as when readers last heard of it
ACKNOWLEDGED_FACTOR = 3
WORSE_GAP_SECONDS = 300  # one step takes this long to show in full, so what follows within it is the same news
RECOVERY_HOLD_SECONDS = 120  # one good point is not yet a recovery worth a notification
TURNS = ("recovered", "back", "flapping")


def tell(session: Session, incident_id: int, kind: str, message: Message, now: float) -> None:
    session.add(News(incident_id=incident_id, at=now, kind=kind, text=message.text, blocks=message.blocks))
    request(session, "deliver", incident_id, now)


def tell_news(session: Session, incident: Incident, before: Report | None, now: float) -> None:
    """Compare the incident's report with what its readers know. With no `before`, the summary itself tells them."""
    report = incident.report
    if report is None:
        return
    past = session.scalars(select(News).filter_by(incident_id=incident.id).order_by(News.id)).all()
    seen = set(session.scalars(select(Acknowledgement.line_id).filter_by(incident_id=incident.id)))
    told = incident.told
    suspects, levels = list(told.suspects), _levels(report.timeline) | told.levels
    if before is None:
        suspects.append(incident.suspect)
    elif turn := _turn(incident, report, before, past, now):
        suspects.append(incident.suspect)
        tell(session, incident.id, *turn, now)
    elif incident.recovered_at is None and not any(news.kind == "flapping" for news in past):
        if _is_new_suspect(incident, report, before, seen):
            suspects.append(incident.suspect)
            tell(session, incident.id, "suspect", replies.new_suspect(report), now)
        elif line := _worse(report, told, seen):
            levels |= _levels(report.timeline)
            if _is_time_for_worse(past, now):
                tell(session, incident.id, "worse", replies.worse(line), now)
    ailing = told.ailing or (report.verdict == "changed" and not report.recovered)
    incident.told = Told(suspects=list(dict.fromkeys(suspects)), ailing=ailing, levels=levels)


def acknowledge(session: Session, incident: Incident, line: Line, user: str, now: float) -> None:
    """The first person to click stays on record."""
    if session.get(Acknowledgement, (incident.id, line.id)) is None:
        session.add(Acknowledgement(incident_id=incident.id, line_id=line.id, user=user, at=int(now)))
        incident.told = replace(incident.told, levels=incident.told.levels | _levels([line]))
        request(session, "deliver", incident.id, now)


def _turn(
    incident: Incident, report: Report, before: Report, past: Sequence[News], now: float
) -> tuple[str, Message] | None:
    turns = [news.kind for news in past if news.kind in TURNS]
    # The summary itself told of a recovery if its readers never saw the trouble in force.
    named = incident.suspect and incident.suspect in incident.told.suspects
    over_at_first = not incident.told.ailing and (before.recovered or named)
    last = turns[-1] if turns else "recovered" if over_at_first else "back"
    if incident.recovered_at is not None:
        # Once it is known to flap, only the recovery that closes it is believed.
        held = incident.told.ailing and last == "back" and now - incident.recovered_at >= RECOVERY_HOLD_SECONDS
        if held or (last == "flapping" and incident.state == "closed"):
            return "recovered", replies.recovered(replace(report, time=int(incident.recovered_at)))
    elif last == "recovered" and report.verdict == "changed":
        if "back" in turns:
            return "flapping", replies.notice("This is flapping. I will only edit the summary until it is over.")
        return "back", replies.notice(f"It is back. {report.headline}")
    return None


def _is_new_suspect(incident: Incident, report: Report, before: Report, seen: set[str]) -> bool:
    own = {line.id for line in report.findings if line.component == incident.suspect}
    if not incident.suspect or incident.suspect in incident.told.suspects or (own and own <= seen):
        return False
    if not before.suspects or report.confidence == "high":
        return True
    # Two suspects that trade places from one minute to the next are not news.
    return report.confidence == "medium" and before.suspects[0].component == incident.suspect


def _worse(report: Report, told: Told, seen: set[str]) -> Line | None:
    for line in sorted(report.timeline, key=lambda line: line.rank):
        known = told.levels.get(line.id)
        if line.before is None or line.after is None or known is None or known == line.before or line.recovered:
            continue
        factor = (line.after - line.before) / (known - line.before)
        leads = line.paged or line.rank < LEADING_LINES
        if leads and factor >= (ACKNOWLEDGED_FACTOR if line.id in seen else WORSE_FACTOR):
            return line
    return None


def _is_time_for_worse(past: Sequence[News], now: float) -> bool:
    return all(now - news.at >= WORSE_GAP_SECONDS for news in past if news.kind == "worse")


def _levels(lines: Sequence[Line]) -> dict[str, float]:
    return {line.id: line.after for line in lines if line.after is not None}
