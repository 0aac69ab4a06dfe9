"""The labelling tool's endpoints, the same for a file and for a signal."""

from collections.abc import Callable, Sequence
from typing import Annotated, Literal, Protocol

import msgspec
import numpy as np
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from bot.errors import InputError, WhatchangedError
from bot.store.labels import Mark
from bot.web.page.curves import Curve
from bot.web.page.links import BadLinkError
from bot.web.page.responses import data, document, problem
from detectors.frame import Floats, Ints
from detectors.learning.outcome import LEAST_ANOMALIES
from detectors.learning.watched import windows

LARGEST_BODY = 1024
Time = Annotated[int, msgspec.Meta(ge=0, le=10**11)]


class Stroke(msgspec.Struct, frozen=True):
    mark: Literal["real", "normal", "unknown", "rest", "undo"]
    """`rest` marks as normal whatever has no label yet."""
    start: Time = 0
    end: Time = 0


class Sheet(Protocol):
    """Something to label."""

    title: str
    names: Sequence[str]
    """Of its series, which share the labels."""
    note: str
    """Where labels go, and anything that is missing."""

    def curve(self, series: int) -> Curve: ...

    def marks(self) -> tuple[Ints, Floats]:
        """The times that can be labelled, and 1, 0 or NaN for each."""

    def paint(self, spans: Sequence[tuple[int, int]], mark: Mark) -> None:
        """Spans hold their first and last time. They are saved on return, and undone together."""

    def undo(self) -> None: ...


def tool_routes(path: str, open_sheet: Callable[[str], Sheet]) -> list[Route]:
    """Under `path`/<token>/. `open_sheet` is given the token, and raises `BadLinkError`."""

    def answer(request: Request, act: Callable[[Sheet], object]) -> Response:
        try:
            return data(act(open_sheet(request.path_params["token"])))
        except BadLinkError as error:
            return problem(error, 403)
        except (WhatchangedError, msgspec.DecodeError) as error:
            return problem(error, 400)

    def page(request: Request) -> Response:
        return document("label.html", answer(request, lambda _: None).status_code)

    def contents(request: Request) -> Response:
        return answer(request, lambda sheet: _contents(sheet, request.query_params.get("series", "0")))

    async def stroke(request: Request) -> Response:
        body = await request.body()
        return await run_in_threadpool(
            answer, request, lambda sheet: _apply(sheet, msgspec.json.decode(body, type=Stroke))
        )

    return [
        Route(path + "/{token}/", page),
        Route(path + "/{token}/data", contents),
        Route(path + "/{token}/labels", stroke, methods=["POST"], max_body_size=LARGEST_BODY),
    ]


def _contents(sheet: Sheet, series: str) -> dict[str, object]:
    if series not in map(str, range(len(sheet.names))):
        raise InputError("There is no such series.")
    curve = sheet.curve(int(series))
    return {"title": sheet.title, "names": sheet.names, "curve": curve, "note": sheet.note, **_labels(sheet)}


def _apply(sheet: Sheet, stroke: Stroke) -> dict[str, object]:
    if stroke.mark == "undo":
        sheet.undo()
        return _labels(sheet)
    times, marks = sheet.marks()
    inside = (times >= stroke.start) & (times <= stroke.end)
    if stroke.mark == "rest":
        inside &= np.isnan(marks)
    if spans := _spans(times, *windows(inside)):
        sheet.paint(spans, "normal" if stroke.mark == "rest" else stroke.mark)
    return _labels(sheet)


def _labels(sheet: Sheet) -> dict[str, object]:
    times, marks = sheet.marks()
    real, normal = (_spans(times, *windows(marks == mark)) for mark in (1, 0))
    return {"real": real, "normal": normal, "needed": LEAST_ANOMALIES}


def _spans(times: Ints, starts: Ints, stops: Ints) -> list[tuple[int, int]]:
    return list(zip(times[starts].tolist(), times[stops - 1].tolist(), strict=True))
