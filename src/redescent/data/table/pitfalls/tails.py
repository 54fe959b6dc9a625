"""A few rows that outweigh all others, and classes with too few."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from redescent.data.table.pitfalls.view import View

SKEWNESS = 2
MOST_ROWS, FAR, DOMINANT = 5, 8, 1 / 3
"""So many rows, each so many times the others' RMS error, dominate with this share of the error."""
OFTEN = 0.05


class Skew(NamedTuple):
    target: str
    transform: str
    median: float
    largest: float
    share: float
    """Of the target's variance, in the largest twentieth of its values."""


def skew(view: View) -> Skew | None:
    """The most skewed target, if a logarithm would even out all of them."""
    if view.classes or view.prepared.attrs["transform"] != "none" or view.y.min() < 0:
        return None
    y = np.sort(view.y, axis=0)
    transform, logs = ("log", np.log(y)) if y.min() > 0 else ("log1p", np.log1p(y))
    before, after = (pd.DataFrame(values[:-1]).skew().to_numpy() for values in (y, logs))
    worst = int(before.argmax())
    values = y[:, worst]
    low, median, high = np.quantile(values, [0.1, 0.5, 0.9])
    lopsided = high - median > 1.75 * (median - low)  # not just a few far rows
    if before[worst] < SKEWNESS or not lopsided or np.abs(after).max() > 0.6 * before[worst]:
        return None
    squares = (values - values.mean()) ** 2
    share = squares[-(len(y) // 20) :].sum() / squares.sum()
    return Skew(view.targets[worst], transform, median, values[-1], share)


def dominant_rows(residuals: np.ndarray) -> tuple[np.ndarray, float]:
    """Their positions, and their share of the squared error. An input may be the cause too."""
    errors = (residuals**2).mean(axis=1)
    order = np.argsort(-errors)
    for count in range(min(MOST_ROWS, len(errors) // 20), 0, -1):
        rows, least = order[:count], errors[order[count - 1]]
        share = errors[rows].sum() / max(errors.sum(), 1e-300)
        far = least > FAR**2 * max(errors[order[count:]].mean(), 1e-3)
        if far and least > 0.05 * errors.sum() and share > DOMINANT:
            return np.sort(rows), float(share)
    return order[:0], 0.0


def chance_of_absence(counts: np.ndarray, n: int) -> np.ndarray:
    """For each class, that a random sample of n rows has none of it."""
    return hypergeom.pmf(0, counts.sum(), counts, min(n, counts.sum()))
