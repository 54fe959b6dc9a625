"""The minimum of ½‖y − Xw‖² + bound · ‖w‖₁, held to its optimality conditions."""

import warnings

import numpy as np
from scipy.optimize import nnls
from sklearn.linear_model import LassoLars

from redescent.errors import InputError
from redescent.models.svd import EPSILON, svd

TOLERANCE = 1e-6  # of the bound


def lasso_weights(x: np.ndarray, y: np.ndarray, penalty: float) -> np.ndarray:
    """The minimum of MSE + penalty · ‖w‖₁. Where there are many, the one of least ‖w‖₂."""
    bound = penalty * len(y) / 2
    if np.abs(x.T @ y).max() <= bound:
        return np.zeros(x.shape[1])
    # Least-angle regression is fast, but goes astray on equal columns and in small units.
    with warnings.catch_warnings(action="ignore"):
        lars = LassoLars(penalty / 2, fit_intercept=False, fit_path=False, max_iter=100_000)
        weights = lars.fit(x, y).coef_.ravel()
    if not _is_optimal(x, y, bound, weights):
        weights = _by_projection(x, y, bound)
    for candidate in _shared_among_ties(x, y, bound, weights), weights:
        if _is_optimal(x, y, bound, candidate):
            return candidate
    raise InputError(
        f"the lasso has no accurate solution on {len(y)} rows with a penalty of {penalty:g};"
        " raise the penalty, or set `standardise: both`"
    )


def _is_optimal(x: np.ndarray, y: np.ndarray, bound: float, weights: np.ndarray) -> bool:
    """No feature's product with the residual passes the bound, and those in use reach it."""
    pull = x.T @ (y - x @ weights)
    excess = np.where(weights == 0, np.abs(pull) - bound, np.abs(pull - bound * np.sign(weights)))
    rounding = 100 * EPSILON * np.abs(x).T @ (np.abs(y) + np.abs(x) @ np.abs(weights))
    beats_zero = bound * np.abs(weights).sum() <= y @ y / 2  # wild weights excuse any rounding
    return bool(beats_zero and (excess <= TOLERANCE * bound + rounding).all())


def _by_projection(x: np.ndarray, y: np.ndarray, bound: float) -> np.ndarray:
    """The residual is the point nearest to y with |Xᵀr| ≤ bound, and w holds its multipliers.

    Lawson and Hanson's non-negative least squares finds such a point in finitely many steps.
    """
    length, norms = np.linalg.norm(y), np.linalg.norm(x, axis=0)
    norms[norms == 0] = 1
    faces = np.hstack([x / norms, -x / norms])
    beyond = (y @ faces - bound / np.tile(norms, 2)) / length
    last = np.append(np.zeros(len(y)), 1)
    parts, _ = nnls(np.vstack([faces, beyond]), last, maxiter=100 * faces.shape[1])
    plus, minus = np.split(parts / (1 - beyond @ parts), 2)
    return (plus - minus) * length / norms


def _shared_among_ties(
    x: np.ndarray, y: np.ndarray, bound: float, weights: np.ndarray
) -> np.ndarray:
    """Features that these rows cannot tell apart share their weight, or rounding would choose."""
    fitted = x @ weights
    pull = x.T @ (y - fitted)
    tied = np.flatnonzero((np.abs(pull) >= (1 - TOLERANCE) * bound) | (weights != 0))
    signed = x[:, tied] * np.sign(pull[tied])
    if not weights.any() or len(svd(signed)[1]) == len(tied):
        return weights
    # A faint ridge finds which of them the least norm uses.
    faint = 1e-5 * np.linalg.norm(signed, axis=0).min() * np.eye(len(tied))
    padded = np.append(fitted, np.zeros(len(tied)))
    parts, _ = nnls(np.vstack([signed, faint]), padded, maxiter=100 * len(tied))
    used = tied[parts > 1e-8 * parts.max()]
    u, d, v = svd(x[:, used])
    shared = np.zeros_like(weights)
    shared[used] = v @ (u.T @ fitted / d)
    return shared
