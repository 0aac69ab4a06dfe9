from contextlib import ExitStack

import pytest

from tests.servers.process import program
from tests.servers.web import served

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture
def serve():
    """Serves an app on loopback until the test ends, and returns its address."""
    with ExitStack() as stack:
        yield lambda app: stack.enter_context(served(app))


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    path = program("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=QUIET)
        yield browser
        browser.close()


@pytest.fixture
def visit(chromium):
    """Opens a page. No script may fail, and nothing may be asked of another server."""
    contexts, faults = [], []

    def open_page(url, **device):
        contexts.append(chromium.new_context(timezone_id="UTC", locale="en-GB", **device))
        page, origin = contexts[-1].new_page(), "/".join(url.split("/")[:3])
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: request.url.startswith(origin) or faults.append(request.url))
        page.goto(url)
        page.locator("main:visible, #problem:visible").wait_for()
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []
