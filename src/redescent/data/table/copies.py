"""Tell copied rows, which must stay together, from rows that are equal by chance.

A copy on the other side of a split flatters a model. But a discrete design repeats its inputs, and
keeping those repeats together would test only on combinations that the model has never seen.
docs/tables.md gives the rules and their limits.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from redescent import seeds
from redescent.data.table.columns import MAX_LEVELS
from redescent.data.table.surplus import MOST_COPIES, share_of_copies
from redescent.data.table.ties import equal_rows, paired, ranks, sizes

RARE = 0.01
"""Continuous inputs that chance would give to fewer other rows than this do not repeat by it."""
PRIOR_ROWS = 5
"""A value's share among a few rows is pulled towards its share in the table, by this weight."""
SURE = 0.8
"""A row that is this likely to be a copy is taken for one."""
LARGEST_HEAP = 20


def copies(columns: list[np.ndarray], y: np.ndarray, held_out: np.ndarray) -> np.ndarray:
    """A label that a row shares with its copies, counted from 0 in order of appearance."""
    inputs = equal_rows(columns, len(y))
    if inputs.max() + 1 == len(y):
        return inputs
    target = ranks(y)
    whole = paired(inputs, target)
    # Identical rows side by side, from those held out and the others in turn.
    turn = pd.Series(whole).groupby([whole, held_out]).cumcount().to_numpy()
    order = np.lexsort((turn, whole))
    label = np.empty_like(inputs)

    if (times := _times_repeated(np.bincount(whole))) > 1:
        once = order[::times]
        label[order] = copies([c[once] for c in columns], y[once], held_out[once]).repeat(times)
        return pd.factorize(label)[0]

    if_independent, expected, continuous = _chance_repeats(columns, inputs, whole)
    if not continuous and np.median(np.bincount(whole)) >= 10:  # a small design without noise
        return np.arange(len(y))
    by_chance = (if_independent >= RARE) | (not continuous)
    identical, same_target = np.zeros((2, len(y)))
    if by_chance.any():
        identical[by_chance], same_target[by_chance] = _chance_identical(
            *(values[by_chance] for values in (if_independent, expected, inputs, target, whole))
        )
    repeats = np.diff(whole[order], prepend=-1) == 0
    rows, size = order[repeats], sizes(whole)
    # Where chance is at work on a coarse target, a heap of rows marks a common combination.
    coarse = (identical >= RARE) & (same_target > 0.02)
    likely = _likely_copies(np.maximum(identical, 2 * coarse * (size - 2))[rows], len(y))
    if coarse[rows].any() and (share := share_of_copies(columns, inputs, whole, target)):
        rates = np.maximum(identical, coarse * (size - 1 - MOST_COPIES))
        likely = np.maximum(likely, _likely_given_share(rates[rows], size[rows], share))
    # Identical rows are interchangeable, so it is enough to pick the right number of them.
    is_copy = repeats.copy()
    is_copy[repeats] = (likely >= SURE) | (
        seeds.stream(0, "table copies").random(len(rows)) < likely
    )
    label[order] = np.cumsum(~is_copy)
    return pd.factorize(np.where(by_chance, label, -inputs))[0]


def _times_repeated(counts: np.ndarray) -> int:
    """2 if every row occurs an even number of times, as in a table pasted twice, and so on."""
    times = int(np.gcd.reduce(counts))
    could_be_design = len(counts) < 10 or (times >= 5 and counts.max() == times)
    return 1 if could_be_design else times


def _discreteness(codes: np.ndarray, whole: np.ndarray) -> float:
    """The share of rows whose value is also in a row that is not identical to them."""
    return float(np.mean(sizes(codes) > sizes(whole)))


