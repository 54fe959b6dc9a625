"""Spell a study out: follow `extends`, look up names, and expand ladders and sweeps."""

import hashlib
import json
import re
from dataclasses import dataclass
from typing import Any

from redescent.config.config import Config, changed_study, look_up, validated
from redescent.config.data import Data
from redescent.config.grid import Grid, Member
from redescent.config.models import Model
from redescent.config.studies import Study
from redescent.config.training import Training
from redescent.errors import InputError

NOT_INHERITED = {"extends", "caption", "beside", "figures", "ladder", "sweep"}
FIRST_RUNG = "start"
OTHER_NOISE = {"snr": "noise_sd", "noise_sd": "snr"}


@dataclass(frozen=True)
class Variant:
    """One rectangular history: a plain study, a ladder's rung or a sweep's value."""

    name: str
    label: str
    study: Study
    grid: Grid


def grid_study(config: Config, name: str, where: str, seen: tuple[str, ...] = ()) -> Study:
    """The study of that name, with what it inherits filled in."""
    study = look_up(config.studies, name, where)
    if not isinstance(study, Study):
        raise InputError(f"{where}: `{name}` is not a grid of runs")
    if name in seen:
        raise InputError(f"{where}: studies extend each other: {' → '.join((*seen, name))}")
    if study.extends is None:
        return study
    parent = grid_study(config, study.extends, f"studies.{name}.extends", (*seen, name))
    inherited = parent.model_dump(exclude_unset=True, exclude=NOT_INHERITED)
    own = study.model_dump(exclude_unset=True)
    return validated(Study, changed_study(inherited, own), f"studies.{name}")


def variants(config: Config, name: str, study: Study) -> list[Variant]:
    found = _variants(config, name, study)
    for variant in found:
        if fault := variant.study.training.fault():
            raise InputError(f"studies.{name}.training: {fault}")
    return found


def _variants(config: Config, name: str, study: Study) -> list[Variant]:
    where = f"studies.{name}"
    plain = _variant(config, name, name, study, {}, where)
    if study.ladder:
        if study.ladder.get(FIRST_RUNG, {}).keys() - {"label"}:
            raise InputError(f"{where}.ladder: `{FIRST_RUNG}` names the rung without changes")
        rungs, changes = [], dict[str, Any]()
        for label, more in ({FIRST_RUNG: changes} | study.ladder).items():
            changes = _without(changes, _dotted(more)) | _dotted(more)
            at = f"{where}.ladder.{label}"
            rungs.append(_variant(config, f"{name}.{label}", label, study, changes, at))
        return rungs
    at = f"{where}.sweep"
    swept = [
        _variant(config, f"{name}.{_folder(value)}", _label(value), study, {key: value}, at)
        for key, values in study.sweep.items()
        for value in values
    ]
    if len({variant.label for variant in swept}) < len(swept):
        raise InputError(f"{where}.sweep: lists a value twice, once as text")
    return swept or [plain]


def _label(value: Any) -> str:
    return str(value) if isinstance(value, str | int | float) else json.dumps(value)


def _folder(value: Any) -> str:
    """A number or a name as it is. Of anything else, its words and a digest to tell them apart."""
    label = _label(value)
    if isinstance(value, int | float) or re.fullmatch(r"[^\W_][\w-]{0,59}", label):
        return label
    words = "-".join(re.findall(r"[A-Za-z0-9]+", label))[-40:].strip("-")
    return f"{words or 'value'}-{hashlib.sha256(label.encode()).hexdigest()[:8]}"


def _without(changes: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    """Changes apply in order, so one that is made again moves to the end."""
    return {key: value for key, value in changes.items() if key not in later}


def _dotted(changes: dict[str, Any]) -> dict[str, Any]:
    """`training: {epochs: 5}` as `training.epochs: 5`, so that it keeps earlier rungs' options."""
    flat: dict[str, Any] = {}
    for key, value in changes.items():
        is_group = isinstance(value, dict) and "." not in key
        flat |= {f"{key}.{k}": v for k, v in value.items()} if is_group else {key: value}
    return flat


def _variant(
    config: Config, name: str, label: str, study: Study, changes: dict[str, Any], where: str
) -> Variant:
    settings = study.model_dump(exclude_unset=True)
    of: dict[str, dict[str, Any]] = {"data": {}, "model": {}}
    for key, value in changes.items():
        group, dot, option = key.partition(".")
        if dot and group in of:
            if group == "data" and option in OTHER_NOISE and value is not None:
                of[group][OTHER_NOISE[option]] = None
            of[group][option] = value
        else:
            settings = changed_study(settings, {group: {option: value} if dot else value})
    study = validated(Study, settings, where)
    for key in "data", "models", "sample_sizes":
        if not getattr(study, key):
            raise InputError(f"{where}.{key}: is missing")
    data = look_up(config.data, study.data, f"{where}.data")
    data = _changed(Data, data, of["data"], f"{where}.data")
    models, sweeps = {}, {}
    for model_name in study.models:
        model = look_up(config.models, model_name, f"{where}.models")
        model = _changed(Model, model, of["model"], f"{where}.model")
        for size, member in model.members().items():
            key = model_name if size is None else f"{model_name}[{_plain(size)}]"
            models[key] = member
            if size is not None:
                sweeps[key] = Member(family=model_name, size_label=model.size_label, size=size)
    grid = Grid(
        seed=config.seed,
        data=data,
        models=models,
        sweeps=sweeps,
        sample_sizes=study.sample_sizes or [],
        test_size=study.test_size,
        draws=study.looks[0],
        inits=study.inits,
        training=_with_loss(study.training, data.classifies, where),
    )
    return Variant(name, label, study, grid)


def _with_loss(training: Training, classifies: bool, where: str) -> Training:
    if training.loss == "cross_entropy" and not classifies:
        raise InputError(
            f"{where}.training.loss: `cross_entropy` needs classes; give the data `classes`, or a"
            " table `task: classification`"
        )
    usual = "cross_entropy" if classifies else "squared_error"
    return training.model_copy(update={"loss": training.loss or usual})


def _plain(number: float) -> str:
    return str(number).removesuffix(".0")


def _changed(kind: Any, entry: Any, changes: dict[str, Any], where: str) -> Any:
    settings = entry.model_dump()
    # Clearing what this kind does not have, such as a table's `snr`, changes nothing.
    changes = {k: v for k, v in changes.items() if v is not None or k in settings}
    return validated(kind, settings | changes, where) if changes else entry
