"""Work that is owed. It is written in the transaction that causes it, so no crash can come between the two."""

from collections.abc import Callable

from sqlalchemy import Engine, event, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from bot.store.base import Base
from bot.store.database import reading, writing

LONGEST_RETRY_SECONDS = 30
MOST_ATTEMPTS = 3
REQUESTED = "requested"


class Pending(Base):
    __tablename__ = "pending"

    task: Mapped[str] = mapped_column(primary_key=True)
    subject: Mapped[int] = mapped_column(primary_key=True)
    due_at: Mapped[float] = mapped_column(index=True)
    requested_at: Mapped[float | None]
    """The earliest time asked for since the task last began, so that a request made while it runs is not lost."""
    attempts: Mapped[int] = mapped_column(default=0)
    """Runs that began since one last ended well."""


def request(session: Session, task: str, subject: int, at: float) -> None:
    """Have `task` run for `subject` at `at`, or sooner if it is already due sooner."""
    session.info[REQUESTED] = True
    pending = session.get(Pending, (task, subject))
    if pending is None:
        session.add(Pending(task=task, subject=subject, due_at=at, requested_at=at))
    else:
        pending.due_at = min(at, pending.due_at)
        pending.requested_at = min(at, pending.requested_at or at)


def on_request(tell: Callable[[], None]) -> None:
    """From now on, call `tell` whenever this process has committed a request."""

    @event.listens_for(Session, "after_commit")
    def committed(session: Session) -> None:
        if session.info.pop(REQUESTED, False):
            tell()


def due(engine: Engine, now: float) -> list[tuple[str, int]]:
    """Each task and subject whose time has come, the longest waiting first."""
    with reading(engine) as session:
        rows = session.execute(
            select(Pending.task, Pending.subject).where(Pending.due_at <= now).order_by(Pending.due_at)
        )
        return [(task, subject) for task, subject in rows]


def begin(engine: Engine, task: str, subject: int, now: float) -> bool:
    """Whether the task is still due. Its retry is booked now, since a run that is killed can book nothing."""
    with writing(engine, durable=False) as session:
        pending = session.get(Pending, (task, subject))
        if pending is None or pending.due_at > now:
            return False
        pending.attempts += 1
        pending.due_at = now + min(2**pending.attempts, LONGEST_RETRY_SECONDS)
        pending.requested_at = None
        return True


def finish(engine: Engine, task: str, subject: int, again_at: float | None) -> None:
    with writing(engine, durable=False) as session:
        if pending := session.get(Pending, (task, subject)):
            wanted = [at for at in (again_at, pending.requested_at) if at is not None]
            if wanted:
                pending.due_at, pending.attempts = min(wanted), 0
            else:
                session.delete(pending)


def keeps_dying(engine: Engine, task: str, subject: int) -> bool:
    """Whether the running task should report that, instead of taking down one more worker."""
    with reading(engine) as session:
        attempts = session.scalar(select(Pending.attempts).filter_by(task=task, subject=subject))
    return (attempts or 0) > MOST_ATTEMPTS
