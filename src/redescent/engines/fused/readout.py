"""The last layer and the loss. With one output, a product in tiles would be mostly padding."""

from typing import Any

import numpy as np

from redescent.engines.fused.batch import Batch, inlined, place, units_at
from redescent.engines.fused.layout import BLOCK, PANEL
from redescent.engines.fused.learning import add_gradient
from redescent.engines.fused.simd import (
    LANES,
    Pointer,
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
    bias = batch.state[op.bias]
    for column in range(0, batch.rows, LANES):
        c, sums = place(batch, column), zeros(BLOCK, 1)
        for unit in range(0, inputs, BLOCK):
            sums += spread(w + unit, BLOCK, 1, 1) * units_at(x + (unit * PANEL + c))
        store(y + c, sum_rows(sums) + bias, 0)


@inlined
def start_backward(op: Any, batch: Batch, targets: Pointer, step_rows: int, region: int) -> float:
    """Sum the squared errors, and pass the MSE's gradient back through the last layer."""
    y, dy, squares, sums = batch.work + op.y, batch.work + op.dy, zeros(1, 1), zeros(1, 1)
    for column in range(0, batch.rows, LANES):
        c = place(batch, column)
        error = (vector(y + c, LANES) - vector(targets + c, LANES)) * vector(batch.live + c, LANES)
        squares += error * error
        d = error * np.float32(2 / step_rows)
        sums += d
        store(dy + c, d, 0)
    db = batch.state + (op.bias + 3 * region)
    store(db, totals(sums) if batch.first else totals(sums) + db[0], 0)
    w, x, dx, hidden = batch.state + op.weight, batch.work + op.x, batch.work + op.dx, op.dx >= 0
    for unit in range(0, op.inputs, BLOCK):
        weights, products = spread(w + unit, BLOCK, 1, 1), zeros(BLOCK, 1)
        for column in range(0, batch.rows, LANES):
            c = place(batch, column)
            values, d = units_at(x + (unit * PANEL + c)), vector(dy + c, LANES)
            products += values * d
            if hidden:
                store(dx + (unit * PANEL + c), where_positive(values, weights * d), PANEL)
        add_gradient(batch, w + (3 * region + unit), products)
    store(targets, totals(squares), 0)
    return targets[0]
