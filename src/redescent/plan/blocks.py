"""Pack runs into blocks, each of which one job trains.

A block's file is named by the digest of its settings and code. So a run is never trained twice,
whichever study asks for it, and is never taken for a run of other settings.
"""

from collections.abc import Iterator
from itertools import pairwise, product
from math import ceil

from redescent.config.block import Block
from redescent.config.config import Config
from redescent.config.model_kind import Imported
from redescent.config.models import Model, Trained
from redescent.config.networks import Module
from redescent.errors import InputError
from redescent.plan.cost import Cost
from redescent.plan.own_code import model_dependencies
from redescent.plan.sources import Source
from redescent.runtime.digests import digest
from redescent.runtime.step import GPU_RULE, Step

ENGINES = {
    "fused": "redescent.engines.fused.ensemble:FusedEnsemble",
    "torch": "redescent.engines.torch.ensemble:TorchEnsemble",
}
BLOCK_SECONDS, BLOCK_MEGABYTES, BLOCK_RUNS = 20, 400, 256
GPU_BLOCK_SECONDS, GPU_BLOCK_MEGABYTES, GPU_BLOCK_RUNS = 600, 6000, 1024
CORES_BESIDE_A_GPU = 8  # fixed, so that `--cores` changes no result


def devices(config: Config, model: Model) -> list[str]:
    """Where a model may train. To name an engine is to insist on the device."""
    if not model.trained or config.device == "cpu":
        return ["cpu"]
    return ["cpu", "cuda"] if config.engine == "auto" else ["cuda"]


def expected_wait(cell: Block, cost: Cost, draws: int) -> float:
    """The seconds that so many draws add to a workflow that keeps its cores and its GPU busy."""
    runs = draws * cell.inits[1]
    seconds = runs * cost.seconds + ceil(runs / max(1, _capacity(cell, cost))) * cost.shared_seconds
    return seconds if cell.device == "cuda" else seconds / CORES_BESIDE_A_GPU


def choose_engine(asked: str, cell: Block, obstacle: str = "") -> str:
    """The `obstacle` is what a user's module has and the fused engine has not."""
    if cell.training is None or not isinstance(cell.model, Trained):
        return "classical"
    penalised = cell.training.gradient_penalty > 0
    needs = {
        f"a module with {obstacle}": bool(obstacle),
        "`gradient_penalty` with batch norm": penalised
        and getattr(cell.model, "batch_norm", False),
        "`device: cuda`": cell.device == "cuda",
    }
    reasons = [reason for reason, applies in needs.items() if applies]
    if reasons and asked == "fused":
        raise InputError(f"{reasons[0]} needs `engine: torch` or `auto`, not `fused`")
    return "torch" if reasons or asked == "torch" else "fused"


def _power_of_two(at_most: float) -> int:
    """So that a block of more epochs, which has fewer runs, lies within one of fewer epochs."""
    return 1 << max(int(at_most).bit_length() - 1, 0)


def _capacity(cell: Block, cost: Cost) -> float:
    """How many runs fit in a block."""
    seconds, megabytes, runs = BLOCK_SECONDS, BLOCK_MEGABYTES, BLOCK_RUNS
    if cell.device == "cuda":  # a GPU takes hardly longer over many small runs than over one
        seconds, megabytes, runs = GPU_BLOCK_SECONDS, GPU_BLOCK_MEGABYTES, GPU_BLOCK_RUNS
    budget = max(seconds, 4 * cost.shared_seconds)
    return min(budget / cost.seconds, megabytes / cost.megabytes, runs)


def cut(cell: Block, cost: Cost, looks: list[int]) -> Iterator[Block]:
    """Blocks have a size that does not depend on `draws`, so more draws leave full ones alone.

    They also end at each of the `looks`, so that going on from there trains nothing twice.
    """
    fitting, inits = _capacity(cell, cost), cell.inits[1]
    draw_step = _power_of_two(fitting / inits)
    init_step = inits if fitting >= inits else _power_of_two(fitting)
    draw_edges = sorted({*range(0, looks[-1], draw_step), *looks})
    init_edges = [*range(0, inits, init_step), inits]
    for draws, some_inits in product(pairwise(draw_edges), pairwise(init_edges)):
        yield cell.model_copy(update={"draws": draws, "inits": some_inits})


def training(block: Block, engine: str, loader: str, features: int) -> Step:
    """Still without its rows and its name."""
    rule = GPU_RULE if block.device == "cuda" else "train_block"
    step = Step(rule, "redescent.training.solve:solve", imports=[loader])
    step.settings = {"block": block, "loader": loader}
    if engine in ENGINES:
        is_traced = engine == "fused" and isinstance(block.model, Module)
        ensemble = "redescent.engines.fused.traced:ensemble" if is_traced else ENGINES[engine]
        step.function, step.settings["engine"] = "redescent.training.train:train", ensemble
        step.imports.append(ensemble)
    if engine != "fused":
        step.imports.append(block.model.fitted_by)
    if isinstance(block.model, Imported):
        step.imports.append(block.model.path)
        step.outside, step.fingerprint = model_dependencies(block.model, features)
    return step


def start_of_name(cell: Block, engine: str, source: Source) -> str:
    """For networks it holds a digest of all but the runs and the epochs, and then the epochs."""
    folder = "runs/gpu" if cell.device == "cuda" else "runs"  # each has its own partition
    start = f"{folder}/{cell.model.kind}-n{cell.n}-"
    if engine not in ENGINES or cell.training is None:
        return start
    any_runs = {"draws": (0, 1), "inits": (0, 1), "keeps_state": False}
    general = cell.with_epochs(1).model_copy(update=any_runs)
    step = training(general, engine, source.loader, source.extent.features)
    return f"{start}{digest(step.digest(), source.path)}-e{cell.training.epochs}-"


def block_step(
    block: Block, engine: str, source: Source, cost: Cost, name: str, start: str
) -> Step:
    step = training(block, engine, source.loader, source.extent.features)
    runs, (first, end) = len(block.runs), block.draws
    step.files = {"population": source.rows(block)}
    draws = f"draws {first}–{end - 1}" if end - first > 1 else f"draw {first}"
    step.title = f"Training {name}, n = {block.n}, {draws}"
    step.seconds = cost.shared_seconds + runs * cost.seconds
    step.memory_mb = round(cost.shared_megabytes + runs * cost.megabytes)
    step.named_by_digest(start)
    if engine in ENGINES:
        step.checkpoint = step.outputs[0].replace(".nc", ".checkpoint")
    return step
