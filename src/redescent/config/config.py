"""The whole config, and how a user's is laid over the shipped one."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import Field, TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from redescent.config.base import Name, Positive, Settings, Several, Whole, no_such, suggestion
from redescent.config.data import Data
from redescent.config.figures import Figures
from redescent.config.models import Model
from redescent.config.studies import AnyStudy
from redescent.config.training import still_read
from redescent.errors import InputError

_BUNDLE = Path(__file__).parents[1] / "bundle"
ROOT = _BUNDLE if _BUNDLE.is_dir() else Path(__file__).parents[3]
"""What holds workflow/, config/, profiles/ and envs/: the installed package, or the checkout."""
SHIPPED = ROOT / "config" / "config.yaml"
SECTIONS = "data", "models", "studies"
_adapter = cache(TypeAdapter)


class Config(Settings):
    seed: Whole = 0
    """Every random stream derives from it."""
    run: Several[str] = Field(default_factory=list)
    """The studies that `all` builds."""
    engine: Literal["auto", "fused", "torch"] = "auto"
    """`auto` takes `fused` wherever it can serve."""
    device: Literal["cpu", "cuda"] = "cpu"
    """With `cuda`, a network trains on a GPU if that is expected to be quicker, or always with
    `engine: torch`."""
    results: Annotated[str, Field(pattern=r"^[^{}<>\x00-\x1f]+$")] = "results"
    """The output folder."""
    max_core_hours: Positive = 100
    """A study that is expected to take longer is refused."""
    max_gigabytes: Positive = 50
    """A study that is expected to write more is refused."""
    figures: Figures = Field(default_factory=Figures)
    """How all figures look; see [figures.md](../docs/figures.md)."""
    data: dict[Name, Data] = Field(default_factory=dict)
    """Data sets, by name."""
    models: dict[Name, Model] = Field(default_factory=dict)
    """Models, by name."""
    studies: dict[Name, AnyStudy] = Field(default_factory=dict)
    """Studies, by name."""


def shipped() -> dict[str, Any]:
    return yaml.load(SHIPPED.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def load(own: Mapping[str, Any]) -> Config:
    """Lay a user's settings over the shipped ones. An entry replaces its namesake whole."""
    usual = shipped()
    merged = usual | dict(own)
    for section in SECTIONS:
        if isinstance(entries := own.get(section) or {}, Mapping):
            merged[section] = usual[section] | dict(entries)
    for name, study in merged["studies"].items() if isinstance(merged["studies"], dict) else ():
        if isinstance(study, dict) and study.get("extends") == name and name in usual["studies"]:
            changes = {key: value for key, value in study.items() if key != "extends"}
            merged["studies"][name] = changed_study(usual["studies"][name], changes)
    return validated(Config, merged)


def changed_study(study: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Groups of options, such as `training`, change key by key. All else is replaced."""
    groups = {
        key: still_read(study[key], value) | value
        for key, value in changes.items()
        if key not in ("ladder", "sweep") and isinstance(value, dict) and key in study
        if isinstance(study[key], dict)
    }
    return study | changes | groups


def look_up[T](entries: Mapping[str, T], name: Any, where: str) -> T:
    if name not in entries:
        raise InputError(f"{where}: `{name}` is not defined; {suggestion(name, entries)}")
    return entries[name]


def validated(kind: Any, values: Any, where: str = "") -> Any:
    try:
        return _adapter(kind).validate_python(values)
    except ValidationError as error:
        # A union reports each of its members' complaints; the first about a key is enough.
        faults = dict(reversed([_explain(fault, values, where) for fault in error.errors()]))
        lines = [f"{path}: {message}" for path, message in reversed(faults.items())]
        raise InputError("\n".join(lines)) from None


def _explain(fault: ErrorDetails, values: Any, where: str) -> tuple[str, str]:
    context, message = fault.get("ctx", {}), fault["msg"].removeprefix("Value error, ")
    path = [*([where] if where else []), *_keys(fault["loc"], values)]
    match fault["type"]:
        case "unknown_key":
            path.append(context["key"])
        case "missing":
            path, message = [*path, fault["loc"][-1]], "is missing"
        case "union_tag_not_found":
            path, message = [*path, "kind"], "is missing"
        case "union_tag_invalid":
            path, message = [*path, "kind"], _no_such(context["tag"], context["expected_tags"])
        case "literal_error":
            message = _no_such(fault["input"], context["expected"])
        case _ if message.startswith("Input "):
            message = f"{message.removeprefix('Input ')}, not {fault['input']!r:.60}"
    return ".".join(map(str, path)), message


def _no_such(word: Any, listed: str) -> str:
    return no_such(word, listed.replace(" or ", ", ").replace("'", "").split(", "))


def _keys(location: tuple[int | str, ...], values: Any) -> list[int | str]:
    """The parts of Pydantic's location that the user wrote: it also names members of unions."""
    keys = []
    for part in location:
        is_key = isinstance(values, dict) and part in values
        if is_key or (isinstance(values, list) and isinstance(part, int) and part < len(values)):
            keys.append(part)
            values = values[part]
    return keys
