"""Sentences about learning, shared by Slack, the labelling tool and `scan`."""

from bot.config.watch import Preference
from bot.investigate.units import plural
from detectors.learning import accuracy
from detectors.learning.outcome import LEAST_ANOMALIES, Outcome


def as_aim(preference: Preference) -> accuracy.Preference:
    return accuracy.Preference(preference.precision, preference.recall)


def describe_outcome(outcome: Outcome, preference: Preference) -> str:
    if outcome.learned is None or outcome.unlearned is None:
        needs = f"{LEAST_ANOMALIES} labelled anomalies with normal stretches between them"
        return f"unlearned detectors, as a model needs {needs} (anomalies so far: {outcome.anomalies})"
    tally, other = (outcome.learned, outcome.unlearned) if outcome.model else (outcome.unlearned, outcome.learned)
    who, rival = ("learned model", "unlearned") if outcome.model else ("unlearned detectors", "the model on trial")
    return (
        f"{who}, precision {tally.precision:.0%} and recall {tally.recall:.0%} on "
        f"{plural(tally.found + tally.missed, 'later event')}; "
        f"{'meets' if tally.meets(as_aim(preference)) else 'short of'} the preference of "
        f"{preference.precision:.0%} and {preference.recall:.0%} "
        f"({rival}: {other.precision:.0%} and {other.recall:.0%})"
    )
