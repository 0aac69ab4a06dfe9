"""Reading the config file, with errors that say what to mend and never quote a value."""

import difflib
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from bot.config import Config
from bot.config.yaml_file import read_yaml
from bot.errors import ConfigError

VARIABLE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")
SHELL_DEFAULT = re.compile(r"\$\{\w+:?[-?=]")
MISWRITTEN = re.compile(r"\$[A-Z][A-Z0-9_]+|\$\{.*\}|\$\(\w+\)")
"""Taken as it stands, `token: $TOKEN` would be a secret that anyone could guess."""
SERVING_SECTIONS = ("slack", "webhooks")


def load_config(path: Path, *, serving: bool = True, storing: bool = True) -> Config:
    """A command that does not serve, or does not use the database, need not have those sections' variables set."""
    unused = [*(() if serving else SERVING_SECTIONS), *(() if storing else ["database"])]
    document = _read(path)
    sections, problems = {}, []
    for key, section in document.items():
        unset: list[str] = []
        expanded = _expand(section, str(key), unset)
        if not unset:
            sections[key] = expanded
        elif key not in unused:
            problems += unset
    if not problems:
        try:
            return Config.model_validate(sections)
        except ValidationError as error:
            problems = [_explain(problem) for problem in error.errors()]
    raise ConfigError(f"{path}: " + "\n  ".join(problems))


def _read(path: Path) -> dict[Any, Any]:
    document = read_yaml(path, if_missing="`whatchanged init` writes one")
    if not isinstance(document, dict):
        raise ConfigError(f"{path}: expected `key: value` lines, with at least `providers`")
    return {key: section for key, section in document.items() if section is not None}


def _expand(value: object, where: str, unset: list[str]) -> object:
    """Variables are filled in after parsing, so that their contents can never be read as YAML."""
    if isinstance(value, dict):
        # A key with nothing under it, as when its lines are commented out, is as good as absent.
        return {key: _expand(item, f"{where}.{key}", unset) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_expand(item, f"{where}.{index}", unset) for index, item in enumerate(value)]
    if not isinstance(value, str):
        return value
    names = [name for name in VARIABLE.findall(value) if not os.environ.get(name)]
    unset += [f"{where}: the environment variable {name} is not set" for name in names]
    if SHELL_DEFAULT.search(value):
        unset.append(f"{where}: a variable takes no default; write ${{NAME}}")
    elif MISWRITTEN.fullmatch(value) and not VARIABLE.search(value):
        unset.append(f"{where}: write an environment variable as ${{NAME}}")
    return VARIABLE.sub(lambda match: os.environ.get(match[1], "").strip(), value)


def _explain(problem: ErrorDetails) -> str:
    location = problem["loc"]
    # After a provider's name comes its type, which is no key in the file.
    keys_in_file = (*location[:2], *location[3:]) if location[:1] == ("providers",) else location
    where = ".".join(map(str, keys_in_file))
    match problem["type"]:
        case "extra_forbidden":
            keys = _keys_under(location[:-1])
            nearest = difflib.get_close_matches(str(location[-1]), keys, n=1, cutoff=0)
            return f"{where}: unknown key" + "".join(f"; the nearest valid one is `{key}`" for key in nearest)
        case "missing":
            return f"{where}: is required"
        case "union_tag_not_found":
            return f"{where}: needs a `type`, such as `type: prometheus`"
        case "union_tag_invalid":
            return f"{where}.type: write one of {problem['ctx']['expected_tags']}"
        case "string_type":
            return f"{where}: expected text; put the value in quotes"
        case "list_type":
            return f"{where}: expected a list, such as [a, b]"
        case "model_type" | "model_attributes_type" | "dict_type":
            return f"{where}: expected indented `key: value` lines"
    return ": ".join(filter(None, [where, problem["msg"].removeprefix("Value error, ")]))


def _keys_under(location: Sequence[int | str]) -> list[str]:
    models: list[type[BaseModel]] = [Config]
    for part in location:
        fields = [model.model_fields[str(part)] for model in models if part in model.model_fields]
        inner = [model for field in fields for model in _models_in(field.annotation)]
        # Other parts are list positions, names that the user chose, or the `type` that picks one of a union.
        typed = [m for m in models if "type" in m.model_fields and part in get_args(m.model_fields["type"].annotation)]
        models = inner or typed or models
    return [field.alias or key for model in models for key, field in model.model_fields.items()]


def _models_in(annotation: object) -> Iterator[type[BaseModel]]:
    for argument in get_args(annotation):
        yield from _models_in(argument)
    if not get_args(annotation) and isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
