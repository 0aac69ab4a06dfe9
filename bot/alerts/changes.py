"""The words for a change event, whoever reported it."""

import re


def change_words(kind: str, version: str, failed: bool = False) -> str:
    """
    >>> change_words("deploy", "v2"), change_words("rollback", "v1"), change_words("config", "")
    ('deployed v2', 'rolled back to v1', 'changed config')
    """
    if kind == "deploy":
        return f"{'failed to deploy' if failed else 'deployed'} {version}".strip()
    verb = {"rollback": "rolled back", "config": "changed config"}.get(kind, "changed")
    return f"{verb} to {version}" if version else verb


def short_revision(revision: str) -> str:
    """A commit as people quote it, so that a deploy reported by two tools has one version."""
    return revision[:7] if re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", revision) else revision
