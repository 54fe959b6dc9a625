"""A prepared table by its own columns, and the errors of a quick linear fit to it."""

import json
from collections.abc import Collection
from itertools import accumulate

import numpy as np
import pandas as pd
import xarray as xr

from redescent import seeds
from redescent.data.table.population import Use

SAMPLE_ROWS = 2000
MOST_FEATURES = 100
MOST_CLASSES = 10


class View:
    def __init__(self, prepared: xr.Dataset) -> None:
        self.prepared = prepared
        self.account = json.loads(prepared.attrs["account"])
        self.targets: list[str] = json.loads(prepared.attrs["target_names"])
        self.classes: list[str] = json.loads(prepared.attrs["class_names"])
        self.x, self.cluster = prepared["x"].values, prepared["cluster"].values
        self.y = prepared["y"].values.reshape(len(self.x), -1)
        self.held_out = bool((prepared["use"].values == Use.TRAIN).any())
        """Whether test rows are fixed, by `test_file` or `split: last`."""
        inputs = [column for column in self.account["columns"] if column["features"]]
        self.roles: dict[str, str] = {column["name"]: column["role"] for column in inputs}
        self.column_of = np.repeat(list(self.roles), [column["features"] for column in inputs])
        """For each feature, the name of the column that it encodes."""
        widths = {column["name"]: column["features"] for column in inputs}
        ends = dict(zip(widths, accumulate(widths.values()), strict=True))
        self._features = {name: slice(end - widths[name], end) for name, end in ends.items()}
        self.shuffled = seeds.stream(0, "table pitfalls").permutation(len(self.x))
        self.sample = self.shuffled[:SAMPLE_ROWS]

    def values(self, name: str, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """An input's numbers, or a number for each of its levels."""
        x = self.x[rows, self._features[name]]
        return x[:, 0] if x.shape[1] == 1 else x.argmax(axis=1).astype(float)

    def residuals(self, without: Collection[str] = ()) -> np.ndarray:
        """Each row's errors under a linear fit to all other rows, in SDs of each target.

        The fit is too stiff to learn single rows or groups, so what they share stays in it.
        """
        y = self.y
        if self.classes:
            y = y == np.argsort(-np.bincount(y[:, 0]))[:MOST_CLASSES]
        y = standardised(y)
        features = np.flatnonzero(~np.isin(self.column_of, list(without)))
        use = np.abs(standardised(self.x[self.sample][:, features]).T @ y[self.sample]).max(axis=1)
        x = standardised(self.x[:, features[np.argsort(-use)[: min(MOST_FEATURES, len(y) // 5)]]])
        solved = x @ np.linalg.inv(x.T @ x + 1e-4 * np.eye(x.shape[1]))
        leverage = np.vecdot(solved, x) + 1 / len(y)
        return (y - x @ (solved.T @ y)) / (1 - leverage)[:, None]


def standardised(values: np.ndarray) -> np.ndarray:
    """Columns of mean 0 and SD 1, with 0 for what is missing or constant."""
    present = ~np.isnan(values)
    centred = np.where(present, values, 0.0)
    centred -= centred.sum(axis=0) / np.maximum(present.sum(axis=0), 1)
    centred *= present & (np.fmax.reduce(values) > np.fmin.reduce(values))
    centred /= np.maximum(centred.std(axis=0), 1e-300)
    return centred


def ranked(values: np.ndarray) -> np.ndarray:
    """Standardised ranks, on which neither a curve nor an outlier has any effect."""
    return standardised(pd.DataFrame(values).rank().to_numpy())
