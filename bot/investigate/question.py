"""`/whatchanged why METRIC`."""

from collections.abc import Sequence
from dataclasses import replace

from bot.config import Config
from bot.errors import ProviderError
from bot.investigate.lookup import match_series, no_match
from bot.investigate.pull import drill
from bot.investigate.snapshot import Snapshot
from bot.investigate.units import format_clock, format_value
from bot.investigate.why import labels_followed, new_companions
from bot.investigate.wording import change_text, listed, signal_name
from detectors.analysis import analyse
from detectors.results import Change

MOST_COMPANIONS = 8


def why(config: Config, snapshot: Snapshot, words: Sequence[str]) -> list[str]:
    """How the metric changed, which label values it now follows, and which metrics began to move with it."""
    symptom = _symptom(snapshot, words)
    frame = snapshot.case.frame
    series = frame.series[frame.rows[symptom.key]]
    if not symptom.changed:
        level = format_value(symptom.now, series.unit)
        return [f"{series.component} {signal_name(series)} has not changed: it is {level}.", *snapshot.failures]

    snapshot = drill(config, snapshot, [symptom.key])
    labels = [breakdown.label for breakdown in snapshot.breakdowns if breakdown.key == symptom.key]
    evenly = f"No single {listed(labels, most=8).replace(' and ', ' or ')} stands out."
    followed = list(labels_followed(snapshot, symptom).values())
    onset = format_clock(symptom.onset, config.timezone, frame.end)
    return [
        f"{onset} {series.component} {change_text(symptom, series)}",
        *(followed or [evenly if labels else "It has no label to be split by."]),
        *(new_companions(frame, symptom, frame, MOST_COMPANIONS) or ["No other metric can be shown to move with it."]),
        *snapshot.failures,
    ]


def _symptom(snapshot: Snapshot, words: Sequence[str]) -> Change:
    """Of the series that the words match, the one that changed most."""
    case = snapshot.case
    matching = {case.frame.series[row].key for row in match_series(case.frame.series, words)}
    if not matching:
        raise (ProviderError("; ".join(snapshot.failures)) if snapshot.failures else no_match(case.frame.series, words))
    key = next(key for key in analyse(case).series_ranking if key in matching)
    change = analyse(replace(case, alert_series=key)).paged
    if change is None:
        raise ProviderError(f"there are too few points of {' '.join(words)} to know what is usual")
    return change
