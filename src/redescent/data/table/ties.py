"""Which values are equal, and which rows, whatever their unit, offset or last digit."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from redescent.data.rounding import tolerance


def is_constant(values: np.ndarray) -> bool:
    return not len(values) or bool(np.ptp(values) <= tolerance(values))


def ranks(values: np.ndarray, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
    """The place of each of these rows' values among the distinct ones. NaN comes last."""
    codes, distinct = pd.factorize(values[rows], sort=True, use_na_sentinel=False)
    same = np.diff(distinct) <= tolerance(values)
    return np.append(0, np.cumsum(~same))[codes]


def paired(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """One label, counted from 0 in order of appearance, for each pair of labels."""
    return pd.factorize(first * (second.max() + 1) + second)[0]


def sizes(labels: np.ndarray) -> np.ndarray:
    """For each row, how many rows have its label."""
    return np.bincount(labels)[labels]


def equal_rows(columns: Iterable[np.ndarray], count: int) -> np.ndarray:
    """A label that rows share if they are equal in every column."""
    rows, label = np.arange(count), np.zeros(count, int)
    for column in columns:
        label = paired(label, ranks(column, rows))
        repeated = sizes(label) > 1
        rows, label = rows[repeated], label[repeated]  # the others need no further look
        if not len(rows):
            break
    labels = count + np.arange(count)
    labels[rows] = label
    return pd.factorize(labels)[0]
