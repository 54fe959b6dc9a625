"""A table, checked and encoded once, as the dataset that training jobs sample."""

import json
import math
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from redescent.config.table import Table
from redescent.data.table import cells, columns, limits, targets
from redescent.data.table.asides import asides
from redescent.data.table.columns import Input, Roles
from redescent.data.table.copies import copies
from redescent.data.table.interpret import Values, interpret
from redescent.data.table.noise_estimate import noise_variance
from redescent.data.table.partition import TEST_SHARE, clusters, partition
from redescent.data.table.population import Use
from redescent.data.table.reading import Source, read
from redescent.data.table.ties import equal_rows
from redescent.errors import InputError


def prepare(table: Table) -> xr.Dataset:
    try:
        sources = [read(table.file, table)]
        if table.test_file is not None:
            whole = table.model_copy(update={"skip": ()})
            sources.append(read(table.test_file, whole, "test_file"))
        prepared = prepare_sources(sources, table)
    except InputError as error:
        if table.test_file and table.test_file in str(error) and "`skip:`" in str(error):
            raise InputError(f"{error} In `test_file`, `skip:` cannot help: edit it.") from None
        raise
    return prepared.assign_attrs(noise_estimate=_noise_estimate(prepared, table))


def holds_classes(table: Table) -> bool:
    """Whether the one target is text, which only `task: classification` can predict."""
    source = read(table.file, table)
    first, *others = columns.resolve(list(source.frame), table, source.name).targets
    return not others and targets.is_text(cells.clean(source.frame[first], table))


def _noise_estimate(prepared: xr.Dataset, table: Table) -> float:
    """The targets' noise variance, where they are numbers and the user has not given it."""
    if table.noise_sd is not None or table.classifies:
        return math.nan
    use = prepared["use"].values
    own = np.count_nonzero(use == Use.TRAIN) or len(use)  # held-out rows come last
    x, y, cluster = (prepared[name].values[:own] for name in ("x", "y", "cluster"))
    return noise_variance(x, y, cluster) + table.label_noise**2


def prepare_sources(sources: list[Source], table: Table) -> xr.Dataset:
    name, names = sources[0].name, list(sources[0].frame)
    roles = columns.resolve(names, table, name)
    files = [{"name": s.name, "rows": len(s.frame), **s.how} for s in sources]
    values = interpret(sources, roles, table)
    y, held_out = values.y, values.in_test_file
    if table.split == "last":
        held_out = np.arange(len(y)) >= (1 - TEST_SHARE) * len(y)
    kept = [column for column in values.inputs if column.values is not None]
    x, features = _encode(kept, values.inputs, len(y), name)
    inputs = [column.values for column in kept if column.values is not None]
    duplicate = copies(inputs, _as_one_column(y, table), held_out)
    cluster = clusters(duplicate, values.group)
    split = partition(cluster, held_out)
    if split.max_n < 2 or split.test_rows < 2:
        raise InputError(_unsplittable(sources[-1].name, cluster, split.use, table))

    count = np.bincount(split.use, minlength=len(Use)).tolist()
    total = sum(len(source.frame) for source in sources)
    given = {
        "features": roles.inputs if table.features else [],
        "categories": [name for name in names if name in roles.categories],
        "drop": [name for name in names if name in roles.dropped],
        "skip": table.skip,
    }
    account = {
        "files": files,
        "units": [source.unit for source in sources],
        "decimal": values.decimal,
        "target": ", ".join(roles.targets),
        "columns": _describe(names, roles, values, table),
        "settings": {key: value for key, value in given.items() if value},
        "rows": {
            "read": total,
            "missing_target": values.without_target,
            "rare_class": total - len(y) - values.without_target,
            "linked_to_training": count[Use.LEAKED],
            "used": len(y) - count[Use.LEAKED],
            "duplicates": len(y) - int(duplicate.max() + 1),
            "clusters": int(cluster.max() + 1),
            "common": count[Use.COMMON],
            "test": split.test_rows,
            "max_n": split.max_n,
        },
    }
    noise_sd = math.nan if table.noise_sd is None else math.hypot(table.noise_sd, table.label_noise)
    by_row = {"cluster": cluster.astype(np.int32), "part": split.part, "use": split.use}
    aside = {}
    if not held_out.any() and roles.group is None:  # else the user has chosen how to split
        left_out = sources[0].frame.drop(columns=[*roles.targets, *(one.name for one in kept)])
        aside = asides(left_out.loc[values.row_number], table)
    return xr.Dataset(
        {
            **aside,
            "x": (("row", "feature"), x),
            "y": (("row", "output")[: y.ndim], y),
            "row_number": ("row", values.row_number),
            **{key: ("row", value) for key, value in by_row.items()},
        },
        coords={"feature": np.array(features, dtype=object)},
        attrs={
            **_of_target(y[~held_out], values.classes, roles.targets, table),
            "noise_sd": noise_sd,
            "n_features": len(features),
            "levels": json.dumps({column.name: column.levels for column in kept}),
            "rows": len(y) - count[Use.LEAKED],
            "max_n": split.max_n,
            "test_rows": split.test_rows,
            "account": json.dumps(account),
        },
    )


