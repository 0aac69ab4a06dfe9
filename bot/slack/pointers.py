"""The one line that leads from an incident's other threads to its summary."""

from contextlib import suppress

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.incidents.outages import SPREAD_SECONDS
from bot.slack.calls import Refused
from bot.slack.posts import Deleted, Spot, place
from bot.slack.views import replies
from bot.slack.views.state import Doubt
from bot.store.database import reading
from bot.store.models import Incident, StoredAlert, StoredPage
from bot.store.slack import Post, pointer_key
from bot.tasks.runtime import Runtime

MOST_POINTERS = 10  # while one outage spreads: more would be as noisy as the pages


def point_to(runtime: Runtime, incident: Incident, moved: list[Post]) -> None:
    """A summary that has moved to its page's thread leaves a pointer, and the other pages get one."""
    doubts: dict[Spot, Doubt | None] = {
        Spot(post.key, post.channel, post.thread_ts, incident.id): None
        for post in moved
        if post.ts or post.attempted_at
    }
    with reading(runtime.engine) as session:
        pages = select(StoredPage, StoredAlert.doubt).join(StoredAlert).order_by(StoredPage.id)
        for page, text in session.execute(pages.where(StoredPage.id.in_(_answered(session, incident)))):
            there = (page.channel, page.page.thread)
            if there != (incident.channel, incident.thread_ts):
                spot = Spot(pointer_key(incident.id, *there), *there, incident.id)
                doubts.setdefault(spot, Doubt(text, incident.id, page.alert_id or 0) if text else None)
        deleted = set(session.scalars(select(Post.key).where(Post.incident_id == incident.id, Post.deletions > 0)))
    for spot, doubt in doubts.items():
        if spot.key in deleted:
            continue
        # Readers in another channel may be unable to open the link.
        headline = incident.report.headline if incident.report and spot.channel != incident.channel else ""
        # A pointer is a courtesy: one that cannot be posted is not tried again.
        with suppress(Refused, Deleted):
            message = replies.pointer(incident.permalink, headline, doubt, stopped=incident.state == "stopped")
            place(runtime, spot, message, can_wait=True)


def _answered(session: Session, incident: Incident) -> list[int]:
    """The first pages of each burst, beside the one that has the summary."""
    pages = select(StoredPage.id, StoredPage.received_at).filter_by(incident_id=incident.id).order_by(StoredPage.id)
    chosen: list[int] = []
    times: list[float] = []
    for page_id, at in session.execute(pages):
        if len(times) <= MOST_POINTERS or at - times[-MOST_POINTERS] > SPREAD_SECONDS:
            chosen.append(page_id)
            times.append(at)
    return chosen
