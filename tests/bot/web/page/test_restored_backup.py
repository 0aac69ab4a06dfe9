"""A backup knows nothing of later incidents, so their ids are given out again."""

import re
import sqlite3
from contextlib import closing

import httpx
import pytest
from starlette.applications import Starlette

from bot.web.page.routes import page_routes
from tests.fakes.slack import text_of


@pytest.fixture
def forgotten(bot, slack, tmp_path):
    """The summary of an incident that the restored database lacks, and whose id another now has."""
    bot.configure(http={"public_url": "https://bot.example.com"})
    live, backup = bot.engine.url.database, tmp_path / "backup.db"
    with closing(sqlite3.connect(live)) as database:
        database.execute("VACUUM INTO ?", [str(backup)])
    _, summary = bot.paged()
    bot.engine.dispose()
    for file in tmp_path.glob("bot.db*"):
        file.unlink()
    backup.rename(live)
    bot.now += 600
    bot.fault("search")
    bot.fire("SearchLatency", "search")
    assert [incident.id for incident in bot.all()] == [1]
    return summary


def test_its_buttons_leave_the_new_incident_alone(bot, slack, forgotten):
    bot.click(forgotten, "Stop updating")
    assert "old message" in text_of(slack.ephemerals[-1]) and bot.all()[0].state == "open"


def test_its_link_does_not_open_the_new_incident(bot, slack, forgotten, serve):
    address = serve(Starlette(routes=page_routes(bot.runtime)))
    paths = [re.search(r"/incident/[^|]+", text_of(one))[0] for one in (forgotten, slack.messages()[-1])]
    assert [httpx.get(f"{address}{path}data").status_code for path in paths] == [404, 200]
