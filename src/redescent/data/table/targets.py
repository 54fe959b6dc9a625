"""What is to be predicted: one or more columns of numbers, or a column of classes."""

import math

import numpy as np
import pandas as pd

from redescent.config.table import Table
from redescent.data.table import cells, limits
from redescent.data.table.codes import refuse_codes
from redescent.data.table.ties import is_constant
from redescent.errors import InputError


def is_text(column: pd.Series) -> bool:
    """Labels or truth values, as opposed to numbers, however they are spelled, and dates."""
    return column.notna().any() and not (cells.holds_numbers(column) or cells.holds_dates(column))


def numbers(column: pd.Series, decimal: str, table: Table) -> np.ndarray:
    if is_text(column):
        several = len(table.targets) > 1
        raise InputError(
            f"{cells.locate(column, column.notna())[0]} is not a number. To predict classes, "
            f"{'make this column the only `target` and ' if several else ''}"
            "set `task: classification`. Otherwise check `target:` and `header:`."
        )
    return cells.numbers(column, decimal, table, is_input=False)


def check_count(column: pd.Series, source: str, least: int) -> None:
    if len(column) < least:
        raise InputError(
            f"{source} has {len(column)} rows with a value of {column.name!r}; {least} are needed."
        )


def check_numbers(column: pd.Series, y: np.ndarray, source: str) -> None:
    if is_constant(y):
        raise InputError(f"`target`: {column.name!r} is {y[0]:g} in every row of {source}.")
    above, last = y[:-1], y[-1]
    stands_out = len(y) >= limits.MIN_ROWS and abs(last) > abs(above).max() > 0
    if stands_out and math.isclose(last, above.sum(), rel_tol=1e-4):
        cell, line = cells.locate(column.iloc[-1:], np.array([True]))
        raise InputError(
            f"{cell} is the sum of the rows above. Remove this row of totals, "
            f"or add {line} to `skip:`."
        )


def transformed(column: pd.Series, y: np.ndarray, table: Table) -> np.ndarray:
    refuse_codes(column, y, table)
    if table.transform == "none":
        return y
    bound = 0 if table.transform == "log" else -1
    if (wrong := y <= bound).any():
        fix = "Use `transform: log1p`, which allows zeros" if y.min() == 0 else "Remove `transform`"
        raise InputError(
            f"`transform: {table.transform}` needs targets above {bound}, but "
            f"{cells.locate(column, wrong)[0]} is not ({wrong.sum():,} in all). {fix}, "
            "or list the value under `missing:` if it stands for no value."
        )
    return np.log(y) if table.transform == "log" else np.log1p(y)


def labels(column: pd.Series, table: Table, as_written: bool) -> tuple[pd.Series, dict[str, str]]:
    """Each row's class, by its commonest spelling, and the other spellings that this replaces.

    A code that `missing` lists, however it is spelled, is no class.
    """
    text = cells.as_text(column).str.replace(r"\s+", " ", regex=True)
    text = text.str.replace(r"^(-?\d+)[.,]0{1,2}$|^(-?\d+)\.0+$", r"\1\2", regex=True)
    spellings = text.value_counts().index
    values = pd.to_numeric(spellings, errors="coerce")
    is_code = values.isin(cells.as_numbers(table.missing))
    # In short codes, such as letters or genotypes, case may be all that tells classes apart.
    is_short = (spellings.str.len() <= 2).all()
    first: dict[str | float, str] = {}
    names = {}
    for spelling, value in zip(spellings[~is_code], values[~is_code], strict=True):
        word = spelling if is_short else spelling.casefold().rstrip(".")
        key = spelling if as_written else value if abs(value) < 2**53 else word
        names[spelling] = first.setdefault(key, spelling)
    return text.map(names), {old: new for old, new in names.items() if old != new}


def in_common_classes(column: pd.Series, own: np.ndarray, table: Table) -> np.ndarray:
    """The rows that `min_class_rows` keeps. Classes are counted in `file` alone."""
    if table.min_class_rows == 1:
        return column.notna().to_numpy()
    counts = column[own].value_counts()
    kept = counts.index[counts >= table.min_class_rows]
    if len(kept) < 2 <= len(counts):
        raise InputError(
            f"`min_class_rows`: {table.min_class_rows:,} leaves fewer than two classes. The second "
            f"largest, {counts.index[1]!r}, has {counts.iloc[1]:,} rows."
        )
    return column.isin(kept).to_numpy()


def classes(column: pd.Series, own: np.ndarray, source: str) -> tuple[np.ndarray, list[str]]:
    """Each row's class, and the classes' names, in numerical or else alphabetical order."""
    codes, names = pd.factorize(column, sort=True)
    seen = np.unique(codes[own])
    if len(seen) == 1:
        raise InputError(
            f"`target`: {column.name!r} has the one class {names[seen[0]]!r} in {source}. If "
            "another is spelled like a missing value, such as `NA` or `-`, list it under "
            "`not_missing:`. If empty cells are a class, fill them in."
        )
    if not own.all() and not np.isin(codes[~own], seen).any():
        raise InputError(
            f"`test_file` has none of the classes of {source}: {column.name!r} is "
            f"{column[~own].iloc[0]!r} there, and {column[own].iloc[0]!r} here. Spell them alike."
        )
    values = pd.to_numeric(names, errors="coerce").to_numpy(float)
    numeric = not np.isnan(values).any()
    if len(seen) > own.sum() / 2 or len(names) > limits.MAX_CLASSES:
        fix = "To predict its numbers, remove `task: classification`"
        raise InputError(
            f"`target`: {column.name!r} has {len(names):,} distinct values in {len(column):,} "
            f"rows, too many for classes: the limit is half the rows, and {limits.MAX_CLASSES:,}. "
            f"{fix if numeric else 'If it is not an ID, merge its values into fewer classes'}, "
            "or leave out the rare ones with `min_class_rows:`."
        )
    order = np.argsort(values, kind="stable") if numeric else np.arange(len(names))
    return np.argsort(order)[codes], names[order].tolist()
