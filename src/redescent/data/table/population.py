"""Draws from a prepared table. Every training job imports this, so it imports little."""

import json
from enum import IntEnum
from pathlib import Path

import netCDF4
import numpy as np

from redescent import seeds
from redescent.data.classes import flipped
from redescent.data.sample import Population, Rows, Sample
from redescent.errors import InputError
lazy from redescent.config.table import Table

_BLOCK_CELLS = 4_000_000
"""Inputs of up to this many cells stay in memory. Of more, a draw reads only its own rows."""
_NEAR_CELLS = 10_000
"""Reading through a gap this long costs about as much as starting another read."""


class Use(IntEnum):
    """What a row of a prepared table may serve as."""

    EITHER = 0
    TRAIN = 1
    TEST = 2
    COMMON = 3
    SPARE = 4
    """In a cluster with common rows, but past their number."""
    LEAKED = 5
    """Held out for testing, but linked to a training row."""


def load(path: Path, table: Table, seed: int) -> Population:
    return TablePopulation(path, table, seed)


class TablePopulation:
    def __init__(self, path: Path, table: Table, seed: int) -> None:
        self._path, self._table, self._seed = path, table, seed
        with netCDF4.Dataset(path) as file:
            file.set_auto_mask(False)
            self._y, self._cluster, self._part, self._use, self._row_number = (
                file[name][:] for name in ("y", "cluster", "part", "use", "row_number")
            )
            self._x = file["x"][:] if file["x"].size <= _BLOCK_CELLS else None
            self._max_n, self._test_rows = int(file.max_n), int(file.test_rows)
            self.classes = tuple(json.loads(file.class_names))
            self.target_variance = float(file.target_variance)
            self.noise_estimate = float(getattr(file, "noise_estimate", np.nan))
            self.noise_sd = None if np.isnan(file.noise_sd) else float(file.noise_sd)
        common = np.flatnonzero(self._use == Use.COMMON)
        self._common_row_number = self._row_number[common]
        self._common = self._rows(common, seeds.stream(seed, "table common noise"))

    def sample(self, draw: int, n: int, test_size: int) -> Sample:
        if n > self._max_n:
            raise InputError(
                f"{self._table.file} can supply at most {self._max_n:,} training rows beside its "
                f"test rows, not {n:,}. Lower `sample_sizes`."
            )

        def stream(purpose: str) -> np.random.Generator:
            return seeds.stream(self._seed, f"table {purpose}", draw)

        rank = stream("split").permutation(self._cluster.max() + 1)[self._cluster]
        trainable, testable = self._sides(rank)
        train = stream("train").permutation(trainable)[:n]
        test = stream("test").permutation(testable)[: min(test_size, self._test_rows)]
        # Not by `rank`: the cluster that completes the test side, often a large one, would be last.
        ids, cluster = np.unique(self._cluster[test], return_inverse=True)
        test = test[np.argsort(stream("test order").permutation(len(ids))[cluster], kind="stable")]

        training = self._rows(train, stream("train noise"))
        if share := self._table.label_flips:
            labels = flipped(training.y, share, len(self.classes), stream("flips"))
            training = Rows(training.x, labels)
        testing = self._rows(test, stream("test noise"))
        parts = self._part[test].astype(int), self._part[train].astype(int)
        numbers = self._row_number[train], self._common_row_number
        return Sample(*_impute(training, testing, self._common), *parts, *numbers)

    def _sides(self, rank: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows to train and to test on. Clusters go to testing by rank, until it has enough."""
        either = np.flatnonzero(self._use == Use.EITHER)
        if not len(either):
            return np.flatnonzero(self._use == Use.TRAIN), np.flatnonzero(self._use == Use.TEST)
        rank = rank[either]
        last = np.partition(rank, self._test_rows - 1)[self._test_rows - 1]
        return either[rank > last], either[rank <= last]

    def _rows(self, rows: np.ndarray, rng: np.random.Generator) -> Rows:
        x = _read_inputs(self._path, rows) if self._x is None else self._x[rows]
        y = self._y[rows]
        if self.classes:
            return Rows(x, y)
        noise = self._table.label_noise * rng.standard_normal(y.shape)
        return Rows(x, y + noise, y if self._table.noise_sd == 0 else None)


def _read_inputs(path: Path, rows: np.ndarray) -> np.ndarray:
    with netCDF4.Dataset(path) as file:
        file.set_auto_maskandscale(False)
        stored = file["x"]
        width = stored.shape[1]
        x = np.empty((len(rows), width))
        order = np.argsort(rows)
        offsets = rows[order] * width
        apart = (np.diff(offsets) > _NEAR_CELLS) | (np.diff(offsets // _BLOCK_CELLS) > 0)
        for run in np.split(order, np.flatnonzero(apart) + 1):
            wanted = rows[run]
            x[run] = stored[wanted[0] : wanted[-1] + 1][wanted - wanted[0]]
    return x


def _impute(train: Rows, test: Rows, common: Rows) -> tuple[Rows, Rows, Rows]:
    """Fill gaps with the training rows' medians. An input that they all lack is zero throughout."""
    gaps = np.isnan(train.x)
    unseen = gaps.all(axis=0)
    fill = np.zeros(len(unseen))
    needed = ~unseen & (gaps.any(0) | np.isnan(test.x).any(0) | np.isnan(common.x).any(0))
    if needed.any():
        fill[needed] = np.nanmedian(train.x[:, needed], axis=0)

    def filled(rows: Rows) -> Rows:
        return Rows(np.where(np.isnan(rows.x) | unseen, fill, rows.x), rows.y, rows.f)

    return filled(train), filled(test), filled(common)
