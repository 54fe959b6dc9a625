"""Linear fits on given features, by the fastest method that is as accurate as the SVD."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from redescent.models import qr
from redescent.models.svd import needs_care, svd
lazy from redescent.models.lasso import lasso_weights


@dataclass(frozen=True)
class Coefficients:
    """Of one fit or, along a last axis, of several."""

    weights: np.ndarray
    """Of shape (features, fits) or (features, outputs, fits)."""
    degrees_of_freedom: float | np.ndarray
    """The summed derivative of each fitted value by its own target, for one output."""
    sensitivity: Callable[[np.ndarray], float | np.ndarray]
    """The mean, over these rows of features, of the squared norm of the fit's derivative by y."""


def _mean_square(derivatives: np.ndarray) -> float:
    return np.linalg.norm(derivatives) ** 2 / len(derivatives)


def _smoothing(smoother: np.ndarray) -> Callable[[np.ndarray], float]:
    return lambda at: _mean_square(at[:, : len(smoother)] @ smoother)


def ridge(x: np.ndarray, y: np.ndarray, penalty: float) -> Coefficients:
    """With no penalty, the least-squares fit of minimum norm."""
    return nested_ridge(x, y, {x.shape[1]: penalty})


def nested_ridge(x: np.ndarray, y: np.ndarray, penalties: dict[int, float]) -> Coefficients:
    """A fit to the first so many columns, with its penalty, for each of these ascending widths."""
    targets, fast = _outputs(y).T, qr.Fits(x, {} if needs_care(x) else penalties)
    weights = np.zeros((x.shape[1], targets.shape[1], len(penalties)))
    degrees, by_svd = [], {}
    for fit, (width, penalty) in enumerate(penalties.items()):
        if width in fast.inverses:
            weights[:width, :, fit] = fast.weights(width, targets)
            degrees.append(fast.inverses[width].degrees_of_freedom)
        else:
            u, d, v = svd(x[:, :width])
            smoother = v * (d / (d**2 + penalty))
            weights[:width, :, fit], by_svd[width] = (
                smoother @ (u.T @ targets),
                _smoothing(smoother),
            )
            degrees.append(np.sum(d**2 / (d**2 + penalty)))

    def sensitivity(at: np.ndarray) -> np.ndarray:
        found = {width: _mean_square(rows) for width, rows in fast.derivatives(at)}
        found |= {width: of_rows(at) for width, of_rows in by_svd.items()}
        return np.squeeze([found[width] for width in penalties])

    shape = len(weights), *y.shape[1:], len(penalties)
    return Coefficients(weights.reshape(shape), np.squeeze(degrees), sensitivity)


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
    weights = np.array([lasso_weights(x, one, penalty) for one in _outputs(y)])
    # Near y, the fit moves with y as least squares on the features in use does.
    smoothers = [np.zeros((x.shape[1], 0))]
    for used in filter(np.any, weights != 0):
        _, d, v = svd(x[:, used])
        smoothers.append(np.zeros((x.shape[1], len(d))))
        smoothers[-1][used] = v / d
    smoother = np.hstack(smoothers) / np.sqrt(len(weights))
    rank = smoother.shape[1] / len(weights)
    return Coefficients(weights.T.reshape(-1, *y.shape[1:], 1), rank, _smoothing(smoother))


def gradient_descent(x: np.ndarray, y: np.ndarray, rate: float, steps: np.ndarray) -> Coefficients:
    """The weights after each number of steps from zero, on the mean over rows and outputs."""
    u, d, v = svd(x)
    reached = 1 - (1 - 2 * rate * d**2 / y.size)[:, None] ** steps
    along = np.einsum("r...,rs->r...s", u.T @ y, reached / d[:, None])
    last = reached[:, -1]
    return Coefficients(np.tensordot(v, along, 1), last.sum(), _smoothing(v * (last / d)))
