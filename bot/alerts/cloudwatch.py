"""A CloudWatch alarm's change of state, whether SNS or EventBridge brought it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

import msgspec

from bot.alerts.alert import Alert
from bot.alerts.webhook import Received
from bot.providers.cloudwatch_metrics import metric_from

MetricQuery = dict[str, Any]
"""As `GetMetricData` takes it."""

COMPARISONS = {"greater": ">", "less": "<"}
_CROSSED = re.compile(r"(?<!not )(greater|less) than (or equal to )?the threshold \((-?\d+(?:\.\d+)?(?:E-?\d+)?)\)")
"""In an alarm's reason, the one place where EventBridge says which way the threshold faces."""


@dataclass(frozen=True, slots=True)
class Alarm:
    arn: str
    name: str
    state: str
    time: int
    reason: str
    description: str | None
    queries: Sequence[MetricQuery]


def metric_query(namespace: str, name: str, dimensions: Mapping[str, str], period: int, stat: str) -> MetricQuery:
    pairs = [{"Name": key, "Value": value} for key, value in sorted(dimensions.items())]
    metric = {"Namespace": namespace, "MetricName": name, "Dimensions": pairs}
    return {"MetricStat": {"Metric": metric, "Period": period, "Stat": stat}}


def received(alarm: Alarm) -> Received:
    # Running out of data is not recovery. Only OK ends an alarm, also when it comes by way of INSUFFICIENT_DATA.
    if alarm.state not in {"ALARM", "OK"}:
        return Received(note="ignored: the alarm has too little data")
    _, _, _, region, account, *_ = [*alarm.arn.split(":"), "", "", "", ""]
    metrics = [metric_from(query["MetricStat"]["Metric"]) for query in alarm.queries if "MetricStat" in query]
    labels = {"region": region, "account": account}
    for metric in metrics:
        # Named as the provider names it, so that it is pulled first and is known beside other senders' alerts.
        labels |= {"component": labels.get("component") or metric.component(), **metric.dimensions}
    alert = Alert(
        sender="cloudwatch",
        # A notification does not say when the alarm began, so every episode has this key.
        key=alarm.arn,
        name=alarm.name,
        started=alarm.time,
        resolved=alarm.time if alarm.state == "OK" else None,
        labels={name: value for name, value in labels.items() if value},
        summary=alarm.description or alarm.reason,
        expression=msgspec.json.encode(alarm.queries).decode() + _condition(alarm.reason) if alarm.queries else "",
        language="cloudwatch" if alarm.queries else "",
        link=_console_link(alarm, region),
    )
    return Received([alert])


def _condition(reason: str) -> str:
    """Empty for an anomaly band or missing data.

    >>> _condition("Threshold Crossed: 1 datapoint [2.0] was less than or equal to the threshold (1.0E7).")
    ' <= 10000000.0'
    """
    found = _CROSSED.search(reason)
    return f" {COMPARISONS[found[1]]}{'=' if found[2] else ''} {float(found[3])}" if found else ""


def _console_link(alarm: Alarm, region: str) -> str:
    if not alarm.arn.startswith("arn:aws:"):
        return ""
    region, name = quote(region, safe=""), quote(alarm.name, safe="")
    return f"https://console.aws.amazon.com/cloudwatch/home?region={region}#alarmsV2:alarm/{name}"
