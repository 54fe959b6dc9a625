"""The data of a block's runs: sampled, scaled, and stacked along a first axis."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from redescent import seeds
from redescent.config.block import Block
from redescent.config.table import Table
from redescent.data.classes import one_hot
from redescent.data.rounding import merge_rounded
from redescent.data.sample import Population, Rows, Sample
from redescent.errors import InputError
from redescent.runtime.imports import locate

PERTURBATION = 0.5
"""The SD, in units of σ, of what `perturbed` sampling adds to the training targets."""


@dataclass(frozen=True)
class Samples:
    population: Population
    raw: list[Sample]
    inputs: dict[str, np.ndarray]
    """The scaled `train`, `test` and `common` inputs."""
    targets: np.ndarray
    """The scaled training targets, or one-hot labels."""
    centre: np.ndarray
    scale: np.ndarray
    input_centre: np.ndarray
    input_scale: np.ndarray

    def unscale(
        self, predictions: np.ndarray, runs: np.ndarray | slice = slice(None)
    ) -> np.ndarray:
        values = predictions.astype(float)
        values *= self.scale[runs]
        values += self.centre[runs]
        return values


def load_samples(block: Block, loader: str, path: Path | list[Path]) -> Samples:
    population = locate(loader)(path, block.data, block.seed)
    draws = _draws(block, population)
    raw = [draws[draw] for draw, _ in block.runs]
    inputs = {
        name: np.stack([getattr(sample, name).x for sample in raw], dtype=float)
        for name in ("train", "test", "common")
    }
    y = np.stack([sample.train.y for sample in raw])
    if population.classes:
        y = one_hot(y, len(population.classes))
    for run, sample in enumerate(raw):
        if not population.classes:
            others = np.concatenate([sample.test.y, sample.common.y])
            merge_rounded(y[run].reshape(block.n, -1), others.reshape(len(others), -1))
        if isinstance(block.data, Table):  # simulated inputs are continuous
            merge_rounded(*(x[run] for x in inputs.values()))
    mean, sd = np.zeros_like(inputs["train"][:, :1]), np.ones_like(inputs["train"][:, :1])
    if block.data.standardise != "none":
        mean, sd = _mean_and_sd(inputs["train"], if_constant=np.inf)  # which makes a column zero
        for x in inputs.values():
            x -= mean
            x /= sd
    centre, scale = np.zeros_like(y[:, :1]), np.ones_like(y[:, :1])
    if block.data.standardise == "both" and not population.classes:
        centre, scale = _mean_and_sd(y, if_constant=np.sqrt(population.target_variance) or 1)
    return Samples(population, raw, inputs, (y - centre) / scale, centre, scale, mean, sd)


def _mean_and_sd(values: np.ndarray, if_constant: float) -> tuple[np.ndarray, np.ndarray]:
    """Over each run's rows. A constant is told by its range, as its SD may round above zero."""
    constant = np.ptp(values, axis=1, keepdims=True) == 0
    sd = np.where(constant, if_constant, values.std(1, keepdims=True))
    return values.mean(1, keepdims=True), sd


def _draws(block: Block, population: Population) -> dict[int, Sample]:
    draws = {d: population.sample(d, block.n, block.test_size) for d in range(*block.draws)}
    if block.sampling == "shared":
        own = cache(lambda draw: population.sample(draw, block.n, 1).train)
        return {d: replace(s, train=_shared([*map(own, range(d + 1))])) for d, s in draws.items()}
    if block.sampling == "perturbed":
        return {
            d: replace(s, train=_perturbed(s.train, block, population, d)) for d, s in draws.items()
        }
    return draws


def _shared(draws: list[Rows]) -> Rows:
    """The last draw, changed so that any two such sets have exactly one row in common.

    For draws i < j it is row j − 1 of set i and row i of set j. So n + 1 sets exist.
    """
    *earlier, own = draws
    j = len(earlier)
    parts = [*(rows[j - 1 : j] for rows in earlier), own[j:]]
    names = "xy" if own.f is None else "xyf"
    return Rows(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))


def _perturbed(rows: Rows, block: Block, population: Population, draw: int) -> Rows:
    if not population.noise_sd:
        raise InputError("perturbing the targets needs a noise SD above zero")
    noise = seeds.stream(block.seed, "perturbation", draw).standard_normal(rows.y.shape)
    return replace(rows, y=rows.y + PERTURBATION * population.noise_sd * noise)


def run_keys(block: Block, purpose: str) -> list[int]:
    return [seeds.key(block.seed, purpose, draw, init) for draw, init in block.runs]
