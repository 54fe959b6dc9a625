"""One finished run, as a model that takes and gives values in their own units."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from redescent.config.data import Data
from redescent.config.table import Table
from redescent.data.table.new_rows import encode
from redescent.errors import InputError
from redescent.training.samples import Samples
from redescent.training.scoring import Numbers

UNDO = {"log": "exp", "log1p": "expm1"}
"""The inverse of each `transform`, by its name in NumPy and in PyTorch."""


def _as_given(names: list[str]) -> np.ndarray:
    """A table's classes are stored as text, also those that were numbers or truth values."""
    if set(names) == {"False", "True"}:
        return np.array(names) == "True"
    if all(re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?", name) for name in names):
        return np.array([*map(json.loads, names)])
    return np.array(names)


@dataclass(frozen=True)
class Predictor:
    """`outputs` is the model itself, from scaled inputs to scaled outputs."""

    outputs: Callable[[np.ndarray], np.ndarray]
    data: Data
    samples: Samples
    scoring: Numbers
    attributes: dict[str, Any]
    """Those of the file of rows."""

    def __repr__(self) -> str:
        return f"<a model fitted to {self.samples.targets.shape[1]:,} rows>"

    @property
    def classes_(self) -> np.ndarray:
        """The classes' names in a table, and else their numbers."""
        if isinstance(self.data, Table):
            return _as_given(json.loads(self.attributes["class_names"]))
        return np.arange(len(self.samples.population.classes))

    @property
    def undo(self) -> str | None:
        return UNDO.get(getattr(self.data, "transform", "none"))

    def encode(self, rows: Any) -> np.ndarray:
        """Rows as numbers, with an indicator for each category and no gaps."""
        train = self.samples.raw[0].train.x
        if isinstance(self.data, Table):
            x = encode(rows, self.attributes, self.data)
            return np.where(np.isnan(x), np.median(train, axis=0), x)
        x = np.asarray(rows, float)
        if x.shape[1:] != train.shape[1:]:
            raise InputError(f"the inputs need the shape (rows, {train.shape[1]}), not {x.shape}")
        return x

    def predict(self, rows: Any) -> np.ndarray:
        """The target of each row, or its class."""
        if self.data.classifies:
            return self.classes_[self._predictions(rows).argmax(1)]
        return getattr(np, self.undo or "asarray")(self._predictions(rows))

    def predict_proba(self, rows: Any) -> np.ndarray:
        """A column for each of `classes_`. Under squared error, these need not add up to 1."""
        if not self.data.classifies:
            raise InputError("`predict_proba` needs a classification; use `predict`")
        return self._predictions(rows)

    def _predictions(self, rows: Any) -> np.ndarray:
        x = (self.encode(rows) - self.samples.input_centre[0]) / self.samples.input_scale[0]
        outputs = self.outputs(x).reshape(1, len(x), *self.samples.targets.shape[2:])
        return self.scoring.predictions(outputs)[0]
