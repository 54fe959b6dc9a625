"""Linear fits on given features, through the singular value decomposition."""

from dataclasses import dataclass

import numpy as np

from redescent.models.svd import svd


@dataclass(frozen=True)
class Coefficients:
    weights: np.ndarray
    """Of shape (features, fits)."""
    degrees_of_freedom: float
    """The summed derivative of each fitted value by its own target."""
    smoother: np.ndarray
    """M such that ‖xM‖ is the norm of the derivative, by y, of the fit at x."""


def ridge(x: np.ndarray, y: np.ndarray, penalty: float) -> Coefficients:
    """With no penalty, the least-squares fit of minimum norm."""
    u, d, v = svd(x)
    smoother = v * (d / (d**2 + penalty))
    return Coefficients(smoother @ (u.T @ y[:, None]), np.sum(d**2 / (d**2 + penalty)), smoother)


def best_ridge_penalty(x: np.ndarray, y: np.ndarray, intercept: bool) -> float:
    """The penalty of least leave-one-out error. With an intercept, x and y are centred."""
    u, d, _ = svd(x)
    penalties = np.logspace(-6, 3, 46) * (np.mean(d**2) if len(d) else 1)
    shrink = d[:, None] ** 2 / (d[:, None] ** 2 + penalties)
    residuals = y[:, None] - u @ (shrink * (u.T @ y)[:, None])
    leverage = u**2 @ shrink + intercept / len(y)
    return float(penalties[np.mean((residuals / (1 - leverage)) ** 2, axis=0).argmin()])


def lasso(x: np.ndarray, y: np.ndarray, penalty: float) -> Coefficients:
    """The minimum of MSE + penalty · ‖w‖₁."""
    from redescent.models.lasso import lasso_weights  # scikit-learn is slow to import

    weights = lasso_weights(x, y, penalty)
    # Near y, the fit moves with y as least squares on the features in use does.
    used = np.flatnonzero(weights)
    smoother, rank = np.zeros((x.shape[1], len(y))), 0
    if len(used):
        u, d, v = svd(x[:, used])
        smoother[used], rank = v @ ((1 / d)[:, None] * u.T), len(d)
    return Coefficients(weights[:, None], rank, smoother)


def gradient_descent(x: np.ndarray, y: np.ndarray, rate: float, steps: np.ndarray) -> Coefficients:
    """The weights after each number of steps on the MSE, from zero."""
    u, d, v = svd(x)
    reached = 1 - (1 - 2 * rate * d**2 / len(y))[:, None] ** steps
    weights = v @ (reached * (u.T @ y / d)[:, None])
    return Coefficients(weights, reached[:, -1].sum(), v * (reached[:, -1] / d))
