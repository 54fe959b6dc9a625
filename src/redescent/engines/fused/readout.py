"""A last layer with one output, for which a product in tiles would be mostly padding."""

from typing import Any

import numpy as np

from redescent.engines.fused.batch import Batch, inlined, place, units_at
from redescent.engines.fused.layout import BLOCK
from redescent.engines.fused.learning import add_gradient
from redescent.engines.fused.operations import PANEL
from redescent.engines.fused.simd import (
    LANES,
    spread,
    store,
    sum_rows,
    totals,
    vector,
    where_positive,
    zeros,
)


@inlined
def read_out(op: Any, batch: Batch) -> None:
    """y = w·x + b."""
    w, x, y, inputs = batch.state + op.weight, batch.work + op.x, batch.work + op.y, op.inputs
    bias = batch.state[op.bias] if op.bias >= 0 else np.float32(0)
    for column in range(0, batch.rows, LANES):
        c, sums = place(batch, column), zeros(BLOCK, 1)
        for unit in range(0, inputs, BLOCK):
            sums += spread(w + unit, BLOCK, 1, 1) * units_at(x + (unit * PANEL + c))
        store(y + c, sum_rows(sums) + bias, 0)


@inlined
def read_out_backward(op: Any, batch: Batch) -> None:
    """db = Σ dy, dw = Σ dy x and dx = w dy."""
    w, x, dx, dy = (
        batch.state + op.weight,
        batch.work + op.x,
        batch.work + op.dx,
        batch.work + op.dy,
    )
    if op.learns_bias:
        db, sums = batch.state + (op.bias + 3 * batch.region), zeros(1, 1)
        for column in range(0, batch.rows, LANES):
            sums += vector(dy + place(batch, column), LANES)
        store(db, totals(sums) if batch.first else totals(sums) + db[0], 0)
    hidden, masked = op.dx >= 0, op.after_relu
    for unit in range(0, op.inputs, BLOCK):
        weights, products = spread(w + unit, BLOCK, 1, 1), zeros(BLOCK, 1)
        for column in range(0, batch.rows, LANES):
            c = place(batch, column)
            values, d = units_at(x + (unit * PANEL + c)), vector(dy + c, LANES)
            products += values * d
            if hidden:
                back = where_positive(values, weights * d) if masked else weights * d
                store(dx + (unit * PANEL + c), back, PANEL)
        if op.learns_weight:
            add_gradient(batch, w + (3 * batch.region + unit), totals(products))
