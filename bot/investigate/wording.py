"""The words for one change: plain, from → to, in the metric's unit."""

import math
import re
from collections.abc import Sequence

from bot.investigate.report import Report
from bot.investigate.units import format_pair, format_value, plural
from detectors.frame import Frame, Series
from detectors.naming import describe
from detectors.results import Change, Finding

LARGEST_FACTOR = 1000
"""Beyond this the starting value was as good as zero, and a factor says nothing."""
NAMED = 3
"""Names in a list before "and 9 more"."""


def signal_name(series: Series) -> str:
    """What follows the component's name."""
    name = series.title or series.name
    if series.name == series.component:
        return "value"
    return f"{name} from {series.caller}" if series.caller else name


def full_name(series: Series) -> str:
    """With its component, unless that is only its own name again."""
    return series.name if series.name == series.component else f"{series.component} {signal_name(series)}".strip()


def share_name(series: Series) -> str:
    """For one part of a mix."""
    value = series.labels.get(series.mix, "")
    if not series.histogram or not re.fullmatch(r"\+Inf|\d+(\.\d+)?(e[-+]?\d+)?", value):
        return f"share of {series.mix}={value}"
    if value == "+Inf":
        return "share in the top bucket"
    unit = describe(series.name).unit
    return f"share in the bucket up to {format_value(float(value), unit if unit in ('s', 'ms', 'bytes') else '', 3)}"


def finding_text(finding: Finding, frame: Frame) -> str:
    series, *related = (frame.series_of(change.key) for change in (finding.lead, *finding.related))
    text = change_text(finding.lead, series).strip()
    if finding.confined_to and finding.confined_to[1] == series.caller:
        text += " for that caller only"
    elif finding.confined_to:
        text += " only in {}={}".format(*finding.confined_to)
    elif finding.spread and finding.spread[1] > 1:
        changed, total, label = finding.spread
        text += f" on {changed:,} of {plural(total, label)}"
        # Those pods have just been counted, so only other metrics are left to count.
        related = list({one.name: one for one in related if one.name != series.name}.values())
    if finding.lead.recovered:
        text += ", now back to usual"
    elif finding.lead.routine:
        text += ", as on most days"
    return text + (f", +{len(related):,} related" if related else "")


def change_text(change: Change, series: Series) -> str:
    name = "" if series.name == series.component else signal_name(series)
    before, after = change.before, change.after
    if change.shape == "mix":
        was, now = format_pair(before, after, "ratio")
        return f"{name}: {share_name(series)} {'fell' if after < before else 'rose'} from {was} to {now}"
    if change.shape == "vanished" or not math.isfinite(after):
        known = math.isfinite(before) and not series.presence
        return f"{name} stopped reporting" + (f" (was {format_value(before, series.unit)})" if known else "")
    if change.shape == "appeared" or not math.isfinite(before):
        return f"{name} appeared, at {format_value(after, series.unit)}"
    verb = {"ramp": ("falling", "climbing"), "spike": ("dipped", "spiked")}.get(change.shape)
    return f"{name} {movement(before, after, series.unit, verb[int(after > before)] if verb else '')}"


def movement(before: float, after: float, unit: str, verb: str = "") -> str:
    """Never a percentage of zero, of a negative number or of a percentage.

    >>> movement(0.12, 2.4, "s"), movement(4100, 2830, "/s"), movement(0, 3, "/s")
    ('120 ms → 2.4 s (20x)', 'down 31%, 4,100/s → 2,830/s', '0/s → 3/s')
    """
    plain = f"{verb} {' → '.join(format_pair(before, after, unit))}".strip()
    factor = after / before if before > 0 and after > 0 else math.nan
    if 2 <= factor <= LARGEST_FACTOR:
        return f"{plain} ({factor:.0f}x)" if factor >= 4 else f"{plain} ({round(factor, 1):g}x)"
    if 0.01 <= abs(factor - 1) < 0.995 and not verb and unit not in ("ratio", "percent"):
        return f"{'up' if factor > 1 else 'down'} {abs(factor - 1):.0%}, {plain}"
    return plain


def listed(names: Sequence[str], most: int = NAMED, last: str = " and ") -> str:
    """
    >>> listed(["a", "b"]), listed(list("abcde"))
    ('a and b', 'a, b, c and 2 more')
    """
    if len(names) > most:
        return f"{', '.join(names[:most])} and {len(names) - most:,} more"
    return last.join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def footer(report: Report) -> list[str]:
    """What was and was not seen."""
    counts = [f"{report.checked:,} series checked", f"{report.changed:,} changed"] if report.checked else []
    return [*counts, *([f"{report.muted:,} muted"] if report.muted else []), *report.unseen]
