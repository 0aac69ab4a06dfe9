"""Health scores over time, on their four bands."""

from collections.abc import Mapping
from datetime import tzinfo

import numpy as np
from matplotlib.axes import Axes

from bot.investigate.charts import style
from bot.investigate.charts.graph import KEY_ROW, draw_named
from detectors.frame import Floats, Ints
from detectors.streaming.scores import BAND_WIDTH, BANDS

PANEL = 2.2


def health_chart(times: Ints, scores: Mapping[str, Floats], tz: tzinfo) -> bytes:
    """When there are too many components, those that got worst are drawn."""
    known = {name: values[np.isfinite(values)] for name, values in scores.items() if np.isfinite(values).any()}
    if not known:
        return style.notice("No health scores yet.")
    worst = sorted(known, key=lambda name: -(known[name].max() + known[name][-1]))[: len(style.PALETTE)]
    below = 0.45 + KEY_ROW * len(worst)
    figure = style.new_figure(0.5 + PANEL + below)
    title = "Health score" if len(worst) == len(known) else f"Health: worst {len(worst)} of {len(known):,}"
    style.heading(figure, title, tz, int(times[-1]))
    axes = style.add_axes(figure, 0.75, below, 0.4, 0.5)
    draw_named(axes, times, {f"{name}: {known[name][-1]:.0f}": scores[name] for name in worst}, tz)
    draw_bands(axes)
    return style.png(figure)


def draw_bands(axes: Axes) -> None:
    """The vertical axis of a score."""
    for number, band in enumerate(BANDS):
        axes.axhspan(number * BAND_WIDTH, (number + 1) * BAND_WIDTH, color=style.BANDS[band], alpha=0.6, lw=0, zorder=0)
    axes.set_yticks((np.arange(len(BANDS)) + 0.5) * BAND_WIDTH, BANDS)
    axes.set_ylim(-1, 101)
