"""Rows whose errors go together, because they are of one subject or close in time."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from redescent.data.table.columns import MAX_LEVELS
from redescent.data.table.pitfalls.view import View, ranked

LIKENESS = 0.3
"""The correlation of related rows' errors that matters. Mere neighbours need twice as much."""
STANDARD_ERRORS = 4
MOST_PAIRS = 5000
LAGS = 24
"""So many series may take turns in a table."""
_SUBJECT = re.compile(
    r"(?i:(^|[\W_])(id|subject|patient|participant|person|user|customer)([\W_]|$))|[a-z]I[dD]$"
)
_CLOCK = re.compile(
    r"(?i)(^|[\W_])(t|time|timestamp|date|year|month|week|day|hour|step)s?([\W_]|$)"
)


class Related(NamedTuple):
    likeness: float
    """The correlation of their errors."""
    column: str | None
    groups: int = 0
    """How many the column names, or 0 for rows close in time."""
    is_ready: bool = True
    """Whether the setting applies as the table is: every row has a group, or time ascends."""


class _Column(NamedTuple):
    name: str
    kind: str
    ranks: np.ndarray
    """-1 where missing."""


def related(view: View, residuals: np.ndarray, leaks: list[str]) -> Related | None:
    """The closest relation across a random split. Where the user has chosen another, none."""
    if view.held_out or any(column["role"] == "group" for column in view.account["columns"]):
        return None
    errors = residuals if view.classes else ranked(residuals)
    # A label that tells the class may still be a subject's name.
    suspects = [name for name in leaks if not view.classes or view.roles[name] == "number"]
    columns = [column for column in _columns(view) if column.name not in suspects]
    clocks = [column for column in columns if _is_clock(column)]
    found = [_in_time(view, errors, clock) for clock in clocks]
    for column in columns:
        if column.kind != "time" and not _CLOCK.search(column.name):
            found.append(_in_groups(view, errors, column, leaks))
    if not any(found):
        found.append(_in_file_order(view, errors))
    return max(filter(None, found), key=lambda one: one.likeness, default=None)


def _columns(view: View) -> Iterator[_Column]:
    """Those left out, and the inputs that could be labels or times."""
    if "aside_rank" in view.prepared:
        for one in view.prepared["aside_rank"]:
            yield _Column(one["aside"].item(), one["aside_kind"].item(), one.values)
    for name, role in view.roles.items():
        if _CLOCK.search(name) or not (view.values(name, view.sample) % 1 > 0).any():
            ranks = pd.factorize(view.values(name), sort=True)[0]
            yield _Column(name, "number" if role == "number" else "text", ranks)


def _is_clock(column: _Column) -> bool:
    """A number must also be in order: a "time" may as well be a duration."""
    steps = np.diff(column.ranks)
    in_order = min(np.mean(steps < 0), np.mean(steps > 0)) < 0.02
    named = _CLOCK.search(column.name) and in_order and column.ranks.max() >= 30
    return column.kind == "time" or bool(named)


def _in_time(view: View, errors: np.ndarray, clock: _Column) -> Related | None:
    order = np.argsort(clock.ranks, kind="stable")
    order = order[clock.ranks[order] >= 0]
    if view.classes and _is_sorted_by_class(view):  # which then orders the rows of one date
        order = np.lexsort((view.shuffled, clock.ranks))[-len(order) :]
    likeness = max(_along(view, errors, order, lag) for lag in range(1, LAGS + 1))
    is_sorted = np.mean(np.diff(clock.ranks[clock.ranks >= 0]) < 0) < 1e-3
    return Related(likeness, clock.name, 0, bool(is_sorted)) if likeness >= _least(view) else None


def _in_file_order(view: View, errors: np.ndarray) -> Related | None:
    """Sorting a table by its target or by an input makes neighbours alike too, and does no harm."""
    likeness = _along(view, errors, np.arange(len(errors)), 1)
    if likeness < 2 * _least(view):
        return None
    if _is_sorted_by_class(view) if view.classes else any(map(_is_sorted, view.y.T)):
        return None
    inputs = (view.values(name) for name in view.roles if not _CLOCK.search(name))
    return None if any(map(_is_sorted, inputs)) else Related(likeness, None)


