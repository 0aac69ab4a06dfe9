"""The tasks that answer a person. What needs a provider or a chart goes to another lane, so a click never waits."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from bot.errors import WhatchangedError, unforeseen
from bot.slack import clicks, feedback, orders, questions
from bot.slack.access import showing_refusal
from bot.slack.calls import Later, NoAnswer, Refused
from bot.slack.commands import Command, Event, Help, Investigate, Mute, Mutes, Unmute, parse
from bot.slack.interactions import INVITE_ME, owe, private
from bot.slack.posts import CANNOT_POST
from bot.slack.replying import send_reply
from bot.slack.views.actions import Action, Click, read_click
from bot.slack.views.replies import usage
from bot.store import pending
from bot.store.database import reading, writing
from bot.store.slack import Asked, Interaction, Reply
from bot.tasks.runtime import Runtime

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 1800  # as long as a response URL lives
SLACK_RETRY_SECONDS = 15  # time for an export that was sent but never confirmed to appear

Effect = Callable[[Session, float], Reply | None]
"""Runs in a write transaction, at the time given."""


def answer(runtime: Runtime, interaction_id: int) -> None:
    if (interaction := _unexpired(runtime, interaction_id)) and interaction.reply is None:
        _act_or_explain(runtime, interaction, _prepare)
    if interaction := _unexpired(runtime, interaction_id):
        send_reply(runtime, interaction)


def look_up(runtime: Runtime, interaction_id: int) -> None:
    if (interaction := _unexpired(runtime, interaction_id)) and interaction.reply is None:
        try:
            _act_or_explain(runtime, interaction, _prepare_slowly)
        except NoAnswer as error:
            # As a failure, it would count towards giving the question up.
            log.warning("%s", error, extra={"interaction": interaction.id})
            raise Later(runtime.clock() + SLACK_RETRY_SECONDS) from None


def _unexpired(runtime: Runtime, interaction_id: int) -> Interaction | None:
    with reading(runtime.engine) as session:
        interaction = session.get(Interaction, interaction_id)
    return interaction if interaction and runtime.clock() < interaction.received_at + PATIENCE_SECONDS else None


def _act_or_explain(
    runtime: Runtime, interaction: Interaction, prepare: Callable[[Runtime, Interaction], Effect]
) -> None:
    """The effect and its reply are stored together, so a retry repeats neither."""
    try:
        _apply(runtime, interaction, prepare(runtime, interaction))
        return
    except (Later, NoAnswer, OperationalError):
        raise
    except Refused as refused:
        problem = INVITE_ME if refused.code in CANNOT_POST else str(refused)
    except WhatchangedError as error:
        problem = str(error)
    except Exception as error:
        log.exception("could not answer", extra={"interaction": interaction.id})
        problem = f"That failed with {unforeseen(error)}"
    _apply(runtime, interaction, lambda session, now: private(problem))


def _apply(runtime: Runtime, interaction: Interaction, effect: Effect) -> None:
    with writing(runtime.engine) as session:
        now = runtime.clock()
        if reply := effect(session, now):
            owe(session, interaction, reply, now)


def _prepare(runtime: Runtime, interaction: Interaction) -> Effect:
    asked, config = interaction.asked, runtime.config
    wanted = _wanted(runtime, interaction)
    if isinstance(wanted, Click):
        clicks.check_place(runtime.engine, wanted, asked.channel, asked.message_ts)
    match wanted:
        case Click() if wanted.action in feedback.LABEL_ACTIONS:
            return partial(feedback.label, config, wanted, asked.user)
        case Click() if wanted.action != Action.SERVICE_MAP:
            return partial(clicks.apply, config, wanted, asked.user)
        case Investigate(component=""):
            _check_channel(runtime, asked)
            return partial(orders.investigate, interaction, wanted)
        case Unmute():
            return partial(orders.unmute, config, wanted)
        case Mutes():
            return partial(orders.list_mutes, config, wanted)
        case Help():
            return lambda session, now: private(usage())
    return lambda session, now: pending.request(session, "look_up", interaction.id, now)


def _prepare_slowly(runtime: Runtime, interaction: Interaction) -> Effect:
    if pending.keeps_dying(runtime.engine, "look_up", interaction.id):
        raise WhatchangedError("I tried that several times and could not finish. The bot's log says why.")
    asked, wanted = interaction.asked, _wanted(runtime, interaction)
    if isinstance(wanted, Mute):
        return partial(orders.mute, questions.find_mute(runtime, asked, wanted), wanted.seconds)
    if isinstance(wanted, Event):
        return partial(orders.add_event, asked, wanted, questions.doubt_of_event(runtime.config, wanted))
    _check_channel(runtime, asked)
    if isinstance(wanted, Investigate):
        component = questions.known_component(runtime.config, wanted.component, wanted.resembles)
        return partial(orders.investigate, interaction, replace(wanted, component=component))
    reply = questions.answer(runtime, interaction, wanted)
    return lambda session, now: reply


def _wanted(runtime: Runtime, interaction: Interaction) -> Command | Click:
    asked = interaction.asked
    if asked.kind == "click":
        return read_click({"value": asked.text})
    if asked.kind == "shortcut":
        return Investigate(at=int(float(asked.message_ts)))
    return parse(asked.text, int(interaction.received_at), runtime.config.timezone)


def _check_channel(runtime: Runtime, asked: Asked) -> None:
    if refusal := showing_refusal(runtime, asked):
        raise WhatchangedError(refusal)
