"""What one run is expected to cost, on a recent core. It shapes jobs, and never a result."""

from dataclasses import dataclass, replace
from math import comb

from redescent.config import models
from redescent.config.block import Block
from redescent.config.networks import Module, Network
from redescent.config.table import Table
from redescent.data.sample import COMMON_ROWS, TEST_PARTS
from redescent.engines.fused.programs import CHUNK
from redescent.models import networks
from redescent.plan.own_code import try_model
from redescent.runtime.imports import locate
from redescent.training.epochs import histogram_epochs, recorded_epochs, snapshot_epochs

GPU_FLOPS, GPU_BYTES = 10e12, 500e9  # a second, guessed for a modest card
GPU_LAUNCH, PYTHON_LAUNCH = 3e-6, 20e-6  # seconds for a kernel: in a graph, and outside of one
COUNTLESS = 10**18  # more than can be run, and still within a float
SMALL_STATE_MEGABYTES = 0.2


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    shared_seconds: float = 0.2
    """Paid once by a job, however many runs it holds."""
    shared_megabytes: float = 300
    disk_megabytes: float = 0
    """In its block, and again in a study's history and predictions. Compression only lowers it."""
    state_megabytes: float = 0
    """A network's weights and the optimiser's moments."""

    @property
    def is_state_worth_keeping(self) -> bool:
        """Not if it is large and soon trained again, as it would then dominate the disk."""
        return 0 < self.state_megabytes <= max(SMALL_STATE_MEGABYTES, self.seconds / 2)


@dataclass(frozen=True)
class Run:
    """The sizes that costs depend on. Each kind of model names its function as `costed_by`."""

    block: Block
    inputs: int
    engine: str
    outputs: int = 1

    @property
    def rows(self) -> int:
        return self.block.n + self.block.test_size + COMMON_ROWS

    @property
    def epochs(self) -> int:
        return self.block.training.epochs if self.block.training else 1


def run_cost(block: Block, features: int, engine: str, outputs: int = 1) -> Cost:
    """The model's own cost, and that of its data and of what is kept."""
    run, trained = Run(block, features, engine, outputs), block.model.trained
    cost: Cost = locate(block.model.costed_by)(block.model, run)
    records = len(recorded_epochs(run.epochs))
    snapshots = len(snapshot_epochs(run.epochs)) * block.keeps_predictions
    predictions = snapshots * (block.n + COMMON_ROWS) * outputs
    held = 4 * run.rows * (features + 2 * outputs) + 2 * predictions
    held += 0 if trained else run.rows * records * outputs
    errors = 6 if block.data.classifies else 3
    curves = errors + 3 * trained + isinstance(block.data, Table) * errors * TEST_PARTS * 2 / 3
    histograms = 122 * len(histogram_epochs(run.epochs)) if trained else 0
    stored = curves * records + histograms + predictions + 2 * block.n * outputs + TEST_PARTS
    return replace(cost, megabytes=cost.megabytes + 8e-6 * held, disk_megabytes=2 * 8e-6 * stored)


def network(model: Network, run: Run) -> Cost:
    layers = networks.layers(model, run.inputs, run.outputs)
    units = sum(layer.outputs for layer in layers)
    return _training(run, networks.count_parameters(layers), units, len(layers), model.batch_norm)


def module(model: Module, run: Run) -> Cost:
    """As a network with the same parameters. On either engine, its job imports PyTorch."""
    made = try_model(model, run.inputs, run.outputs)
    parameters = sum(tensor.numel() for tensor in made.parameters())
    widths = [len(tensor) for tensor in made.parameters() if tensor.ndim > 1]
    cost = _training(run, parameters, sum(widths), len(widths), batch_norm=bool([*made.buffers()]))
    if run.engine != "fused":
        return cost
    return replace(cost, shared_seconds=3, shared_megabytes=cost.shared_megabytes + 300)


def _training(run: Run, parameters: float, units: float, depth: int, batch_norm: bool) -> Cost:
    return replace(
        _on_engine(run, parameters, units, depth, batch_norm), state_megabytes=12e-6 * parameters
    )


