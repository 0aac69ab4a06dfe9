"""Guesses what a metric measures from its name, by the conventions that most systems share."""

import re
from dataclasses import dataclass
from enum import IntFlag, auto
from functools import lru_cache

from detectors.frame import Bad, Kind


@dataclass(frozen=True, slots=True)
class Meaning:
    kind: Kind = Kind.OTHER
    bad: Bad = Bad.EITHER
    unit: str = ""
    title: str = ""
    """Empty when the name says it best."""


class Trait(IntFlag):
    """What a name tells the ranking, beyond its kind."""

    REQUESTS = auto()
    """It counts the requests that the component serves, rather than bytes or packets."""
    OUTGOING = auto()
    """It measures the calls that the component makes, so the trouble may well be at the other end."""
    ACCUMULATES = auto()
    """It fills up, as memory and disks do, rather than following the load."""
    REPLICAS = auto()
    """It counts instances, of which a few are always coming and going."""
    CRASHES = auto()
    """It tells of instances that are down, which no callee's latency or errors account for."""
    BACKEND = auto()
    """It comes from a database, cache or broker."""
    NETWORK = auto()
    """It counts bytes or packets on the wire."""
    TRANSFERS = auto()
    """It counts what a disk reads or writes, which is work done rather than a limit neared."""
    INCIDENTAL = auto()
    """It is the page cache, page faults or a clock, which move all the time with no harm done."""
    CUMULATIVE = auto()
    """It is named like a counter, though its values may be a rate already."""


def _any_of(alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{alternatives})\b")


_WORD = re.compile(r"\b[pP]\d+|(?<![0-9])[1-5](?:xx|XX)|(?<=[a-z_])[pP]\d+|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|%")
_PERCENTILE = _any_of(r"p\d{2,3}")
_SUCCESS = _any_of(r"succe\w*|succ|sr|availability|apdex|healthy|ready|replicas available|^up$")
_FAILURE = _any_of(
    r"err|errs|errors?|fail\w*|faults?|[45]xx|5\d\d|exceptions?|time ?outs?|drops?|dropped"
    r"|loss|lost|reject\w*|refused|retr[ai]\w+|restarts?|crash\w*|oom\w*|panics?|unavailable|unhealthy|not ready"
    r"|deadlocks?|evict\w+|abort\w*|unsuccessful"
)
_LATENCY = _any_of(
    r"\w*latenc\w+|lat|duration|delay|rtt?|mrt|ttfb|elapsed|await|responsetime|requests? (?:milli)?seconds"
    r"|(?:response|resp|request|req|query|processing|exec\w*|service|transaction|call|avg|mean) times?"
)
_MEMORY = r"mem|memory|mem(?:used|usage|free|stats)|ram|working set|heap|rss"
_RESOURCE = _any_of(rf"v?cpu\w*|{_MEMORY}|disk\w*|blkio|io|iowait|fs|filesystem|swap|gc|storage|space|inodes?|load")
_PRESSURE = _any_of(
    r"throttl\w+|cfs|queued?|backlog|oldest|lag|pending|wait\w*|pressure|saturation|util\w*|threads?|goroutines"
    r"|processes|procs|sessions|concurren\w+|sockets?|connections?|conns?|fds?|descriptors|pool|in ?flight|locks?|busy"
)
_HEADROOM = _any_of(r"free|freeable|avail|available|idle|remaining")
_REQUEST_WORDS = r"requests?|reqs?|[rqt]ps|rpm|workload|throughput|traffic|calls|handled|hits|invocations|queries"
_TRAFFIC = _any_of(
    rf"{_REQUEST_WORDS}|ops|iops|transactions|responses|visits|messages|orders"
    r"|receive\w*|transmit\w*|sent|rx|tx|packets|network|net|reads?|writes?"
)
_REQUESTS = _any_of(rf"{_REQUEST_WORDS}|count")
_SHARE = re.compile(r"%|\b(?:rate|ratio|percent\w*|pct)\b")
_REPLICAS = _any_of("replicas?|ready|healthy|pods|instances|hosts")
_SETTING = _any_of("container spec|resource (?:requests|limits)")
_TRAITS = {
    Trait.REQUESTS: re.compile(rf"^(?!.*bytes).*{_REQUESTS.pattern}"),
    Trait.OUTGOING: _any_of("client|outbound|outgoing|egress"),
    Trait.ACCUMULATES: _any_of(
        rf"{_MEMORY}|filesystem|fs(?! reads?| writes?| io)|space|inodes?|fds?|descriptors|goroutines"
        r"|disk (?:used|usage|free)"
    ),
    Trait.REPLICAS: _REPLICAS,
    Trait.CRASHES: _any_of(rf"restarts?|crash\w*|oom\w*|up|unavailable|containers|panics?|{_REPLICAS.pattern}"),
    Trait.BACKEND: re.compile(
        r"^(?:aws )?(?:pg|postgres\w*|mysql\w*|mongo\w*|redis|memcached|cassandra|rds|dynamo\w*|rabbitmq)\b"
    ),
    Trait.NETWORK: _any_of("network|net|packets|rx|tx"),
    Trait.TRANSFERS: _any_of(
        rf"(?:diskio|blkio|(?:disk|fs) (?:io|iops|reads?|writes?|written))(?!.*(?:time|seconds|{_PRESSURE.pattern}))"
    ),
    Trait.INCIDENTAL: _any_of(
        r"mem(?:ory)? (?:cached?|buffers|failures|mapped|(?:in)?active file)|page faults|last seen"
    ),
    Trait.CUMULATIVE: _any_of(r"(?:total|bucket|(?:seconds|duration|latency|ms|milliseconds|bytes) (?:sum|count))$"),
}
# The first that matches wins: "cpu_seconds_percent" is a percentage.
_UNITS = (
    (re.compile(r"%|\b(?:percent\w{0,3}|pct)\b"), "percent"),
    (_any_of("ratio|fraction"), "ratio"),
    (_any_of("bytes (?:per second|rate)"), "bytes/s"),
    (_any_of("[rqt]ps|per second"), "/s"),
    (_any_of("ms|millis|milliseconds"), "ms"),
    (_any_of("cores"), "cores"),
    (_any_of("bytes"), "bytes"),
    (_any_of("s|secs?|seconds"), "s"),
)


