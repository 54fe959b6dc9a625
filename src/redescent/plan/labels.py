"""The labels of all that a study names, from the config's `label` keys."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import fields

from redescent.config.base import Labelled
from redescent.config.config import Config
from redescent.config.expand import Variant, grid_study, variants
from redescent.config.grid import Member
from redescent.config.studies import Autoencoder, Study
from redescent.errors import InputError
from redescent.labels import Labels, readable
from redescent.plan.steps import Plan

SETTINGS = {"snr": "signal-to-noise ratio", "noise_sd": "noise SD", "init_std": "initial SD"}


def labels_of(plan: Plan, *studies: str) -> Labels:
    """Where two of these studies label one name differently, the first has its way."""
    joined = Labels()
    for name in reversed(studies):
        if name not in plan.labels:
            plan.labels[name] = _of_study(plan.config, name)
        for group in fields(Labels):
            getattr(joined, group.name).update(getattr(plan.labels[name], group.name))
    return joined


def _of_study(config: Config, name: str) -> Labels:
    entry = config.studies[name]
    title = entry.label or readable(name)
    if not isinstance(entry, Study):
        networks = entry.networks if isinstance(entry, Autoencoder) else {}
        return Labels({name: title}, models=_distinct(networks))
    study = grid_study(config, name, "run")
    _refuse_lost_labels(name, study)
    parts = variants(config, name, study)
    data = _distinct({str(part.study.data): config.data[str(part.study.data)] for part in parts})
    models = _distinct({key: config.models[key] for part in parts for key in part.study.models})
    for part in parts:
        models |= {key: _member(models[one.family], one) for key, one in part.grid.sweeps.items()}
    labels = Labels({name: title}, data, models)
    for part in parts if study.ladder or study.sweep else ():
        labels.variants[part.label] = label = _variant(study, part, labels)
        labels.studies[part.name] = f"{title}: {label}"
    return labels


def _distinct(entries: Mapping[str, Labelled]) -> dict[str, str]:
    """Entries of one study that share a label get their names too, to tell them apart."""
    labels = {name: entry.label or readable(name) for name, entry in entries.items()}
    counts = Counter(labels.values())
    return {k: f"{label} ({k})" if counts[label] > 1 else label for k, label in labels.items()}


def _member(family: str, member: Member) -> str:
    """Such as `One layer, width 48`, or `Forest, 200 leaves`."""
    size, what = f"{member.size:,}".removesuffix(".0"), member.size_label.replace("_", " ").lower()
    return f"{family}, {size} {what}" if what.endswith("s") else f"{family}, {what} {size}"


def _variant(study: Study, part: Variant, labels: Labels) -> str:
    if study.ladder:
        return study.ladder.get(part.label, {}).get("label") or readable(part.label)
    match key := next(iter(study.sweep)).rpartition(".")[2]:
        case "data":
            return labels.data(str(part.study.data))
        case "models":
            return ", ".join(map(labels.model, part.study.models))
    value = SETTINGS.get(key, key)
    return f"{value[0].upper()}{value[1:]}: {part.label}".replace("_", " ")


def _refuse_lost_labels(name: str, study: Study) -> None:
    for changes in study.sweep, *study.ladder.values():
        groups = {k: v for k, v in changes.items() if isinstance(v, dict) and "label" in v}
        if {"model.label", "data.label"} & {*changes, *(f"{group}.label" for group in groups)}:
            raise InputError(
                f"studies.{name}: a ladder or a sweep cannot change the label of a model or of"
                " data; give a rung its own `label`"
            )
