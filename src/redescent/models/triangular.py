"""The ridge or minimum-norm solution for the triangular factor R of a QR factorisation.

Without pivoting, QR need not reveal the rank. So each answer comes with a proof that the SVD would
find the same rank, and where that fails there is no answer.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.linalg import norm
from scipy.linalg.blas import dtrmm
from scipy.linalg.lapack import dtpmqrt, dtpqrt, dtrtri

PANEL = 64
"""Columns that LAPACK treats at once."""
DEPENDENT = 1e-11
"""A column is suspected of adding nothing if its diagonal entry is under this share of the norm."""
FAINTEST_PENALTY = 1e-10
"""As a share of the squared norm. A fainter one would let rounding errors pass for directions."""


Factor = Callable[[np.ndarray, bool], np.ndarray]
"""Multiplies columns by a matrix or, if told so, by its transpose."""


class Inverse(NamedTuple):
    """A product that is not multiplied out, as a triangular factor takes half the work."""

    factors: list[Factor]
    degrees_of_freedom: float

    def times(self, columns: np.ndarray, transposed: bool = False) -> np.ndarray:
        for factor in self.factors if transposed else reversed(self.factors):
            columns = factor(columns, transposed)
        return columns


def _upper(r: np.ndarray) -> Factor:
    return lambda columns, transposed: dtrmm(1, r, columns, trans_a=transposed)


def _away_from(basis: np.ndarray) -> Factor:
    return lambda columns, _: columns - (columns.T @ basis @ basis.T).T  # keeps Fortran's order


def shrunk_inverse(r: np.ndarray, penalty: float) -> Inverse | None:
    """(RᵀR + λ)⁻¹Rᵀ, by least squares on R with √λ·I below it."""
    if penalty < FAINTEST_PENALTY * norm(r) ** 2:
        return None
    size = len(r)
    stacked, *q, _ = dtpqrt(size, min(PANEL, size), r, np.sqrt(penalty) * np.eye(size))
    inverse, _ = dtrtri(stacked, overwrite_c=True)

    def rotate(columns: np.ndarray, transposed: bool) -> np.ndarray:
        zeros = np.zeros(columns.shape, order="F")
        return dtpmqrt(size, *q, columns, zeros, trans="N" if transposed else "T")[0]

    return Inverse([_upper(inverse), rotate], size - penalty * float(norm(inverse)) ** 2)


def pseudo_inverse(r: np.ndarray, rounding: float) -> Inverse | None:
    """R⁺, where singular values under `rounding` times the largest count as zero.

    Raising the zeros on R's diagonal makes it invertible. There, the inverse's columns span R's
    null space and its rows span the left one. With both projected away, it is R⁺.
    """
    lengths = np.sqrt(np.einsum("ij,ij->j", r, r))
    low, high = lengths.max(), norm(lengths)  # bounds on the largest singular value
    zeros = np.flatnonzero(np.abs(r.diagonal()) <= DEPENDENT * high)
    raised = r.copy("F")
    raised[zeros, zeros] = low
    inverse, singular = dtrtri(raised, overwrite_c=True)
    # All but len(zeros) of R's singular values are above 1 / ‖inverse‖ …
    if singular or not norm(inverse) * high * rounding < 1:
        return None
    if not len(zeros):
        return Inverse([_upper(inverse)], len(r))
    right, left = np.linalg.qr(inverse[:, zeros]).Q, np.linalg.qr(inverse[zeros].T).Q
    if norm(r @ right, 2) > low * rounding:  # … and those others are rounding error.
        return None
    return Inverse([_away_from(right), _upper(inverse), _away_from(left)], len(r) - len(zeros))
