"""Every task. Functions are named by path, so that the listening process imports none of them."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from bot.config import Config
from detectors.seconds import DAY, HOUR


class Lane(StrEnum):
    """Each lane has its own worker processes, so work in one never waits for work in another."""

    REPLIES = "replies"
    INVESTIGATIONS = "investigations"
    QUESTIONS = "questions"
    BACKGROUND = "background"


@dataclass(frozen=True)
class Task:
    function: str
    """Takes a `Runtime` and its subject's id, and returns when to run again, if ever. It may be run twice."""
    lane: Lane


@dataclass(frozen=True)
class Periodic:
    function: str
    """Takes a `Runtime`. Two runs of it never overlap."""
    every: Callable[[Config], int | None]
    """Seconds between runs; None switches it off."""
    on_every_replica: bool = False


TASKS = {
    "group": Task("bot.incidents.grouping:group_alerts", Lane.REPLIES),
    "investigate": Task("bot.incidents.update:update_incident", Lane.INVESTIGATIONS),
    "deliver": Task("bot.slack.delivery:deliver_incident", Lane.REPLIES),
    "announce_unmute": Task("bot.slack.delivery:announce_unmute", Lane.REPLIES),
    "answer": Task("bot.slack.answer:answer", Lane.REPLIES),
    "look_up": Task("bot.slack.answer:look_up", Lane.QUESTIONS),
}

PERIODIC = {
    "catalogue": Periodic("bot.tasks.upkeep:refresh_catalogues", lambda _: 300, on_every_replica=True),
    "compile": Periodic("bot.watch.health:compile_detectors", lambda _: DAY, on_every_replica=True),
    "retrain": Periodic("bot.learning.retrain:retrain_due", lambda _: 600),
    "prune": Periodic("bot.tasks.upkeep:prune", lambda _: HOUR),
    "watch": Periodic("bot.watch.tick:tick", lambda config: config.watch.every if config.watch.active else None),
}


def lane_of(name: str) -> Lane:
    return TASKS[name].lane if name in TASKS else Lane.BACKGROUND
