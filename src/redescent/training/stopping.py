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

    def running(self) -> np.ndarray:
        """The runs that it would not have stopped yet."""
        return np.flatnonzero(np.isnan(self.record.arrays["stop_epoch"]))

    def watch(self, epoch: int, runs: np.ndarray, predictions: np.ndarray) -> None:
        arrays = self.record.arrays
        residuals = self.record.test_residuals(predictions, runs)
        half = residuals.shape[1] // 2
        watched = mean_square(residuals[:, :half])
        improved = watched < arrays["watched_test_mse"][runs]
        better = runs[improved]
        arrays["best_epoch"][better] = epoch
        arrays["watched_test_mse"][better] = watched[improved]
        arrays["stopped_test_mse"][better] = mean_square(residuals[:, half:])[improved]
        arrays["stop_epoch"][runs[epoch - arrays["best_epoch"][runs] >= self.patience]] = epoch
