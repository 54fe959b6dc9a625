"""From a table's cells to the values of its target, inputs and groups."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from redescent.config.table import Table
from redescent.data.table import cells, columns, limits, targets
from redescent.data.table.codes import refuse_codes
from redescent.data.table.columns import Input, Roles
from redescent.data.table.names import matching
from redescent.data.table.reading import Source
from redescent.errors import InputError


@dataclass(frozen=True)
class Values:
    """Of the rows that have a target. A test file's come last."""

    y: np.ndarray
    classes: list[str]
    merged: dict[str, str]
    """Other spellings of a class, and its name."""
    inputs: list[Input]
    group: np.ndarray | None
    in_test_file: np.ndarray
    row_number: np.ndarray
    decimal: str
    without_target: int


def interpret(sources: list[Source], roles: Roles, table: Table) -> Values:
    places = [f"{source.name}, {source.unit}" for source in sources]
    index = pd.concat([s.frame.iloc[:, :0] for s in sources], keys=places).index
    own = np.arange(len(index)) < len(sources[0].frame)

    def column(name: str) -> pd.Series:
        return _stack(name, sources, table, name in roles.targets).set_axis(index)

    wanted = [column(name) for name in roles.targets]
    present = np.all([target.notna() for target in wanted], axis=0)
    wanted, own = [target[present] for target in wanted], own[present]
    text = {name: column(name)[present] for name in roles.inputs}
    numeric = [name for name in text if columns.is_number(text[name], roles)]
    decimal = cells.decimal_mark(
        [*([] if table.classifies else wanted), *(text[name] for name in numeric)],
        table,
        semicolons=sources[0].how.get("separator") == ";",
    )

    def each_file(keep: np.ndarray) -> list[tuple[str, np.ndarray]]:
        files = list(zip(sources, (keep & own, keep & ~own), (limits.MIN_ROWS, 3), strict=False))
        for source, rows, least in files:
            targets.check_count(wanted[0][rows], source.name, least)
        return [(source.name, rows) for source, rows, _ in files]

    classes: list[str] = []
    merged: dict[str, str] = {}
    if table.classifies:
        labels, merged = targets.labels(wanted[0], table, roles.targets[0] in roles.categories)
        keep, lacking = targets.in_common_classes(labels, own, table), int(labels.isna().sum())
        each_file(keep)
        y, classes = targets.classes(labels[keep], own[keep], sources[0].name)
    else:
        y, keep = _numbers(wanted, decimal, table, each_file)
        lacking = int((~keep).sum())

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
    row_number = index.get_level_values(1).to_numpy(np.int32)[present][keep]
    lacking += int((~present).sum())
    return Values(y, classes, merged, inputs, group, ~own[keep], row_number, decimal, lacking)


def _numbers(
    wanted: list[pd.Series],
    decimal: str,
    table: Table,
    each_file: Callable[[np.ndarray], list[tuple[str, np.ndarray]]],
) -> tuple[np.ndarray, np.ndarray]:
    """The targets, and the rows that have them all: a code such as -999.00 shows once parsed."""
    parsed = [targets.numbers(target, decimal, table) for target in wanted]
    keep = np.asarray(~np.isnan(parsed).any(axis=0))
    for source, rows in each_file(keep):
        for target, y in zip(wanted, parsed, strict=True):
            targets.check_numbers(target[rows], y[rows], source)
    ys = [targets.transformed(t[keep], y[keep], table) for t, y in zip(wanted, parsed, strict=True)]
    return np.column_stack(ys) if len(ys) > 1 else ys[0], keep


def _stack(name: str, sources: list[Source], table: Table, is_target: bool) -> pd.Series:
    """A column of the file, with that of the test file below it."""
    parts = []
    for source in sources:
        own = name if name in source.frame else matching(name, list(source.frame))
        if own is None:
            fix = (
                "A test file needs the target, to measure errors. Without `test_file:`, test rows "
                "come from `file`."
                if is_target
                else "Add it, or name it in `drop:`."
            )
            raise InputError(f"`test_file`: {source.name} has no column {name!r}. {fix}")
        raw = source.frame[own].reset_index(drop=True)
        parts.append(cells.clean(raw, table, signs=is_target and table.classifies))
    if not all(map(cells.is_typed, parts)):
        mark = table.decimal or "."
        parts = [cells.as_text(p).str.replace(".", mark) if cells.is_typed(p) else p for p in parts]
    return pd.concat(parts).rename(name)


def _groups(column: pd.Series) -> np.ndarray:
    if column.isna().any():
        place, line = column.index[column.isna().argmax()]
        raise InputError(f"{place} {line}: the `group` column {column.name!r} has no value.")
    return columns.labels(column, as_written=False)[0]
