"""A scanned file as a picture: its series with each alarm marked, above the score."""

from zoneinfo import ZoneInfo

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from bot.investigate.charts import style
from bot.investigate.charts.health import draw_bands
from bot.watch.scan import Scan

MOST_SERIES = 3
PANEL, GAP, ABOVE, BELOW = 1.3, 0.35, 0.35, 0.65
LEFT, RIGHT = 0.75, 0.4
"""Inches."""
MARKERS = {"o": "sudden", "X": "over many buckets"}
THIN = 0.6


def scan_chart(scan: Scan, title: str, zone: ZoneInfo) -> bytes:
    """Of several series, those that did most to raise alarms are drawn."""
    times, readings = scan.readings.times, scan.readings
    blame = readings.contribution[:, scan.starts].sum(axis=1) + np.isfinite(readings.actual).any(axis=1)
    rows = np.argsort(-blame, kind="stable")[:MOST_SERIES].tolist()
    count = len(rows) + 1
    figure = style.new_figure(ABOVE + count * (PANEL + GAP) + BELOW)
    style.heading(figure, title, zone, int(times[-1]))
    panels = [
        style.add_axes(figure, LEFT, BELOW + (count - 1 - n) * (PANEL + GAP), RIGHT, ABOVE + GAP + n * (PANEL + GAP))
        for n in range(count)
    ]
    for axes, row in zip(panels, rows, strict=False):
        _draw_series(axes, scan, row)
        axes.set(xticks=[], xlim=(times[0], max(times[-1], times[0] + 1)))
    _draw_score(panels[-1], scan)
    style.time_axis(panels[-1], times[0], times[-1], zone)
    keys = [Line2D([], [], color=style.ALARM, marker=marker, ls="", ms=5) for marker in MARKERS]
    figure.legend(keys, [f"alarm, {text}" for text in MARKERS.values()], loc="lower center", ncols=2)
    return style.png(figure)


def _draw_series(axes: Axes, scan: Scan, row: int) -> None:
    readings, series, starts = scan.readings, scan.series[row], scan.starts
    if len(scan.series) > 1:  # Mark only the alarms in which it had more than its share.
        starts = starts[readings.contribution[row, starts] >= 1 / len(scan.series)]
    style.draw_line(axes, *style.drawable(readings.times, readings.actual[row]), style.LINE)
    axes.lines[0].set_linewidth(THIN)
    over_many = readings.impact[row, starts] > 0
    for marker, columns in zip(MARKERS, (starts[~over_many], starts[over_many]), strict=True):
        axes.plot(readings.times[columns], readings.actual[row, columns], marker, color=style.ALARM, ms=4, mew=0)
    axes.set_title(style.fit(series.key, style.WIDTH - LEFT - RIGHT), loc="left", size=10)
    style.value_axis(axes, series.unit, ticks=3)


def _draw_score(axes: Axes, scan: Scan) -> None:
    axes.plot(*style.drawable(scan.readings.times, scan.score), color=style.INK, linewidth=THIN)
    draw_bands(axes)
    axes.set_title("Score" if len(scan.series) == 1 else f"Health of {len(scan.series):,} series", loc="left", size=10)
