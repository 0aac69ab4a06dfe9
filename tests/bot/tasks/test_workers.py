import os
import signal
from dataclasses import replace

from prometheus_client import REGISTRY

from bot.tasks.table import Lane
from bot.tasks.workers import CREWS, Workers


def runs(outcome):
    return REGISTRY.get_sample_value("whatchanged_task_runs_total", {"task": "group", "outcome": outcome}) or 0


def test_a_worker_that_hangs_is_killed_and_another_takes_its_task(bot, caplog, monkeypatch):
    caplog.set_level("INFO", "bot")
    bot.webhook()
    before = runs("killed"), runs("done")
    bot.configure(deadline="1s")
    workers = Workers(bot.config)
    try:
        workers.warm_up()
        hung = next(line.pid for line in caplog.records if getattr(line, "lane", "") == Lane.REPLIES)
        os.kill(hung, signal.SIGSTOP)
        with monkeypatch.context() as patch:
            patch.setitem(CREWS, Lane.REPLIES, replace(CREWS[Lane.REPLIES], patience=0))
            workers.run("group")
        assert bot.all() == [] and not workers.requested.is_set()
        workers.run("group")
        assert len(bot.all()) == 1 and workers.requested.is_set()
        assert (runs("killed"), runs("done")) == (before[0] + 1, before[1] + 1)
    finally:
        workers.stop()
