"""Each loss replaces the outputs y with its gradient by them. The targets are at op.x."""

from typing import Any

import numpy as np

from redescent.engines.fused.activations import exp_parts
from redescent.engines.fused.batch import Batch, inlined, place
from redescent.engines.fused.operations import PANEL
from redescent.engines.fused.simd import LANES, log, maximum, number, store, totals, vector, zeros


@inlined
def squared_error(op: Any, batch: Batch) -> np.float32:
    """The mean over outputs of (y − target)²."""
    y, targets, outputs, squares = batch.work + op.y, batch.work + op.x, op.outputs, zeros(1, 1)
    share = batch.share / np.float32(outputs)
    for column in range(0, batch.rows, LANES):
        c = place(batch, column)
        live = vector(batch.live + c, LANES)
        for at in range(c, c + outputs * PANEL, PANEL):
            error = (vector(y + at, LANES) - vector(targets + at, LANES)) * live
            squares += error * error
            store(y + at, error * (share + share), 0)
    return number(totals(squares)) * share if batch.reported else np.float32(0)


@inlined
def cross_entropy(op: Any, batch: Batch) -> np.float32:
    """log Σ exp(y) − y of the true class. Less the largest y, nothing overflows."""
    y, targets, terms, share = batch.work + op.y, batch.work + op.x, zeros(1, 1), batch.share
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
        if batch.reported:  # the logarithm is slow, and the gradient does not need it
            terms += log(total) * live
        scale = live / total
        for at in range(c, end, PANEL):
            store(y + at, (vector(y + at, LANES) * scale - vector(targets + at, LANES)) * share, 0)
    return number(totals(terms)) * share if batch.reported else np.float32(0)
