"""How far back to look, and how finely."""

from dataclasses import dataclass

from bot.errors import InputError
from bot.investigate.request import Request
from detectors.frame import Frame
from detectors.seconds import DAY, HOUR

STEPS = (1, 5, 15, 30, 60, 120, 300, 900, HOUR, 6 * HOUR, DAY)
USUAL_STEP = 30
"""Fine enough to order onsets; few sources have a fresh value more often."""
MAX_COLUMNS = 720
USUAL_HISTORY = 3 * HOUR
"""Before the page: an hour in which to find the onset, and two of baseline."""
LEAST_BASELINE = 60
"""Columns before the page, however coarse a long incident makes the step."""
MAX_LEAD = 6 * HOUR
"""A three-day burn rate would otherwise leave steps too coarse to show any order."""
MAX_RANGE = 400 * DAY
YOUNG_COLUMNS = 48
"""With fewer columns of data than this, a finer step is worth a second pull."""
SLACK = 300
"""Seconds of baseline that may be given up to reuse an earlier pull."""


@dataclass(frozen=True, slots=True)
class Span:
    """What is wanted of every provider; each rounds it to a window that it can serve."""

    start: int
    end: int
    step: int


def span_of(request: Request, lead: int = 0, previous: Frame | None = None) -> Span:
    """The start depends on the page and not on now, so the baseline never slides into the incident.

    `previous` is this incident's last frame.
    """
    if previous and previous.step < USUAL_STEP and request.until - previous.start <= MAX_COLUMNS * previous.step:
        return Span(previous.start, request.until, previous.step)
    search = max(request.lookback or 0, min(lead, MAX_LEAD))
    start = request.at - max(USUAL_HISTORY, 2 * search)
    step = step_across(start, request.until)
    return Span(min(start, request.at - LEAST_BASELINE * step), request.until, step)


def step_across(start: int, end: int, finest: int = USUAL_STEP, columns: int = MAX_COLUMNS) -> int:
    if end - start > MAX_RANGE:
        raise InputError(f"that is more than {MAX_RANGE // DAY} days of data: ask for a shorter time")
    return next(step for step in STEPS if step >= finest and end - start <= columns * step)


def closer_look(first_point: int, span: Span) -> Span | None:
    """A finer span, for a server that is only minutes old."""
    if span.step != USUAL_STEP or span.end - first_point >= YOUNG_COLUMNS * span.step:
        return None
    start = first_point - span.step
    # Half the width is left for the incident to grow into.
    return Span(start, span.end, step_across(start, span.end, finest=1, columns=MAX_COLUMNS // 2))


def covers(frame: Frame, span: Span) -> bool:
    """Whether another page's frame holds this one's baseline."""
    return frame.start - max(SLACK, span.step) <= span.start < frame.end
