from datetime import UTC

import httpx
import numpy as np
import pytest
from playwright.sync_api import expect

from bot.files.table import read_table
from bot.web.page.file_sheet import FileSheet
from bot.web.page.local import local_app
from detectors.learning.watched import windows
from tests.bot.web.page.looks import in_view, pictures
from tests.detectors.learning.generated import calm

TIMES, VALUES = calm(31, step=60)
MARGINS = 54, 6


@pytest.fixture
def link(tmp_path, serve):
    path = tmp_path / "month.csv"
    np.savetxt(path, np.c_[TIMES, VALUES, -VALUES], fmt="%.12g", delimiter=",", header="time,load,other", comments="")
    return serve(local_app(FileSheet(path, UTC), "secret")) + "/label/secret/"


def drag(page, *shares, canvas="#chart"):
    """Between these shares of the plot's width. Returns the times there."""
    box, (start, end) = page.locator(canvas).bounding_box(), in_view(page)
    for share, press in zip(shares, (page.mouse.down, page.mouse.up), strict=True):
        page.mouse.move(box["x"] + MARGINS[0] + share * (box["width"] - sum(MARGINS)), box["y"] + 20)
        press()
    return sorted(start + share * (end - start) for share in shares)


def saved(tmp_path, mark):
    table = read_table(tmp_path / "month.labelled.csv")
    starts, stops = windows(table.labels == mark)
    return np.c_[table.times[starts], table.times[stops - 1]]


def test_dragging_labels_unlabels_and_is_undone(link, visit, tmp_path):
    page = visit(link)
    status = page.locator("#status")
    window = drag(page, 0.6, 0.4)
    expect(status).to_contain_text("1 anomaly, 0% marked normal")
    np.testing.assert_allclose(saved(tmp_path, 1), [window], atol=300, rtol=0)

    middle = drag(page, 0.45, 0.5)
    expect(status).to_contain_text("2 anomalies")
    np.testing.assert_allclose(saved(tmp_path, 0), [middle], atol=300, rtol=0)
    page.keyboard.press("z")
    expect(status).to_contain_text("1 anomaly, 0%")

    page.keyboard.press("0")
    page.keyboard.press("n")
    expect(status).to_contain_text("1 anomaly, 99%")
    assert not np.isnan(read_table(tmp_path / "month.labelled.csv").labels).any()
    page.reload()
    expect(status).to_contain_text("1 anomaly, 99%")


def test_keys_and_the_overview_pan_and_zoom(link, visit):
    page = visit(link)
    start, end = in_view(page)
    page.keyboard.press("ArrowLeft")
    assert in_view(page) == pytest.approx(np.array([start, end]) - (end - start) / 4, abs=1)
    page.keyboard.press("ArrowUp")
    assert np.ptp(in_view(page)) == pytest.approx((end - start) / 2)
    anomaly, _ = drag(page, 0.1, 0.2)
    expect(page.locator("#status")).to_contain_text("1 anomaly")
    drag(page, 0, 0.1, canvas="#overview")
    assert in_view(page) == pytest.approx([TIMES[0], TIMES[len(TIMES) // 10]], abs=3000)
    page.keyboard.press("k")
    assert in_view(page).mean() == pytest.approx(anomaly, abs=300)


def test_yesterday_and_last_week_are_behind_the_curve_of_the_chosen_series(link, visit):
    page = visit(link)
    seen = [pictures(page, "#chart")]
    for box in ("Yesterday", "Last week"):
        page.get_by_label(box).uncheck()
        seen.append(pictures(page, "#chart"))
    with page.expect_response("**/data?series=1"):
        page.select_option("#series", "other")
    expect(page.locator("#series")).not_to_be_focused()
    assert len({*seen, pictures(page, "#chart")}) == 4


def test_a_month_of_minutes_is_drawn_by_the_pixel(link, visit):
    page = visit(link)
    pictures(page, "#chart")
    page.evaluate("""() => {
        const lineTo = CanvasRenderingContext2D.prototype.lineTo;
        window.segments = 0;
        CanvasRenderingContext2D.prototype.lineTo = function (x, y) { segments++; lineTo.call(this, x, y); };
    }""")
    page.keyboard.press("0")
    pictures(page, "#chart")
    # Four curves: today, yesterday, last week and the overview.
    assert 1000 < page.evaluate("segments") < 4 * len(TIMES) / 10


def test_a_label_that_was_not_saved_is_not_shown(link, visit, tmp_path):
    page = visit(link)
    (tmp_path / "month.labelled.csv").write_text("someone else's")
    drag(page, 0.4, 0.6)
    expect(page.locator("#problem")).to_contain_text("Something else has changed month.labelled.csv")
    expect(page.locator("#status")).to_contain_text("0 anomalies")
    assert (tmp_path / "month.labelled.csv").read_text() == "someone else's"


def test_bad_requests_change_nothing(link, tmp_path):
    stroke = {"mark": "real", "start": 0, "end": 2 * 10**9}
    assert httpx.post(link.replace("secret", "guess") + "labels", json=stroke).status_code == 403
    assert httpx.get(link.replace("secret", "guess") + "data").status_code == 403
    assert httpx.post(link + "labels", json=stroke | {"mark": "odd"}).status_code == 400
    assert httpx.post(link + "labels", content=b"{").status_code == 400
    assert httpx.post(link + "labels", content=b" " * 5000).status_code == 413
    assert httpx.get(link + "data?series=7").status_code == 400
    assert not (tmp_path / "month.labelled.csv").exists()
