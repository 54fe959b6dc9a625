"""Pack a grid's runs into blocks, and join the blocks again.

A block's file is named by the digest of its settings and code. So a run is never trained twice,
whichever study asks for it, and is never taken for a run of other settings.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from redescent.config import models
from redescent.config.block import Block, Sampling
from redescent.config.config import Config
from redescent.config.expand import Variant
from redescent.errors import InputError
from redescent.plan.cost import Cost, run_cost
from redescent.plan.populations import Source
from redescent.runtime.digests import digest
from redescent.runtime.step import Step

ENGINES = {
    "fused": "redescent.engines.fused.ensemble:FusedEnsemble",
    "torch": "redescent.engines.torch.ensemble:TorchEnsemble",
}
BLOCK_SECONDS, BLOCK_MEGABYTES, BLOCK_RUNS = 20, 400, 256
GPU_BLOCK_SECONDS, GPU_BLOCK_MEGABYTES, GPU_BLOCK_RUNS = 600, 6000, 1024
MAX_RUNS, MAX_MEGABYTES = 1_000_000, 64_000


@dataclass(frozen=True)
class Runs:
    """A grid's training steps, and where each belongs along `model` and `n`."""

    variant: Variant
    steps: list[Step]
    places: list[tuple[int, int]]

    def joined(self, what: str, output: str) -> Step:
        """`what` is `history` or `predictions`."""
        name, grid = self.variant.name, self.variant.grid
        return Step(
            f"redescent.training.aggregate:{what}",
            [f"studies/{name}/{output}.nc"],
            {"study": name, "grid": grid, "places": self.places},
            files={"blocks": [step.outputs[0] for step in self.steps]},
            title=f"Joining the {what} of {name}",
            seconds=0.1 + 0.02 * len(self.steps),
        )


def plan_runs(
    config: Config, variant: Variant, source: Source, sampling: Sampling = "independent"
) -> Runs:
    grid, where = variant.grid, f"studies.{variant.name}"
    cells = list(product(enumerate(grid.models.items()), enumerate(grid.sample_sizes)))
    if (count := len(cells) * grid.draws * grid.inits) > MAX_RUNS:
        raise InputError(f"{where}: {count:,} runs are more than the limit of {MAX_RUNS:,}")
    costed, seconds = [], 0.0
    for (m, (label, model)), (i, n) in cells:
        cell = _cell(config, variant, source, model, n, sampling)
        engine = _engine(config, cell, f"{where}: model {label}")
        if fault := model.fault(source.features, cell.training, n):
            raise InputError(f"{where}: model {label}: {fault}")
        cost = run_cost(cell, source.features, engine)
        if (megabytes := cost.shared_megabytes + cost.megabytes) > MAX_MEGABYTES:
            raise InputError(
                f"{where}: one run of {label} at n = {n:,} needs about {megabytes / 1000:,.0f} GB,"
                f" and the limit is {MAX_MEGABYTES // 1000} GB"
            )
        seconds += cost.seconds * grid.draws * grid.inits + cost.shared_seconds
        costed.append(((m, i), f"{label} of {variant.name}, n = {n}", cell, engine, cost))
    if seconds / 3600 > config.max_core_hours:
        raise InputError(
            f"{where}: needs about {seconds / 3600:,.0f} core-hours, and `max_core_hours` is"
            f" {config.max_core_hours:g}; raise it, or make the study smaller"
        )
    placed = [
        (place, _step(block, engine, source, cost, title))
        for place, title, cell, engine, cost in costed
        for block in _blocks(cell, cost)
    ]
    return Runs(variant, [step for _, step in placed], [place for place, _ in placed])


def _cell(
    config: Config,
    variant: Variant,
    source: Source,
    model: models.Model,
    n: int,
    sampling: Sampling,
) -> Block:
    """All runs of one model and n, with only the settings that the model reads."""
    grid = variant.grid
    if source.max_n is not None and n > source.max_n:
        raise InputError(
            f"studies.{variant.name}.sample_sizes: the table can supply at most {source.max_n:,}"
            f" training rows beside its test rows, not {n:,}"
        )
    return Block(
        seed=grid.seed,
        data=grid.data,
        model=model,
        training=grid.training if model.reads_training else None,
        n=n,
        test_size=min(grid.test_size, source.max_test_size or grid.test_size),
        draws=(0, grid.draws),
        inits=(0, grid.inits),
        sampling=sampling,
        device=config.device if model.trained else "cpu",
    )


def _engine(config: Config, cell: Block, where: str) -> str:
    if cell.training is None or not isinstance(cell.model, models.Trained):
        return "classical"
    needs = {
        "a module of your own": not cell.model.fusable,
        "`gradient_penalty`": cell.training.gradient_penalty > 0,
        "`device: cuda`": cell.device == "cuda",
    }
    reasons = [reason for reason, applies in needs.items() if applies]
    if reasons and config.engine == "fused":
        raise InputError(f"{where}: {reasons[0]} needs `engine: torch` or `auto`, not `fused`")
    return "torch" if reasons or config.engine == "torch" else "fused"


def _blocks(cell: Block, cost: Cost) -> Iterator[Block]:
    """Blocks have a size that does not depend on `draws`, so more draws leave full ones alone."""
    seconds, megabytes, runs = BLOCK_SECONDS, BLOCK_MEGABYTES, BLOCK_RUNS
    if cell.device == "cuda":  # a GPU takes hardly longer over many small runs than over one
        seconds, megabytes, runs = GPU_BLOCK_SECONDS, GPU_BLOCK_MEGABYTES, GPU_BLOCK_RUNS
    budget = max(seconds, 4 * cost.shared_seconds)
    fitting = min(budget / cost.seconds, megabytes / cost.megabytes, runs)
    draws, inits = cell.draws[1], cell.inits[1]
    if fitting >= inits:
        draw_step, init_step = 1 << (int(fitting / inits).bit_length() - 1), inits
    else:
        draw_step, init_step = 1, max(1, int(fitting))
    for draw, init in product(range(0, draws, draw_step), range(0, inits, init_step)):
        yield cell.model_copy(
            update={
                "draws": (draw, min(draw + draw_step, draws)),
                "inits": (init, min(init + init_step, inits)),
            }
        )


def _step(block: Block, engine: str, source: Source, cost: Cost, title: str) -> Step:
    settings = {"block": block, "loader": source.loader}
    imports = [source.loader, *source.step.imports]
    function = "redescent.training.solve:solve"
    if engine in ENGINES:
        function, settings["engine"] = "redescent.training.train:train", ENGINES[engine]
        imports.append(ENGINES[engine])
    if engine != "fused":
        imports.append(block.model.fitted_by)
    if isinstance(block.model, models.Imported):
        imports.append(block.model.path)
    runs, (first, end) = len(block.runs), block.draws
    step = Step(
        function,
        [],
        settings,
        files={"population": source.step.outputs[0]},
        imports=imports,
        title=f"Training {title}, "
        + (f"draws {first}–{end - 1}" if end - first > 1 else f"draw {first}"),
        seconds=cost.shared_seconds + runs * cost.seconds,
        memory_mb=round(cost.shared_megabytes + runs * cost.megabytes),
        gpu=block.device == "cuda",
    )
    folder = "runs/gpu" if step.gpu else "runs"  # each has a rule, with its own partition
    name = f"{folder}/{block.model.kind}-n{block.n}-{digest(step.description())}"
    step.outputs = [f"{name}.nc"]
    step.checkpoint = f"{name}.checkpoint" if engine in ENGINES else None
    return step
