"""The task that makes Slack match what is stored about an incident."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from sqlalchemy import select, update
from sqlalchemy.orm import undefer

from bot.incidents import lifecycle
from bot.incidents.mutes import absorbed_note
from bot.slack.audience import similar_incident
from bot.slack.calls import UPLOAD_SECONDS, Later, NoAnswer, Refused, call, upload
from bot.slack.interactions import INVITE_ME, owe, private
from bot.slack.pointers import point_to
from bot.slack.posts import (
    CANNOT_POST,
    NOT_ALLOWED,
    PICTURE_RETRY_SECONDS,
    PICTURE_SECONDS,
    Deleted,
    Spot,
    place,
    place_with_picture,
)
from bot.slack.rendering import summary_renderer
from bot.slack.views.blocks import Message
from bot.store.database import amend, reading, writing
from bot.store.models import Incident, Mute, News, StoredPage
from bot.store.slack import Interaction, Post, summary_key
from bot.tasks.runtime import Runtime
from detectors.seconds import DAY

log = logging.getLogger(__name__)

# How long an incident that came by webhook waits for its page, before it is posted in the configured channel.
PAGE_WAIT_SECONDS = 1.3  # Alertmanager sends both at once, and Slack passes a message on within about a second
USUAL_PAGE_WAIT_SECONDS = 8  # where pages do come: a pager posts some seconds after Alertmanager
PAGES_REMEMBERED_SECONDS = 14 * DAY
GIVE_UP_SECONDS = DAY
UPLOAD_RETRY_SECONDS = 10
NO_LONGER_HERE = "I stopped following your question: this channel is now shared, or no longer listed in my config."


def deliver_incident(runtime: Runtime, incident_id: int) -> float | None:
    now = runtime.clock()
    with reading(runtime.engine) as session:
        incident = session.get(Incident, incident_id, options=[undefer(Incident.chart)])
    if incident is None:
        return None
    try:
        return _deliver(runtime, incident)
    except Deleted as deleted:
        if deleted.times >= lifecycle.UNWANTED_AFTER:
            with writing(runtime.engine) as session:
                lifecycle.stop(session, session.get_one(Incident, incident_id), "", now)
        return now
    except Refused as refused:
        if refused.code in CANNOT_POST and _move_elsewhere(runtime, incident, refused.code):
            return None if incident.asked_by else now
        if incident.closed_at and now > incident.closed_at + GIVE_UP_SECONDS:
            return None
        raise


def announce_unmute(runtime: Runtime, mute_id: int) -> None:
    """For a mute that was made outside any incident."""
    with reading(runtime.engine) as session:
        mute = session.get(Mute, mute_id)
    if mute:
        place(runtime, Spot(f"unmuted {mute_id}", runtime.slack.channel), absorbed_note(mute), can_wait=True)


def _deliver(runtime: Runtime, incident: Incident) -> float | None:
    if not incident.channel and (until := _choose_channel(runtime, incident)):
        return until
    home = (incident.channel, incident.thread_ts)
    spot = Spot(summary_key(incident.id, *home), *home, incident.id)
    similar = similar_incident(runtime, incident)
    with reading(runtime.engine) as session:
        posts = {post.key: post for post in session.scalars(select(Post).filter_by(incident_id=incident.id))}
        render = summary_renderer(session, runtime.config, incident, similar, runtime.clock())
    earlier = posts.get(spot.key)
    if earlier and earlier.deletions >= lifecycle.UNWANTED_AFTER:
        return None
    summary, again_at = _place_summary(runtime, incident, spot, render)
    if not incident.permalink or not earlier or earlier.ts != summary.ts:
        _link(runtime, incident, summary)
    _post_news(runtime, incident, replace(spot, thread_ts=incident.thread_ts or summary.ts))
    try:
        point_to(
            runtime, incident, [post for key, post in posts.items() if key.startswith("summary") and key != spot.key]
        )
    except Later as later:
        return min(later.at, again_at or later.at)
    return again_at


def _choose_channel(runtime: Runtime, incident: Incident) -> float | None:
    """Give it the configured channel, or return the time until which it waits for its page."""
    now = runtime.clock()
    with writing(runtime.engine, durable=False) as session:
        paged = select(StoredPage.id).where(StoredPage.received_at > now - PAGES_REMEMBERED_SECONDS).limit(1)
        until = incident.opened_at + (USUAL_PAGE_WAIT_SECONDS if session.scalar(paged) else PAGE_WAIT_SECONDS)
        if now < until:
            return until
        current = session.get_one(Incident, incident.id)
        current.channel = current.channel or runtime.slack.channel
    incident.channel, incident.thread_ts = current.channel, current.thread_ts
    return None


def _place_summary(
    runtime: Runtime, incident: Incident, spot: Spot, render: Callable[[str], Message]
) -> tuple[Post, float | None]:
    """The words never wait for the chart. Also returns when to try again for a chart that is not shown yet."""
    if incident.chart and not (incident.chart_file or incident.chart_shown):
        place_with_picture(runtime, spot, render, [])
    again_at = _upload_chart(runtime, incident)
    now = runtime.clock()
    worth_trying = now < incident.chart_uploaded_at + PICTURE_SECONDS or not incident.chart_shown
    pictures = [incident.chart_file if worth_trying else "", incident.chart_shown] if incident.chart else []
    post, shown = place_with_picture(runtime, spot, render, pictures)
    if shown != incident.chart_shown:
        amend(runtime.engine, incident, chart_shown=shown)
    if incident.chart_file not in ("", shown) and now < incident.chart_uploaded_at + PICTURE_SECONDS:
        again_at = now + PICTURE_RETRY_SECONDS
    return post, again_at


def _upload_chart(runtime: Runtime, incident: Incident) -> float | None:
    if incident.chart_file or not incident.chart:
        return None
    try:
        incident.chart_file = upload(runtime, incident.chart, "timeline.png")
    except Later as later:
        return later.at
    except (NoAnswer, Refused) as error:
        log.warning("the chart was not uploaded: %s", error, extra={"incident": incident.id})
        worth_retrying = isinstance(error, NoAnswer) and runtime.clock() < incident.chart_drawn_at + UPLOAD_SECONDS
        return runtime.clock() + UPLOAD_RETRY_SECONDS if worth_retrying else None
    incident.chart_uploaded_at = runtime.clock()
    with writing(runtime.engine) as session:
        unchanged = update(Incident).filter_by(id=incident.id, chart=incident.chart)
        session.execute(unchanged.values(chart_file=incident.chart_file, chart_uploaded_at=incident.chart_uploaded_at))
    return None


def _link(runtime: Runtime, incident: Incident, summary: Post) -> None:
    with suppress(Refused):
        reply = call(runtime, "chat.getPermalink", channel=summary.channel, message_ts=summary.ts)
        amend(runtime.engine, incident, permalink=reply.get("permalink", ""))


def _post_news(runtime: Runtime, incident: Incident, thread: Spot) -> None:
    with reading(runtime.engine) as session:
        owed = session.scalars(select(News).filter_by(incident_id=incident.id).order_by(News.id)).all()
    for news in owed:
        place(runtime, replace(thread, key=f"news {news.id}"), Message(news.text, news.blocks))


def _move_elsewhere(runtime: Runtime, incident: Incident, code: str) -> bool:
    """Its channel is archived or closed to the bot. A person's question is not answered where they did not ask it."""
    now = runtime.clock()
    with writing(runtime.engine) as session:
        current = session.get_one(Incident, incident.id)
        if current.asked_by:
            current.state, current.closed_at, current.pull_at = "stopped", now, None
            for interaction in session.scalars(select(Interaction).filter_by(incident_id=incident.id)).all():
                interaction.incident_id = None
                owe(session, interaction, private(NO_LONGER_HERE if code == NOT_ALLOWED else INVITE_ME), now)
            return True
        if (current.channel, current.thread_ts) == (runtime.slack.channel, ""):
            return False
        current.channel, current.thread_ts, current.permalink = runtime.slack.channel, "", ""
        return True
