"""Simulated data: calibrate its noise, and draw its rows."""

import json
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from redescent import seeds, storage
from redescent.config.data import Formula, Function, Gaussian, Sampled, Simulated, Trig
from redescent.data.classes import flipped, one_hot, probabilities
from redescent.data.functions import signal, trig
from redescent.data.sample import COMMON_ROWS, Rows
from redescent.data.sampled import sampled_rows
from redescent.errors import InputError
from redescent.storage import Contents, Piece, Variables

CALIBRATION_ROWS = 25_000_000
CALIBRATION_ROWS_FOR_USERS = 1_000_000  # their function may be slow; this gives σ to about 0.1%
SAMPLED_CALIBRATION_ROWS = 2000  # their variance only says which errors count as small
CUTTING_ROWS = 1_000_000
CHUNK = 10_000


def _identity(data: Simulated) -> str:
    """Leaves out the noise level, so that data sets that differ only in it are paired, and where
    a user's function lives, so that moving it changes no result.
    """
    settings = data.model_dump(mode="json", include=set(data.identity))
    return json.dumps(settings, sort_keys=True)


def _variance(chunks: Iterable[np.ndarray]) -> float:
    """Of several targets, the mean of their variances."""
    moments = np.array([(chunk.mean(0), chunk.var(0)) for chunk in chunks])
    return float(np.mean(moments[:, 1].mean(0) + moments[:, 0].var(0)))


def signal_sd(data: Formula, seed: int) -> float:
    """SD(f), from a large simulation in small chunks (Zaitsev, §2.9.2)."""
    if isinstance(data, Gaussian):
        return 1.0
    total = CALIBRATION_ROWS_FOR_USERS if isinstance(data, Function) else CALIBRATION_ROWS
    random = seeds.stream(seed, "calibration", _identity(data))
    return float(np.sqrt(_variance(signal(data, random, CHUNK)[1] for _ in range(total // CHUNK))))


def calibrate(data: Simulated, seed: int) -> Contents:
    """What all draws have in common: how widely the targets spread, and where they are cut."""
    if isinstance(data, Sampled):
        y = sampled_rows(data, seeds.key(seed, "calibration"), SAMPLED_CALIBRATION_ROWS).y
        targets = one_hot(y, data.classes) if data.classes else y
        return Contents(attributes={"target_variance": _variance([targets])})
    found: dict[str, Any] = {"signal_sd": signal_sd(data, seed)}
    if data.classes:
        noise_sd, chunks = data.sigma(found["signal_sd"]), range(CUTTING_ROWS // CHUNK)
        y = np.concatenate([draw_rows(data, seed, noise_sd, "cuts", i, CHUNK).y for i in chunks])
        found["cuts"] = np.quantile(y, np.arange(1, data.classes) / data.classes)
        if np.ptp(np.bincount(np.searchsorted(found["cuts"], y), minlength=data.classes)) > CHUNK:
            raise InputError(f"the target has too many ties for {data.classes} equal `classes`")
    return Contents(attributes=found)


def draw_rows(
    data: Formula, seed: int, noise_sd: float, purpose: str, draw: int, count: int
) -> Rows:
    identity = _identity(data)
    x, f = signal(data, seeds.stream(seed, f"{purpose} inputs", identity, draw), count)
    noise = seeds.stream(seed, f"{purpose} noise", identity, draw).standard_normal(f.shape)
    return Rows(x, f + noise_sd * noise, f)


def _facts(data: Simulated, calibrated: dict[str, Any]) -> dict[str, Any]:
    """The attributes of a file of rows."""
    if isinstance(data, Sampled):
        return {"noise_sd": np.nan, "target_variance": calibrated["target_variance"]}
    noise_sd = data.sigma(spread := float(calibrated["signal_sd"]))
    facts = {"signal_sd": spread, "noise_sd": noise_sd, "target_variance": spread**2 + noise_sd**2}
    if data.classifies:
        facts["target_variance"] = (data.n_outputs - 1) / data.n_outputs**2
    return facts | ({"cuts": calibrated["cuts"]} if data.classes else {})


def _rows(
    data: Simulated, seed: int, facts: dict[str, Any], purpose: str, draw: int, count: int
) -> Rows:
    if isinstance(data, Sampled):
        rows = sampled_rows(data, seeds.key(seed, purpose, _identity(data), draw), count)
    else:
        rows = draw_rows(data, seed, facts["noise_sd"], purpose, draw, count)
        if data.classifies and rows.f is not None:
            cuts = np.atleast_1d(facts["cuts"])
            labels = np.searchsorted(cuts, rows.y).astype(np.int16)
            rows = Rows(rows.x, labels, probabilities(rows.f, facts["noise_sd"], cuts))
    if purpose != "train" or not (share := data.label_flips):
        return rows
    random = seeds.stream(seed, "label flips", _identity(data), draw)
    f = None if rows.f is None else (1 - share) * rows.f + share / data.n_outputs
    return Rows(rows.x, flipped(rows.y, share, data.n_outputs, random), f)


def simulate(
    calibration: Path, data: Simulated, seed: int, draws: tuple[int, int], n: int, test_size: int
) -> Contents:
    """The training and test rows of a range of draws, and the rows that all draws share."""
    facts = _facts(data, storage.read_attributes(calibration))
    counts = {"train": n, "test": test_size, "common": COMMON_ROWS}

    def variables(purpose: str, draw: int, *dims: str) -> Variables:
        rows = _rows(data, seed, facts, purpose, draw, counts[purpose])
        last = {"x": "feature", "y": "output", "f": "output"}
        return {
            f"{purpose}_{name}": ((*dims, *(f"{purpose}_row", dim)[: values.ndim]), values)
            for name, dim in last.items()
            if (values := getattr(rows, name)) is not None
        }

    def pieces() -> Iterator[Piece]:
        for (at, draw), purpose in product(enumerate(range(*draws)), ("train", "test")):
            yield {"draw": at}, variables(purpose, draw, "draw")
        yield {}, variables("common", 0)
        if isinstance(data, Trig):
            yield {}, {"surface": (("x2", "x1", "x3"), _slices(data, coords))}

    coords: dict[str, np.ndarray] = {"draw": np.arange(*draws), "feature": np.arange(data.features)}
    coords |= {f"{purpose}_row": np.arange(count) for purpose, count in counts.items()}
    if data.n_outputs > 1:
        coords["output"] = np.arange(data.n_outputs)
    if isinstance(data, Trig):
        across = np.linspace(-data.a, data.a, 101)
        coords |= {"x1": across, "x3": across, "x2": data.a * np.array([0, 0.5, 1])}
    return Contents(coords, pieces(), facts)


def _slices(data: Trig, at: dict[str, np.ndarray]) -> np.ndarray:
    """f over x₁ and x₃, at a few values of x₂ and with x₄ = x₅ = 1."""
    x2, x1, x3 = np.meshgrid(at["x2"], at["x1"], at["x3"], indexing="ij")
    x = np.stack([x1, x2, x3, np.ones_like(x1), np.ones_like(x1)], -1).reshape(-1, 5)
    return trig(x, data.c, data.k).reshape(x1.shape)
