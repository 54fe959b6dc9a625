"""How large a peak a curve could hide, and how many draws would settle that."""

from bisect import bisect_left

import numpy as np
from scipy.special import stdtrit

from redescent.analysis.curves import Curve
from redescent.analysis.descent.moves import rise_then_fall
from redescent.stats.simultaneous import Comparisons, variance_of_changes

TAIL_SHARE = 1 / 4
"""The share of the error rate that each one-sided interval gets.

The true curve's largest peak has one rise and one fall, and the bound fails only if one of those
two intervals does. So it needs no correction for the other pairs, and a half would do for Gaussian
noise. The rest is held back for skewed noise.
"""
GROWTH = 2 ** (np.arange(1, 81) / 4)
"""The multiples of today's draws that are considered."""


def largest_hidden(change: np.ndarray, slack: np.ndarray, diverged: np.ndarray) -> float:
    """The largest rise and fall of the log error if each change may be off by its `slack`.

    A point at which a run diverged may be of any height.
    """
    rises = np.where(diverged, np.inf, slack + change)
    falls = np.where(diverged[:, None], np.inf, slack - change)
    return rise_then_fall(rises, falls)


def missed(curve: Curve, pairs: Comparisons, alpha: float) -> float:
    """An upper confidence bound on the factor by which the curve both rises and then falls."""
    slack = pairs.one_sided_margin(TAIL_SHARE * alpha)
    return float(np.exp(largest_hidden(pairs.change, slack, curve.diverged)))


def draws_needed(curve: Curve, pairs: Comparisons, alpha: float, margin: float) -> float:
    """About how many draws would bring `missed` down to `margin`, if today's rises are noise.

    A real peak shows sooner. Where the bound cannot get there, as on a small table, it is the
    number that could show a peak, or infinity. It is NaN if values are missing.
    """
    if not np.isfinite(pairs.error[~curve.diverged][:, ~curve.diverged]).all():
        return np.nan
    draws, known = len(curve.log_error), np.isfinite(pairs.error)
    today, lasting = np.where(known, pairs.error, 1) ** 2, 0
    if curve.parts is not None and curve.parts_noise is not None:
        table = variance_of_changes(curve.parts) - variance_of_changes(curve.parts_noise)
        lasting = np.nan_to_num(table).clip(0, today)

    def slack(growth: float, chance: float) -> np.ndarray:
        units = draws * growth if curve.parts is None else min(draws * growth, len(curve.parts))
        return -stdtrit(units - 1, chance) * np.sqrt(lasting + (today - lasting) / growth)

    def excludes_a_peak(growth: float) -> bool:
        later = slack(growth, TAIL_SHARE * alpha)
        change = np.minimum(pairs.change, pairs.change * later / slack(1, TAIL_SHARE * alpha))
        return largest_hidden(change, later, curve.diverged) <= np.log(margin)

    def could_show_a_peak(growth: float) -> bool:
        luck = 2 * np.sqrt(today - lasting)  # how far more draws may still move a change
        short = np.where(known, slack(growth, alpha / pairs.pairs / 2) - luck, np.inf)
        rises = np.where(curve.diverged[:, None], 0, pairs.change - short)
        return rise_then_fall(rises, np.where(curve.diverged, 0, -pairs.change - short)) > 0

    for settles in excludes_a_peak, could_show_a_peak:
        if settles(GROWTH[-1]):
            growth = GROWTH[bisect_left(GROWTH, True, key=settles)]
            return float(f"{np.ceil(draws * growth):.2g}")
    return np.inf
