"""When early stopping (Zaitsev, §2.5) would have stopped, while training goes on."""

import numpy as np

from redescent.measures import WHEN_STOPPED
from redescent.training.record import Record


class EarlyStopping:
    """It watches the loss on one half of the test set. It is scored on the other, without bias."""

    def __init__(self, record: Record, patience: int) -> None:
        self.scored = {m: WHEN_STOPPED[m] for m in record.measures if m in WHEN_STOPPED}
        self.watched = f"watched_{record.scoring.loss.variable}"
        record.declare((), "stop_epoch", "best_epoch")
        record.arrays["best_epoch"][:] = 0
        for name in self.watched, *(measure.variable for measure in self.scored.values()):
            record.declare((), name)
            record.arrays[name][:] = np.inf
        self.record, self.patience = record, patience
        self.half, self.parts = len(record.samples.raw[0].test.y) // 2, None
        if "part" in record.coords:
            scored = np.array([sample.test_part for sample in record.samples.raw])[:, self.half :]
            self.parts = record.count_parts("part_stopped_rows", scored)
            record.declare(("part",), *(measure.by_part[0] for measure in self.scored.values()))

    def running(self) -> np.ndarray:
        """The runs that it would not have stopped yet."""
        return np.flatnonzero(np.isnan(self.record.arrays["stop_epoch"]))

    def watch(self, epoch: int, runs: np.ndarray, predictions: np.ndarray) -> None:
        if not len(runs):
            return
        arrays = self.record.arrays
        errors = self.record.scoring.errors(predictions, "test", runs)
        watched = errors[self.record.scoring.loss][:, : self.half].mean(1)
        improved = watched < arrays[self.watched][runs]
        better = runs[improved]
        arrays["best_epoch"][better] = epoch
        arrays[self.watched][better] = watched[improved]
        for measure, stopped in self.scored.items():
            by_row = errors[measure][improved, self.half :]
            arrays[stopped.variable][better] = by_row.mean(1)
            if self.parts is not None:
                arrays[stopped.by_part[0]][better] = self.parts.means(by_row, better)
        arrays["stop_epoch"][runs[epoch - arrays["best_epoch"][runs] >= self.patience]] = epoch
