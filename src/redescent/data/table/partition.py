"""What is fixed for a table, whatever the seed: its clusters, common rows and test parts."""

import heapq
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from redescent import seeds
from redescent.data.sample import COMMON_ROWS, TEST_PARTS
from redescent.data.table.population import Use

TEST_SHARE = 0.2
COMMON_SHARE = 0.1


@dataclass(frozen=True)
class Partition:
    use: np.ndarray
    part: np.ndarray
    test_rows: int
    max_n: int


def clusters(duplicate: np.ndarray, group: np.ndarray | None) -> np.ndarray:
    """Rows linked, at any remove, as copies or by a group."""
    if group is None:
        return duplicate
    rows = len(duplicate)
    links = coo_array((np.ones(rows), (duplicate, rows + group)), shape=(2 * rows, 2 * rows))
    return pd.factorize(connected_components(links, directed=False)[1][duplicate])[0]


def partition(cluster: np.ndarray, held_out: np.ndarray) -> Partition:
    """Rows that are `held_out`, if any, never train, and no others test."""
    if separate := held_out.any():
        use = np.where(held_out, Use.TEST, Use.TRAIN)
        use[held_out & np.isin(cluster, cluster[~held_out])] = Use.LEAKED
    else:
        use = np.full(len(cluster), Use.EITHER)
    testable = Use.TEST if separate else Use.EITHER
    if (use == testable).any():
        _set_common_aside(use, cluster, use == testable)

    sizes = np.bincount(cluster[use == testable], minlength=cluster.max() + 1)
    if separate:
        test_rows, max_n = int(sizes.sum()), (use == Use.TRAIN).sum()
    else:
        test_rows = int(TEST_SHARE * len(cluster))
        # At worst, the last cluster set aside for testing is the largest, and needed for one row.
        max_n = sizes.sum() - test_rows - (sizes.max() - 1) if sizes.any() else 0
    return Partition(use.astype(np.int8), _parts(sizes)[cluster], test_rows, int(max_n))


def _set_common_aside(use: np.ndarray, cluster: np.ndarray, available: np.ndarray) -> None:
    budget = min(COMMON_ROWS, max(1, int(COMMON_SHARE * available.sum())))
    rng = seeds.stream(0, "table common")
    ids, sizes = np.unique(cluster[available], return_counts=True)
    order = rng.permutation(np.flatnonzero(sizes <= budget))
    chosen = order[sizes[order].cumsum() <= budget] if len(order) else sizes.argmin()
    rows = rng.permutation(np.flatnonzero(np.isin(cluster, ids[chosen])))
    use[rows[:budget]], use[rows[budget:]] = Use.COMMON, Use.SPARE


def _parts(sizes: np.ndarray) -> np.ndarray:
    """Each cluster, largest first, joins the part with the fewest rows so far."""
    order = seeds.stream(0, "table parts").permutation(len(sizes))
    order = order[np.argsort(-sizes[order], kind="stable")]
    part = np.zeros(len(sizes), np.int8)
    heap = [(0, i) for i in range(TEST_PARTS)]
    for cluster, size in zip(order.tolist(), sizes[order].tolist(), strict=True):
        rows, part[cluster] = lightest = heap[0]
        heapq.heapreplace(heap, (rows + size, lightest[1]))
    return part
