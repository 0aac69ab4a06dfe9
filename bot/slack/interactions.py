"""Recording what a person asked, and the reply that they are owed."""

from collections.abc import Sequence

from sqlalchemy import Engine, select
from sqlalchemy.orm import Session

from bot.slack.views import replies
from bot.slack.views.blocks import Message
from bot.store.database import writing
from bot.store.pending import request
from bot.store.slack import Asked, Interaction, Reply

INVITE_ME = "I cannot post here. Invite me to this channel with /invite @whatchanged, or ask in a channel that I am in."
NO_REPLY = Reply()


def record(engine: Engine, key: str, asked: Asked, now: float, refusal: str = "") -> None:
    with writing(engine) as session:
        if not session.scalar(select(Interaction.id).filter_by(key=key)):
            interaction = Interaction(
                key=key, received_at=now, asked=asked, reply=private(refusal) if refusal else None
            )
            session.add(interaction)
            session.flush()
            request(session, "answer", interaction.id, now)


def owe(session: Session, interaction: Interaction, reply: Reply, now: float) -> None:
    session.get_one(Interaction, interaction.id).reply = reply
    request(session, "answer", interaction.id, now)


def private(message: Message | str) -> Reply:
    shown = replies.notice(message) if isinstance(message, str) else message
    return Reply(text=shown.text, blocks=shown.blocks)


def public(
    title: str, rows: Sequence[str] = (), picture: bytes | None = None, cells: Sequence[Sequence[str]] = ()
) -> Reply:
    message = replies.answer(title, rows, cells)
    return Reply(text=message.text, blocks=message.blocks, public=True, picture=picture or b"")
