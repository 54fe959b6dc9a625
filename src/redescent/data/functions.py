"""The simulated target functions, and the distributions of their inputs."""

import numpy as np

from redescent.config.data import Formula, Friedman, Function, Gaussian, Trig
from redescent.data.sampled import checked_targets
from redescent.runtime.imports import locate


def trig(x: np.ndarray, c: float, k: float) -> np.ndarray:
    """Zaitsev, §2.9.2."""
    x1, x2, x3, x4, x5 = x.T
    w = c - k
    return k * (np.sin(w * x1 * x3) + np.cos(w * x1 * x2 * x4) + np.sin(w * x2 * x3 * x5))


def friedman(x: np.ndarray) -> np.ndarray:
    x1, x2, x3, x4, x5 = x.T[:5]
    return 10 * np.sin(np.pi * x1 * x2) + 20 * (x3 - 0.5) ** 2 + 10 * x4 + 5 * x5


def _users(data: Function, x: np.ndarray) -> np.ndarray:
    f = np.asarray(locate(data.path)(x.copy(), **data.arguments), float)
    return checked_targets(f, len(x), data.outputs, data.path)


def signal(data: Formula, random: np.random.Generator, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Inputs, and their targets without noise. Fewer rows are a prefix of more."""
    shape = rows, data.features
    match data:
        case Trig():
            x = random.uniform(-data.a, data.a, shape)
            x[:, data.variables :] = 1
            return x, trig(x, data.c, data.k)
        case Gaussian():
            x = random.standard_normal(shape)
            f = x.sum(1) / np.sqrt(data.features)
            x[:, data.features - data.weak_features :] *= data.weak_scale
            return x, f
        case Friedman():
            x = random.random(shape)
            return x, friedman(x)
        case Function():
            x = random.uniform(-data.a, data.a, shape)
            return x, _users(data, x)
