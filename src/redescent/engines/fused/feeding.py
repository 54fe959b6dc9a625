"""Rows on their way into `work`, and results on their way out."""

from typing import Any

import numpy as np

from redescent.engines.fused.batch import Batch, inlined, place
from redescent.engines.fused.layout import BLOCK
from redescent.engines.fused.operations import PANEL
from redescent.engines.fused.simd import (
    LANES,
    Pointer,
    address,
    gathered,
    store,
    vector,
    where_positive,
    zeros,
)

LANE_NUMBERS = np.arange(LANES, dtype=np.float32)


@inlined
def mark_live(batch: Batch) -> None:
    for c in range(0, batch.rows, LANES):
        left = batch.rows - c - vector(address(LANE_NUMBERS), LANES)
        store(batch.live + place(batch, c), where_positive(left, zeros(1, 1) + 1), 0)


@inlined
def fill(batch: Batch, at: int, units: int, source: Pointer, stride: int) -> None:
    """Copy consecutive rows of a set that is stored by feature, `stride` floats apart."""
    for column in range(0, batch.rows, LANES):
        c = place(batch, column)
        live = vector(batch.live + c, LANES)
        for unit in range(units):
            values = vector(source + (unit * stride + column), LANES)
            store(batch.work + (at + unit * PANEL + c), where_positive(live, values), 0)


@inlined
def gather(
    batch: Batch, at: int, units: int, source: Pointer, order: np.ndarray, start: int
) -> None:
    """Copy the rows order[start:] of a set that is stored by row, each padded to BLOCK floats."""
    stride = (units + (BLOCK - 1)) & -BLOCK
    for column in range(0, batch.rows, LANES):
        c = place(batch, column)
        live = vector(batch.live + c, LANES)
        for unit in range(0, units, BLOCK):
            values = gathered(source + unit, stride, order, start + column)
            store(batch.work + (at + unit * PANEL + c), where_positive(live, values), PANEL)


@inlined
def emit(op: Any, batch: Batch, out: Pointer, stride: int) -> None:
    """Copy the units at op.x to a set that is stored by feature, from its feature op.y on."""
    for unit in range(op.outputs):
        source, to = batch.work + (op.x + unit * PANEL), out + (op.y + unit) * stride
        for column in range(0, batch.rows, LANES):
            store(to + column, vector(source + place(batch, column), LANES), 0)