def _on_engine(run: Run, parameters: float, units: float, depth: int, batch_norm: bool) -> Cost:
    block, epochs = run.block, run.epochs
    assert block.training is not None
    batch = block.training.rows_per_batch(block.n)
    steps = epochs * -(-block.n // batch)
    row_seconds = 20e-9 + 45e-12 * parameters
    evaluated = len(recorded_epochs(epochs)) * run.rows + min(epochs, 500) * block.test_size
    seconds = (steps * max(batch, 32) + evaluated / 3) * row_seconds + evaluated * 4e-9
    effort = 3 if block.training.gradient_penalty else 1
    if run.engine == "fused":
        at_once = batch if batch_norm else min(batch, CHUNK)
        shared = 300 + 20e-6 * effort * units * at_once
        return Cost(effort * seconds, 48e-6 * parameters, shared_megabytes=shared)
    megabytes = (48 * parameters + 24 * effort * units * max(batch, 512)) / 1e6
    if block.device == "cuda":
        passes = effort * epochs * block.n + evaluated / 3
        card = (6 * passes / GPU_FLOPS + 48 * steps / GPU_BYTES) * parameters
        # The CPU still draws the weights, shuffles, scores and counts the histograms.
        histograms = len(histogram_epochs(epochs))
        host = epochs * block.n * 4e-9 + evaluated * 8e-9 + (1 + histograms) * 3e-8 * parameters
        launches = (20 + depth * (40 if batch_norm else 12)) * effort
        predictions = 2 * len(recorded_epochs(epochs)) + min(epochs, 500)
        shared = 10 + launches * (steps * GPU_LAUNCH + predictions * PYTHON_LAUNCH / 3)
        return Cost(card + host, megabytes, shared, 3000)
    return Cost(3 * effort * seconds, megabytes, 4 + effort * steps * 4e-4, 700)


def linear(model: models.Linear, run: Run) -> Cost:
    return _decomposing(run, model.size or run.inputs, factors=1)


def logistic(model: models.Logistic, run: Run) -> Cost:
    """About 300 products with the inputs, for a few classes."""
    cost, n = linear(model, run), run.block.n
    return replace(cost, seconds=cost.seconds + 0.02 + 2e-7 * min(n, 20_000) * (run.inputs + 100))


def random_features(model: models.RandomFeatures, run: Run) -> Cost:
    """The widest layer, and for each width a triangular inverse and its predictions."""
    cost, n = _decomposing(run, model.features[-1], factors=1), run.block.n
    squares = sum(min(n, width) ** 2 for width in model.features)
    return replace(
        cost,
        seconds=cost.seconds / (3 if model.nests else 1)
        + 4e-8 * squares
        + 3e-4 * len(model.features),
        megabytes=48e-6 * run.rows * (len(model.features) - 1),
        shared_megabytes=cost.shared_megabytes + 8e-6 * squares,
    )


def polynomial(model: models.Polynomial, run: Run) -> Cost:
    degree = model.degree[0]
    return _decomposing(run, min(comb(run.inputs + degree, degree), COUNTLESS), degree)


def _decomposing(run: Run, p: float, factors: int) -> Cost:
    """Of p features, each a product of so many factors."""
    n, predicted = run.block.n, max(run.block.test_size, COMMON_ROWS)
    seconds = 1e-3 + 5e-10 * n * p * min(n, p) + (1.5e-8 + 1e-9 * (factors - 1)) * run.rows * p
    return Cost(
        seconds, 0, 0.1, 200 + 8e-6 * p * (6 * n + 3 * predicted + 2 * run.inputs + factors)
    )


def forest(model: models.Forest, run: Run) -> Cost:
    return _growing(run, max(1, model.leaves[0] / run.block.n))


def regressor(model: models.Regressor, run: Run) -> Cost:
    """Guessed to be a forest."""
    trees = model.keywords.get("n_estimators")
    return _growing(run, min(max(trees, 1), COUNTLESS) if isinstance(trees, int) else 30)


def _growing(run: Run, trees: float) -> Cost:
    """A full tree has two nodes of 72 bytes for each row."""
    seconds = 1e-3 + 3e-7 * run.block.n * run.inputs + 1e-7 * run.rows
    return Cost(trees * seconds, 0, 2, 300 + trees * (2000 + 144 * run.block.n) / 1e6)
