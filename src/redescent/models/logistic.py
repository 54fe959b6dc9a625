"""Multinomial logistic regression with a ridge penalty, by L-BFGS along the inputs' main axes.

Arrays run over fit × class × row (or axis), so that all folds share each matrix product.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from redescent.config.models import Logistic
from redescent.errors import InputError
from redescent.models.classical import Fit, Problem, centre_columns
from redescent.models.svd import svd

FOLDS = 5
ENOUGH_HELD_OUT = 10_000
"""Further folds are left out once so many rows have been held out."""
TRIED = np.logspace(1, -7, 17)
"""The penalties to choose from, as shares of an axis's mean sum of squares."""


def logistic(model: Logistic, problem: Problem) -> Fit:
    """A class without a training row gets probability 0."""
    present = np.flatnonzero(problem.y.any(0))
    x, centre = centre_columns(problem.x[:, : model.size])
    u, d, v = svd(x)
    path = _Path(u, d, problem.y[:, present].T)
    # scikit-learn gives two classes one weight vector, the difference of these two.
    penalty = model.penalty * (2 if len(present) == 2 else 1) if model.penalty else path.best()
    solution = path.solve(penalty, np.ones((1, len(x))), tolerance=1e-9)[0]
    weights, intercepts = (v / d) @ solution[:, :-1].T, solution[:, -1] / np.sqrt(len(x))

    def predict(at: np.ndarray) -> np.ndarray:
        scores = np.zeros((len(at), problem.y.shape[1], 1))
        scores[:, present, 0] = softmax((at[:, : model.size] - centre) @ weights + intercepts, 1)
        return scores

    return Fit(predict, (x.shape[1] + 1) * (problem.y.shape[1] - 1))


class _Path:
    """Fits at one penalty after another, each of which starts from the last."""

    def __init__(self, u: np.ndarray, d: np.ndarray, one_hot: np.ndarray) -> None:
        rows = len(u)
        self.axes = np.vstack([u.T, np.full(rows, rows**-0.5)])  # the last is the intercept's
        self.squares, self.one_hot = d**2, np.ascontiguousarray(one_hot)
        self.start = np.zeros((len(one_hot), len(self.axes)))
        self.start[:, -1] = np.log(one_hot.mean(1)) * np.sqrt(rows)

    def log_probabilities(self, fits: np.ndarray) -> np.ndarray:
        logits = fits.reshape(-1, len(self.axes)) @ self.axes
        return log_softmax(logits.reshape(*fits.shape[:2], -1), 1)

    def solve(self, penalty: float, used: np.ndarray, tolerance: float) -> np.ndarray:
        """A fit for each row of `used`, which is 1 for the rows that it trains on."""
        shrink, labels = np.append(penalty / self.squares, 0), used[:, None] * self.one_hot
        # In these units, the objective is about equally curved in all directions.
        units = (self.one_hot.var(1, keepdims=True) + shrink + 1e-9) ** -0.5
        shape = len(used), *units.shape

        def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
            fits = point.reshape(shape) * units
            logs = self.log_probabilities(fits)
            value = np.vdot(shrink * fits, fits) / 2 - np.vdot(labels, logs)
            residuals = np.exp(logs, out=logs) * used[:, None] - labels
            slopes = (residuals.reshape(-1, used.shape[1]) @ self.axes.T).reshape(shape)
            return value, ((slopes + shrink * fits) * units).ravel()

        start = np.broadcast_to(self.start / units, shape).ravel()
        options = {"ftol": 0, "gtol": tolerance, "maxiter": 20_000, "maxfun": 50_000}
        found = minimize(objective, start, jac=True, method="L-BFGS-B", options=options)
        if not np.abs(found.jac).max() <= max(tolerance, 1e-6 * np.sqrt(used.shape[1])):
            raise InputError("logistic regression does not converge; give it a larger `penalty`")
        self.start = found.x.reshape(shape) * units
        return self.start

    def best(self) -> float:
        """Lower the penalty until the held-out cross-entropy has failed twice to improve."""
        held = _held_out(self.one_hot)
        if not held.any() or not len(self.squares):
            return 1.0
        tried = []
        for penalty in TRIED * self.squares.mean():
            fits = self.solve(penalty, 1.0 - held, tolerance=1e-2)
            loss = -np.vdot(held[:, None] * self.one_hot, self.log_probabilities(fits))
            tried.append((loss, penalty, fits.mean(0)))
            best = min(tried, key=lambda one: one[0])
            if best[1] > 5 * penalty:
                break
        _, penalty, self.start = best
        return penalty


def _held_out(one_hot: np.ndarray) -> np.ndarray:
    """For each fold, its rows. Classes are dealt out evenly, and a class's only row stays in."""
    labels = one_hot.argmax(0)
    fold = np.argsort(np.argsort(labels, kind="stable")) % FOLDS
    folds = np.arange(min(FOLDS, -(-ENOUGH_HELD_OUT * FOLDS // len(labels))))
    return (fold == folds[:, None]) & (one_hot.sum(1)[labels] > 1)
