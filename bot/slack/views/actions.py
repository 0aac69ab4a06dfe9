"""The bot's buttons and menus, and how to read a click on one."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from bot.errors import InputError
from bot.slack.escape import one_line
from bot.slack.views.blocks import Block, plain
from detectors.seconds import DAY, HOUR

LONGEST_VALUE = 150
"""Slack's limit for a menu option."""


class Action(StrEnum):
    ACKNOWLEDGE = "acknowledge"
    MUTE_HOUR = "mute_hour"
    MUTE_DAY = "mute_day"
    MUTE_UNTIL_RETRAINED = "mute_until_retrained"
    UNMUTE = "unmute"
    REAL = "real"
    NOISE = "noise"
    UNLABEL = "unlabel"
    REFRESH = "refresh"
    SERVICE_MAP = "service_map"
    SHOW_ALL = "show_all"
    SHOW_FEWER = "show_fewer"
    CAUSE = "cause"
    STOP = "stop"
    SEPARATE = "separate"


MUTE_SECONDS = {Action.MUTE_HOUR: HOUR, Action.MUTE_DAY: DAY, Action.MUTE_UNTIL_RETRAINED: None}


@dataclass(frozen=True, slots=True)
class Click:
    action: Action
    incident: int
    """0 in a list of mutes, which belongs to no incident."""
    subject: str = ""
    """The line's id; for `UNMUTE`, the mute's; for `SEPARATE`, the alert's."""

    @property
    def value(self) -> str:
        return one_line(f"{self.action} {self.incident} {self.subject}", LONGEST_VALUE)


def read_click(action: Mapping[str, Any]) -> Click:
    """What one entry of a `block_actions` payload's `actions` asks for."""
    value = (action.get("selected_option") or action).get("value") or ""
    try:
        name, incident, *subject = value.split(" ", 2)
        return Click(Action(name), int(incident), *subject)
    except ValueError:
        raise InputError("I do not know that button.") from None


def button(label: str, click: Click) -> Block:
    return {"type": "button", "action_id": click.action.value, "text": plain(label), "value": click.value}


def menu(label: str, choices: Mapping[str, Click]) -> Block:
    options = [{"text": plain(text), "value": click.value} for text, click in choices.items()]
    return {"type": "static_select", "action_id": "menu", "placeholder": plain(label), "options": options}