def _as_one_column(y: np.ndarray, table: Table) -> np.ndarray:
    """Equal where the targets are. Classes are counted as they appear, whatever their names."""
    if table.classifies:
        return pd.factorize(y)[0]
    return y if y.ndim == 1 else equal_rows(y.T, len(y))


def _of_target(y: np.ndarray, classes: list[str], names: list[str], table: Table) -> dict[str, Any]:
    counts = np.bincount(y, minlength=len(classes)) if classes else np.array([])
    variances = counts / len(y) * (1 - counts / len(y)) if classes else y.var(axis=0)
    return {
        "target_names": json.dumps(names),
        "transform": table.transform,
        "class_names": json.dumps(classes),
        "class_counts": json.dumps(counts.tolist()),
        "n_outputs": len(classes or names),
        "target_variance": float(variances.mean()) + table.label_noise**2,
    }


def _encode(
    kept: list[Input], inputs: list[Input], rows: int, source: str
) -> tuple[np.ndarray, list[str]]:
    if not kept:
        reasons = "".join(f"; {column.name!r} is left out ({column.note})" for column in inputs[:9])
        raise InputError(
            f"{source} has no input column{reasons}. "
            "Name some in `features:`, or check `separator:`."
        )
    features = [feature for column in kept for feature in column.features]
    if len(features) > limits.MAX_FEATURES:
        widest = max(kept, key=lambda column: len(column.features))
        raise InputError(
            f"{source} encodes to {len(features):,} features ({len(widest.features):,} from "
            f"{widest.name!r}), past the limit of {limits.MAX_FEATURES:,}. Use `drop:`."
        )
    limits.check_cells(f"{source}, once encoded,", rows, len(features))
    return np.concatenate([column.encoded() for column in kept], axis=1, dtype=float), features


def _unsplittable(source: str, cluster: np.ndarray, use: np.ndarray, table: Table) -> str:
    if leaked := (use == Use.LEAKED).sum():
        return (
            f"`{'test_file' if table.test_file else 'split'}`: {leaked:,} rows of {source} repeat "
            "a training row or its group, which leaves too few to test on."
        )
    sizes = np.bincount(cluster)
    return (
        f"{source} cannot be split: copied rows and those of one `group` must stay together, and "
        f"its {len(cluster):,} rows form {len(sizes):,} such clusters, the largest of "
        f"{sizes.max():,}. Use a finer `group:` or more `features:`."
    )


def _of_classes(names: list[str], merged: dict[str, str]) -> str:
    if merged:
        old, new = next(iter(merged.items()))
        return (
            f"{len(names):,} classes; other spellings merged, such as {old!r} into {new!r} "
            "(name the column in `categories` to keep them apart)"
        )
    first: dict[str, str] = {}
    for name in names:
        if (other := first.setdefault(name.casefold(), name)) != name:
            return f"{len(names):,} classes; letter case counts, so {other!r} is not {name!r}"
    return f"{len(names):,} classes" if names else ""


def _describe(names: list[str], roles: Roles, values: Values, table: Table) -> list[dict[str, Any]]:
    entries = {column.name: column.account() for column in values.inputs}
    note = {"none": "", "log": "its natural logarithm", "log1p": "the logarithm of 1 + its value"}
    about = _of_classes(values.classes, values.merged) or note[table.transform]
    entries |= {name: columns.entry(name, "target", about) for name in roles.targets}
    if roles.group is not None:
        entries[roles.group] = columns.entry(roles.group, "group", "never split")
    return [
        entries.get(name)
        or columns.entry(
            name, "dropped", "in `drop`" if name in roles.dropped else "not in `features`"
        )
        for name in names
    ]
