"""What every chart shares: its size, colours, time axis and way of writing text."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, tzinfo

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.textpath import text_to_path
from matplotlib.ticker import FuncFormatter, MaxNLocator, MultipleLocator
from PIL import Image

from bot.investigate.terminal import printable
from bot.investigate.units import format_value
from detectors.frame import Floats, Ints
from detectors.seconds import DAY
from detectors.signals import WHOLE

WIDTH, DPI = 5.0, 200
"""Inches, and dots in each: shrunk to a phone's width, 10-point text is still about 11 pixels high."""
INK, FAINT, RULE = "#1d1c1d", "#616061", "#dddddd"
LINE, ALARM, USUAL, EVENT = "#1264a3", "#c8102e", "#dcebf7", "#6b3fa0"
BANDS = {"warning": "#e3f0fa", "minor": "#fff3b8", "major": "#ffd3a1", "critical": "#f7a8a8"}
"""Darker as it gets worse, so that they differ in grey too."""
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
"""Okabe and Ito's, which colour-blind readers can tell apart."""
DASHES = ("-", "--", "-.", ":")
MOST_POINTS = 1000
"""One for each pixel."""
TICK_STEPS = (5, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200)
EDGE = 0.07
"""Of the time axis: a tick nearer its start would have its label cut off."""
LONGEST_TEXT = 200
"""Characters worth measuring: fewer than this fit across."""
OTHER_SCRIPTS = {"Noto Sans CJK JP", "Noto Sans Devanagari", "Noto Sans Thai", "Hiragino Sans"}
"""Fonts that fill in for matplotlib's own, where they are installed."""

matplotlib.rcParams.update(
    {
        "text.parse_math": False,  # a label's dollar signs are text
        "font.family": ["DejaVu Sans", *sorted(OTHER_SCRIPTS.intersection(fontManager.get_font_names()))],
        "font.size": 10,
        "text.color": INK,
        "axes.edgecolor": RULE,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.spines.left": False,
        "grid.color": RULE,
        "grid.linewidth": 0.5,
        "xtick.color": RULE,
        "xtick.labelcolor": FAINT,
        "ytick.labelcolor": FAINT,
        "ytick.left": False,
        "lines.linewidth": 1.5,
        "legend.frameon": False,
    }
)


def new_figure(height: float) -> Figure:
    return Figure(figsize=(WIDTH, height), dpi=DPI)


def add_axes(figure: Figure, left: float, bottom: float, right: float, top: float) -> Axes:
    """Margins are in inches. Fixing them is several times faster than automatic layout."""
    width, height = figure.get_size_inches()
    return figure.add_axes((left / width, bottom / height, 1 - (left + right) / width, 1 - (bottom + top) / height))


def heading(figure: Figure, text: str, tz: tzinfo | None = None, end: int = 0) -> None:
    """The title at the top left, and the date and time zone at the top right."""
    top = 1 - 0.1 / figure.get_figheight()
    figure.text(0.02, top, fit(text, 3.5 if tz else 4.7, 11, bold=True), va="top", weight="bold", size=11)
    if tz:
        figure.text(0.98, top, f"{datetime.fromtimestamp(end, tz):%b %d, %Z}", va="top", ha="right", color=FAINT)


def time_axis(axes: Axes, start: float, end: float, tz: tzinfo) -> None:
    """For x in Unix seconds: at most five ticks, on round local times."""
    span = max(end - start, 1)
    step = next((step for step in TICK_STEPS if span / step < 5), DAY * int(span / DAY / 5 + 1))
    offset = datetime.fromtimestamp(end, tz).utcoffset()
    shift = offset.total_seconds() if offset else 0
    ticks = np.arange(np.ceil((start + EDGE * span + shift) / step) * step - shift, end + 1, step)
    form = "%H:%M:%S" if step < 60 else "%b %d" if step >= DAY else "%a %H:%M" if span > DAY else "%H:%M"
    # The clocks may have changed since an earlier midnight.
    nudge = 7200 if step >= DAY else 0
    axes.set_xticks(ticks, [datetime.fromtimestamp(tick + nudge, tz).strftime(form) for tick in ticks])
    axes.set_xlim(start, start + span)


