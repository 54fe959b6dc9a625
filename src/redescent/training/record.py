"""What is kept of a block's runs, whatever the model."""

import numpy as np

from redescent.config.block import Block
from redescent.data.sample import TEST_PARTS
from redescent.storage import Contents
from redescent.training.epochs import recorded_epochs, snapshot_epochs
from redescent.training.parts import Parts
from redescent.training.samples import Samples

ERRORS = "train_mse", "test_mse", "batch_loss", "test_miss_rate"
ERRORS_BY_PART = "part_train_mse", "part_mse", "part_miss_rate"


def mean_square(rows: np.ndarray) -> np.ndarray:
    # Not einsum, whose rounding of a long row depends on how many others there are.
    return np.vecdot(rows, rows) / rows.shape[1]


class Record:
    def __init__(self, block: Block, samples: Samples) -> None:
        self.block, self.samples = block, samples
        epochs = block.training.epochs if block.training else 1
        self.coords = {
            "draw": np.arange(*block.draws),
            "init": np.arange(*block.inits),
            "epoch": recorded_epochs(epochs),
            "snapshot": snapshot_epochs(epochs),
            "row": np.arange(block.n),
            "point": np.arange(len(samples.raw[0].common.y)),
        }
        self.arrays: dict[str, np.ndarray] = {}
        self.dims: dict[str, tuple[str, ...]] = {}
        self.train_y = np.stack([sample.train.y for sample in samples.raw])
        self.test_y = np.stack([sample.test.y for sample in samples.raw])
        self._miss = self.test_y.std(1, keepdims=True) / 2
        self.declare(("epoch",), "train_mse", "test_mse", "test_miss_rate")
        self.declare(("snapshot", "row"), "train_prediction")
        self.declare(("snapshot", "point"), "common_prediction")
        self._parts: tuple[Parts, Parts] | None = None
        if samples.raw[0].test_part is not None:
            self.coords["part"] = np.arange(TEST_PARTS)
            self._parts = (
                self.count_parts("part_train_rows", [s.train_part for s in samples.raw]),
                self.count_parts("part_rows", [s.test_part for s in samples.raw]),
            )
            self.declare(("epoch", "part"), "part_mse")
            # These only widen intervals, and would otherwise triple a block's size.
            self.declare(("epoch", "part"), "part_train_mse", "part_miss_rate", dtype=np.float32)

    def declare(self, dims: tuple[str, ...], *names: str, dtype: type = float) -> None:
        """Add variables that have these dimensions for each run."""
        shape = len(self.train_y), *(len(self.coords[dim]) for dim in dims)
        self.arrays |= {name: np.full(shape, np.nan, dtype) for name in names}
        self.dims |= dict.fromkeys(names, dims)

    def count_parts(self, name: str, part_of_row: list | np.ndarray) -> Parts:
        """Record under `name` how many rows each run has in each part of the table."""
        parts = Parts(np.array(part_of_row))
        self.declare(("part",), name)
        self.arrays[name][:] = parts.rows
        return parts

    def position(self, dim: str, epoch: int) -> int | None:
        at = int(np.searchsorted(self.coords[dim], epoch))
        return at if self.coords[dim][at] == epoch else None

    def test_residuals(
        self, test: np.ndarray, runs: np.ndarray | slice = slice(None)
    ) -> np.ndarray:
        residuals = self.samples.unscale(test, runs)
        residuals -= self.test_y[runs]
        return residuals

    def errors(self, at: int, train: np.ndarray, test: np.ndarray) -> None:
        """Score the scaled predictions of the `at`-th recorded epoch."""
        residuals = self.test_residuals(test)
        train_residuals = self.samples.unscale(train) - self.train_y
        self.arrays["train_mse"][:, at] = mean_square(train_residuals)
        self.arrays["test_mse"][:, at] = mean_square(residuals)
        hits = np.abs(residuals, out=residuals) <= self._miss
        self.arrays["test_miss_rate"][:, at] = 1 - hits.sum(1, np.int32) / hits.shape[1]
        if self._parts is not None:
            train_parts, test_parts = self._parts
            self.arrays["part_train_mse"][:, at] = train_parts.means(np.square(train_residuals))
            self.arrays["part_mse"][:, at] = test_parts.means(np.square(residuals, out=residuals))
            self.arrays["part_miss_rate"][:, at] = test_parts.means(~hits)

    def snapshot(self, at: int, train: np.ndarray, common: np.ndarray) -> None:
        self.arrays["train_prediction"][:, at] = self.samples.unscale(train)
        self.arrays["common_prediction"][:, at] = self.samples.unscale(common)

    def _flag_divergence(self) -> np.ndarray:
        """Make a run's errors infinite from the epoch at which one of them stopped being finite."""
        errors = [self.arrays[name] for name in ERRORS if name in self.arrays]
        lost = np.logical_or.accumulate(~np.isfinite(errors).all(0), axis=1)
        for name in self.arrays.keys() & {*ERRORS, *ERRORS_BY_PART}:
            self.arrays[name][lost] = np.inf
        return lost[:, -1]

    def contents(self, n_parameters: int, engine: str) -> Contents:
        raw, population = self.samples.raw, self.samples.population
        by_run = {"diverged": ((), self._flag_divergence()), "train_y": (("row",), self.train_y)}
        by_run |= {name: (self.dims[name], values) for name, values in self.arrays.items()}
        variables = {"common_y": (("point",), raw[0].common.y)}
        if raw[0].common.f is not None:
            by_run["train_f"] = ("row",), np.array([sample.train.f for sample in raw])
            variables["common_f"] = ("point",), raw[0].common.f
        grid = len(self.coords["draw"]), len(self.coords["init"])
        stacked = {
            name: (("draw", "init", *dims), values.reshape(*grid, *values.shape[1:]))
            for name, (dims, values) in by_run.items()
        }
        attributes = {
            "seed": self.block.seed,
            "engine": engine,
            "n_parameters": n_parameters,
            "noise_sd": np.nan if population.noise_sd is None else population.noise_sd,
            "noise_estimate": getattr(population, "noise_estimate", np.nan),
            "target_variance": population.target_variance,
        }
        return Contents(self.coords, [({}, variables), ({}, stacked)], attributes)
