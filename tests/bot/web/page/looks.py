"""What a page in the browser shows."""

import numpy as np


def in_view(page):
    return np.array([float(page.get_attribute("#range", f"data-{edge}")) for edge in ("start", "end")])


def pictures(page, canvases="canvas"):
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    return tuple(page.eval_on_selector_all(canvases, "all => all.map(canvas => canvas.toDataURL())"))