@lru_cache(maxsize=65536)
def describe(name: str) -> Meaning:
    """Read snake_case, dotted and CamelCase names alike.

    >>> describe("http_request_duration_seconds_p99")
    Meaning(kind=<Kind.LATENCY: 'latency'>, bad=<Bad.UP: 'up'>, unit='s', title='')
    >>> describe("SuccessRate(%)").bad, describe("latency_p90").title
    (<Bad.DOWN: 'down'>, 'p90 latency')
    """
    words = _words(name)
    kind, bad = _kind(words)
    unit = next((unit for pattern, unit in _UNITS if pattern.search(words)), "")
    if unit in ("s", "ms") and (kind in (Kind.TRAFFIC, Kind.ERRORS) or "cpu" in words):
        unit = ""
    percentile = _PERCENTILE.search(words)
    plain_percentile = percentile and _PERCENTILE.sub("", words).strip() == "latency"
    return Meaning(kind, bad, unit, f"{percentile[0]} latency" if percentile and plain_percentile else "")


@lru_cache(maxsize=65536)
def traits(name: str) -> Trait:
    words = _words(name)
    return Trait(sum(trait for trait, pattern in _TRAITS.items() if pattern.search(words)))


def _words(name: str) -> str:
    return " ".join(_WORD.findall(name)).lower()


def _kind(words: str) -> tuple[Kind, Bad]:
    if _TRAITS[Trait.INCIDENTAL].search(words) or _SETTING.search(words):
        return Kind.OTHER, Bad.EITHER
    if "gc duration" in words:
        return Kind.SATURATION, Bad.UP
    if _LATENCY.search(words):
        counts_requests = words.endswith(" count")
        return (Kind.TRAFFIC, Bad.EITHER) if counts_requests else (Kind.LATENCY, Bad.UP)
    if _FAILURE.search(words):
        return Kind.ERRORS, Bad.UP
    if _SUCCESS.search(words):
        counted = _REQUESTS.search(words) and not (_SHARE.search(words) or _REPLICAS.search(words))
        return (Kind.TRAFFIC, Bad.EITHER) if counted else (Kind.ERRORS, Bad.DOWN)
    if _RESOURCE.search(words) or _PRESSURE.search(words):
        return Kind.SATURATION, Bad.DOWN if _HEADROOM.search(words) else Bad.UP
    if _PERCENTILE.search(words):
        return Kind.LATENCY, Bad.UP
    if _TRAFFIC.search(words):
        return Kind.TRAFFIC, Bad.EITHER
    return Kind.OTHER, Bad.EITHER
