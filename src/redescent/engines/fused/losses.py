"""Each loss replaces the network's outputs with its gradient by them, and returns its terms."""

from typing import Any

import numpy as np

from redescent.engines.fused.activations import exp_parts
from redescent.engines.fused.batch import Batch, inlined, place
from redescent.engines.fused.layout import PANEL
from redescent.engines.fused.simd import LANES, Pointer, log, maximum, store, vector, zeros


@inlined
def squared_error(op: Any, batch: Batch, targets: Pointer, step_rows: int) -> Any:
    """The mean over outputs of (y − target)²."""
    y, outputs, squares = batch.work + op.y, op.outputs, zeros(1, 1)
    share = np.float32(1) / np.float32(step_rows * outputs)
    for column in range(0, batch.rows, LANES):
        c = place(batch, column)
        live = vector(batch.live + c, LANES)
        for at in range(c, c + outputs * PANEL, PANEL):
            error = (vector(y + at, LANES) - vector(targets + at, LANES)) * live
            squares += error * error
            store(y + at, error * (share + share), 0)
    return squares * share


@inlined
def cross_entropy(op: Any, batch: Batch, targets: Pointer, step_rows: int, reported: bool) -> Any:
    """log Σ exp(y) − y of the true class. Less the largest y, nothing overflows."""
    y, terms, share = batch.work + op.y, zeros(1, 1), np.float32(1) / np.float32(step_rows)
    for column in range(0, batch.rows, LANES):
        c = place(batch, column)
        end, live = c + op.outputs * PANEL, vector(batch.live + c, LANES)
        largest, total = vector(y + c, LANES), zeros(1, 1)
        for at in range(c, end, PANEL):
            largest = maximum(largest, vector(y + at, LANES))
        for at in range(c, end, PANEL):
            logit = vector(y + at, LANES) - largest
            terms = terms - logit * vector(targets + at, LANES)
            power, rest = exp_parts(logit)
            odds = power * rest + power
            total += odds
            store(y + at, odds, 0)
        if reported:  # the logarithm is slow, and the gradient does not need it
            terms += log(total) * live
        scale = live / total
        for at in range(c, end, PANEL):
            store(y + at, (vector(y + at, LANES) * scale - vector(targets + at, LANES)) * share, 0)
    return terms * share
