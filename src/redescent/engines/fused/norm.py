"""Batch norm, forward and backward. Each pass covers all units, so that none waits for a sum."""

from typing import Any

import numpy as np

from redescent.engines.fused.batch import Batch, inlined, place, units_at
from redescent.engines.fused.layout import ALIGNMENT, BLOCK, padded
from redescent.engines.fused.operations import NONE, PANEL
from redescent.engines.fused.simd import LANES, maximum, spread, sqrt, store, totals, vector, zeros
from redescent.models.networks import NORM_EPSILON, NORM_MOMENTUM

_padded = inlined(padded)


@inlined
def _cancelled_bias(op: Any, batch: Batch, unit: int) -> Any:
    if op.cancelled_bias == NONE:
        return totals(zeros(BLOCK, 1))
    return vector(batch.state + (op.cancelled_bias + unit), BLOCK)


@inlined
def normalise(op: Any, batch: Batch, training: bool) -> None:
    """y = γ (x − mean) / SD + β. The deviation x − mean replaces x.

    op.scratch takes the batch's mean, variance, 1/SD and γ/SD. The bias before it was not added
    to x, as it cancels and its gradient is exactly zero. It only shifts the running mean.
    """
    rows, live, units = batch.rows, batch.live, op.outputs
    x, y, size = batch.work + op.x, batch.work + op.y, _padded(units, ALIGNMENT)
    gamma, beta, share = batch.state + op.weight, batch.state + op.bias, np.float32(1 / rows)
    running, statistics = batch.state + op.running_statistics, batch.work + op.scratch
    inverse_sd, scale = statistics + 2 * size, statistics + 3 * size
    mean, variance = statistics, (statistics if training else running) + size
    if training:
        for unit in range(0, units, BLOCK):
            sums = zeros(BLOCK, 1)
            for column in range(0, rows, LANES):
                c = place(batch, column)
                sums += units_at(x + (unit * PANEL + c)) * vector(live + c, LANES)
            store(mean + unit, totals(sums) * share, 0)
    else:
        for unit in range(0, units, BLOCK):
            store(mean + unit, vector(running + unit, BLOCK) - _cancelled_bias(op, batch, unit), 0)
    for unit in range(0, units, BLOCK):
        centre, sums = spread(mean + unit, BLOCK, 1, 1), zeros(BLOCK, 1)
        for column in range(0, rows, LANES):
            c = place(batch, column)
            deviation = (units_at(x + (unit * PANEL + c)) - centre) * vector(live + c, LANES)
            store(x + (unit * PANEL + c), deviation, PANEL)
            sums += deviation * deviation
        store(statistics + (size + unit), totals(sums) * share, 0)
    unbiased = np.float32(rows / (rows - 1))
    for unit in range(0, units, BLOCK):
        v = vector(variance + unit, BLOCK)
        if training:
            m = vector(mean + unit, BLOCK) + _cancelled_bias(op, batch, unit)
            old_m, old_v = vector(running + unit, BLOCK), vector(running + (size + unit), BLOCK)
            store(running + unit, old_m + NORM_MOMENTUM * (m - old_m), 0)
            store(running + (size + unit), old_v + NORM_MOMENTUM * (v * unbiased - old_v), 0)
        inverse = 1.0 / sqrt(v + NORM_EPSILON)
        store(inverse_sd + unit, inverse, 0)
        store(scale + unit, inverse * vector(gamma + unit, BLOCK), 0)
    rectify = op.relu
    for unit in range(0, units, BLOCK):
        factor, shift = spread(scale + unit, BLOCK, 1, 1), spread(beta + unit, BLOCK, 1, 1)
        for column in range(0, rows, LANES):
            at = unit * PANEL + place(batch, column)
            value = units_at(x + at) * factor + shift
            store(y + at, maximum(0, value) if rectify else value, PANEL)


@inlined
def normalise_backward(op: Any, batch: Batch) -> None:
    """dβ = Σ dy and dγ = Σ dy x̂; then dx = γ/SD · (dy − (dβ + x̂ dγ) / rows) replaces dy."""
    rows, live, units = batch.rows, batch.live, op.outputs
    deviation, dy = batch.work + op.x, batch.work + op.dy
    size, share = _padded(units, ALIGNMENT), np.float32(1 / rows)
    level = batch.work + op.scratch  # the mean and variance are no longer needed
    slope, inverse_sd, scale = level + size, level + 2 * size, level + 3 * size
    d_gamma, d_beta = (
        batch.state + (op.weight + 3 * batch.region),
        batch.state + (op.bias + 3 * batch.region),
    )
    for unit in range(0, units, BLOCK):
        sums, products = zeros(BLOCK, 1), zeros(BLOCK, 1)
        for column in range(0, rows, LANES):
            at = unit * PANEL + place(batch, column)
            d = units_at(dy + at)
            sums += d
            products += d * units_at(deviation + at)
        inverse, each = vector(inverse_sd + unit, BLOCK), vector(scale + unit, BLOCK) * share
        by_beta, by_gamma = totals(sums), totals(products) * inverse
        store(d_beta + unit, by_beta, 0)
        store(d_gamma + unit, by_gamma, 0)
        store(level + unit, by_beta * each, 0)
        store(slope + unit, by_gamma * inverse * each, 0)
    for unit in range(0, units, BLOCK):
        factor = spread(scale + unit, BLOCK, 1, 1)
        shift, tilt = spread(level + unit, BLOCK, 1, 1), spread(slope + unit, BLOCK, 1, 1)
        for column in range(0, rows, LANES):
            c = place(batch, column)
            at = unit * PANEL + c
            d = factor * units_at(dy + at) - tilt * units_at(deviation + at)
            store(dy + at, d - shift * vector(live + c, LANES), PANEL)
