"""Estimate the variance of a table's noise, whichever models a study goes on to train."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

LINEAR_ROWS, TUNING_ROWS, SCORING_ROWS = 5000, 300, 1200
"""Each fit takes at most so many rows, so that a table of any length takes about a second."""
SMOOTH_TARGETS = 5
"""Further targets get the linear fit alone, for the same reason."""
FEWEST_SPARE_ROWS = 5
"""Residuals with fewer degrees of freedom may all be near zero by chance."""


def noise_variance(x: np.ndarray, y: np.ndarray, cluster: np.ndarray) -> float:
    """What neither a linear fit nor a Gaussian process can predict. It errs upwards.

    A row that its cluster repeats counts once, since its copy would predict it without noise.
    Of several targets, it is the mean.
    """
    order = np.random.default_rng(0).permutation(len(y))[:LINEAR_ROWS]
    _, first = np.unique(np.column_stack([cluster[order], y[order], x[order]]), True, axis=0)
    rows = order[np.sort(first)]
    x, y = x[rows].astype(float), y[rows].astype(float).reshape(len(rows), -1)
    if len(y) <= FEWEST_SPARE_ROWS or not np.ptp(y, axis=0).any():
        return np.nan
    x = x[:, np.ptp(x, axis=0) > 0]
    x, total = (x - x.mean(axis=0)) / x.std(axis=0), 0.0
    for i, target in enumerate(y.T[np.ptp(y, axis=0) > 0]):
        unit_y = (target - target.mean()) / target.std()
        smooth = _smooth_residual(x, unit_y) if i < SMOOTH_TARGETS else np.inf
        total += target.var() * min(_linear_residual(x, unit_y), smooth)
    return float(total / y.shape[1])


def _linear_residual(x: np.ndarray, y: np.ndarray) -> float:
    """The unbiased estimate of least squares. `x` and `y` are centred."""
    weights, _, rank, _ = np.linalg.lstsq(x, y)
    spare = len(y) - rank - 1
    return ((y - x @ weights) ** 2).sum() / spare if spare >= FEWEST_SPARE_ROWS else np.inf


def _smooth_residual(x: np.ndarray, y: np.ndarray) -> float:
    """The leave-one-out error of a Gaussian process with a length scale for each input.

    The formulas are (5.9) and (5.12) of Rasmussen and Williams, Gaussian Processes for Machine
    Learning.
    """
    inputs = x.shape[1]
    # A scale for each input would fit the noise of a table with few rows for each.
    tuned = inputs if 10 * inputs <= min(len(y), 2 * TUNING_ROWS) else 1
    start = np.log([0.1, 1, *[1 / max(inputs, 1)] * tuned])
    bounds = [(-14, 1), (-5, 10), *[(-14, 5)] * tuned]
    tuning = x[:TUNING_ROWS], y[:TUNING_ROWS]
    best = minimize(_cost, start, tuning, jac=True, bounds=bounds, options={"maxfun": 50}).x
    signal, _ = _matern(best, x[:SCORING_ROWS])
    inverse, _ = _inverse(signal, np.exp(best[0]))
    return float(np.mean((inverse @ y[:SCORING_ROWS] / inverse.diagonal()) ** 2))


def _matern(logs: np.ndarray, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Matérn's covariance of order 3/2, which allows kinks, and its slope in the squared distance.

    `logs` are those of the noise's variance, the signal's, and each input's weight in distances.
    """
    scaled = x * np.exp(logs[2:] / 2)
    distance = cdist(scaled, scaled)
    decay = np.exp(logs[1] - distance)
    return (1 + distance) * decay, -decay / 2


def _inverse(signal: np.ndarray, noise: float) -> tuple[np.ndarray, float]:
    """The inverse of the targets' covariance, and that covariance's log determinant."""
    identity = np.eye(len(signal))
    factor = cho_factor(signal + noise * identity)
    return cho_solve(factor, identity), 2 * np.log(factor[0].diagonal()).sum()


def _cost(logs: np.ndarray, x: np.ndarray, y: np.ndarray) -> tuple[float, np.ndarray]:
    """Twice the negative log likelihood of a row, and its gradient."""
    noise, (signal, slope) = np.exp(logs[0]), _matern(logs, x)
    inverse, log_determinant = _inverse(signal, noise)
    weights = inverse @ y
    by_entry = inverse - np.outer(weights, weights)
    pull = by_entry * slope
    by_input = 2 * np.exp(logs[2:]) * (pull.sum(axis=0) @ x**2 - (x * (pull @ x)).sum(axis=0))
    by_scale = by_input if len(logs[2:]) == len(by_input) else [by_input.sum()]
    gradient = np.array([noise * by_entry.trace(), (by_entry * signal).sum(), *by_scale])
    return (y @ weights + log_determinant) / len(y), gradient / len(y)
