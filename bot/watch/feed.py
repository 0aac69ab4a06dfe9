"""One provider's watched series, as its monitor takes them.

Each provider has a monitor of its own, so one that is down, slow or coarse holds no other back.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bot.config import Config
from bot.errors import ProviderError
from bot.incidents.subjects import environment_of
from bot.investigate.lookup import fetch_watched
from bot.investigate.scope import Aliases, in_its_environment, is_called
from bot.investigate.wording import listed
from bot.providers.registry import open_providers
from detectors.frame import Frame, Series
from detectors.seconds import DAY
from detectors.streaming.monitor import Monitor

HISTORY_SECONDS = 14 * DAY  # two of each weekday, and inside the default retention of Prometheus and CloudWatch
COLUMNS_A_PULL = 1440  # under every provider's limit on points a series
PROBED_FROM, PROBED_COLUMNS = 60, 15  # columns ago: a series that is younger than these is soon learned live
MOST_SERIES = 10_000  # a provider: the detectors' state, some 20 kB a series, is read at every tick


@dataclass(frozen=True)
class Feed:
    provider: str
    config: Config
    """With this provider alone."""
    components: Sequence[str]
    signals: Sequence[str]
    alone: bool
    """No other provider could have the components instead."""

    @property
    def watching(self) -> str:
        """Changes when the detectors have to learn anew."""
        queries = sorted(signal.query for signal in self.config.signals if signal.name in self.signals)
        return repr((sorted(self.components), queries, self.config.watch.every))

    def step(self, now: int) -> int:
        (provider,) = open_providers(self.config)
        oldest, every = now - HISTORY_SECONDS, self.config.watch.every
        return provider.step_for(oldest, oldest + (COLUMNS_A_PULL - 1) * every, every)

    def following(self, monitor: Monitor, now: int, history: int = HISTORY_SECONDS) -> Iterator[Frame]:
        """The final points that the monitor has not seen, oldest first."""
        found = bool(monitor.keys)
        for frame in self._pulls(monitor.last or now - history, now, now, monitor.step):
            found = found or bool(frame.series)
            if frame.values.shape[1]:
                yield frame
        if not found and (self.signals or self.alone):
            raise ProviderError(f"{self.provider} has no series of {listed(self.signals or self.components)}")

    def past_of(self, series: Sequence[Series], monitor: Monitor, now: int) -> Iterator[Frame]:
        """What came before the monitor's last column, for series that it has not met. Most, like a new pod's, have
        no past, so a few columns are tried first."""
        last, step, aliases = monitor.last or now, monitor.step, Aliases(self.config.aliases)
        own = replace(
            self,
            components=[name for name in self.components if any(belongs(one, aliases(name)) for one in series)],
            signals=[name for name in self.signals if any(one.name == name for one in series)],
        )
        first = last - PROBED_FROM * step
        probe = _only(own._pull(first, first + PROBED_COLUMNS * step, now, step), {one.key for one in series})
        if older := {one.key for one, row in zip(probe.series, probe.values, strict=True) if np.isfinite(row).any()}:
            for frame in own._pulls(now - HISTORY_SECONDS, last, now, step):
                yield _only(frame, older)

    def _pulls(self, after: int, until: int, now: int, step: int) -> Iterator[Frame]:
        for first in range(after // step * step + step, until + 1, COLUMNS_A_PULL * step):
            yield self._pull(first, min(first + (COLUMNS_A_PULL - 1) * step, until), now, step)

    def _pull(self, first: int, last: int, now: int, step: int) -> Frame:
        fetched = fetch_watched(self.config, self.components, self.signals, first, last, step)
        if fetched.failures:
            raise ProviderError("; ".join(fetched.failures))
        frame = fetched.frame
        if len(frame.series) > MOST_SERIES:
            raise ProviderError(f"{self.provider} has {len(frame.series):,} watched series, over {MOST_SERIES:,}")
        if not frame.series:
            # Time has to pass for the detectors too, or they would never notice the silence.
            (provider,) = open_providers(self.config)
            columns = (min(last, now - provider.delay - step) - first) // step + 1
            return Frame(first, step, np.empty((0, max(columns, 0))), [])
        final = frame.times <= frame.end - max(series.delay for series in frame.series)
        series = [replace(one, component=partition_of(one), delay=0) for one in frame.series]
        return Frame(frame.start, step, frame.values[:, final], series)


def feeds(config: Config, components: Sequence[str], signals: Sequence[str] = ()) -> list[Feed]:
    sources = config.metric_providers
    found = []
    for name, settings in sources.items():
        own = config.model_copy(update={"providers": {name: settings}, "signals": config.signals_of(name)})
        names = [signal.name for signal in own.signals if signal.name in signals]
        if components or names:
            found.append(Feed(name, own, components, names, alone=len(sources) == 1))
    return found


def partition_of(series: Series) -> str:
    """A component has a health score in each environment: "cart (production)"."""
    return (in_its_environment(series.component, series.labels) or series.name) + _where(series)


def as_pulled(series: Series) -> Series:
    """Undoes `partition_of`."""
    return replace(series, component=series.component.removesuffix(_where(series)))


def belongs(series: Series, component: str) -> bool:
    """Whether a series of a monitor is of the component that a person named."""
    return is_called(as_pulled(series).component, in_its_environment(component, series.labels))


def _only(frame: Frame, keys: set[str]) -> Frame:
    return frame.take([row for key, row in frame.rows.items() if key in keys])


def _where(series: Series) -> str:
    environment = environment_of(series.labels)
    return f" ({', '.join(environment.values())})" if environment else ""
