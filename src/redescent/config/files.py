"""Read a config file, and refuse the YAML that would be misread without a word.

Snakemake reads the same files by the rules of YAML 1.1, so they cannot just be read another way.
"""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from redescent.errors import InputError

MAX_VALUES = 1_000_000


def read(path: Path) -> dict[str, Any]:
    """A config file's settings, unchecked."""
    try:
        own = parse(path.read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(own, dict):
        raise InputError(f"{path} should hold settings, such as `run:` and `studies:`")
    return own


def check(paths: Iterable[str | Path]) -> None:
    """For files that Snakemake reads, which may also be JSON."""
    for path in map(Path, paths):
        if path.suffix != ".json":
            read(path)


def parse(text: bytes | str, source: str) -> Any:
    @cache
    def checked_size(node: yaml.Node) -> int:
        """The number of values in a node, once its aliases are spelled out."""
        if isinstance(node, yaml.ScalarNode):
            _check_number(node, source)
            return 1
        if isinstance(node, yaml.MappingNode):
            _check_keys(node, source)
            return 1 + sum(checked_size(part) for pair in node.value for part in pair)
        return 1 + sum(map(checked_size, node.value))

    loader = yaml.SafeLoader(text)
    try:
        if (document := loader.get_single_node()) is None:
            return None
        if checked_size(document) > MAX_VALUES:
            raise InputError(f"{source} has over {MAX_VALUES:,} values, with its aliases filled in")
        return loader.construct_document(document)
    except RecursionError:
        raise InputError(f"{source} is nested too deeply, or an alias holds itself") from None


def _check_keys(mapping: yaml.MappingNode, source: str) -> None:
    lines: dict[str, int] = {}
    for key, _ in mapping.value:
        if isinstance(key, yaml.ScalarNode) and key.value != "<<":
            line = key.start_mark.line + 1
            if key.value in lines:
                raise InputError(
                    f"{source}, line {line}: `{key.value}` is given twice, first on line"
                    f" {lines[key.value]}. Join the two, or remove one."
                )
            lines[key.value] = line


def _check_number(node: yaml.ScalarNode, source: str) -> None:
    """YAML 1.1 reads 010 in base 8, and 1:30 in base 60."""
    is_number = node.tag.endswith((":int", ":float"))
    if is_number and re.fullmatch(r"[-+]?0+[1-7][0-7_]+|.*:.*", node.value):
        raise InputError(
            f"{source}, line {node.start_mark.line + 1}: YAML would read {node.value} as"
            f" {yaml.safe_load(node.value)}. Write a plain number, or quote it if it is text."
        )
