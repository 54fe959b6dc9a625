"""The singular value decomposition, without the directions that are only rounding error."""

import numpy as np
lazy from scipy.linalg.lapack import dgejsv

from redescent.errors import InputError

EPSILON = np.finfo(float).eps
UNLIKE_UNITS = 1e8
"""The ratio of two columns' sizes at which the usual method loses half its digits."""

Factors = tuple[np.ndarray, np.ndarray, np.ndarray]


def svd(x: np.ndarray) -> Factors:
    """U, d and V, with as many columns as x has rank."""
    sizes, leftover = _sizes(x), x.mean(0)
    centred = _is_centred(leftover, sizes)
    if _are_unlike(sizes):
        return _of_unlike_columns(x - leftover * centred, sizes)
    u, d, v = _of_like_columns(x)
    # Centring far from zero leaves a little of the mean, which can pass for one more direction.
    if centred and (d <= 2 * np.sqrt(len(x)) * np.linalg.norm(leftover)).any():
        return _of_like_columns(x - leftover)
    return u, d, v


def needs_care(x: np.ndarray) -> bool:
    """Whether its units or its centring would mislead a method that sees only the matrix's norm."""
    sizes, leftover = _sizes(x), x.mean(0)
    visible = np.abs(leftover).max() > 64 * EPSILON * sizes.max()
    return _are_unlike(sizes) or (visible and _is_centred(leftover, sizes))


def _sizes(x: np.ndarray) -> np.ndarray:
    return np.maximum(x.max(0), -x.min(0))


def _are_unlike(sizes: np.ndarray) -> bool:
    return sizes.max() > UNLIKE_UNITS * sizes.min(where=sizes > 0, initial=np.inf)


def _is_centred(means: np.ndarray, sizes: np.ndarray) -> bool:
    return bool((np.abs(means) <= 1e-3 * sizes).all())


def _of_like_columns(x: np.ndarray) -> Factors:
    u, d, vt = np.linalg.svd(x, full_matrices=False)
    kept = d > d[0] * max(x.shape) * EPSILON
    return u[:, kept], d[kept], vt[kept].T


def _of_unlike_columns(x: np.ndarray, sizes: np.ndarray) -> Factors:
    """The rank is found in like units. Jacobi's method is then accurate in any."""
    alike = x / np.where(sizes > 0, sizes, 1)
    basis, _, _ = _of_like_columns(alike)
    rank, wide = basis.shape[1], x.shape[1] > len(x)
    # joba=2 pivots rows and columns; jobr=0 and jobp=0 keep the small values as they are.
    d, left, right, work, _, failed = dgejsv(x.T @ basis if wide else x, joba=2, jobr=0, jobp=0)
    u, v = (basis @ right, left) if wide else (left[:, :rank], right[:, :rank])
    d = d[:rank] * work[0] / work[1]
    # Some directions need weights that cancel past double precision. Those left must span every
    # column, or a fit would not meet its normal equations.
    kept = np.abs(x @ (v / d) - u).max(0) < 1e-3
    u, d, v = u[:, kept], d[kept], v[:, kept]
    if failed or np.abs(alike - u @ (u.T @ alike)).max() > 1e-4:
        raise InputError(
            "a linear model's features differ too much in size to be fitted accurately;"
            " set `standardise: both`, or lower the degree of a polynomial"
        )
    return u, d, v
