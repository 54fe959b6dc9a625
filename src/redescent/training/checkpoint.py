"""Keep a block's progress, so that a job that dies resumes with the same numbers."""

import hashlib
import io
import os
import sys
import time
from pathlib import Path

import llvmlite.binding
import numba
import numpy as np

from redescent.engines.ensemble import Ensemble
from redescent.storage import atomically
from redescent.training.record import Record

SEAL_BYTES = 32


def machinery(engine: str, device: str) -> str:
    """What decides a run's rounding, apart from its settings and our own code."""
    parts = [np.__version__, numba.__version__, llvmlite.__version__]
    parts += [llvmlite.binding.get_host_cpu_name(), os.environ.get("NUMBA_CPU_NAME", "")]
    if engine == "torch":
        torch = sys.modules["torch"]
        processor = torch.cuda.get_device_name() if device == "cuda" else torch.get_num_threads()
        parts += [torch.__version__, str(processor)]
    return " ".join(parts)


class Checkpoint:
    """A seal, then the arrays.

    The seal is a digest of the arrays, the machinery and the file's name, which in turn is the
    digest of the block's settings and code. So a checkpoint is used only if all of them match.
    """

    def __init__(self, path: Path, ensemble: Ensemble, record: Record, machinery: str) -> None:
        self.path, self.ensemble, self.record = path, ensemble, record
        self.identity = f"{path.name} {machinery}".encode()
        self.interval = float(os.environ.get("REDESCENT_CHECKPOINT_SECONDS", 20))
        self.saved_at = time.monotonic()

    def _seal(self, arrays: bytes) -> bytes:
        return hashlib.sha256(self.identity + hashlib.sha256(arrays).digest()).digest()

    def resume(self) -> int:
        """Restore what was saved, and return the last epoch that is done."""
        try:
            with self.path.open("rb") as file:
                seal, arrays = file.read(SEAL_BYTES), file.read()
        except FileNotFoundError:
            return 0
        if seal != self._seal(arrays):
            print(
                f"Starting over: {self.path} is damaged, or comes from other library versions or"
                " another kind of processor",
                flush=True,
            )
            return 0
        with np.load(io.BytesIO(arrays)) as saved:
            self.record.arrays = {name: saved[name] for name in self.record.arrays}
            self.ensemble.restore({name[1:]: saved[name] for name in saved if name[0] == ":"})
            print(f"Resuming after epoch {saved['epoch']}", flush=True)
            return int(saved["epoch"])

    def save_if_due(self, epoch: int) -> None:
        if time.monotonic() - self.saved_at < self.interval:
            return
        state = {f":{name}": values for name, values in self.ensemble.state().items()}
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, epoch=epoch, **self.record.arrays, **state)
        arrays = buffer.getvalue()
        with atomically(self.path) as partial, partial.open("wb") as file:
            file.writelines([self._seal(arrays), arrays])
        self.saved_at = time.monotonic()
