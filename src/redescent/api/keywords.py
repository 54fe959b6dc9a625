"""Check the keywords of a call, and say where a stray one belongs."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, get_args, get_type_hints

from pydantic import BaseModel

from redescent.config.base import suggestion
from redescent.config.config import SECTIONS, Config, validated
from redescent.config.data import Data
from redescent.config.models import Model
from redescent.config.studies import Study
from redescent.errors import InputError

Settings = Mapping[str, Any]
ARGUMENTS = "target", "models", "sample_sizes", "analyses", "name", "report", "cores"
A_MODEL = "models={'net': {'kind': 'mlp', 'width': [4, 16, 64]}}"


def _keys_by_kind(union: Any) -> dict[str, set[str]]:
    members = get_args(get_args(union)[0])
    return {get_args(m.model_fields["kind"].annotation)[0]: {*m.model_fields} for m in members}


TOP = {*Config.model_fields} - {"run", *SECTIONS}
DATA, MODELS = _keys_by_kind(Data), _keys_by_kind(Model)
GROUPS = {
    name: {*field.annotation.model_fields}
    for name, field in Study.model_fields.items()
    if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel)
}
"""Such as `training`."""


def sort(settings: Settings, data: Settings | str) -> tuple[dict[str, Any], ...]:
    """The keys of the config's top level, of the study, and of the data."""
    kind = None if isinstance(data, str) else data.get("kind")
    # An unknown kind gets its own message, from the config.
    of_data = set() if isinstance(data, str) else DATA.get(str(kind), set().union(*DATA.values()))
    parts = TOP, {*Study.model_fields}, of_data - {*Study.model_fields}
    for key, value in settings.items():
        if not any(key in part for part in parts):
            raise InputError(_stray(key, value, set().union(*parts, ARGUMENTS)))
    return tuple({key: settings[key] for key in settings if key in part} for part in parts)


def _stray(key: str, value: Any, valid: set[str]) -> str:
    entry = f"{key!r}: {value!r:.40}"
    if groups := [name for name, keys in GROUPS.items() if key in keys]:
        return f"`{key}` belongs to `{groups[0]}`: write {groups[0]}={{{entry}}}"
    for what, kinds, example in (
        ("a model", MODELS, "models={{'mine': {{'kind': {!r}, {}}}}}"),
        ("data", DATA, "study({{'kind': {!r}, {}, …}}, …)"),
    ):
        if having := [kind for kind, keys in kinds.items() if key in keys]:
            call = example.format(having[0], entry)
            return f"`{key}` belongs to {what} of a kind that has it: write {call}"
    return f"`study` has no keyword `{key}`; {suggestion(key, sorted(valid))}"


def options_of(analyse: Callable[..., Any], given: Settings, also: Iterable[str]) -> dict[str, Any]:
    """An analysis's own keywords, as the types that it declares."""
    types = get_type_hints(analyse)
    valid = [*(analyse.__kwdefaults__ or ()), *also]
    for key in given.keys() - valid:
        raise InputError(f"there is no option `{key}`; {suggestion(key, valid)}")
    return {key: validated(types[key], given[key], key) for key in given.keys() - also}


def named_models(models: Any) -> tuple[list[str], Settings]:
    """The models' names, and the entries of those that are not shipped ones."""
    if isinstance(models, Mapping):
        if isinstance(models.get("kind"), str):
            raise InputError(f"`models` needs a name for each model, as in {A_MODEL}")
        for name, entry in models.items():
            _check_entry(f"models[{name!r}]", entry, Mapping)
        return list(models), models
    is_several = isinstance(models, Iterable) and not (isinstance(models, str) or _is_code(models))
    names = list(models) if is_several else [models]
    for name in names:
        _check_entry("`models`", name, str)
    return names, {}


def _check_entry(where: str, entry: Any, expected: type) -> None:
    if _is_code(entry):
        kind = "sklearn" if hasattr(entry, "fit") else "module"
        raise InputError(
            f"{where} takes settings, not the model itself. Give its class, or a function that"
            f" makes it: models={{'mine': {{'kind': {kind!r}, 'path': MyModel}}}}"
        )
    if not isinstance(entry, expected):
        raise InputError(f"{where} cannot take {entry!r:.60}. Write it as in {A_MODEL}")


def _is_code(value: Any) -> bool:
    return callable(value) or hasattr(value, "fit")
