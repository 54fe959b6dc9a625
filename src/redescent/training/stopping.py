"""When early stopping (Zaitsev, §2.5) would have stopped, while training goes on."""

import numpy as np

from redescent.training.record import Record, mean_square


class EarlyStopping:
    """It watches one half of the test set and is scored on the other, so its error is unbiased."""

    def __init__(self, record: Record, patience: int) -> None:
        record.declare((), "stop_epoch", "best_epoch", "watched_test_mse", "stopped_test_mse")
        record.arrays["best_epoch"][:] = 0
        record.arrays["watched_test_mse"][:] = record.arrays["stopped_test_mse"][:] = np.inf
        self.record, self.patience = record, patience
        self.half, self.parts = record.test_y.shape[1] // 2, None
        if "part" in record.coords:
            scored = np.array([sample.test_part for sample in record.samples.raw])[:, self.half :]
            self.parts = record.count_parts("part_stopped_rows", scored)
            record.declare(("part",), "part_stopped_mse")

    def running(self) -> np.ndarray:
        """The runs that it would not have stopped yet."""
        return np.flatnonzero(np.isnan(self.record.arrays["stop_epoch"]))

    def watch(self, epoch: int, runs: np.ndarray, predictions: np.ndarray) -> None:
        arrays = self.record.arrays
        residuals = self.record.test_residuals(predictions, runs)
        watched = mean_square(residuals[:, : self.half])
        improved = watched < arrays["watched_test_mse"][runs]
        better = runs[improved]
        arrays["best_epoch"][better] = epoch
        arrays["watched_test_mse"][better] = watched[improved]
        arrays["stopped_test_mse"][better] = mean_square(residuals[:, self.half :])[improved]
        if self.parts is not None:
            squares = np.square(residuals[improved, self.half :])
            arrays["part_stopped_mse"][better] = self.parts.means(squares, better)
        arrays["stop_epoch"][runs[epoch - arrays["best_epoch"][runs] >= self.patience]] = epoch
