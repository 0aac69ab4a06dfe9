from sqlalchemy import func, select

from bot.files.packing import pack
from bot.store.base import Base
from bot.store.blobs import BlobPart
from bot.store.database import reading
from bot.store.snapshots import load_snapshot
from bot.tasks.run import run_task
from tests.bot.configs import BOTH_DATABASES

LEARNED = {"past_incidents", "evidence", "traits"}
"""Retraining prunes these, since it knows which labels need them."""


def tables_with_rows(bot):
    with reading(bot.engine) as session:
        counts = {name: select(func.count()).select_from(table) for name, table in Base.metadata.tables.items()}
        return {name for name, count in counts.items() if session.scalar(count)}


def test_labels_outlive_their_incident(bot):
    _, summary = bot.paged()
    bot.click(summary, "Real")
    bot.skip(7 * 3600)
    bot.skip(91 * 86400)
    assert run_task(bot.runtime, "prune", 0)
    assert "labels" in tables_with_rows(bot) and bot.all() == []


@BOTH_DATABASES
def test_an_incident_is_forgotten_after_the_retention(bot, slack):
    page, summary = bot.paged()
    bot.click(summary, "Acknowledge")
    bot.ask("event payments deployed v2", thread=page)
    bot.click(summary, "Mute for 1 h", near="*payments* latency")
    bot.skip(7 * 3600)
    bot.skip(89 * 86400)
    assert run_task(bot.runtime, "prune", 0)
    assert {"incidents", "blob_parts", "acknowledgements", "mutes", "change_events"} <= tables_with_rows(bot)
    bot.skip(2 * 86400)
    assert run_task(bot.runtime, "prune", 0)
    assert tables_with_rows(bot) <= LEARNED
    bot.click(summary, "Refresh")
    assert "no longer have this incident" in slack.ephemerals[-1]["text"]


@BOTH_DATABASES
def test_a_snapshot_shrinks_once_its_incident_has_ended_and_loses_nothing(bot):
    def size_after_pruning():
        assert run_task(bot.runtime, "prune", 0)
        return sum(len(part.data) for part in bot.all(BlobPart))

    _, summary = bot.paged()
    whole = pack(load_snapshot(bot.engine, 1))
    size = size_after_pruning()
    bot.click(summary, "Stop updating")
    assert size_after_pruning() == size_after_pruning() < size
    assert pack(load_snapshot(bot.engine, 1)) == whole
