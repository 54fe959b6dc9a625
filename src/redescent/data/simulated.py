"""Simulated data: calibrate its noise, and draw its rows."""

import json
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np

from redescent import seeds, storage
from redescent.config.data import Function, Gaussian, Simulated, Trig
from redescent.data.functions import signal, trig
from redescent.data.sample import COMMON_ROWS, Rows
from redescent.storage import Contents, Piece, Variables

CALIBRATION_ROWS = 25_000_000
CALIBRATION_ROWS_FOR_USERS = 1_000_000  # their function may be slow; this gives σ to about 0.1%


def _identity(data: Simulated) -> str:
    """Leaves out the noise level, so that data sets that differ only in it are paired, and where
    a user's function lives, so that moving it changes no result.
    """
    settings = data.model_dump(mode="json", include=set(data.identity))
    return json.dumps(settings, sort_keys=True)


def signal_sd(data: Simulated, seed: int) -> float:
    """SD(f), from a large simulation in small chunks (Zaitsev, §2.9.2)."""
    if isinstance(data, Gaussian):
        return 1.0
    total = CALIBRATION_ROWS_FOR_USERS if isinstance(data, Function) else CALIBRATION_ROWS
    random, chunk = seeds.stream(seed, "calibration", _identity(data)), 10_000
    chunks = (signal(data, random, chunk)[1] for _ in range(total // chunk))
    means, variances = np.array([(f.mean(), f.var()) for f in chunks]).T
    return float(np.sqrt(variances.mean() + means.var()))


def calibrate(data: Simulated, seed: int) -> Contents:
    return Contents(attributes={"signal_sd": signal_sd(data, seed)})


def draw_rows(
    data: Simulated, seed: int, noise_sd: float, purpose: str, draw: int, count: int
) -> Rows:
    identity = _identity(data)
    x, f = signal(data, seeds.stream(seed, f"{purpose} inputs", identity, draw), count)
    noise = seeds.stream(seed, f"{purpose} noise", identity, draw).standard_normal(count)
    return Rows(x, f + noise_sd * noise, f)


def simulate(
    calibration: Path, data: Simulated, seed: int, draws: tuple[int, int], n: int, test_size: int
) -> Contents:
    """The training and test rows of a range of draws, and the rows that all draws share."""
    spread = float(storage.read_attributes(calibration)["signal_sd"])
    noise_sd = data.sigma(spread)
    counts = {"train": n, "test": test_size, "common": COMMON_ROWS}

    def variables(purpose: str, draw: int, *dims: str) -> Variables:
        rows = draw_rows(data, seed, noise_sd, purpose, draw, counts[purpose])
        dims = *dims, f"{purpose}_row"
        return {
            f"{purpose}_x": ((*dims, "feature"), rows.x),
            f"{purpose}_y": (dims, rows.y),
            f"{purpose}_f": (dims, rows.f),
        }

    def pieces() -> Iterator[Piece]:
        for (at, draw), purpose in product(enumerate(range(*draws)), ("train", "test")):
            yield {"draw": at}, variables(purpose, draw, "draw")
        yield {}, variables("common", 0)
        if isinstance(data, Trig):
            yield {}, {"surface": (("x2", "x1", "x3"), _slices(data, coords))}

    coords: dict[str, np.ndarray] = {"draw": np.arange(*draws), "feature": np.arange(data.features)}
    coords |= {f"{purpose}_row": np.arange(count) for purpose, count in counts.items()}
    if isinstance(data, Trig):
        across = np.linspace(-data.a, data.a, 101)
        coords |= {"x1": across, "x3": across, "x2": data.a * np.array([0, 0.5, 1])}
    return Contents(coords, pieces(), {"signal_sd": spread, "noise_sd": noise_sd})


def _slices(data: Trig, at: dict[str, np.ndarray]) -> np.ndarray:
    """f over x₁ and x₃, at a few values of x₂ and with x₄ = x₅ = 1."""
    x2, x1, x3 = np.meshgrid(at["x2"], at["x1"], at["x3"], indexing="ij")
    x = np.stack([x1, x2, x3, np.ones_like(x1), np.ones_like(x1)], -1).reshape(-1, 5)
    return trig(x, data.c, data.k).reshape(x1.shape)
