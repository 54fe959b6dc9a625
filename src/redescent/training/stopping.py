"""When early stopping (Zaitsev, §2.5) would have stopped, while training goes on."""

import numpy as np

from redescent.training.record import Record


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
        squares = np.square(
            self.record.samples.unscale(predictions, runs) - self.record.test_y[runs]
        )
        half = squares.shape[1] // 2
        watched = squares[:, :half].mean(1)
        improved = watched < arrays["watched_test_mse"][runs]
        better = runs[improved]
        arrays["best_epoch"][better] = epoch
        arrays["watched_test_mse"][better] = watched[improved]
        arrays["stopped_test_mse"][better] = squares[improved, half:].mean(1)
        arrays["stop_epoch"][runs[epoch - arrays["best_epoch"][runs] >= self.patience]] = epoch
