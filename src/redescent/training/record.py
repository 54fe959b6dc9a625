"""What is kept of a block's runs, whatever the model."""

from collections.abc import Callable

import numpy as np

from redescent.config.block import Block
from redescent.data.sample import TEST_PARTS
from redescent.measures import BATCH, TEST, TEST_ERROR_RATE
from redescent.storage import Contents
from redescent.training.epochs import recorded_epochs, snapshot_epochs
from redescent.training.parts import Parts
from redescent.training.samples import Samples
from redescent.training.scoring import Side, scoring

SIDES: tuple[Side, Side] = "train", "test"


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
        self.scoring = scoring(samples, block.gives_logits)
        self.runs = len(samples.raw)
        self._outputs: tuple[str, ...] = ("output",) if samples.targets.ndim == 3 else ()
        if self._outputs:
            self.coords["output"] = np.arange(samples.targets.shape[2])
        if block.keeps_predictions:
            self.declare(("snapshot", "row", *self._outputs), "train_prediction")
            self.declare(("snapshot", "point", *self._outputs), "common_prediction")
        self._parts: dict[Side, Parts] = {}
        if samples.raw[0].test_part is not None:
            self.coords["part"] = np.arange(TEST_PARTS)
            self._parts = {
                "train": self.count_parts("part_train_rows", [s.train_part for s in samples.raw]),
                "test": self.count_parts("part_rows", [s.test_part for s in samples.raw]),
            }
        self.measures = [
            measure
            for side in SIDES
            for measure in self.scoring.errors(np.zeros_like(self._targets(side)), side)
        ]
        for measure in self.measures:
            self.declare(("epoch",), measure.variable)
            if self._parts:  # these only widen intervals, and would triple a block's size
                precision = float if measure == TEST else np.float32
                self.declare(("epoch", "part"), measure.by_part[0], dtype=precision)

    def _targets(self, side: Side) -> np.ndarray:
        return self.scoring.targets(self.scoring.y[side])

    def declare(self, dims: tuple[str, ...], *names: str, dtype: type = float) -> None:
        """Add variables that have these dimensions for each run."""
        shape = self.runs, *(len(self.coords[dim]) for dim in dims)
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

    def errors(self, at: int, train: np.ndarray, test: np.ndarray) -> None:
        """Score the scaled predictions of the `at`-th recorded epoch."""
        for side, outputs in zip(SIDES, (train, test), strict=True):
            for measure, by_row in self.scoring.errors(outputs, side).items():
                self.arrays[measure.variable][:, at] = by_row.mean(1)
                if self._parts:
                    self.arrays[measure.by_part[0]][:, at] = self._parts[side].means(by_row)

    def snapshot(self, epoch: int, train: np.ndarray, common: Callable[[], np.ndarray]) -> None:
        """Keep the predictions, if this is an epoch for that."""
        if self.block.keeps_predictions and (at := self.position("snapshot", epoch)) is not None:
            self.arrays["train_prediction"][:, at] = self.scoring.predictions(train)
            self.arrays["common_prediction"][:, at] = self.scoring.predictions(common())

    def _flag_divergence(self) -> np.ndarray:
        """Make a run's errors infinite from the epoch at which one of them stopped being finite."""
        names = self.arrays.keys() & {measure.variable for measure in (*self.measures, BATCH)}
        finite = np.isfinite([self.arrays[name] for name in names]).all(0)
        lost = np.logical_or.accumulate(~finite, axis=1)
        for name in names | (self.arrays.keys() & {m.by_part[0] for m in self.measures}):
            self.arrays[name][lost] = np.inf
        return lost[:, -1]

    def contents(self, n_parameters: int, engine: str) -> Contents:
        raw, population = self.samples.raw, self.samples.population
        row, point = ("row", *self._outputs), ("point", *self._outputs)
        by_run: dict[str, tuple[tuple[str, ...], np.ndarray]]
        by_run, variables = {"diverged": ((), self._flag_divergence())}, {}
        by_run |= {name: (self.dims[name], values) for name, values in self.arrays.items()}
        if self.block.keeps_predictions:
            by_run["train_y"] = row, self._targets("train")
            variables["common_y"] = point, self.scoring.targets(raw[0].common.y)
            if raw[0].common.f is not None:
                by_run["train_f"] = row, np.array([sample.train.f for sample in raw])
                variables["common_f"] = point, raw[0].common.f
            if raw[0].common_row_number is not None:  # floats, as a smaller n is padded with NaN
                numbers = np.array([sample.train_row_number for sample in raw], float)
                by_run["train_row_number"] = ("row",), numbers
                variables["common_row_number"] = ("point",), raw[0].common_row_number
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
        if TEST_ERROR_RATE in self.measures:
            attributes["classes"] = (
                len(population.classes) or len(getattr(population, "cuts", ())) + 1
            )
            attributes["test_rows"] = len(raw[0].test.y)
        return Contents(self.coords, [({}, variables), ({}, stacked)], attributes, compressed=True)
