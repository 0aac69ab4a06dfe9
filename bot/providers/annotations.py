"""A change event from a line of text and its tags, which is all that Datadog and Grafana keep of one."""

import re
from collections.abc import Iterable, Mapping

from bot.providers.conventions import is_stage
from detectors.case import ChangeEvent

MAX_TEXT = 120
COMPONENT_TAGS = ("service", "app", "component", "workload", "kube_deployment")

_VERSION = re.compile(r"\bv?\d+\.\d+[\w.+-]*\b")
_KINDS = {"rollback": r"roll(ed|ing)?[ -]?back|revert", "deploy": r"deploy|release|rollout", "config": r"config|flag"}


def tag_values(tags: Iterable[str]) -> dict[str, str]:
    """`N/A` is how Datadog says that a series lacks the tag that it was grouped by."""
    pairs = (tag.partition(":") for tag in tags)
    return {key: value for key, _, value in pairs if value and value != "N/A"}


def change_event(time: int, text: str, tags: Iterable[str], source: str, link: str = "") -> ChangeEvent:
    """
    >>> event = change_event(0, "Shipped v2.31", ["deploy", "payments", "prod"], "grafana")
    >>> event.component, event.text, event.environment
    ('payments', 'deployed v2.31', 'prod')
    """
    tags = list(tags)
    values = tag_values(tags)
    versions = [tag for tag in tags if _VERSION.fullmatch(tag)]
    bare = [tag for tag in tags if ":" not in tag and tag not in versions]
    title = " ".join(text.split())[:MAX_TEXT]
    kind = event_kind(" ".join([title, *bare]))
    version = values.get("version") or next(iter(versions + _VERSION.findall(title)), "")
    verb = {"deploy": "deployed", "rollback": "rolled back"}.get(kind)
    component = _component(values, bare)
    return ChangeEvent(
        time,
        component,
        # A rollback's title may name either version, so it is kept as written.
        f"{verb} {version}" if kind == "deploy" and version and component else title or verb or "changed",
        kind,
        version,
        values.get("env") or values.get("environment") or next(filter(is_stage, bare), ""),
        source,
        link,
    )


def event_kind(text: str) -> str:
    return next((kind for kind, pattern in _KINDS.items() if re.search(pattern, text, re.I)), "other")


def _component(values: Mapping[str, str], bare: Iterable[str]) -> str:
    names = [tag for tag in bare if not is_stage(tag) and tag.lower() not in ("ci", "cd")]
    names = [name for name in names if not re.fullmatch(rf"({'|'.join(_KINDS.values())})(s|ed|ments?)?", name, re.I)]
    return next((values[tag] for tag in COMPONENT_TAGS if tag in values), names[0] if len(names) == 1 else "")
