"""Linear fits on given features, through the singular value decomposition."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Coefficients:
    weights: np.ndarray
    """Of shape (features, fits)."""
    degrees_of_freedom: float
    """The summed derivative of each fitted value by its own target."""
    smoother: np.ndarray
    """M such that ‖xM‖ is the norm of the derivative, by y, of the fit at x."""


def _svd(x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """U, d and V, without the singular values that are rounding error."""
    u, d, vt = np.linalg.svd(x, full_matrices=False)
    kept = d > d[0] * max(x.shape) * np.finfo(float).eps
    return u[:, kept], d[kept], vt[kept].T


def ridge(x: np.ndarray, y: np.ndarray, penalty: float) -> Coefficients:
    """With no penalty, the least-squares fit of minimum norm."""
    u, d, v = _svd(x)
    smoother = v * (d / (d**2 + penalty))
    return Coefficients(smoother @ (u.T @ y[:, None]), np.sum(d**2 / (d**2 + penalty)), smoother)


def best_ridge_penalty(x: np.ndarray, y: np.ndarray, intercept: bool) -> float:
    """The penalty of least leave-one-out error. With an intercept, x and y are centred."""
    u, d, _ = _svd(x)
    penalties = np.logspace(-6, 3, 46) * (np.mean(d**2) if len(d) else 1)
    shrink = d[:, None] ** 2 / (d[:, None] ** 2 + penalties)
    residuals = y[:, None] - u @ (shrink * (u.T @ y)[:, None])
    leverage = u**2 @ shrink + intercept / len(y)
    return float(penalties[np.mean((residuals / (1 - leverage)) ** 2, axis=0).argmin()])


def lasso(x: np.ndarray, y: np.ndarray, penalty: float) -> Coefficients:
    """The minimum of MSE + penalty · ‖w‖₁, by the exact path of least-angle regression."""
    from sklearn.linear_model import LassoLars

    fit = LassoLars(penalty / 2, fit_intercept=False, fit_path=False, max_iter=100_000).fit(x, y)
    # Near y, the fit moves with y as least squares on the features in use does.
    used = np.flatnonzero(fit.coef_)
    smoother = np.zeros((x.shape[1], len(y)))
    smoother[used] = np.linalg.pinv(x[:, used])
    return Coefficients(fit.coef_.reshape(-1, 1), len(used), smoother)


def gradient_descent(x: np.ndarray, y: np.ndarray, rate: float, steps: np.ndarray) -> Coefficients:
    """The weights after each number of steps on the MSE, from zero."""
    u, d, v = _svd(x)
    reached = 1 - (1 - 2 * rate * d**2 / len(y))[:, None] ** steps
    weights = v @ (reached * (u.T @ y / d)[:, None])
    return Coefficients(weights, reached[:, -1].sum(), v * (reached[:, -1] / d))
