"""How many of a table's rows are copies, where a coarse target makes each look like chance.

Chance repeats a row's inputs about as often as it gives inputs that differ in one column. Copying
adds repeats to rare and common inputs alike, so it shows best in the rows with fewest neighbours.
"""

import numpy as np
import pandas as pd

from redescent import seeds
from redescent.data.table.ties import paired, ranks, sizes

STANDARD_ERRORS = 3
MOST_ODDS = 20
"""That equal inputs have equal targets, where nothing shows how well the inputs decide it."""
MOST_COPIES = 5
"""A row's further repeats do not count, or one heap of equal rows would pass for many copies."""


def share_of_copies(
    columns: list[np.ndarray], inputs: np.ndarray, whole: np.ndarray, target: np.ndarray
) -> float:
    """0, unless there are clearly more identical rows than each account of chance gives.

    `inputs`, `whole` and `target` label equal inputs, identical rows and equal targets.
    """
    factors = _factors(columns)
    if_independent = len(inputs) * np.prod([sizes(codes) / len(codes) for codes in factors], axis=0)
    local = _local_rate(factors, inputs, np.maximum(if_independent, 1e-100))
    weight = np.exp(-local / np.quantile(local, 0.25))
    identical, different = sizes(whole) - 1, sizes(inputs) - sizes(whole)
    pairs = np.maximum(local, if_independent)
    odds = sizes(target) / np.maximum(len(target) - sizes(target), 1)
    # Rows that are no copies repeat more than neighbours show, as in draws from a catalogue.
    if weight @ (different - pairs) > STANDARD_ERRORS * np.sqrt(2 * weight**2 @ different):
        odds = np.maximum(odds, MOST_ODDS)
    accounts = local - different, if_independent - different, different * odds
    surplus = min(weight @ np.minimum(identical - chance, MOST_COPIES) for chance in accounts)
    if surplus <= STANDARD_ERRORS * np.sqrt(2 * (weight**2 @ pairs + 1)):
        return 0.0
    per_row = surplus / weight.sum()
    return float(per_row / (2 + per_row))  # if a copy is as likely to be copied as any row


def _factors(columns: list[np.ndarray]) -> list[np.ndarray]:
    """Columns that cannot vary alone are joined, such as indicators of one category."""
    factors: list[np.ndarray] = []
    some = slice(None, None, 1 + len(columns[0]) // 2000)
    for codes in map(ranks, columns):
        for i in range(len(factors))[:-9:-1]:
            a, b = (pd.factorize(labels[some])[0] for labels in (factors[i], codes))
            if paired(a, b).max() <= a.max() + b.max():
                factors[i] = paired(factors[i], codes)
                break
        else:
            factors.append(codes)
    return factors


def _local_rate(factors: list[np.ndarray], inputs: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """How many rows to expect at each row's inputs, judged by those that differ in one factor."""
    rng, own = seeds.stream(0, "table neighbours"), sizes(inputs)
    tags = [rng.integers(1 << 62, size=codes.max() + 1) for codes in factors]
    total = sum(tag[codes] for tag, codes in zip(tags, factors, strict=True))  # a hash: it may wrap
    neighbours, room = np.ones(len(inputs)), 1 / prior
    for tag, codes in zip(tags, factors, strict=True):
        neighbours += sizes(pd.factorize(total - tag[codes])[0]) - own
        room += len(codes) / sizes(codes) - 1
    return neighbours / room
