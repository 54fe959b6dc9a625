"""What one run is expected to cost, on a recent core. It shapes jobs, and never a result."""

from dataclasses import dataclass, replace
from math import comb

from redescent.config import models
from redescent.config.block import Block
from redescent.config.table import Table
from redescent.data.sample import COMMON_ROWS, TEST_PARTS
from redescent.engines.fused.layout import CHUNK
from redescent.models import networks
from redescent.training.epochs import histogram_epochs, recorded_epochs, snapshot_epochs


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    shared_seconds: float = 0.2
    """Paid once by a job, however many runs it holds."""
    shared_megabytes: float = 300
    disk_megabytes: float = 0
    """In its block, and again in a study's history and predictions."""


def run_cost(block: Block, features: int, engine: str) -> Cost:
    return replace(_work(block, features, engine), disk_megabytes=2 * 8 * _numbers(block) / 1e6)


def _numbers(block: Block) -> int:
    """How many are kept of one run."""
    epochs = block.training.epochs if block.training else 1
    curves = 3 + (TEST_PARTS if isinstance(block.data, Table) else 0)
    kept = len(snapshot_epochs(epochs)) * (block.n + COMMON_ROWS) + 2 * block.n + TEST_PARTS
    if isinstance(block.model, models.Trained):
        curves, kept = curves + 3, kept + 122 * len(histogram_epochs(epochs))
    return kept + curves * len(recorded_epochs(epochs))


def _work(block: Block, features: int, engine: str) -> Cost:
    rows = block.n + block.test_size + COMMON_ROWS
    epochs = block.training.epochs if block.training else 1
    kept = len(snapshot_epochs(epochs)) * (block.n + COMMON_ROWS)
    data_bytes = 32 * rows * (features + 2) + 16 * kept
    if not isinstance(block.model, models.Trained):
        return _solved(block, features, rows, data_bytes + 8 * rows * len(recorded_epochs(epochs)))
    assert block.training is not None
    parameters, units = _extent(block.model, features)
    batch = block.training.rows_per_batch(block.n)
    steps = epochs * -(-block.n // batch)
    row_seconds = 20e-9 + 45e-12 * parameters
    evaluated = len(recorded_epochs(epochs)) * rows + min(epochs, 500) * block.test_size
    seconds = (steps * max(batch, 32) + evaluated / 3) * row_seconds + evaluated * 4e-9
    if engine == "fused":
        at_once = batch if getattr(block.model, "batch_norm", True) else min(batch, CHUNK)
        megabytes = (data_bytes + 48 * parameters) / 1e6
        return Cost(seconds, megabytes, shared_megabytes=300 + 20 * units * at_once / 1e6)
    effort = 3 if block.training.gradient_penalty else 1
    megabytes = (data_bytes + 48 * parameters + 24 * effort * units * max(batch, 512)) / 1e6
    if block.device == "cuda":
        # Guessed, for a slow GPU: 1 TFLOP/s and 0.5 ms a graph. The CPU shuffles and scores.
        arithmetic = (effort * epochs * block.n + evaluated / 3) * 6e-12 * parameters
        host = epochs * block.n * 4e-9 + evaluated * 8e-9
        shared = 15 + effort * steps * 5e-4 + evaluated / 512 * 1e-3
        return Cost(arithmetic + host, megabytes, shared, 3000)
    return Cost(3 * effort * seconds, megabytes, 4 + effort * steps * 4e-4, 700)


def _extent(model: models.Trained, features: int) -> tuple[int, int]:
    """Parameters and units. A user's module is guessed to be two hidden layers of its size."""
    if isinstance(model, models.Module):
        width = model.size or 64
        return width * (features + width), 2 * width
    network = networks.layers(model, features)
    return networks.count_parameters(network), sum(layer.outputs for layer in network)


def _solved(block: Block, inputs: int, rows: int, data_bytes: float) -> Cost:
    model, n = block.model, block.n
    if isinstance(model, models.Forest | models.Regressor):
        if isinstance(model, models.Forest):
            trees = max(1, model.leaves[0] / n)
        else:  # a guess, unless it says
            stated = model.keywords.get("n_estimators")
            trees = min(max(stated, 1), 10**18) if isinstance(stated, int) else 30
        seconds = trees * (1e-3 + 3e-7 * n * inputs + 1e-7 * rows)
        # A full tree has two nodes of 72 bytes for each row.
        return Cost(seconds, data_bytes / 1e6, 2, 300 + trees * (2000 + 144 * n) / 1e6)
    p, factors = model.size or inputs, 1
    if isinstance(model, models.Polynomial):
        p, factors = min(comb(inputs + p, p), 10**18), p  # or it may not fit in a float
    seconds = 1e-3 + 5e-10 * n * p * min(n, p) + (1.5e-8 + 1e-9 * (factors - 1)) * rows * p
    numbers = p * (6 * n + 3 * max(block.test_size, COMMON_ROWS) + 2 * inputs + factors)
    return Cost(seconds, data_bytes / 1e6, 0.1, 200 + 8 * numbers / 1e6)
