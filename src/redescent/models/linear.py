"""Linear fits on given features, through the singular value decomposition."""

from dataclasses import dataclass

import numpy as np

from redescent.models.svd import svd


@dataclass(frozen=True)
class Coefficients:
    weights: np.ndarray
    """Of shape (features, fits) or (features, outputs, fits)."""
    degrees_of_freedom: float
    """The summed derivative of each fitted value by its own target, for one output."""
    smoother: np.ndarray
    """M such that ‖xM‖ is the norm of the derivative, by y, of the fit at x."""


def ridge(x: np.ndarray, y: np.ndarray, penalty: float) -> Coefficients:
    """With no penalty, the least-squares fit of minimum norm."""
    u, d, v = svd(x)
    smoother = v * (d / (d**2 + penalty))
    return Coefficients(
        (smoother @ (u.T @ y))[..., None], np.sum(d**2 / (d**2 + penalty)), smoother
    )


def best_ridge_penalty(x: np.ndarray, y: np.ndarray, intercept: bool) -> float:
    """The penalty of least leave-one-out error. With an intercept, x and y are centred."""
    u, d, _ = svd(x)
    penalties = np.logspace(-6, 3, 46) * (np.mean(d**2) if len(d) else 1)
    shrink = d[:, None] ** 2 / (d[:, None] ** 2 + penalties)
    squares = sum((one[:, None] - u @ (shrink * (one @ u)[:, None])) ** 2 for one in _outputs(y))
    leverage = u**2 @ shrink + intercept / len(y)
    return float(penalties[np.mean(squares / (1 - leverage) ** 2, axis=0).argmin()])


def _outputs(y: np.ndarray) -> np.ndarray:
    return y.reshape(len(y), -1).T


def lasso(x: np.ndarray, y: np.ndarray, penalty: float) -> Coefficients:
    """The minimum of MSE + penalty · ‖w‖₁, for each output alone."""
    from redescent.models.lasso import lasso_weights  # scikit-learn is slow to import

    weights = np.array([lasso_weights(x, one, penalty) for one in _outputs(y)])
    # Near y, the fit moves with y as least squares on the features in use does.
    smoothers = [np.zeros((x.shape[1], 0))]
    for used in filter(np.any, weights != 0):
        _, d, v = svd(x[:, used])
        smoothers.append(np.zeros((x.shape[1], len(d))))
        smoothers[-1][used] = v / d
    smoother, outputs = np.hstack(smoothers), len(weights)
    rank = smoother.shape[1] / outputs
    return Coefficients(weights.T.reshape(-1, *y.shape[1:], 1), rank, smoother / np.sqrt(outputs))


def gradient_descent(x: np.ndarray, y: np.ndarray, rate: float, steps: np.ndarray) -> Coefficients:
    """The weights after each number of steps from zero, on the mean over rows and outputs."""
    u, d, v = svd(x)
    reached = 1 - (1 - 2 * rate * d**2 / y.size)[:, None] ** steps
    along = np.einsum("r...,rs->r...s", u.T @ y, reached / d[:, None])
    return Coefficients(np.tensordot(v, along, 1), reached[:, -1].sum(), v * (reached[:, -1] / d))