def _frequency(codes: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """The chance of each row's value. Copies must not make a continuous value look common."""
    return (sizes(codes) - (1 - _discreteness(codes, whole)) * sizes(whole)) / len(codes)


class _Repeats(NamedTuple):
    """How many rows chance would give each row's inputs."""

    if_independent: np.ndarray
    expected: np.ndarray
    """The same, allowing for values that go together."""
    continuous: bool
    """Whether some column is, or the columns together are as good as that."""


def _chance_repeats(columns: list[np.ndarray], inputs: np.ndarray, whole: np.ndarray) -> _Repeats:
    rows, combinations, own = len(inputs), inputs.max() + 1, sizes(inputs)
    if_independent, expected = np.full((2, rows), float(rows))
    continuous, so_far = False, np.zeros(rows, int)
    few_levels = MAX_LEVELS if len(columns) == 1 else min(MAX_LEVELS, combinations / 2)
    factors: list[np.ndarray] = []
    for codes in map(ranks, columns):
        if any(_determines(factor, codes) for factor in factors):
            continue  # a shop's floor area adds nothing to its name
        levels, frequency = codes.max() + 1, _frequency(codes, whole)
        if 2 < levels <= combinations / 2:
            factors = [*factors[-2:], codes]
        if levels > 0.75 * rows:  # nearly all values differ, so only a pile of them is chance
            frequency[sizes(codes) < 5] = 0
        # Among the other rows that agree so far, the share that agree here too.
        others, so_far = sizes(so_far) - own, paired(so_far, codes)
        agreeing = (sizes(so_far) - own + PRIOR_ROWS * frequency) / (others + PRIOR_ROWS)
        if_independent *= frequency
        expected *= np.maximum(frequency, agreeing)
        # So many combinations that a table of mostly single rows cannot repeat one by chance.
        vast = 2 * combinations > rows and expected[own > 1].max() < RARE**2
        continuous |= levels > few_levels or vast
        if continuous and if_independent[own > 1].max() < RARE:
            break
    return _Repeats(if_independent, expected, continuous)


def _determines(first: np.ndarray, second: np.ndarray) -> bool:
    lookup = np.zeros(first.max() + 1, int)
    lookup[first] = second
    return bool((lookup[first] == second).all())


def _chance_identical(
    if_independent: np.ndarray,
    expected: np.ndarray,
    inputs: np.ndarray,
    target: np.ndarray,
    whole: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """How many rows chance would make identical to each row, and its part in that by the target.

    Equal inputs with different targets are no copies, so they show what chance does. Each estimate
    here errs low when columns depend on each other, so the largest is taken.
    """
    different = (sizes(inputs) - sizes(whole)).sum()
    same_target = _frequency(target, whole)

    # Under equal inputs, a target is at least as often equal as it is one step higher.
    place = pd.Series(inputs * (target.max() + 2) + target)
    one_step = (place + 1).map(place.value_counts()).sum() * _discreteness(target, whole)
    same_target = np.maximum(same_target, one_step / max(different + one_step, 1))

    # If most of the repeats that chance must give have no different target, it has little noise.
    unseen = 1 - different / max(expected.sum(), 1)
    if unseen > 0.5 and _drawn_at_random(if_independent, inputs):
        same_target = np.maximum(same_target, unseen)

    dependence = different / max(expected @ (1 - same_target), 1e-300)
    return expected * max(dependence, 1) * same_target, same_target


def _drawn_at_random(expected: np.ndarray, inputs: np.ndarray) -> bool:
    """Random draws miss some combinations. A grid that is walked through once misses none."""
    rate = np.maximum(expected[np.unique(inputs, return_index=True)[1]], 1e-9)
    rows_implied = (rate / -np.expm1(-rate)).sum()
    return bool(rows_implied < 1.1 * len(inputs))


def _likely_copies(by_chance: np.ndarray, rows: int) -> np.ndarray:
    """For each row that repeats the one before, how likely it is a copy, by Bayes' rule.

    The table's share of copies is fitted by expectation-maximisation.
    """
    rates, which, counts = np.unique(by_chance, return_inverse=True, return_counts=True)
    share = 0.1
    for _ in range(200):
        # The odds of one row and its copy, against two uncopied rows that chance made alike.
        likely = share / (share + (1 - share) ** 2 * rates / 2)
        share = max(likely @ counts / rows, 1e-12)
    return likely[which]


def _likely_given_share(by_chance: np.ndarray, size: np.ndarray, share: float) -> np.ndarray:
    """The same where the share is known, for rows that are one of `size` identical ones.

    A Poisson number k of them are originals, each with a geometric number of copies. Of a larger
    heap than is worked out here, the table's share are copies.
    """
    k, small = np.arange(1, LARGEST_HEAP + 1)[:, None], size <= LARGEST_HEAP
    odds, rows = by_chance[small] * (1 - share) ** 2 / share, size[small]
    one_more = odds * np.maximum(rows - k, 0) / (k * (k + 1))
    weights = np.cumprod(np.vstack([np.ones(len(rows)), one_more[:-1]]), axis=0)
    likely = np.full(len(size), share)
    likely[small] = (rows - (k * weights).sum(axis=0) / weights.sum(axis=0)) / (rows - 1)
    return likely
