"""Go on from a finished block that trained the same runs for fewer epochs.

Such blocks' names start alike, and end in `-e<epochs>-<digest>`: see plan/blocks.py.
"""

import io
import json
from pathlib import Path

import numpy as np

from redescent import storage
from redescent.config.block import Block
from redescent.engines.ensemble import Ensemble
from redescent.training.aggregate import STATE
from redescent.training.record import Record


def packed(ensemble: Ensemble) -> storage.Variables:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **ensemble.state())
    return {f"{STATE}_bytes": ((STATE,), np.frombuffer(buffer.getvalue(), np.uint8))}


def last_state(file: Path) -> dict[str, np.ndarray]:
    """What `packed` put into a block's file, if anything."""
    for _, dims, read in storage.read_variables(file) if file.exists() else ():
        if dims == (STATE,):
            return dict(np.load(io.BytesIO(read().tobytes())))
    return {}


def go_on(file: Path, ensemble: Ensemble, record: Record, machinery: str) -> int:
    """Take over the longest training that `file`'s block extends, and return its last epoch."""
    for epochs, other in shorter_blocks(file):
        found = storage.read_attributes(other)
        earlier = Block.model_validate(json.loads(found["settings"])["block"])
        if found.get("machinery") == machinery and _extends(record.block, earlier, found["engine"]):
            _take_over(other, earlier, ensemble, record)
            print(f"Going on from the runs of {epochs:,} epochs", flush=True)
            return epochs
    return 0


def shorter_blocks(file: Path) -> list[tuple[int, Path]]:
    """The finished blocks like this one but for their runs and fewer epochs, longest first."""
    start, own = file.name.rsplit("-", 2)[0], _epochs(file)
    found = ((_epochs(other), other) for other in file.parent.glob(f"{start}-e*-*.nc"))
    return sorted(((epochs, other) for epochs, other in found if epochs < own), reverse=True)


def _epochs(file: Path) -> int:
    return int(file.name.split("-")[-2].removeprefix("e"))


def _extends(block: Block, earlier: Block, engine: str) -> bool:
    assert block.training is not None
    assert earlier.training is not None
    done = earlier.training.epochs
    if not np.array_equal(earlier.training.rates(1, done), block.training.rates(1, done)):
        return False
    # PyTorch's rounding of one run depends on the runs beside it.
    return set(block.runs) <= set(earlier.runs) if engine == "fused" else block.runs == earlier.runs


def _take_over(file: Path, earlier: Block, ensemble: Ensemble, record: Record) -> None:
    stored = {name: read() for name, _, read in storage.read_variables(file)}
    runs = [earlier.runs.index(run) for run in record.block.runs]
    state = last_state(file)
    if len(runs) < len(earlier.runs):
        state = {name: values[runs] for name, values in state.items()}
    ensemble.restore(state)
    for name, array in record.arrays.items():
        values = stored[name].reshape(-1, *stored[name].shape[2:])[runs]
        if dims := record.dims[name]:
            # All that the longer run records until then, the shorter one has: see epochs.py.
            _, ours, theirs = np.intersect1d(
                record.coords[dims[0]], stored[dims[0]], return_indices=True
            )
            array[:, ours] = values[:, theirs]
        else:
            array[:] = values
