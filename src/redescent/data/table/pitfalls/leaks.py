"""Inputs that give the target away."""

import numpy as np
import pandas as pd

from redescent.data.table.pitfalls.view import View, ranked, standardised

ALONE, TOGETHER = 5e-3, 1e-4
"""The share of the target's variance that one input, or several, may leave and still be a leak."""
MOST_TERMS = 24
EXCEPTIONS = 0.01
"""So many of the rows may break a rule, as typing errors would."""
LEAST_ROWS = 10


def leaking(view: View) -> list[str]:
    """The columns, in the table's order."""
    found: set[str] = set()
    for y in view.y[view.sample].T:
        for name, role in view.roles.items():
            values = view.values(name, view.sample)
            if _tells_class(values, y, role) if view.classes else _follows(values, y, role):
                found.add(name)
        if not view.classes:
            found |= _in_formulas(view, y, found)
    return [name for name in view.roles if name in found]


def _tells_class(values: np.ndarray, y: np.ndarray, role: str) -> bool:
    """Each of the column's values, or each of a few stretches of them, has one class."""
    counts = np.bincount(y)
    others, classes = len(y) - int(counts.max()), int(np.count_nonzero(counts))
    if others < max(LEAST_ROWS, 2 * classes):
        return False
    allowed = 2 * EXCEPTIONS * others
    for labels in pd.factorize(values, use_na_sentinel=False)[0], np.isnan(values):
        if labels.max() < others / 3:
            rows = np.zeros((labels.max() + 1, len(counts)))
            np.add.at(rows, (labels.astype(int), y), 1)
            if len(y) - rows.max(axis=1).sum() <= allowed:
                return True
    changes = np.count_nonzero(np.diff(y[np.argsort(values, kind="stable")]))
    return role == "number" and bool(changes < classes + 2 * allowed)


def _follows(values: np.ndarray, y: np.ndarray, role: str) -> bool:
    """The target in another unit, on another scale, or cut into bands."""
    present = ~np.isnan(values)
    pair = np.column_stack([values, y])[present]
    levels, counts = np.unique(pair[:, 0], return_counts=True)
    if len(pair) - counts.max(initial=0) < LEAST_ROWS:
        return False
    if role == "number":
        # The values need some support from the ranks: one far row makes any two look alike.
        on_ranks, on_values = (
            1 - scale(pair).prod(1).mean() ** 2 for scale in (ranked, standardised)
        )
        if on_ranks < ALONE / 5 or (on_values < ALONE and on_ranks < 0.1):
            return True
    if len(levels) > len(pair) / 5:
        return False
    bands = pd.Series(pair[:, 1]).groupby(pair[:, 0]).agg(["min", "max"]).sort_values("min")
    gaps = bands["min"].to_numpy()[1:] - bands["max"].to_numpy()[:-1]
    widths = bands["max"] - bands["min"]
    # Bands touch. An input with a strong effect leaves gaps instead.
    step = np.diff(np.unique(y)).min(initial=np.inf)
    touch = np.median(gaps) <= max(0.05 * widths.median(), 1.01 * step)
    return bool(gaps.min() > 0 and touch)


def _in_formulas(view: View, y: np.ndarray, known: set[str]) -> set[str]:
    """Columns of which the target is a weighted sum, or a product of powers."""
    numbers = np.array([view.roles[name] == "number" for name in view.column_of])
    x, names = view.x[view.sample][:, numbers], view.column_of[numbers]
    y = {"none": np.positive, "log": np.exp, "log1p": np.expm1}[view.prepared.attrs["transform"]](y)
    found: set[str] = set()
    positive = y > 0
    logs = np.log(np.where(x > 0, x, np.nan))[positive], np.log(y[positive])
    for inputs, target in (x, y), logs:
        usable = np.isnan(inputs).sum(axis=0) <= len(inputs) / 10
        left = usable & ~np.isin(names, [*known, *found])
        while terms := _terms(inputs[:, left], target):
            found.update(names[left][terms].tolist())
            left &= ~np.isin(names, list(found))
    return found


def _terms(x: np.ndarray, y: np.ndarray) -> list[int]:
    """The fewest columns that fit `y` all but exactly, in all but a few rows; or none."""
    if len(y) < 2 * LEAST_ROWS or not x.size:
        return []
    terms = _forward_selection(standardised(x), y - y.mean())
    complete = ~np.isnan(x[:, terms]).any(axis=1)
    x, y = x[complete], y[complete]
    # Not the variance, which one far row can make so large that any fit looks exact.
    spread = np.abs(y - np.median(y))[y != np.median(y)] if len(y) else y
    if len(spread) < LEAST_ROWS + len(terms):
        return []

    def is_exact(terms: list[int]) -> bool:
        design = np.column_stack([standardised(x[:, terms]), np.ones(len(y))])
        rows = np.arange(len(y))
        for _ in range(3):
            errors = (y - design @ np.linalg.lstsq(design[rows], y[rows])[0]) ** 2
            rows = np.argsort(errors)[: round((1 - 2 * EXCEPTIONS) * len(y))]
        return bool(errors[rows].mean() < 2 * TOGETHER * np.median(spread) ** 2)

    if not is_exact(terms):
        return []
    for term in terms[::-1]:
        if is_exact(fewer := [other for other in terms if other != term]):
            terms = fewer
    return terms


def _forward_selection(x: np.ndarray, y: np.ndarray) -> list[int]:
    """Again and again, the column that explains most of what is left."""
    terms, basis, lengths = [], np.empty((len(y), 0)), np.einsum("ij,ij->j", x, x)
    for _ in range(min(MOST_TERMS, len(y) // 4, x.shape[1])):
        gain = (y @ x) ** 2 / np.where(lengths > 1e-9 * len(y), lengths, np.inf)
        if not gain.any():
            break
        terms.append(int(gain.argmax()))
        new = x[:, terms[-1]] - basis @ (x[:, terms[-1]] @ basis)
        new /= np.linalg.norm(new)
        basis, y = np.column_stack([basis, new]), y - (y @ new) * new
        lengths -= (new @ x) ** 2
    return terms
