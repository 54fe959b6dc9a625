"""Merker and Schuldt's sparse support vector machine (§4.2)."""

import numpy as np
from scipy.optimize import Bounds, minimize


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

    start = np.zeros(2 * features + 1)
    options = {"ftol": 0, "gtol": 1e-7, "maxiter": 10**5, "maxfun": 10**6}
    bounds = Bounds(np.append(start[:-1], -np.inf), np.inf)
    point = minimize(
        objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options
    ).x
    return point[:features] - point[features:-1], float(point[-1])
