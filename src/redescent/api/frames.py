"""Arrays and DataFrames as tables that the workflow can read."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype

from redescent import storage
from redescent.data.table.names import name_columns
from redescent.data.table.targets import is_text
from redescent.errors import InputError


def as_frame(data: Any, target: Any) -> tuple[pd.DataFrame, str | int | list[str]]:
    if target is None:
        raise InputError("give a `target`: a column's name, or an array with a value for each row")
    data = _inputs(data)
    if isinstance(target, str | int):
        return data, target
    if _names_columns(target, data):
        return data, list(target)
    if np.ndim(target) not in (1, 2) or len(target) != len(data):
        raise InputError(f"{len(data)} rows need as many targets, not shape {np.shape(target)}")
    given = pd.DataFrame(target).set_axis(data.index)
    if not isinstance(target, pd.DataFrame):
        name = str(getattr(target, "name", None) or "target")
        given.columns = [name] if given.shape[1] == 1 else [f"{name}{i + 1}" for i in given]
    names = [str(name) for name in given]
    if both := [name for name in names if name in data]:
        raise InputError(
            f"the inputs hold a column {both[0]!r} too. Drop it, or give it as `target`"
        )
    return pd.concat([data, given.set_axis(names, axis="columns")], axis="columns"), names


def _inputs(data: Any) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return data
    kind = type(data).__name__
    for conversion in "toarray", "to_pandas":  # a sparse matrix, or another library's table
        if hasattr(data, conversion):
            raise InputError(f"`data` cannot be a {kind}; give data.{conversion}()")
    try:
        shape = np.shape(data)
    except ValueError:
        raise InputError("the rows of `data` differ in length") from None
    if not shape:
        raise InputError(f"`data` should be a DataFrame, an array or a file's name, not {kind}")
    if len(shape) > 2:
        raise InputError(f"the inputs need the shape (rows, features), not {shape}")
    return pd.DataFrame(data).rename(columns=lambda i: f"x{i + 1}" if isinstance(i, int) else i)


def holds_classes(frame: pd.DataFrame, target: str | int | list[str]) -> bool:
    """Whether the one target is categories, truth values or text. Whole numbers are numbers."""
    names = target if isinstance(target, list) else [target]
    count = frame.shape[1]
    for place, (name, column) in enumerate(frame.items(), 1):
        if names in ([str(name)], [place], [place - 1 - count]):
            labelled = isinstance(column.dtype, pd.CategoricalDtype) or is_bool_dtype(column)
            return labelled or is_text(_plain(column))
    return False


def _names_columns(target: Any, data: pd.DataFrame) -> bool:
    """A list of names, unlike a list of labels, is no longer than the table is wide."""
    are_names = isinstance(target, list | tuple) and all(isinstance(one, str) for one in target)
    return are_names and len(target) != len(data) and len(target) <= data.shape[1]


def saved(frame: pd.DataFrame, results: Path) -> Path:
    """As a file named by its contents, it is read, digested and reused like any table."""
    frame = frame.set_axis(name_columns(frame.columns, "the table"), axis="columns")
    plain = pd.DataFrame({name: _plain(column) for name, column in frame.items()})
    contents = plain.to_parquet(index=False)
    path = results / "inputs" / f"{hashlib.sha256(contents).hexdigest()[:16]}.parquet"
    if not path.exists():
        with storage.atomically(path) as partial:
            partial.write_bytes(contents)
    return path


def _plain(column: pd.Series) -> pd.Series:
    """As numbers, truth values, times or text, all of which Parquet can hold."""
    column = column.reset_index(drop=True)
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object)
    column = column.infer_objects()
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.to_timestamp()
    return column if column.dtype.kind in "iufbmM" else column.astype("str")