def value_axis(axes: Axes, unit: str, ticks: int = 5) -> None:
    low, high = axes.dataLim.intervaly
    # Noise fills the picture unless the axis starts at zero. A share near 100% is read by what is missing from it.
    if low >= 0 and high > 0 and not (unit in WHOLE and low > 0.9 * WHOLE[unit]):
        low = 0
        axes.set_ylim(-0.02 * high, 1.06 * high)
    if unit.startswith("bytes") and high > low:
        axes.yaxis.set_major_locator(MultipleLocator(2 ** np.ceil(np.log2((high - low) / ticks))))
    else:
        axes.yaxis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 2.5, 5, 10]))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: format_value(value, unit, digits=3)))
    axes.grid(axis="y")
    axes.set_axisbelow(True)


def drawable(times: Ints, values: Floats) -> tuple[Floats, Floats]:
    """The points to draw: a slow source's are joined up, real gaps stay open, and a long series keeps its extremes."""
    known = np.isfinite(values)
    x, y = times[known].astype(np.float64), values[known]
    if len(x) > 2 * MOST_POINTS:
        starts = np.linspace(0, len(x), MOST_POINTS, endpoint=False).astype(np.int64)
        extremes = np.minimum.reduceat(y, starts), np.maximum.reduceat(y, starts)
        x, y = np.repeat(x[starts], 2), np.column_stack(extremes).ravel()
    intervals = np.diff(x)
    gaps: Ints | list[int] = (
        np.flatnonzero(intervals > 2.5 * np.median(intervals[intervals > 0])) + 1 if len(x) > 2 else []
    )
    return np.insert(x, gaps, np.nan), np.insert(y, gaps, np.nan)


def draw_line(axes: Axes, x: Floats, y: Floats, colour: str, dashes: str = "-") -> None:
    """With a dot for each point that has no neighbour to be joined to."""
    missing = np.pad(np.isnan(y), 1, constant_values=True)
    alone = (missing[:-2] & missing[2:] & ~missing[1:-1]).tolist()
    axes.plot(x, y, color=colour, linestyle=dashes, marker="." * any(alone), markevery=alone, ms=4)


def fit(text: str, inches: float, size: float = 10, bold: bool = False) -> str:
    """Shortened to that width. Names tend to differ at their ends, so the middle goes."""
    whole = fitted = printable(text)
    kept = len(whole)
    while kept > 1 and (width := text_width(fitted[:LONGEST_TEXT], size, bold)) > inches:
        kept = min(kept - 1, int(min(kept, LONGEST_TEXT) * inches / width))
        fitted = f"{whole[: (kept + 1) // 2]}…{whole[len(whole) - kept // 2 :]}"
    return fitted


def text_width(text: str, size: float = 10, bold: bool = False) -> float:
    """In inches."""
    font = FontProperties(size=size, weight="bold" if bold else "normal")
    with _any_script():
        return float(text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]) / 72


@contextmanager
def _any_script() -> Iterator[None]:
    """A character that the font lacks is drawn as a box, which is no cause for a warning."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        yield


def png(figure: Figure) -> bytes:
    canvas = FigureCanvasAgg(figure)
    with _any_script():
        canvas.draw()  # type: ignore[no-untyped-call]
    picture = io.BytesIO()
    pixels = np.asarray(canvas.buffer_rgba())  # type: ignore[no-untyped-call]
    Image.fromarray(pixels).convert("RGB").save(picture, "PNG", compress_level=2)
    return picture.getvalue()


def notice(text: str) -> bytes:
    """Stands in for a chart that has nothing to draw."""
    figure = new_figure(0.8)
    figure.text(0.5, 0.5, text, ha="center", va="center", color=FAINT, size=11)
    return png(figure)
