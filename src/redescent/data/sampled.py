"""Rows from a function that returns inputs and targets together."""

import numpy as np

from redescent import seeds
from redescent.config.data import Sampled
from redescent.data.sample import Rows
from redescent.errors import InputError
from redescent.runtime.imports import locate

ROWS_IN_A_CALL = 500
"""Always the same, so that fewer rows are a prefix of more whatever the function does."""


def sampled_rows(data: Sampled, key: int, count: int) -> Rows:
    starts = range(0, count, ROWS_IN_A_CALL)
    calls = [one_call(data, seeds.stream(key, "sampler", start)) for start in starts]
    return Rows(*map(np.concatenate, zip(*calls, strict=True)))[:count]


def one_call(data: Sampled, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    rows = ROWS_IN_A_CALL
    made = locate(data.path)(random, rows, **data.arguments)
    if not isinstance(made, tuple | list) or len(made) != 2:
        raise InputError(f"{data.path} must return a pair: the inputs, and the targets")
    x, y = np.asarray(made[0]), np.asarray(made[1], float)
    x = x if x.dtype == np.float32 else x.astype(float)
    if x.shape != (rows, data.features) or not np.isfinite(x).all():
        raise InputError(
            f"asked for {rows} rows, {data.path} must return finite inputs of shape"
            f" {(rows, data.features)}; it gave shape {x.shape}"
        )
    y = checked_targets(y, rows, 1 if data.classes else data.n_outputs, data.path)
    if data.classes and not np.isin(y, np.arange(data.classes)).all():
        raise InputError(f"{data.path} must return labels from 0 to {data.classes - 1}")
    return x, y.astype(np.int16) if data.classes else y


def checked_targets(y: np.ndarray, rows: int, outputs: int, path: str) -> np.ndarray:
    """A single column may come with or without a second axis."""
    shape = (rows, outputs) if outputs > 1 else (rows,)
    if y.shape not in (shape, (rows, outputs)) or not np.isfinite(y).all():
        wanted = f"{outputs} finite numbers" if outputs > 1 else "one finite number"
        raise InputError(f"{path} must return {wanted} for each row; it gave shape {y.shape}")
    return y.reshape(shape)
