"""Which rows make up each step. The order depends only on the run's key and the epoch."""

import numpy as np
from numba import njit

from redescent.config.training import Training
from redescent.engines.compiling import cached


def batch_edges(training: Training, n: int) -> np.ndarray:
    """Where each batch starts, then n. Batch norm cannot take a lone row, so it is not left one."""
    size = training.rows_per_batch(n)
    return np.append(np.arange(0, n - (size > 1), size), n)


def shuffle_unit(training: Training, n: int) -> int:
    """How many consecutive rows move together in a shuffle; 0 when none move."""
    size = training.rows_per_batch(n)
    return 0 if size == n else {"rows": 1, "batches": size, "none": 0}[training.shuffle]


@njit
def _scramble(x: np.uint64) -> np.uint64:
    """SplitMix64's output function."""
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


@cached(error_model="numpy")
def shuffle(rows: np.ndarray, unit: int, key: np.uint64, epoch: int) -> None:
    """Fill `rows` with the epoch's order.

    A last batch of another size stays last, so that stacked runs keep equal shapes.
    """
    for i in range(len(rows)):
        rows[i] = i
    if unit == 0:
        return
    units = len(rows) // unit - (unit > 1 and len(rows) % unit == 1)
    counter = _scramble(key ^ _scramble(np.uint64(epoch)))
    for i in range(1, units):  # Fisher and Yates
        counter += np.uint64(0x9E3779B97F4A7C15)
        j = np.int64((_scramble(counter) >> np.uint64(32)) * np.uint64(i + 1) >> np.uint64(32))
        if unit == 1:
            rows[i], rows[j] = rows[j], rows[i]
        else:
            for k in range(unit):
                rows[i * unit + k], rows[j * unit + k] = rows[j * unit + k], rows[i * unit + k]
