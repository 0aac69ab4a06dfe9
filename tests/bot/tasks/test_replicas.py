"""Three real replicas on a real PostgreSQL."""

import itertools
import time
from collections import Counter
from contextlib import ExitStack

import pytest
from croniter import croniter
from sqlalchemy import text

from bot.store.database import connect, reading, writing
from bot.tasks.replicas import cron
from tests.fakes.slack import text_of
from tests.servers.bot import Serve
from tests.servers.process import eventually
from tests.servers.shop import CALLS, LABELS, PAYMENTS_LINE, SUSPECT, broken_shop

# Finished jobs are deleted, so the test keeps its own record of each periodic job that a replica takes.
RECORD_RUNS = """
    CREATE TABLE runs (name text, tick bigint);
    CREATE FUNCTION record_run() RETURNS trigger LANGUAGE plpgsql AS
        $$ BEGIN INSERT INTO runs VALUES (NEW.args->>'name', (NEW.args->>'timestamp')::bigint); RETURN NEW; END $$;
    CREATE TRIGGER record_run AFTER UPDATE ON procrastinate_jobs FOR EACH ROW
        WHEN (NEW.status = 'doing' AND NEW.args ? 'timestamp') EXECUTE FUNCTION record_run()
"""


@pytest.mark.parametrize("every", [5, 45, 60, 90, 600, 420, 3600, 7200, 86400])
def test_the_schedule_has_a_tick_at_every_multiple(every):
    ticks = croniter(cron(every), 0)
    due = (tick for tick in iter(ticks.get_next, None) if tick % every == 0)
    assert list(itertools.islice(due, 3)) == [every, 2 * every, 3 * every]


def test_three_replicas_one_killed_and_the_database_briefly_away(tmp_path, slack, postgres):
    url = postgres.new_database().replace("dummy-password", "dummy-password%20with%40marks")
    engine = connect(url)
    with ExitStack() as stack:
        stack.callback(engine.dispose)
        shop = stack.enter_context(broken_shop(tmp_path / "prometheus"))
        settings = {"database": url, "calls": CALLS, "watch": {"components": ["search"], "every": "10s"}}
        replicas = [stack.enter_context(Serve(tmp_path / name, slack, shop.url, **settings)) for name in "abc"]
        for replica in replicas:
            replica.ready()
        with writing(engine) as session:
            session.connection().exec_driver_sql(RECORD_RUNS)

        def kill_the_poster(_):
            """The replica whose worker is waiting for Slack's answer."""
            running = 'whatchanged_running_tasks{task="deliver"}'
            (poster,) = [replica for replica in replicas if replica.metric(running)]
            replicas.remove(poster)
            poster.kill()

        slack.on("chat.postMessage", kill_the_poster)
        page = slack.page("[FIRING:1] CheckoutLatency checkout")
        eventually(lambda: len(replicas) == 2)
        for replica in replicas:
            assert replica.alerts(shop.started, LABELS).is_success
        summary = eventually(lambda: next((one for one in slack.replies(page) if SUSPECT in one["text"]), None))

        postgres.stop()
        try:
            assert replicas[0].alerts(shop.started, LABELS).status_code == 503
            assert replicas[1].client.get("/readyz").status_code == 503
            assert replicas[1].client.get("/healthz").is_success
            slack.command("help")
            assert "database did not answer" in text_of(slack.ephemerals[-1])
            time.sleep(4)
        finally:
            postgres.start()
        assert slack.click(summary, "Mute for 1 h", near=PAYMENTS_LINE).ok
        eventually(lambda: "1 muted" in text_of(summary))
        assert slack.messages() == [summary]

        def watch_ticks():
            with reading(engine) as session:
                return session.scalars(text("SELECT tick FROM runs WHERE name = 'watch'")).all()

        def watch_runs():
            done = 'whatchanged_task_runs_total{outcome="done",task="watch"}'
            return sum(replica.metric(done) for replica in replicas)

        ticks, runs = len(watch_ticks()), watch_runs()
        eventually(lambda: watch_runs() >= runs + 3)
        assert len(watch_ticks()) >= ticks + 2  # one may have begun before the count
        assert max(Counter(watch_ticks()).values()) == 1
        for replica in replicas:
            replica.process.terminate()
        assert [replica.process.wait(60) for replica in replicas] == [0, 0]
        assert not any("dummy-password" in replica.log.read_text() for replica in replicas)
