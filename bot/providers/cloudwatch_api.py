"""The two CloudWatch calls that we make, with their paging and their errors."""

import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from bot.config.providers import CloudWatchConfig
from bot.providers import limits
from bot.providers.base import CATALOGUE_AGE
from bot.providers.cloudwatch_metrics import Metric, metric_from
from bot.providers.failure import Failure, denied, in_part, rejected, slow, throttled
from bot.providers.http import ATTEMPTS, CONNECT_TIMEOUT, MAX_COMPLAINT
from detectors.seconds import HOUR

MAX_LISTED = 5000
"""Metrics of one namespace. Pages are no measure of that: those of a filtered list may be empty."""
DORMANT_AGE = 6 * HOUR
"""Seconds for which the list of two weeks is reused: it is long, and changes slowly."""
DENIALS = (
    "AccessDenied",
    "InvalidClientTokenId",
    "UnrecognizedClient",
    "Signature",
    "InvalidSignature",
    "ExpiredToken",
)


@dataclass
class Result:
    times: list[float] = field(default_factory=list)
    values: list[float] = field(default_factory=list)


class Api:
    def __init__(self, name: str, settings: CloudWatchConfig, timeout: float) -> None:
        self._name, self._settings, self._timeout = name, settings, timeout
        self._client: Any = None
        self._lock = threading.Lock()

    def client(self) -> Any:
        """Made at first use, since that takes a third of a second."""
        try:
            import boto3
            from botocore.config import Config
        except ImportError:
            raise Failure(f"{self._name} needs boto3 (pip install 'whatchanged[aws]')", total=True) from None
        with self._lock:
            if self._client is None:
                settings = self._settings
                options = Config(
                    connect_timeout=CONNECT_TIMEOUT,
                    read_timeout=self._timeout,
                    retries={"mode": "standard", "total_max_attempts": ATTEMPTS},
                    max_pool_connections=settings.concurrency + 1,
                )
                session = boto3.Session(profile_name=settings.profile, region_name=settings.region)
                url = str(settings.url) if settings.url else None
                self._client = session.client("cloudwatch", endpoint_url=url, config=options)
        return self._client

    def metrics(self, namespace: str, *, dormant: bool = False) -> list[Metric]:
        """Those with points in the last three hours or, with `dormant`, two weeks."""
        request = {"Namespace": namespace} | ({} if dormant else {"RecentlyActive": "PT3H"})

        def ask() -> list[Metric]:
            pages = self._pages("list_metrics", request, self._timeout)
            listed = islice((metric_from(each) for page in pages for each in page.get("Metrics", ())), MAX_LISTED)
            # By identity, so that a metric listed twice is not paid for twice.
            return list({metric.line(""): metric for metric in listed}.values())

        key = f"cloudwatch:{self._name}:{self._settings!r}:{request}"
        return limits.cached(key, list[Metric], DORMANT_AGE if dormant else CATALOGUE_AGE, ask)

    def data(
        self, queries: Sequence[Mapping[str, Any]], start: int, end: int, timeout: float
    ) -> tuple[dict[tuple[str, str], Result], list[str]]:
        """The results by id and label, and why they may be partial."""
        request = {
            "MetricDataQueries": queries,
            "StartTime": datetime.fromtimestamp(start, UTC),
            "EndTime": datetime.fromtimestamp(end, UTC),
            "ScanBy": "TimestampAscending",
        }
        results: dict[tuple[str, str], Result] = {}
        statuses, remarks = {}, []
        for page in self._pages("get_metric_data", request, timeout):
            remarks += [message.get("Code", "") for message in page.get("Messages", ())]
            for each in page.get("MetricDataResults", ()):
                identity = (each["Id"], each.get("Label", ""))
                result = results.setdefault(identity, Result())
                result.times += [stamp.timestamp() for stamp in each.get("Timestamps", ())]
                result.values += each.get("Values", ())
                # Every page but a series' last calls it PartialData.
                statuses[identity] = each.get("StatusCode", "Complete")
        causes = sorted({*remarks, *statuses.values()} - {"Complete", ""})
        return results, [in_part(self._name, ", ".join(causes))] if causes else []

    def _pages(self, operation: str, request: Mapping[str, Any], timeout: float) -> Iterator[dict[str, Any]]:
        deadline = time.monotonic() + timeout
        try:
            for page in self.client().get_paginator(operation).paginate(**request):
                yield page
                if page.get("NextToken") and time.monotonic() > deadline:
                    raise slow(self._name)
        except Failure:
            raise
        except Exception as error:
            raise self._failure(error) from None

    def _failure(self, error: Exception) -> Exception:
        from botocore import exceptions

        name, cause = self._name, " ".join(str(error).split())[:MAX_COMPLAINT]
        if isinstance(error, exceptions.ClientError):
            code = error.response.get("Error", {}).get("Code", "")
            status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
            if code.startswith("Throttl") or status == 429:
                return throttled(name)
            if code.startswith(DENIALS) or status in (401, 403):
                failure = denied(name, code, status)
                failure.fix = "Its AWS identity needs cloudwatch:GetMetricData and cloudwatch:ListMetrics."
                return failure
            if status >= 500:
                return Failure(f"{name} failed ({cause})", status=status)
            return rejected(name, cause, status=status)
        if isinstance(error, exceptions.ReadTimeoutError):
            return slow(name)
        if isinstance(error, exceptions.ConnectionError | exceptions.HTTPClientError):
            return Failure(f"{name} could not be reached", "Check `region`, `url` and the network.", total=True)
        if isinstance(error, exceptions.ParamValidationError):
            return rejected(name, cause, "See docs/providers.md for how to write one.")
        if isinstance(error, exceptions.BotoCoreError):
            fix = "Give it AWS credentials: in the environment, as a `profile`, or as the machine's role."
            return Failure(f"{name} has no usable AWS credentials ({type(error).__name__})", fix, total=True)
        return error
