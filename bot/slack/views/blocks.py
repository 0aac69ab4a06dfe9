"""Block Kit's pieces and limits. Text passed in is mrkdwn: see `bot.slack.escape`."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from bot.slack.escape import one_line

Block = dict[str, Any]

MOST_BLOCKS = 50
LONGEST_TEXT = 3000
LONGEST_CELL = 150
# Slack does not document the size at which it answers `msg_blocks_too_long`. It has been seen at 11,341 characters
# of text and near 13,200 of JSON.
MOST_TEXT = 10_000
MOST_JSON = 13_000

DIVIDER: Block = {"type": "divider"}


@dataclass(frozen=True, slots=True)
class Message:
    text: str
    """The notification, escaped."""
    blocks: list[Block]


def plain(text: str, limit: int = 75) -> Block:
    return {"type": "plain_text", "text": one_line(text, limit) or "…"}


def mrkdwn(text: str) -> Block:
    # Without `verbatim`, Slack turns a bare @here or host name in escaped text into a mention or a link.
    return {"type": "mrkdwn", "text": text or "…", "verbatim": True}


def section(text: str, accessory: Block | None = None) -> Block:
    return {"type": "section", "text": mrkdwn(text)} | ({"accessory": accessory} if accessory else {})


def sections(rows: Iterable[str]) -> list[Block]:
    """The rows, one under another, in as few sections as hold them."""
    texts: list[str] = []
    for row in filter(None, rows):
        if texts and len(texts[-1]) + 1 + len(row) <= LONGEST_TEXT:
            texts[-1] += "\n" + row
        else:
            texts.append(row)
    return [section(text) for text in texts]


def context(*rows: str) -> list[Block]:
    """Small grey print, or nothing when every row is empty."""
    text = "\n".join(filter(None, rows))
    return [{"type": "context", "elements": [mrkdwn(text)]}] if text else []


def table(rows: Sequence[Sequence[str]]) -> list[Block]:
    """Plain text under a row of headings, or nothing. Cells wrap, so that a phone shows every column."""
    if not rows:
        return []
    cells = [[{"type": "raw_text", "text": one_line(cell, LONGEST_CELL) or "…"} for cell in row] for row in rows]
    return [{"type": "table", "rows": cells, "column_settings": [{"is_wrapped": True} for _ in rows[0]]}]


def actions(*elements: Block) -> Block:
    return {"type": "actions", "elements": list(elements)}


def image(file_id: str, description: str) -> list[Block]:
    """An uploaded image, or nothing while there is none."""
    if not re.fullmatch(r"F[A-Z0-9]{8,30}", file_id):
        return []
    return [{"type": "image", "slack_file": {"id": file_id}, "alt_text": one_line(description, 200) or "Chart"}]


def fits(blocks: Sequence[Block]) -> bool:
    lengths = [len(text) for text in _texts(blocks)]
    return (
        len(blocks) <= MOST_BLOCKS
        and max(lengths, default=0) <= LONGEST_TEXT
        and sum(lengths) <= MOST_TEXT
        and len(json.dumps(blocks, ensure_ascii=False, separators=(",", ":"))) <= MOST_JSON
    )


def _texts(part: object) -> Iterator[str]:
    if isinstance(part, dict):
        if isinstance(part.get("text"), str):
            yield part["text"]
        part = list(part.values())
    if isinstance(part, list):
        for child in part:
            yield from _texts(child)
