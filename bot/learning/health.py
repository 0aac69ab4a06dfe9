"""What `/whatchanged health` says about learning, as plain text."""

from sqlalchemy import Engine, func, select
from sqlalchemy.orm import undefer

from bot.config import Config
from bot.investigate.units import plural
from bot.investigate.wording import full_name
from bot.learning import stored
from bot.learning.labels import HAS_LABELS
from bot.learning.wording import describe_outcome
from bot.store.database import reading
from bot.store.labels import PastIncident, Signal

MOST_SIGNALS = 15
"""Lines that a phone can hold."""


def health_lines(engine: Engine, config: Config) -> list[str]:
    with reading(engine) as session:
        signals = session.scalars(select(Signal).where(HAS_LABELS).options(undefer(Signal.training))).all()
        right = func.count().filter((PastIncident.suspect == PastIncident.cause) & (PastIncident.cause != ""))
        causes, named = session.execute(select(func.count(), right).where(PastIncident.cause.is_not(None))).one()

    trainings = [(signal, stored.decode(signal.training, signal.step)) for signal in signals]
    tried = [(signal, training.outcome) for signal, training in trainings if training and training.outcome.learned]
    tried.sort(key=lambda pair: (pair[1].model is None, pair[0].key))
    lines = [
        f"{full_name(signal.series)}: {describe_outcome(outcome, config.watch.preference)}"
        for signal, outcome in tried[:MOST_SIGNALS]
    ]
    if rest := tried[MOST_SIGNALS:]:
        learned = sum(outcome.model is not None for _, outcome in rest)
        lines.append(f"And {plural(len(rest), 'more signal')}, {learned} with a learned model.")
    if not any(outcome.model for _, outcome in tried):
        lines.insert(0, "No signal uses a learned model yet.")
    if waiting := len(signals) - len(tried):
        lines.append(f"Too few labels for a model so far: {plural(waiting, 'signal')}. Noise labels apply already.")
    if causes:
        share = f"{named:,} of {plural(causes, 'incident')} ({named / causes:.0%})"
        return [*lines, f"The first suspect was the recorded cause in {share}."]
    return [*lines, 'No cause has been recorded yet: use "What was the cause?" on a summary.']
