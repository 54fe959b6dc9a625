"""Merker and Schuldt's sparse support vector machine (§4.2)."""

import numpy as np
from scipy.optimize import Bounds, minimize

from redescent.errors import InputError

RESTARTS = 20
TOLERANCE = 1e-5


def sparse_svm(x: np.ndarray, y: np.ndarray, penalty: float) -> tuple[np.ndarray, float]:
    """ω and β that minimise ½ Σ max(0, 1 − y(ω·x + β))² + penalty · ‖ω‖₁, for y = ±1.

    With ω as a difference of two non-negative parts the objective is smooth, and bounds give exact
    zeros. The intercept is free, unlike in scikit-learn's `LinearSVC`.
    """
    features = x.shape[1]

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        plus, minus, intercept = point[:features], point[features:-1], point[-1]
        slack = np.maximum(0, 1 - y * (x @ (plus - minus) + intercept))
        pull = (slack * y) @ x
        gradient = np.concatenate([penalty - pull, penalty + pull, [-slack @ y]])
        return slack @ slack / 2 + penalty * point[:-1].sum(), gradient

    point = np.zeros(2 * features + 1)
    options = {"ftol": 0, "gtol": 1e-7, "maxiter": 10**5, "maxfun": 10**6}
    bounds = Bounds(np.append(point[:-1], -np.inf), np.inf)
    # Each slope is a sum over rows, and is measured against the size of its terms.
    sizes = np.linalg.norm(x, axis=0)
    sizes = np.concatenate([sizes, sizes, [np.sqrt(len(y))]])
    like_units = 1 / np.where(sizes > 0, sizes, 1)
    for units in [np.ones_like(point), *[like_units] * RESTARTS]:
        # The search may stall. It then goes on from there, with every input in a like unit.
        def rescaled(at: np.ndarray, units: np.ndarray = units) -> tuple[float, np.ndarray]:
            value, gradient = objective(at * units)
            return value, gradient * units

        found = minimize(
            rescaled, point / units, jac=True, method="L-BFGS-B", bounds=bounds, options=options
        )
        point = found.x * units
        slope = objective(point)[1]
        if (np.where(point > bounds.lb, np.abs(slope), -slope) <= TOLERANCE * sizes).all():
            return point[:features] - point[features:-1], float(point[-1])
    raise InputError(f"the sparse SVM does not converge with a penalty of {penalty:g}; raise it")
