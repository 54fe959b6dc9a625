"""Ridge and minimum-norm fits to a matrix's first so many columns, from shared QR factorisations.

Up to as many columns as rows, fewer columns have a corner of the same R. Past that the transpose is
factorised, and more columns are more rows of it, which update R.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy.linalg.lapack import dgemqrt, dgeqrt, dtpmqrt, dtpqrt

from redescent.models.svd import EPSILON
from redescent.models.triangular import PANEL, Inverse, pseudo_inverse, shrunk_inverse


class Fits:
    """`penalties` are by width, ascending. A width that needs the SVD is not in `inverses`."""

    def __init__(self, x: np.ndarray, penalties: dict[int, float]) -> None:
        self.x, self.penalties, n = x, penalties, len(x)
        self.inverses: dict[int, Inverse] = {}
        self._updates: dict[tuple[int, int], list[np.ndarray]] = {}
        if narrow := [width for width in penalties if width <= n]:
            self._q = dgeqrt(min(PANEL, narrow[-1]), x[:, : narrow[-1]])[:2]
            r = np.tril(self._q[0][: narrow[-1]].T).T  # in Fortran's order
            for width in narrow:
                self._invert(r[:width, :width], width)
        if wide := [width for width in penalties if width > n]:
            r = np.zeros((n, n), order="F")
            for start, width in pairwise([0, *wide]):
                r, *q, _ = dtpqrt(0, min(PANEL, n), r, x[:, start:width].T, overwrite_a=True)
                self._updates[start, width] = q
                self._invert(r, width)

    def _invert(self, r: np.ndarray, width: int) -> None:
        penalty, rounding = self.penalties[width], max(width, len(self.x)) * EPSILON
        if inverse := shrunk_inverse(r, penalty) if penalty else pseudo_inverse(r, rounding):
            self.inverses[width] = inverse

    def weights(self, width: int, y: np.ndarray) -> np.ndarray:
        """An explicit inverse leaves more of a residual than it must, so that is fitted again."""
        weights = self._solve(width, y)
        if not self.penalties[width]:
            weights += self._solve(width, y - self.x[:, :width] @ weights)
        return weights

    def _solve(self, width: int, y: np.ndarray) -> np.ndarray:
        inverse = self.inverses[width]
        if width <= len(y):
            return inverse.times(dgemqrt(*self._q, y, trans="T")[0][:width])
        top, weights = inverse.times(y, transposed=True), np.zeros((width, y.shape[1]))
        for (start, end), q in reversed(self._updates.items()):
            if end <= width:
                top, weights[start:end], _ = dtpmqrt(0, *q, top, weights[start:end])
        return weights

    def derivatives(self, at: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        """By width, rows as long as the derivatives by y of the fit at the rows of `at`."""
        for width, inverse in self.inverses.items():
            if width <= len(self.x):
                yield width, inverse.times(at[:, :width].T, transposed=True).T
        if not self._updates:
            return
        top = np.zeros((len(self.x), len(at)), order="F")
        for (start, width), q in self._updates.items():
            top, *_ = dtpmqrt(0, *q, top, at[:, start:width].T, trans="T", overwrite_a=True)
            if width in self.inverses:
                yield width, self.inverses[width].times(top).T
