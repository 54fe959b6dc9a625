"""The files that runs take their rows from: simulated draws, or a prepared table."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from redescent.config.block import Block
from redescent.config.data import Data, Function, Noisy, Sampler, Simulated
from redescent.config.grid import Grid
from redescent.config.table import Table
from redescent.data.table import limits
from redescent.errors import InputError
from redescent.plan.limits import check_memory
from redescent.plan.own_code import try_function
from redescent.plan.steps import Plan
from redescent.runtime.digests import file_digest
from redescent.runtime.step import Paths, Step
lazy from redescent import storage

DRAWS_IN_A_FILE, BYTES_IN_A_FILE = 32, 16e6
CHEAP_VALUES = 2048
"""Simulating so many for each draw costs less than another job for a smaller sample."""


class Extent(NamedTuple):
    features: int
    max_n: int | None = None
    max_test_size: int | None = None
    outputs: int = 1
    """Classes, or targets."""


@dataclass(frozen=True)
class Simulation:
    plan: Plan
    data: Simulated
    path: str
    """Its calibration."""
    _planned: dict[tuple[tuple[int, int], int, int], str] = field(default_factory=dict)
    loader = "redescent.data.stored:StoredDraws"

    @cached_property
    def extent(self) -> Extent:
        return Extent(self.data.features, outputs=self.data.n_outputs)

    def rows(self, block: Block) -> Paths:
        """Files whose cut depends on neither the model nor the study, so that many share them."""
        n = self._stored_rows(block.n, block.test_size)
        fitting = BYTES_IN_A_FILE / self.bytes_of_draw(n, block.test_size)
        count = min(DRAWS_IN_A_FILE, 1 << max(int(fitting).bit_length() - 1, 0))
        first = 0 if block.sampling == "shared" else block.draws[0] // count * count
        ranges = ((start, start + count) for start in range(first, block.draws[1], count))
        files = [(draws, n, block.test_size) for draws in ranges]
        for file in set(files) - self._planned.keys():
            self._planned[file] = self.plan.add(self.step(*file).named_by_digest("data/draws/"))
        return [self._planned[file] for file in files]

    def _stored_rows(self, n: int, test_size: int) -> int:
        """A smaller sample is a prefix of a larger one, so small ones share a power of two."""
        cheap = max(test_size // 4, CHEAP_VALUES // (self.data.features + 2))
        return n if n >= 4 * cheap else 1 << (max(n, cheap) - 1).bit_length()

    def bytes_of_draw(self, n: int, test_size: int) -> int:
        return 8 * (n + test_size) * (self.data.features + 2 * self.data.n_outputs)

    def megabytes_of_draw(self, grid: Grid) -> float:
        """On the disk: in the files that training reads, and in the study's own."""
        stored = {self._stored_rows(n, grid.test_size) for n in grid.sample_sizes}
        sizes = [*stored, grid.sample_sizes[-1]]
        return sum(self.bytes_of_draw(n, grid.test_size) for n in sizes) / 1e6

    def step(self, draws: tuple[int, int], n: int, test_size: int) -> Step:
        calibration = self.plan.steps[self.path]
        data = self.data.model_copy(update={"standardise": "none"})
        sizes = {"draws": draws, "n": n, "test_size": test_size}
        return Step(
            "simulate_data",
            "redescent.data.simulated:simulate",
            settings={"data": data, "seed": self.plan.config.seed, **sizes},
            files={"calibration": self.path},
            imports=calibration.imports,
            outside=calibration.outside,
            title=f"Simulating draws {draws[0]}–{draws[1] - 1} of a {data.kind} data set",
            seconds=0.1,
            memory_mb=500 + round(3 * self.bytes_of_draw(n, test_size) / 1e6),
        )


@dataclass(frozen=True)
class PreparedTable:
    plan: Plan
    path: str
    loader = "redescent.data.table.population:load"

    @cached_property
    def extent(self) -> Extent:
        found = storage.read_attributes(self.plan.made(self.path))
        names = "n_features", "max_n", "test_rows", "n_outputs"
        return Extent(*(int(found[name]) for name in names))

    def rows(self, block: Block) -> Paths:
        return self.path

    def megabytes_of_draw(self, grid: Grid) -> float:
        return 0


Source = Simulation | PreparedTable


def plan_source(plan: Plan, data: Data) -> Source:
    if isinstance(data, Table):
        return PreparedTable(plan, plan.add(preparation(data)))
    # Data sets that differ only in what it does not read share a calibration.
    unread: dict[str, object] = {"standardise": "none", "label_flips": 0.0}
    if isinstance(data, Noisy):
        unread |= {"train_on": "classes"} if data.classes else {"snr": None, "noise_sd": 0.0}
    signal = data.model_copy(update=unread)
    step = Step(
        "calibrate_noise",
        "redescent.data.simulated:calibrate",
        settings={"data": signal, "seed": plan.config.seed},
        title=f"Calibrating the noise of a {data.kind} data set",
    )
    if data.kind != "gaussian":  # whose SD is known. The others hold 10,000 rows at a time.
        step.seconds, step.memory_mb = 0.1 * data.features, 500 + data.features // 6
        check_memory(f"calibrating {data.features:,} features", step.memory_mb)
    step.imports = [data.path] if hasattr(data, "path") else []
    if isinstance(data, Function | Sampler):
        step.outside, step.fingerprint = try_function(data)
    return Simulation(plan, data, plan.add(step.named_by_digest(f"calibrations/{data.kind}-")))


def preparation(table: Table) -> Step:
    step = Step("prepare_table", "redescent.data.table.prepare:prepare", settings={"table": table})
    step.title = f"Preparing {Path(table.file).name}"
    for setting, name in {"file": table.file, "test_file": table.test_file}.items():
        if name and not name.startswith("sklearn:"):
            if not (file := Path(name).expanduser()).is_file():
                raise InputError(f"`{setting}`: there is no file {file.absolute()}.")
            limits.check_bytes(file)
            step.outside[name] = file_digest(file)
    return step.named_by_digest("prepared/")
