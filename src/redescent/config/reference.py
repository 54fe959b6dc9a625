"""Regenerate the reference in config/README.md: `python -m redescent.config.reference`."""

import inspect
import json
from collections.abc import Iterator
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from redescent.config.base import OneOf, Settings
from redescent.config.config import ROOT, SECTIONS, Config
from redescent.config.figures import Figures

README = ROOT / "config" / "README.md"
MARK = "<!-- The rest is written by `python -m redescent.config.reference`. -->\n"
HEADER = "| Key | Values | Default | Meaning |\n|---|---|---|---|"
WORDS = {int: "whole number", float: "number", str: "text", bool: "`true`, `false`", Any: "any"}


def updated(readme: str) -> str:
    parts = [f"{readme.partition(MARK)[0]}{MARK}\n## Top level", _table(Config)]
    parts += ["## `figures`", _table(Figures)]
    for section in SECTIONS:
        kinds = _settings_in(Config.model_fields[section].annotation)
        parts.append(f"## `{section}`")
        groups: dict[str, type[Settings]] = {}
        for kind in kinds:
            about = inspect.cleandoc(kind.__doc__ or "")
            parts += [f"### `kind: {_words(kind.model_fields['kind'].annotation)[1:]}", about]
            parts.append(_table(kind))
            fields = kind.model_fields.items()
            groups |= {key: one for key, field in fields for one in _settings_in(field.annotation)}
        for key, group in groups.items():
            parts += [f"### Under `{key}`", _table(group)]
    return "\n\n".join(filter(None, parts)) + "\n"


def _settings_in(annotation: Any) -> list[type[Settings]]:
    if not get_origin(annotation) and inspect.isclass(annotation):
        return [annotation] if issubclass(annotation, Settings) else []
    return [found for part in get_args(annotation) for found in _settings_in(part)]


def _table(settings: type[Settings]) -> str:
    rows = [f"| {' | '.join(cells)} |" for cells in _rows(settings)]
    return "\n".join([HEADER, *rows]) if rows else ""


def _rows(settings: type[Settings]) -> Iterator[tuple[str, ...]]:
    for key, field in settings.model_fields.items():
        if key != "kind":
            meaning = " ".join((field.description or "").split()).replace("|", r"\|")
            yield f"`{key}`", _words(field.annotation), _default(field), meaning


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    if isinstance(value, Settings) or value in (None, "", (), [], {}):
        return ""
    return f"`{value if isinstance(value, str) else json.dumps(to_jsonable_python(value))}`"


def _words(annotation: Any) -> str:
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated and isinstance(parts[1], OneOf):
        return ", ".join(f"`{choice}`" for choice in parts[1].choices)
    if origin is Annotated:
        return _words(parts[0])
    if origin is Literal:
        return ", ".join(f"`{part}`" for part in parts)
    if origin in (Union, UnionType):
        return " or ".join(dict.fromkeys(_words(part) for part in parts if part is not NoneType))
    if origin in (list, tuple):
        return f"list: {_words(parts[0])}"
    return WORDS.get(annotation, "mapping")


if __name__ == "__main__":
    README.write_text(updated(README.read_text(encoding="utf-8")), encoding="utf-8")
