"""Text from outside, made safe for mrkdwn. Everything here returns mrkdwn."""

import html
import re
from datetime import UTC, datetime
from urllib.parse import quote

from bot.investigate.units import format_clock
from detectors.seconds import HOUR

LONGEST_URL = 2900
"""A section holds 3,000 characters, and a link needs room for its label."""
OWN_URL = 600
"""Ample for a permalink or a signed link, and two such leave the footer room."""
HALF_A_DAY = 12 * HOUR
JOINERS = "\u200c\u200d"  # invisible, but part of Persian words and of emoji

# mrkdwn has no escape for its marks, so those that could open a style become look-alikes. An underscore inside a
# word opens nothing, which keeps metric names as they are.
STYLE_MARK = re.compile(r"[*`]|(?<!\w)[_~](?=\S)")
LOOK_ALIKES = {
    "*": "\N{ASTERISK OPERATOR}",
    "`": "\N{MODIFIER LETTER GRAVE ACCENT}",
    "_": "\N{MODIFIER LETTER LOW MACRON}",
    "~": "\N{TILDE OPERATOR}",
}


def one_line(text: str, limit: int) -> str:
    """Plain text of at most `limit` characters, with no line breaks or control characters."""
    text = "".join(each for each in " ".join(text.split())[: limit + 1] if each.isprintable() or each in JOINERS)
    return text if len(text) <= limit else text[: limit - 1] + "…"


def escape(text: str, limit: int = 500) -> str:
    """At most `limit` characters that show as `text` and can neither mention, link nor style."""
    unstyled = STYLE_MARK.sub(lambda mark: LOOK_ALIKES[mark[0]], one_line(text, limit))
    escaped = html.escape(unstyled, quote=False)
    return escaped if len(escaped) <= limit else re.sub(r"&\w*$", "", escaped[: limit - 1]) + "…"


def link(url: str, label: str, limit: int = LONGEST_URL) -> str:
    """`label`, already mrkdwn, as a link. One relative or overlong URL would sink the message, so it is dropped."""
    target = html.escape(quote(url, safe="%/:?#[]@!$&'()+,;=", errors="replace"), quote=False)
    usable = re.match(r"https?://[\w\[]", url) and len(target) <= limit
    return f"<{target}|{label}>" if usable and label else label


def person(user: str) -> str:
    return f"<@{user}>" if re.fullmatch(r"[UW][A-Z0-9]{1,20}", user) else escape(user, 40) or "someone"


def clock(time: int, now: int | None = None, seconds: bool = False) -> str:
    """A time in the reader's zone, with its day when it is far from `now`."""
    dated = now is not None and abs(time - now) > HALF_A_DAY
    tokens = ("{date_short_pretty} " if dated else "") + ("{time_secs}" if seconds else "{time}")
    return f"<!date^{int(time)}^{tokens}|{format_clock(time, UTC, now, seconds)} UTC>"


def day(time: int) -> str:
    return f"<!date^{int(time)}^{{date_short}}|{datetime.fromtimestamp(time, UTC):%b %d, %Y}>"
