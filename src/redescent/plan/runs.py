"""A grid's runs: check that they are feasible, plan their blocks, and join the blocks again."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

from redescent.config.block import Block, Sampling
from redescent.config.expand import Variant
from redescent.config.models import Imported
from redescent.errors import InputError
from redescent.plan import blocks
from redescent.plan.cost import Cost, run_cost
from redescent.plan.own_code import try_model
from redescent.plan.sources import Source
from redescent.plan.steps import Plan
from redescent.runtime.digests import digest
from redescent.runtime.step import Step

MAX_RUNS, MAX_MEGABYTES = 1_000_000, 64_000


class Cell(NamedTuple):
    """All runs of one model and n."""

    label: str
    block: Block
    engine: str
    cost: Cost


@dataclass
class Runs:
    plan: Plan
    variant: Variant
    source: Source
    sampling: Sampling = "independent"

    def join(self, what: str, output: str) -> str:
        """Plan a file of the runs' `history` or `predictions`.

        Its blocks are planned only when they are asked for, since they depend on a table's size.
        """
        name, grid = self.variant.name, self.variant.grid
        step = Step(
            "aggregate_runs",
            f"redescent.training.aggregate:{what}",
            [f"studies/{name}/{output}.nc"],
            {"study": name, "grid": grid},
            fingerprint=self._fingerprint,
            study=name.partition(".")[0],
            title=f"Joining the {what} of {name}",
        )

        def with_blocks() -> Step:
            places, paths = zip(*self._blocks([grid.draws]), strict=True)
            settings, seconds = step.settings | {"places": places}, 0.1 + 0.02 * len(paths)
            return replace(step, settings=settings, files={"blocks": [*paths]}, seconds=seconds)

        if step.outputs[0] not in self.plan.steps:
            self.plan.unfinished[step.outputs[0]] = with_blocks
        return self.plan.add(step)

    @cached_property
    def _fingerprint(self) -> str:
        """A digest of all that decides the blocks."""
        grid, found = self.variant.grid, [self.source.path]
        for label in grid.models:
            cell = self._block(label, grid.sample_sizes[0], grid.test_size)
            engine, features = self._engine(label, cell), getattr(grid.data, "features", None)
            features = features if isinstance(features, int) else 3  # a table's are not known yet
            found.append(blocks.training(cell, engine, self.source.loader, features).digest())
        return digest(found)

    def _blocks(self, looks: list[int]) -> list[tuple[tuple[int, int], str]]:
        """Each block's place along `model` and `n`, and its file."""
        placed = []
        for place, (label, cell, engine, cost) in self._cells.items():
            for block in blocks.cut(cell, cost, looks):
                name = f"{label} of {self.variant.name}"
                step = blocks.block_step(block, engine, self.source, cost, name)
                placed.append((place, self.plan.add(step)))
        return placed

    @cached_property
    def _cells(self) -> dict[tuple[int, int], Cell]:
        grid, config, extent = self.variant.grid, self.plan.config, self.source.extent
        runs = grid.draws * grid.inits
        if (count := len(grid.models) * len(grid.sample_sizes) * runs) > MAX_RUNS:
            raise self._refusal(f"{count:,} runs are more than the limit of {MAX_RUNS:,}")
        if extent.max_n is not None and grid.sample_sizes[-1] > extent.max_n:
            raise self._refusal(
                f"the table can supply at most {extent.max_n:,} training rows beside its test"
                f" rows, not {grid.sample_sizes[-1]:,}; lower `sample_sizes`"
            )
        cells, test_size = {}, min(grid.test_size, extent.max_test_size or grid.test_size)
        for (m, label), (i, n) in product(enumerate(grid.models), enumerate(grid.sample_sizes)):
            block = self._block(label, n, test_size)
            if fault := block.model.fault(extent.features, block.training, n):
                raise self._refusal(f"model {label}: {fault}")
            if isinstance(block.model, Imported):
                try_model(block.model, extent.features)
            engine = self._engine(label, block)
            cost = run_cost(block, extent.features, engine)
            if (megabytes := cost.shared_megabytes + cost.megabytes) > MAX_MEGABYTES:
                raise self._refusal(
                    f"one run of {label} at n = {n:,} needs about {megabytes / 1000:,.0f} GB, and"
                    f" the limit is {MAX_MEGABYTES // 1000} GB"
                )
            cells[m, i] = Cell(label, block, engine, cost)
        costs = [cell.cost for cell in cells.values()]
        hours = sum(runs * cost.seconds + cost.shared_seconds for cost in costs) / 3600
        gigabytes = (
            count * max(cost.disk_megabytes for cost in costs) / 1000
        )  # files are rectangular
        for amount, unit, key in (
            (hours, "core-hours", "max_core_hours"),
            (gigabytes, "GB of disk", "max_gigabytes"),
        ):
            if amount > getattr(config, key):
                raise self._refusal(
                    f"needs about {amount:,.0f} {unit}, and `{key}` is {getattr(config, key):g};"
                    " raise it, or make the study smaller"
                )
        return cells

    def _block(self, label: str, n: int, test_size: int) -> Block:
        """With only the settings that the model reads."""
        grid, model = self.variant.grid, self.variant.grid.models[label]
        return Block(
            seed=grid.seed,
            data=grid.data,
            model=model,
            training=grid.training if model.reads_training else None,
            n=n,
            test_size=test_size,
            draws=(0, grid.draws),
            inits=(0, grid.inits),
            sampling=self.sampling,
            device=self.plan.config.device if model.trained else "cpu",
        )

    def _engine(self, label: str, block: Block) -> str:
        try:
            return blocks.choose_engine(self.plan.config.engine, block)
        except InputError as error:
            raise self._refusal(f"model {label}: {error}") from None

    def _refusal(self, why: str) -> InputError:
        return InputError(f"studies.{self.variant.name}: {why}")
