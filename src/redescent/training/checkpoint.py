"""Keep a block's progress, so that a job that dies resumes with the same numbers."""

import time
from pathlib import Path

import numpy as np

from redescent.engines.ensemble import Ensemble
from redescent.storage import atomically
from redescent.training.record import Record

INTERVAL = 20.0  # seconds


class Checkpoint:
    """Its path holds the digest of the block's settings and code, so no other block finds it."""

    def __init__(self, path: Path, ensemble: Ensemble, record: Record) -> None:
        self.path, self.ensemble, self.record = path, ensemble, record
        self.saved_at = time.monotonic()

    def resume(self) -> int:
        """Restore what was saved, and return the last epoch that is done."""
        if not self.path.exists():
            return 0
        with np.load(self.path) as saved:
            self.record.arrays = {name: saved[name] for name in self.record.arrays}
            self.ensemble.restore({name[1:]: saved[name] for name in saved if name[0] == ":"})
            return int(saved["epoch"])

    def save_if_due(self, epoch: int) -> None:
        if time.monotonic() - self.saved_at < INTERVAL:
            return
        state = {f":{name}": values for name, values in self.ensemble.state().items()}
        with atomically(self.path) as partial, partial.open("wb") as file:
            np.savez(file, allow_pickle=False, epoch=epoch, **self.record.arrays, **state)
        self.saved_at = time.monotonic()
