"""Reading a YAML file that a person wrote."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import yaml

from bot.errors import ConfigError

MAX_BYTES = 5_000_000  # thousands of curated signals fit many times over
MAX_VALUES = 500_000  # aliases of aliases can make a small file hold billions


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, of which YAML readers silently keep only the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"`{key.value}` appears twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_yaml(path: Path, if_missing: str = "check the path") -> object:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ConfigError(f"{path}: the file may have up to {MAX_BYTES // 1_000_000} MB")
        document = yaml.load(path.read_bytes(), _Loader)
        if any(islice(_values_in(document), MAX_VALUES, None)):
            raise ConfigError(f"{path}: the file may have up to {MAX_VALUES:,} values")
    except FileNotFoundError:
        raise ConfigError(f"{path} does not exist; {if_missing}") from None
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        # What follows these words is a value that starts with * or ! and was not quoted, such as a password.
        problem = re.sub(
            r"(undefined alias|for the tag|tag handle) .*", r"\1; put the value in quotes", error.problem or ""
        )
        problem = problem.replace(r"character '\t' that cannot start any token", "a tab; indent with spaces")
        raise ConfigError(f"{path}{line}: not valid YAML: {problem.removeprefix('but ')}") from None
    except RecursionError:
        raise ConfigError(f"{path}: nested too deeply, or an alias contains itself") from None
    except ValueError:
        raise ConfigError(f"{path}: a value looks like a date or a number but is none; put it in quotes") from None
    except yaml.YAMLError:
        raise ConfigError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    return document


def _values_in(value: object) -> Iterator[bool]:
    yield True
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _values_in(item)
