"""Paired comparisons of every two points of a curve, with one error rate for them all."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import betainc, ndtri, stdtr, stdtrit

MIN_DRAWS = 5
ROTATIONS = 1999
PAIRS_AT_ONCE = 300  # all pairs of 1,000 points would take 4 GB
# Histories are kept in single precision, so a smaller change in a logarithm is rounding.
RESOLUTION = 1e-6


@dataclass(frozen=True)
class Comparisons:
    """Entry [i, j] of each matrix is about the change from point i to a later point j."""

    change: np.ndarray
    error: np.ndarray
    df: int | np.ndarray  # by pair, if some draws lack some points
    smallest_p: np.ndarray  # the smallest pairwise p-value in each rotation of the noise, sorted

    @property
    def pairs(self) -> int:
        return len(self.change) * (len(self.change) - 1) // 2

    @property
    def t(self) -> np.ndarray:
        """Where pairs differ in their degrees of freedom, the normal deviate that is as rare."""
        t = np.triu(self.change / self.error, 1)
        return -np.sign(t) * ndtri(stdtr(self.df, -np.abs(t))) if np.ndim(self.df) else t

    def p_value(self, t: float) -> float:
        """The chance that noise alone moves some pair by `t` standard errors or more."""
        pairwise = 2 * stdtr(np.inf if np.ndim(self.df) else self.df, -t)
        rotated = (1 + np.searchsorted(self.smallest_p, pairwise, "right")) / (ROTATIONS + 1)
        # Bonferroni's bound always holds, and reaches p-values too small to simulate.
        return float(min(rotated, self.pairs * pairwise))

    def margin(self, level: float) -> np.ndarray:
        """Half-widths of intervals that hold all together; the inverse of `p_value`."""
        rank = int((1 - level) * (ROTATIONS + 1) + 1e-9)
        pairwise = max(self.smallest_p[rank - 1] if rank else 0.0, (1 - level) / self.pairs)
        return self.one_sided_margin(pairwise / 2)

    def one_sided_margin(self, chance: float) -> np.ndarray:
        """The error in one direction that each pair, taken alone, exceeds with this chance."""
        by_df = -stdtrit(np.arange(np.max(self.df) + 1), chance)
        return by_df[self.df] * self.error


def compare(values: np.ndarray, parts: np.ndarray | None = None) -> Comparisons:
    """Compare the columns of `values` (draw × point). `parts` adds a table's own uncertainty."""
    if not np.isfinite(values).all():
        return compare_apart(values, parts)
    draws, mean = len(values), values.mean(axis=0)
    deviations, df = (values - mean) / np.sqrt(draws * (draws - 1)), draws - 1
    if parts is not None:
        deviations, df = np.vstack([deviations, parts]), min(df, len(parts) - 1)
    error = np.array([np.linalg.norm(deviations.T - point, axis=1) for point in deviations.T])
    return Comparisons(
        change=mean[None, :] - mean[:, None],
        error=np.maximum(error, RESOLUTION),
        df=df,
        smallest_p=_smallest_p(deviations, df),
    )


def compare_apart(values: np.ndarray, parts: np.ndarray | None = None) -> Comparisons:
    """Compare each pair on the draws that are finite at both points, under Bonferroni's bound.

    It needs no rotations, so it also suits curves of many points. A pair with fewer than
    MIN_DRAWS draws has an infinite error.
    """
    finite = np.isfinite(values)
    has, x = finite.astype(float), np.where(finite, values, 0)
    draws = has.T @ has
    enough, draws = draws >= MIN_DRAWS, np.maximum(draws, MIN_DRAWS)
    sums, squares = has.T @ x, has.T @ x**2
    change = (sums - sums.T) / draws
    variance = (squares + squares.T - 2 * x.T @ x - draws * change**2) / (draws * (draws - 1))
    df = draws.astype(int) - 1
    if parts is not None:
        variance, df = variance + variance_of_changes(parts), np.minimum(df, len(parts) - 1)
    error = np.sqrt(np.fmax(variance, RESOLUTION**2))
    return Comparisons(
        change=np.where(enough, change, 0),
        error=np.where(enough, error, np.inf),
        df=int(df[0, 0]) if finite.all() else df,
        smallest_p=np.zeros(ROTATIONS),
    )


def variance_of_changes(deviations: np.ndarray) -> np.ndarray:
    """The sum of squared differences between every two columns."""
    products = deviations.T @ deviations
    return products.diagonal() + products.diagonal()[:, None] - 2 * products


def _smallest_p(deviations: np.ndarray, df: int) -> np.ndarray:
    """The null distribution of the smallest pairwise p-value, by a rotation test.

    Gaussian residuals are `df` independent copies of the noise, and stay so when rotated. A t
    statistic is then a function of the angle between a pair's residuals and a random direction.
    Pairs that move together point the same way, and so count as one test where Bonferroni has many.
    """
    _, scales, axes = np.linalg.svd(deviations, full_matrices=False)
    residuals = (scales[:, None] * axes)[scales > 1e-9 * scales[0]]
    first, second = np.triu_indices(deviations.shape[1], 1)
    dimension, largest = max(df, len(residuals)), np.zeros(ROTATIONS)
    for start in range(0, len(first), PAIRS_AT_ONCE):
        some = slice(start, start + PAIRS_AT_ONCE)
        pairs = residuals[:, second[some]] - residuals[:, first[some]]
        pairs /= np.maximum(np.linalg.norm(pairs, axis=0), 1e-300)
        cosines = pairs.T.astype(np.float32) @ _directions(dimension)[: len(pairs)]
        largest = np.maximum(largest, np.abs(cosines, out=cosines).max(axis=0))
    if not largest.any():  # no noise to rotate, which leaves Bonferroni's bound
        return np.zeros(ROTATIONS)
    return np.sort(betainc((dimension - 1) / 2, 0.5, np.maximum(1 - largest**2, 0)))


@cache
def _directions(dimension: int) -> np.ndarray:
    """Points spread over the unit sphere: a fixed quadrature rule, the same for every study."""
    points = np.random.default_rng(dimension).standard_normal((dimension, ROTATIONS))
    return (points / np.linalg.norm(points, axis=0)).astype(np.float32)


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's correction across tests. NaN, a test that was not made, stays NaN."""
    tests = np.count_nonzero(~np.isnan(p_values))
    order = np.argsort(p_values)[:tests]
    corrected = np.full(len(p_values), np.nan)
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(tests, 0, -1))
    return np.minimum(corrected, 1)
