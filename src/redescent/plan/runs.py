"""A grid's runs: check that they are feasible, plan their blocks, and join the blocks again."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, product
from typing import NamedTuple

from redescent.analysis.catalogue import ANALYSES, VERDICTS
from redescent.config.block import Block, Sampling
from redescent.config.expand import Variant
from redescent.config.grid import Grid
from redescent.config.model_kind import Imported
from redescent.config.models import Model
from redescent.config.networks import Module
from redescent.config.table import Table
from redescent.errors import InputError
from redescent.plan import blocks
from redescent.plan.cost import Cost, run_cost
from redescent.plan.limits import MAX_RUNS, check_budget, check_memory
from redescent.plan.own_code import module_obstacle, try_model
from redescent.plan.sources import Simulation, Source
from redescent.plan.steps import Plan
from redescent.plan.tasks import task_fault
from redescent.runtime.digests import digest
from redescent.runtime.step import Step


class Cell(NamedTuple):
    """All runs of one model, or one nested sweep, and n."""

    label: str
    block: Block
    engine: str
    cost: Cost
    start_of_name: str


def _reads_predictions(name: str) -> bool:
    analysis = ANALYSES[name]
    return "predictions" in analysis.inputs.values() or any(
        map(_reads_predictions, analysis.implies)
    )


@dataclass
class Runs:
    plan: Plan
    variant: Variant
    source: Source
    sampling: Sampling = "independent"
    leader: Runs | None = None
    """The runs whose verdict decides the number of draws, if these are not they."""
    for_predictions: bool = False
    """Their blocks keep predictions, even if the study itself has no use for them."""
    _planned: dict[tuple[str, str], str] = field(default_factory=dict, init=False)

    def join(self, what: str, output: str) -> str:
        """Plan a file of the runs' `history` or `predictions`.

        Its blocks are planned only when they are asked for, since they may depend on a table's
        size and on the verdicts so far.
        """
        name, leader = self.variant.name, self.leader or self
        if what == "predictions" and not self._keeps_predictions:
            return replace(self, leader=leader, for_predictions=True).join(what, output)
        step = Step(
            "aggregate_runs",
            "redescent.training.aggregate:join",
            [f"studies/{name}/{output}.nc"],
            {"study": name, "predictions": what == "predictions"},
            fingerprint=digest(self._fingerprint, leader._fingerprint),
            study=name.partition(".")[0],
            title=f"Joining the {what} of {name}",
        )
        if step.outputs[0] not in self.plan.steps:
            self.plan.unfinished[step.outputs[0]] = lambda: self._with_blocks(step, leader._taken)
        if what == "predictions":
            self.plan.keep_if("predictions" in self.variant.study.keep, step.outputs)
        return self.plan.add(step)

    @cached_property
    def _keeps_predictions(self) -> bool:
        study = self.variant.study
        is_kept = self.for_predictions or "predictions" in study.keep
        return is_kept or any(map(_reads_predictions, study.analyses))

    @cached_property
    def _taken(self) -> list[int]:
        """The looks up to the one that settled the study, or else all."""
        looks = self.variant.study.looks
        for count in range(1, len(looks)):
            look = self._with_blocks(self._look(), looks[:count]).named_by_digest("looks/", ".txt")
            look.title = f"Looking at {looks[count - 1]} draws of {self.variant.name}"
            path = self.plan.add(look)
            if self.plan.foresees and not (self.plan.results / path).exists():
                continue
            file = self.plan.made(path)
            if (decision := file.read_bytes()) == b"settled":
                return looks[:count]
            if decision != b"more":
                raise InputError(f"{file} is damaged; delete it and run again.")
        return looks

    def _look(self) -> Step:
        """It judges the error of the study's first verdict."""
        study = self.variant.study
        verdict = next((name for name in study.analyses if name in VERDICTS), "descent")
        options = {"variable": VERDICTS[verdict](self.variant.grid).variable, **dict(study.descent)}
        function = "redescent.analysis.descent.looks:decide"
        return Step("decide_draws", function, settings={"options": options})

    def _with_blocks(self, step: Step, taken: list[int]) -> Step:
        places, paths = [], []
        for place, (label, cell, engine, cost, start) in self._cells.items():
            for block in blocks.cut(cell, cost, taken):
                if (key := (label, f"{block.n} {block.draws} {block.inits}")) not in self._planned:
                    name = f"{label} of {self.variant.name}"
                    training = blocks.block_step(block, engine, self.source, cost, name, start)
                    self._planned[key] = self.plan.add(training)
                    if isinstance(self.source, Simulation):
                        self.plan.keep_if("data" in self.variant.study.keep, training.inputs)
                places.append(place)
                paths.append(self._planned[key])
        settings: dict[str, object] = {
            "grid": self._grid.model_copy(update={"draws": taken[-1]}),
            "places": places,
        }
        if len(looks := self.variant.study.looks) > 1:
            settings["looks"] = looks
        seconds = 0.1 + 0.02 * len(paths)
        return replace(
            step, settings=step.settings | settings, files={"blocks": paths}, seconds=seconds
        )

    @cached_property
    def _fingerprint(self) -> str:
        """A digest of all that decides the blocks."""
        grid, looks = self.variant.grid, self.variant.study.looks
        found = [grid.model_dump_json(), self.source.path]
        for label in self._models:
            cell = self._block(label, grid.sample_sizes[0], grid.test_size)
            # A table's inputs are not known yet. Any number shows which files a model opens.
            features = 3 if isinstance(grid.data, Table) else grid.data.features
            for placed in self._on_each_device(cell):
                engine = self._engine(label, placed)
                found.append(blocks.training(placed, engine, self.source.loader, features).digest())
        return digest(found, looks, self._look().digest() if len(looks) > 1 else "")

    @cached_property
    def _models(self) -> dict[str, Model]:
        return self.variant.grid.fitted_together()

    @cached_property
    def _grid(self) -> Grid:
        """With the sample sizes that are trained, which may depend on a table's rows."""
        grid, most = self.variant.grid, self.source.extent.max_n
        if most is None or not self.variant.study.cap_sample_sizes:
            return grid
        sizes = sorted({min(n, most) for n in grid.sample_sizes})
        return grid.model_copy(update={"sample_sizes": sizes})

    @cached_property
    def _cells(self) -> dict[tuple[int, int], Cell]:
        grid, config, extent = self._grid, self.plan.config, self.source.extent
        where, draws = f"studies.{self.variant.name}:", self.variant.study.looks[-1]
        runs = draws * grid.inits
        if (count := len(grid.models) * len(grid.sample_sizes) * runs) > MAX_RUNS:
            raise self._refusal(f"{count:,} runs are more than the limit of {MAX_RUNS:,}")
        if extent.max_n is not None and grid.sample_sizes[-1] > extent.max_n:
            raise self._refusal(
                f"the table can supply at most {extent.max_n:,} training rows beside its test"
                f" rows, not {grid.sample_sizes[-1]:,}; lower `sample_sizes`, or set"
                " `cap_sample_sizes: true`"
            )
        cells, test_size = {}, min(grid.test_size, extent.max_test_size or grid.test_size)
        firsts = accumulate((len(model.members()) for model in self._models.values()), initial=0)
        placed = zip(firsts, self._models, strict=False)
        for (m, label), (i, n) in product(placed, enumerate(grid.sample_sizes)):
            block = self._block(label, n, test_size)
            if fault := block.model.fault(extent.features, block.training, n):
                raise self._refusal(f"model {label}: {fault}")
            if block.model.trained and grid.training.gradient_penalty and extent.outputs > 1:
                raise self._refusal("`gradient_penalty` needs one numeric target")
            obstacle = self._try(block)
            if fault := task_fault(block.model, grid.data.classifies):
                raise self._refusal(f"model {label}: {fault}")
            block, engine, cost = self._quickest(label, block, obstacle)
            megabytes = cost.shared_megabytes + cost.megabytes
            check_memory(f"{where} one run of {label} at n = {n:,}", megabytes)
            if "state" in self.variant.study.keep and cost.is_state_worth_keeping:
                block = block.model_copy(update={"keeps_state": True})
            start = blocks.start_of_name(block, engine, self.source)
            cells[m, i] = Cell(label, block, engine, cost, start)
        costs = [cell.cost for cell in cells.values()]
        seconds = sum(runs * cost.seconds + cost.shared_seconds for cost in costs)
        disk = count * max(cost.disk_megabytes for cost in costs)  # files are rectangular
        disk += runs * sum(c.cost.state_megabytes for c in cells.values() if c.block.keeps_state)
        check_budget(config, where, seconds, disk + draws * self.source.megabytes_of_draw(grid))
        return cells

    def _block(self, label: str, n: int, test_size: int) -> Block:
        """With only the settings that the model reads."""
        grid, model = self.variant.grid, self._models[label]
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
            keeps_predictions=self._keeps_predictions,
        )

    def _on_each_device(self, block: Block) -> list[Block]:
        devices = blocks.devices(self.plan.config, block.model)
        return [block.model_copy(update={"device": device}) for device in devices]

    def _quickest(self, label: str, block: Block, obstacle: str) -> tuple[Block, str, Cost]:
        """The block on the device that should finish the first look sooner, its engine and cost."""
        extent, draws, options = self.source.extent, self.variant.study.looks[0], {}
        for placed in self._on_each_device(block):
            engine = self._engine(label, placed, obstacle)
            cost = run_cost(placed, extent.features, engine, extent.outputs)
            options[blocks.expected_wait(placed, cost, draws)] = placed, engine, cost
        return options[min(options)]

    def _try(self, block: Block) -> str:
        """Try a user's own model, and return what keeps a module off the fused engine."""
        extent, loss = self.source.extent, block.training.loss if block.training else None
        if isinstance(block.model, Imported):
            try_model(block.model, extent.features, extent.outputs, loss)
        if isinstance(block.model, Module) and block.training:
            return module_obstacle(block.model, extent.features, extent.outputs, block.training)
        return ""

    def _engine(self, label: str, block: Block, obstacle: str = "") -> str:
        try:
            return blocks.choose_engine(self.plan.config.engine, block, obstacle)
        except InputError as error:
            raise self._refusal(f"model {label}: {error}") from None

    def _refusal(self, why: str) -> InputError:
        return InputError(f"studies.{self.variant.name}: {why}")
