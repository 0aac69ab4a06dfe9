"""A watch whose clock the test moves."""

from sqlalchemy import select

from bot.config import Config
from bot.config.slack import SlackConfig
from bot.store.database import reading
from bot.store.models import StoredAlert
from bot.store.pending import due
from bot.tasks.run import run_task
from bot.tasks.runtime import Runtime
from bot.watch.tick import tick
from tests.bot.configs import prometheus_at
from tests.fakes.slack import CHANNEL


class Ticking:
    def __init__(self, engine, url, metrics, **watch):
        self.engine, self.metrics, self.watch, self.now = engine, metrics, watch, 0
        self.use(url)

    def use(self, url, metrics=None):
        signals = [{"name": name, "query": name} for name in metrics or self.metrics]
        self.config = Config(providers=prometheus_at(url, discover=False), signals=signals, watch=self.watch)

    @property
    def runtime(self):
        """A new one each time, as after a restart."""
        return Runtime(self.config, self.engine, lambda: self.now)

    def tick_at(self, times):
        for time in times:
            self.now = int(time)
            tick(self.runtime)
        return self.alerts()

    def alerts(self):
        with reading(self.engine) as session:
            return session.scalars(select(StoredAlert).order_by(StoredAlert.id)).all()

    def posted(self, slack):
        """The channel's messages, once the work that is owed has been done."""
        self.config = self.config.model_copy(update={"slack": SlackConfig(**slack.config())})
        for _ in range(10):
            self.now += 1
            assert all(run_task(self.runtime, *task) for task in due(self.engine, self.now))
        return slack.messages(CHANNEL)
