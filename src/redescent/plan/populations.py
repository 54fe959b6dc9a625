"""The file that runs sample from: a simulation's calibration, or a prepared table."""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from redescent import storage
from redescent.config.data import Data, Function
from redescent.config.table import Table
from redescent.data.table import limits
from redescent.errors import InputError
from redescent.plan.own_code import try_function
from redescent.runtime import job
from redescent.runtime.digests import digest
from redescent.runtime.step import Step


@dataclass(frozen=True)
class Source:
    step: Step
    loader: str
    features: int
    knows_f: bool
    knows_noise: bool
    max_n: int | None = None
    max_test_size: int | None = None


def source(data: Data, seed: int, results: Path) -> Source:
    if isinstance(data, Table):
        return _table(data, results)
    imports = []
    if isinstance(data, Function):
        try_function(data)
        imports.append(data.path)
    # SD(f) does not depend on the noise, so data sets that differ only there share it.
    signal = data.model_copy(update={"snr": None, "noise_sd": 0.0, "standardise": "none"})
    settings = {"data": signal, "seed": seed}
    step = Step("redescent.data.simulated:calibrate", [], settings, imports=imports)
    step.outputs = [f"calibrations/{data.kind}-{digest(step.description())}.nc"]
    step.title = f"Calibrating the noise of a {data.kind} data set"
    return Source(step, "redescent.data.simulated:load", data.features, True, data.noise_sd != 0)


def _table(table: Table, results: Path) -> Source:
    """A table is read while planning, so that its faults show before any training."""
    step = Step("redescent.data.table.prepare:prepare", [], {"table": table})
    files = [Path(name).expanduser() for name in (table.file, table.test_file) if name]
    contents = [
        _file_digest(file.absolute(), file.stat().st_mtime_ns) for file in files if file.is_file()
    ]
    step.outputs = [f"prepared/{digest(step.description(), contents)}.nc"]
    if not (results / step.outputs[0]).exists():
        job.execute(step.description(), results)
    found = storage.read_attributes(results / step.outputs[0])
    return Source(
        step,
        "redescent.data.table.population:load",
        int(found["n_features"]),
        False,
        found["noise_sd"] > 0,
        int(found["max_n"]),
        int(found["test_rows"]),
    )


@cache
def _file_digest(path: Path, modified: int) -> str:
    limits.check_bytes(path)
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
