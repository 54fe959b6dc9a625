"""Which columns become inputs, and how each is encoded."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from redescent.config.table import Table
from redescent.data.table import cells
from redescent.data.table.names import find, fold
from redescent.data.table.ties import is_constant
from redescent.errors import InputError

MAX_LEVELS = 50
"""Text with more distinct values is left out, unless it is asked for."""
MISSING_LEVEL = "(missing)"
_ID_NAME = re.compile(r"(?i:^index$|(^|[\W_])id$)|[a-z]I[dD]$")
_DATE_NAME = re.compile(r"(?i)(^|[\W_])(date|timestamp)([\W_]|$)")


@dataclass(frozen=True)
class Roles:
    """The table's settings, resolved to its own column names."""

    targets: list[str]
    group: str | None
    inputs: list[str]
    """The candidates, in the table's order."""
    asked: set[str]
    """Inputs that the user named, which no default leaves out."""
    categories: set[str]
    dropped: set[str]


def resolve(names: list[str], table: Table, source: str) -> Roles:
    settings = {
        "target": table.targets,
        "group": [] if table.group is None else [table.group],
        "drop": table.drop,
        "features": table.features or (),
        "categories": table.categories,
    }
    found = {key: [find(c, names, key, source) for c in value] for key, value in settings.items()}
    if len(set(found["target"])) < len(found["target"]):
        raise InputError(f"`target` names a column twice: {found['target']}.")
    used: dict[str, str] = {}
    allowed = [{"features", "categories"}, {"group", "drop"}]
    if table.classifies:  # whose names are then taken as written
        allowed.append({"target", "categories"})
    for key, columns in found.items():
        for name in columns:
            other = used.setdefault(name, key)
            if other != key and {other, key} not in allowed:
                raise InputError(f"Column {name!r} is in both `{other}` and `{key}`. Choose one.")
    asked = {*found["features"], *found["categories"]} - {*found["target"]}
    inputs = [name for name in names if name in asked or not (table.features or name in used)]
    group = next(iter(found["group"]), None)
    return Roles(found["target"], group, inputs, asked, {*found["categories"]}, {*found["drop"]})


@dataclass(frozen=True)
class Input:
    """A column's numbers, or its codes into `levels`; or neither, if it is left out."""

    name: str
    note: str
    values: np.ndarray | None = None
    levels: list[str] = field(default_factory=list)
    missing: int = 0

    @property
    def _shown(self) -> range:
        """Two levels need one indicator."""
        return range(len(self.levels) == 2, len(self.levels))

    @property
    def features(self) -> list[str]:
        if self.values is None:
            return []
        return [f"{self.name}={self.levels[i]}" for i in self._shown] or [self.name]

    def encoded(self) -> np.ndarray:
        assert self.values is not None
        return self.values[:, None] == self._shown if self.levels else self.values[:, None]

    def account(self) -> dict[str, Any]:
        role = "dropped" if self.values is None else "category" if self.levels else "number"
        return entry(self.name, role, self.note, len(self.features), self.missing)


def entry(name: str, role: str, note: str, features: int = 0, missing: int = 0) -> dict[str, Any]:
    return {"name": name, "role": role, "features": features, "missing": missing, "note": note}


def is_number(column: pd.Series, roles: Roles) -> bool:
    """Whether an input is to be parsed as numbers."""
    name = str(column.name)
    left_out = _mostly_missing(column) and name not in roles.asked
    if left_out or name in roles.categories or cells.holds_dates(column):
        return False
    return cells.holds_numbers(column)


def _mostly_missing(column: pd.Series) -> bool:
    return bool(column.isna().mean() > 0.5)


def number_input(name: str, values: np.ndarray, roles: Roles) -> Input:
    present = values[~np.isnan(values)]
    missing = len(values) - len(present)
    if name not in roles.asked and (reason := _unfit_numbers(name, present)):
        return Input(name, reason, missing=missing)
    if len(present) and is_constant(present):  # else scaling would blow its rounding up
        values = np.where(np.isnan(values), np.nan, present[0])
    note = f"{missing:,} missing, filled with each draw's training median" if missing else ""
    return Input(name, note, values, missing=missing)


def _unfit_numbers(name: str, values: np.ndarray) -> str | None:
    if is_constant(values):
        return "constant"
    if (values != values.round()).any():
        return None
    if _DATE_NAME.search(name):
        return "a date, by its name"
    distinct = len(pd.unique(values)) / len(values)
    if distinct > 0.25 and (np.diff(values) == 1).mean() > 0.9:
        return "ID-like: it counts the rows"
    if distinct > 0.25 and (_ID_NAME.search(name) or name.startswith("Unnamed: ")):
        return "ID-like, by its name"
    return None


def text_input(column: pd.Series, roles: Roles) -> Input:
    name, missing = str(column.name), int(column.isna().sum())
    if name not in roles.asked and _mostly_missing(column):
        return Input(name, f"mostly missing ({missing:,} of {len(column):,})", missing=missing)
    if name not in roles.categories and cells.holds_dates(column):
        if name in roles.asked:
            raise InputError(
                f"`features`: column {name!r} holds dates. Turn them into numbers, such as days "
                "since the first, or name the column in `categories:`."
            )
        return Input(name, "dates or times", missing=missing)

    codes, levels, merged = labels(column, as_written=name in roles.categories)
    if name not in roles.asked:
        if len(levels) == 1:
            return Input(name, "constant", missing=missing)
        if len(levels) > min(MAX_LEVELS, (len(column) - missing) / 2):
            return Input(name, f"ID-like: {len(levels):,} distinct texts", missing=missing)
    note = f"one-hot, {len(levels):,} levels"
    if merged:
        note += f"; {merged:,} other spellings merged"
    if missing:
        note += f"; {missing:,} missing, as a further level"
        codes, levels = np.where(codes < 0, len(levels), codes), [*levels, MISSING_LEVEL]
    return Input(name, note, codes, levels, missing)


def level_key(text: str) -> str:
    """The same for all spellings of a category."""
    return fold(text).rstrip(".")


def labels(column: pd.Series, as_written: bool) -> tuple[np.ndarray, list[str], int]:
    """Codes (-1 where missing), the levels in order of appearance, and how many were merged."""
    codes, written = pd.factorize(cells.as_text(column))
    spellings = written.tolist()
    keys = spellings if as_written else [*map(level_key, spellings)]
    level = pd.factorize(pd.Series(keys))[0]
    levels = [spellings[i] for i in np.unique(level, return_index=True)[1]]
    return np.append(level, -1)[codes], levels, len(spellings) - len(levels)