def _is_sorted(values: np.ndarray) -> bool:
    """Throughout, or in stretches as on a grid."""
    steps = np.diff(values)
    fewer, more = sorted([np.sum(steps > 0), np.sum(steps < 0)])
    return bool(more > 5 * fewer)


def _is_sorted_by_class(view: View) -> bool:
    return bool(np.count_nonzero(np.diff(view.y[:, 0])) < 3 * len(view.classes))


def _along(view: View, errors: np.ndarray, order: np.ndarray, lag: int) -> float:
    step = 1 + len(order) // MOST_PAIRS
    first, second = order[:-lag:step], order[lag::step]
    return _likeness(view, errors, first, second, view.shuffled[second])


def _in_groups(view: View, errors: np.ndarray, column: _Column, leaks: list[str]) -> Related | None:
    """Rows of one label, against rows of the next: a smooth effect of a number cancels out."""
    labels, groups = column.ranks, column.ranks.max() + 1
    if not 5 <= groups <= 0.9 * len(labels) or np.mean(labels < 0) > 0.2:
        return None
    order = np.lexsort((view.shuffled, labels))
    order = order[labels[order] >= 0]
    paired = np.flatnonzero(np.diff(labels[order]) == 0)
    paired = paired[:: 1 + len(paired) // MOST_PAIRS]
    first, second = order[paired], order[paired + 1]
    counts = np.bincount(labels[order])
    beside = np.abs(labels[first] - 1)
    other = order[counts.cumsum()[beside] - 1 - paired % counts[beside]]
    is_category = view.roles.get(column.name) == "category"
    if not is_category and _likeness(view, errors, first, second, other) < _least(view):
        return None
    if not _names_subjects(view, column, first, second, other):
        return None
    if is_category:  # whose indicators have absorbed the likeness
        errors = view.residuals([*leaks, column.name])
        errors = errors if view.classes else ranked(errors)
    likeness = _likeness(view, errors, first, second, other)
    is_full = len(order) == len(labels)
    return (
        Related(likeness, column.name, int(groups), is_full) if likeness >= _least(view) else None
    )


def _names_subjects(
    view: View, column: _Column, first: np.ndarray, second: np.ndarray, other: np.ndarray
) -> bool:
    """As opposed to being an ordinary input, such as a colour or an age."""
    groups = column.ranks.max() + 1
    if _SUBJECT.search(column.name) or (column.kind == "text" and groups > MAX_LEVELS):
        return True
    if groups < 10:
        return False
    if groups >= 20 and np.count_nonzero(np.diff(column.ranks)) < 1.1 * groups:  # in one stretch
        return True
    # Some other input hardly changes within a group, so that a model can recognise it.
    x = view.x[np.stack([first, second, other])[:, :: 1 + len(first) // 500]]
    near, far = np.nan_to_num(np.abs(x[0] - x[1:]))
    return bool((_closer(near, far) > 0.5)[view.column_of != column.name].any())


def _likeness(
    view: View, errors: np.ndarray, first: np.ndarray, second: np.ndarray, other: np.ndarray
) -> float:
    """How much closer the errors of `first` are to `second`'s than to `other`'s.

    Copies do not count, since they are never split.
    """
    apart = view.cluster[first] != view.cluster[second]
    near, far = (((errors[first] - errors[rows])[apart] ** 2).sum(1) for rows in (second, other))
    return float(_closer(near, far)) if len(near) >= 20 else 0.0


def _closer(near: np.ndarray, far: np.ndarray) -> np.ndarray:
    """By what share the first distances are shorter, or 0 where chance could have done it."""
    gain = (far - near).mean(axis=0)
    real = gain > STANDARD_ERRORS * (far - near).std(axis=0) / np.sqrt(len(far))
    return np.divide(gain, far.mean(axis=0), out=np.zeros_like(gain), where=real)


def _least(view: View) -> float:
    """Cutting a number into classes about halves the correlation of its errors."""
    return LIKENESS / 2 if view.classes else LIKENESS
