"""Write a simulated data set: exactly the rows that its runs train and test on."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from redescent.config.data import Simulated, Trig
from redescent.data import simulated
from redescent.data.functions import trig
from redescent.storage import Contents, Piece, Variables


def simulate(
    calibration: Path, data: Simulated, seed: int, draws: int, n: int, test_size: int
) -> Contents:
    population = simulated.load(calibration, data, seed)

    def pieces() -> Iterator[Piece]:
        for draw in range(draws):
            sample = population.sample(draw, n, test_size)
            for name, rows in ("train", sample.train), ("test", sample.test):
                dims = "draw", f"{name}_row"
                variables = {
                    f"{name}_x": ((*dims, "feature"), rows.x),
                    f"{name}_y": (dims, rows.y),
                    f"{name}_f": (dims, rows.f),
                }
                yield {"draw": draw}, variables
        if isinstance(data, Trig):
            yield {}, _slices(data)

    sizes = {"draw": draws, "train_row": n, "test_row": test_size, "feature": data.features}
    coords = {name: np.arange(size) for name, size in sizes.items()}
    if isinstance(data, Trig):
        coords |= dict.fromkeys(("x1", "x3"), _grid(data)) | {"x2": _heights(data)}
    attributes = {"signal_sd": population.signal_sd, "noise_sd": population.noise_sd}
    return Contents(coords, pieces(), attributes)


def _grid(data: Trig) -> np.ndarray:
    return np.linspace(-data.a, data.a, 101)


def _heights(data: Trig) -> np.ndarray:
    return data.a * np.array([0, 0.5, 1])


def _slices(data: Trig) -> Variables:
    """f over x₁ and x₃, at three values of x₂ and with x₄ = x₅ = 1."""
    x2, x1, x3 = np.meshgrid(_heights(data), _grid(data), _grid(data), indexing="ij")
    x = np.stack([x1, x2, x3, np.ones_like(x1), np.ones_like(x1)], -1).reshape(-1, 5)
    return {"surface": (("x2", "x1", "x3"), trig(x, data.c, data.k).reshape(x1.shape))}
