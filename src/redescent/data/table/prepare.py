"""A table, checked and encoded once, as the dataset that training jobs sample."""

import json
import math
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from redescent.config.table import Table
from redescent.data.table import cells, columns, limits
from redescent.data.table.codes import refuse_codes
from redescent.data.table.columns import Input, Roles
from redescent.data.table.copies import copies
from redescent.data.table.names import matching
from redescent.data.table.noise_estimate import noise_variance
from redescent.data.table.partition import clusters, partition
from redescent.data.table.population import Use
from redescent.data.table.reading import Source, read
from redescent.data.table.ties import is_constant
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


def _noise_estimate(prepared: xr.Dataset, table: Table) -> float:
    """The targets' noise variance, where the user has not given it."""
    if table.noise_sd is not None:
        return math.nan
    use = prepared["use"].values
    own = np.count_nonzero(use == Use.TRAIN) or len(use)  # a test file's rows come last
    x, y, cluster = (prepared[name].values[:own] for name in ("x", "y", "cluster"))
    return noise_variance(x, y, cluster) + table.label_noise**2


def prepare_sources(sources: list[Source], table: Table) -> xr.Dataset:
    name, names = sources[0].name, list(sources[0].frame)
    roles = columns.resolve(names, table, name)
    files = [{"name": s.name, "rows": len(s.frame), **s.how} for s in sources]
    y, inputs, group, in_test_file, decimal = _interpret(sources, roles, table)
    kept = [column for column in inputs if column.values is not None]
    x, features = _encode(kept, inputs, len(y), name)
    duplicate = copies([c.values for c in kept if c.values is not None], y, in_test_file)
    cluster = clusters(duplicate, group)
    split = partition(cluster, in_test_file)
    if split.max_n < 2 or split.test_rows < 2:
        raise InputError(_unsplittable(sources[-1].name, cluster, split.use))

    count = np.bincount(split.use, minlength=len(Use)).tolist()
    total = sum(len(source.frame) for source in sources)
    account = {
        "files": files,
        "decimal": decimal,
        "target": roles.target,
        "columns": _describe(names, roles, inputs),
        "rows": {
            "read": total,
            "missing_target": total - len(y),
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
    by_row = {"y": y, "cluster": cluster.astype(np.int32), "part": split.part, "use": split.use}
    return xr.Dataset(
        {"x": (("row", "feature"), x), **{key: ("row", value) for key, value in by_row.items()}},
        coords={"feature": np.array(features, dtype=object)},
        attrs={
            "target_variance": float(y[~in_test_file].var()) + table.label_noise**2,
            "noise_sd": noise_sd,
            "n_features": len(features),
            "rows": len(y) - count[Use.LEAKED],
            "max_n": split.max_n,
            "test_rows": split.test_rows,
            "account": json.dumps(account),
        },
    )


def _interpret(
    sources: list[Source], roles: Roles, table: Table
) -> tuple[np.ndarray, list[Input], np.ndarray | None, np.ndarray, str]:
    """Of the rows with a target: it, the inputs, the groups, which file, and the decimal mark."""
    places = [f"{source.name}, {source.unit}" for source in sources]
    index = pd.concat([s.frame.iloc[:, :0] for s in sources], keys=places).index

    def column(name: str) -> pd.Series:
        return _stack(name, sources, table).set_axis(index)

    if matching(roles.target, list(sources[-1].frame)) is None:
        raise InputError(
            f"`test_file`: {sources[-1].name} has no column {roles.target!r}. A test file needs "
            "the target, to measure errors. Without `test_file:`, test rows come from `file`."
        )
    target = column(roles.target)
    present = target.notna().to_numpy()
    text = {name: column(name)[present] for name in roles.inputs}
    numeric = {name for name in text if columns.is_number(text[name], roles)}
    semicolons = sources[0].how.get("separator") == ";"
    decimal = cells.decimal_mark(
        [target, *(text[n] for n in text if n in numeric)], table, semicolons
    )
    y = cells.numbers(target[present], decimal, table, is_input=False)
    keep = ~np.isnan(y)  # a sentinel such as -999.00 shows only once it is parsed
    in_test_file = (np.arange(len(index)) >= len(sources[0].frame))[present][keep]
    y, target = y[keep], target[present][keep]
    _check_target(target[~in_test_file], y[~in_test_file], sources[0].name, limits.MIN_ROWS)
    if len(sources) > 1:
        _check_target(target[in_test_file], y[in_test_file], sources[1].name, 3)
    refuse_codes(target, y, table)

    inputs = []
    for name in roles.inputs:
        cleaned = text.pop(name)[keep]
        if name in numeric:
            values = cells.numbers(cleaned, decimal, table, is_input=True)
            inputs.append(columns.number_input(name, values, roles))
            if inputs[-1].values is not None:
                refuse_codes(cleaned, values, table)
        else:
            inputs.append(columns.text_input(cleaned, roles))
    group = None if roles.group is None else _groups(column(roles.group)[present][keep])
    return y, inputs, group, in_test_file, decimal


def _stack(name: str, sources: list[Source], table: Table) -> pd.Series:
    """A column of the file, with that of the test file below it."""
    parts = []
    for source in sources:
        own = name if name in source.frame else matching(name, list(source.frame))
        if own is None:
            raise InputError(
                f"`test_file`: {source.name} has no column {name!r}. Add it, or name it in `drop:`."
            )
        parts.append(cells.clean(source.frame[own].reset_index(drop=True), table))
    if not all(map(cells.is_typed, parts)):
        mark = table.decimal or "."
        parts = [cells.as_text(p).str.replace(".", mark) if cells.is_typed(p) else p for p in parts]
    return pd.concat(parts).rename(name)


def _check_target(target: pd.Series, y: np.ndarray, source: str, least: int) -> None:
    if len(y) < least:
        raise InputError(
            f"{source} has {len(y)} rows with a value of {target.name!r}; {least} are needed."
        )
    if is_constant(y):
        raise InputError(f"`target`: {target.name!r} is {y[0]:g} in every row of {source}.")
    above, last = y[:-1], y[-1]
    stands_out = len(y) >= limits.MIN_ROWS and abs(last) > abs(above).max() > 0
    if stands_out and math.isclose(last, above.sum(), rel_tol=1e-4):
        cell, line = cells.locate(target.iloc[-1:], np.array([True]))
        raise InputError(
            f"{cell} is the sum of the rows above. Remove this row of totals, "
            f"or add {line} to `skip:`."
        )


def _groups(column: pd.Series) -> np.ndarray:
    if column.isna().any():
        place, line = column.index[column.isna().argmax()]
        raise InputError(f"{place} {line}: the `group` column {column.name!r} has no value.")
    return columns.labels(column, as_written=False)[0]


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


def _unsplittable(source: str, cluster: np.ndarray, use: np.ndarray) -> str:
    if leaked := (use == Use.LEAKED).sum():
        return (
            f"`test_file`: {leaked:,} rows of {source} repeat a training row or its group, "
            "which leaves too few to test on."
        )
    sizes = np.bincount(cluster)
    return (
        f"{source} cannot be split: copied rows and those of one `group` must stay together, and "
        f"its {len(cluster):,} rows form {len(sizes):,} such clusters, the largest of "
        f"{sizes.max():,}. Use a finer `group:` or more `features:`."
    )


def _describe(names: list[str], roles: Roles, inputs: list[Input]) -> list[dict[str, Any]]:
    entries = {column.name: column.account() for column in inputs}
    entries[roles.target] = columns.entry(roles.target, "target", "")
    if roles.group is not None:
        entries[roles.group] = columns.entry(roles.group, "group", "never split")
    return [
        entries.get(name)
        or columns.entry(
            name, "dropped", "in `drop`" if name in roles.dropped else "not in `features`"
        )
        for name in names
    ]
