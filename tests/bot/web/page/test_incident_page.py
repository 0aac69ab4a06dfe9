import re
from dataclasses import replace

import httpx
import pytest
from playwright.sync_api import expect
from starlette.applications import Starlette

from bot.store.labels import Label
from bot.web.page.links import incident_url
from bot.web.page.routes import page_routes
from detectors.case import ChangeEvent
from detectors.seconds import DAY
from tests.bot.web.page.looks import in_view, pictures
from tests.fakes.slack import CHANNEL, USER, text_of

PUBLIC = "https://bot.example.com"
MARKUP = "<img src=x onerror=alert(1)>"
PHONE = {"viewport": {"width": 375, "height": 700}, "has_touch": True, "is_mobile": True}


@pytest.fixture
def link(bot, serve, monkeypatch):
    """The summary's link, on loopback."""
    bot.configure(http={"public_url": PUBLIC})

    def pull(*arguments):
        snapshot = bot.world.pull(*arguments)
        deploy = ChangeEvent(int(bot.now) - 360, "payments", f"deployed {MARKUP}")
        return replace(snapshot, case=replace(snapshot.case, events=[deploy]))

    monkeypatch.setattr("bot.incidents.update.pull", pull)
    _, summary = bot.paged()
    return serve(Starlette(routes=page_routes(bot.runtime))) + path_in(summary)


def path_in(summary):
    return re.search(rf"<{PUBLIC}(/incident/[^|]+)\|Incident page>", text_of(summary))[1]


def test_every_finding_has_a_chart_and_they_zoom_together(link, visit):
    page = visit(link)
    expect(page.locator("h1")).to_contain_text("Look first at payments")
    expect(page.locator("figure strong")).to_have_text(["payments", "checkout"])
    expect(page.locator("p.event")).to_contain_text(MARKUP)
    assert page.locator("img").count() == 0

    (start, end), before = in_view(page), pictures(page)
    box = page.locator("canvas").first.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 50)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"], box["y"] + 50)
    page.mouse.up()
    page.mouse.move(0, 0)
    assert in_view(page) == pytest.approx([(start + end) / 2, end], abs=(end - start) / 20)
    assert all(now != then for now, then in zip(pictures(page), before, strict=True))
    page.keyboard.press("0")
    assert in_view(page)[0] < start


def test_a_paged_signal_that_did_not_change_has_no_onset(bot, serve, visit):
    bot.configure(http={"public_url": PUBLIC})
    bot.fault("payments")
    bot.webhook()
    bot.run(10)
    page = visit(serve(Starlette(routes=page_routes(bot.runtime))) + path_in(bot.slack.messages()[0]))
    calm = page.locator("figure", has_text="checkout")
    expect(calm).to_contain_text("no change")
    expect(calm.locator("time")).to_be_hidden()
    expect(page.locator("figure", has_text="payments").locator("time")).to_be_visible()


def test_it_fits_a_phone_and_leads_to_the_labelling_tool(bot, link, visit):
    page = visit(link, **PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    page.get_by_text("Label this signal").first.tap()
    expect(page.locator("h1")).to_contain_text("payments")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    page.get_by_text("Rest of this view is normal").tap()
    expect(page.locator("#status")).to_contain_text("100% marked normal")
    assert [(label.mark, label.author) for label in bot.all(Label)] == [("normal", "the page of incident 1")]


def test_an_expired_link_says_how_to_get_another(bot, link, visit):
    tool = httpx.URL(link).join(httpx.get(link + "data").json()["findings"][0]["tool"])
    bot.now += 6.9 * DAY
    assert httpx.get(link).status_code == 200
    bot.now += 1.2 * DAY
    expect(visit(link).locator("#problem")).to_contain_text("expired. Press Refresh")
    assert httpx.post(f"{tool}labels", json={"mark": "undo"}).status_code == 403


def test_a_link_opens_its_own_incident_or_signal_and_nothing_else(bot, link):
    base, token = link.rstrip("/").split("/incident/")
    signal = httpx.get(link + "data").json()["findings"][0]["tool"].split("/")[-2]
    other = incident_url(bot.config, 2, int(bot.now), bot.now).split("/")[-2]
    spliced = other.rpartition(".")[0] + "." + token.rpartition(".")[2]
    for path in (f"incident/{spliced}", f"incident/{signal}", f"signal/{token}", "incident/1", "incident/%C3%A9.x"):
        for part in ("", "data"):
            reply = httpx.get(f"{base}/{path}/{part}")
            assert (reply.status_code, "payments" in reply.text) == (403, False)
    assert httpx.get(f"{base}/incident/{other}/data").status_code == 404
    assert httpx.get(link).headers["referrer-policy"] == "no-referrer"


@pytest.mark.parametrize("restriction", [{"allowed_users": [USER]}, {"shared_channels": [CHANNEL]}])
def test_where_not_every_reader_may_click_the_page_is_read_only(bot, link, serve, restriction):
    bot.configure(slack=restriction, http={"public_url": PUBLIC})
    address = serve(Starlette(routes=page_routes(bot.runtime)))
    findings = httpx.get(f"{address}{httpx.URL(link).path}data").json()["findings"]
    assert [("curve" in finding, "tool" in finding) for finding in findings] == [(True, False)] * 2


def test_without_a_public_url_nothing_is_served(bot):
    assert page_routes(bot.runtime) == []
