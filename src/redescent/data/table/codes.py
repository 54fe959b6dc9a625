"""Numbers that stand for a missing value, such as -999."""

import re

import numpy as np
import pandas as pd

from redescent.config.table import Table
from redescent.data.rounding import DOUBLE, FEW, SINGLE
from redescent.data.table import cells
from redescent.errors import InputError

_USUAL_CODE = re.compile(r"-9|-?(9+[6-9]|77+|88+)(\.9+)?|-9\.9+")
_MOST_CODES = 3
"""At one end of a column, as when 97, 98 and 99 give three reasons for no answer."""


def refuse_codes(column: pd.Series, values: np.ndarray, table: Table) -> None:
    """Stop at a repeated value far outside the column's others: only the user knows what it is."""
    for side in (-1, 1):
        found = [
            code for code in _codes(values, side) if code not in cells.as_numbers(table.not_missing)
        ]
        if not found:
            continue
        rows = np.isin(values, found)
        others = values[~rows]
        listed = ", ".join(repr(code).removesuffix(".0") for code in found)
        raise InputError(
            f"{cells.locate(column, rows)[0]} looks like a code for a missing value: "
            f"{rows.sum():,} rows hold {listed}, and the others lie between "
            f"{np.nanmin(others):g} and {np.nanmax(others):g}. If it is one, set "
            f"`missing: [{listed}]`. If it is real, set `not_missing: [{listed}]`."
        )


def _codes(values: np.ndarray, side: int) -> list[float]:
    """The suspects at the low end (side -1) or at the high end (side 1)."""
    extreme = (np.fmax if side > 0 else np.fmin).reduce(values, initial=np.nan)
    if np.count_nonzero(values == extreme) < 2:
        return []
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    first = np.flatnonzero(~_rounds_the_one_before(distinct))
    distinct, counts = distinct[first], np.add.reduceat(counts, first)
    distinct, counts = distinct[::-side], counts[::-side]  # from that end inwards
    for last in reversed(range(min(_MOST_CODES, len(distinct) - 2))):
        suspects, rest = distinct[: last + 1].tolist(), distinct[last + 1 :]
        # A pile of zeros is ordinary, however far it lies from the rest.
        possible = counts[: last + 1].min() > 1 and 0 not in suspects
        if possible and all(_stands_apart(value, rest) for value in suspects):
            return suspects
    return []


def _rounds_the_one_before(distinct: np.ndarray) -> np.ndarray:
    """Single precision makes only a few values of one. More of them, like timestamps, are real.

    Each value is judged by its own size: a code such as 1e30 would blur the rest of its column.
    """
    gaps = np.diff(distinct, prepend=-np.inf)
    close = gaps <= SINGLE * abs(distinct)
    chain = np.cumsum(~close)
    return (gaps <= DOUBLE * abs(distinct)) | (close & (np.bincount(chain)[chain] <= FEW))


def _stands_apart(value: float, rest: np.ndarray) -> bool:
    """The gap is measured in tails: the stretch that the nearest tenth of the other values covers.

    So a heavy tail excuses a wide gap, and a cap, which the values run up to, leaves none. The less
    the value looks like a code, the wider the gap must be.
    """
    count = len(rest)
    tail = abs(rest[0] - rest[min(max(3, count // 10), count - 1)])
    gap, few = abs(value - rest[0]) / tail, count < 10
    usual = _USUAL_CODE.fullmatch(f"{value:.12g}")
    if value < 0 <= rest.min() and (usual or value.is_integer()):
        return bool(gap > (2 if few else 1))
    if usual:
        return bool(gap > (5 if few else 2))
    heavy_tailed = tail > 2 * abs(rest[count // 4] - rest[3 * count // 4])
    return bool(gap > (1000 if heavy_tailed or few else 10))
