"""What every provider and sender means by a pod's name, a reporter, a stage and a threshold."""

import re

from bot.investigate.scope import REHEARSALS, words_of
from detectors.frame import Bad

WORSE = {">": Bad.UP, ">=": Bad.UP, "<": Bad.DOWN, "<=": Bad.DOWN}
"""The bad direction, by a rule's comparison."""
STAGES = {"production", *REHEARSALS}
STATE_METRICS = "kube-state-metrics"
REPORTERS = re.compile(rf"{STATE_METRICS}|kubelet|cadvisor|^kubernetes-(pods|nodes|service|ingresses)")
"""Jobs and services that name who measured the trouble, and not who has it."""

_LETTER = "[b-df-hj-np-tv-z0-9]"
"""Of the names that Kubernetes makes up: with no vowels, they never spell a longer workload's name."""
_ENDINGS = (f"-{_LETTER}{{6,10}}-{_LETTER}{{5}}", f"-{_LETTER}{{5}}", "-[0-9]+")
"""Of the pods of a Deployment or CronJob, of a DaemonSet or Job, and of a StatefulSet."""
_ENDING = re.compile(f"(?:{'|'.join(_ENDINGS)})$")
_INDEXED = f"-[0-9]+-{_LETTER}{{5}}"
"""An indexed Job's, which cannot be told from the number that ends a DaemonSet's name."""


def workload_of(pod: str) -> str:
    """
    >>> [workload_of(pod) for pod in ("cart-7d9f8b6c5-x2x4z", "agent-2-bq7wz", "db-0", "backup-29012345-h5k2p")]
    ['cart', 'agent-2', 'db', 'backup']
    >>> workload_of("redis-cache")
    'redis-cache'
    """
    return _ENDING.sub("", pod) or pod


def pod_ending(pod: str, workload: str) -> str:
    """A regular expression for what follows the workload's name in its other pods'; empty if this is none of them."""
    rest = pod.removeprefix(workload) if pod.startswith(workload) else ""
    return next((ending for ending in (*_ENDINGS, _INDEXED) if re.fullmatch(ending, rest)), "")


def is_stage(name: str) -> bool:
    """
    >>> is_stage("Prod"), is_stage("pre-prod"), is_stage("test-runner"), is_stage("")
    (True, True, False, False)
    """
    return set() < words_of(name) <= STAGES
