"""A linear operation's own gradients, and the optimiser's update."""

from typing import Any, NamedTuple

import numpy as np

from redescent.engines.ensemble import ADAM_EPSILON
from redescent.engines.fused.batch import (
    STRIP,
    Batch,
    for_each_width,
    inlined,
    next_width,
    place,
    units_at,
)
from redescent.engines.fused.layout import BLOCK, TILE
from redescent.engines.fused.operations import PANEL
from redescent.engines.fused.simd import (
    GROUP,
    LANES,
    Pointer,
    group_totals,
    load,
    prefetch,
    spread,
    sqrt,
    store,
    swap_groups,
    totals,
    vector,
    zeros,
)

TILE_REGISTERS = TILE // LANES


class Update(NamedTuple):
    """Adam, or SGD with momentum, at one step."""

    adam: bool
    rate: np.float32  # with the first moment's bias correction
    first_decay: np.float32
    first_gain: np.float32
    second_decay: np.float32
    second_gain: np.float32
    second_correction: np.float32
    weight_decay: np.float32
    shrinkage: np.float32  # AdamW's decay, as a share of `rate`


@inlined
def _update_register(
    parameters: Pointer, gradient: Pointer, region: int, rule: Update, adam: bool
) -> None:
    first, second = parameters + region, parameters + 2 * region
    w = vector(parameters, LANES)
    g = vector(gradient, LANES) + rule.weight_decay * w
    step = rule.first_decay * vector(first, LANES) + rule.first_gain * g
    store(first, step, 0)
    if adam:
        v = rule.second_decay * vector(second, LANES) + rule.second_gain * g * g
        store(second, v, 0)
        step = step / (sqrt(v) * rule.second_correction + ADAM_EPSILON) + rule.shrinkage * w
    store(parameters, w - rule.rate * step, 0)


@inlined
def update(parameters: Pointer, gradients: Pointer, size: int, region: int, rule: Update) -> None:
    if rule.adam:  # once, and not for each register
        for at in range(0, size, LANES):
            _update_register(parameters + at, gradients + at, region, rule, np.bool_(True))
    else:
        for at in range(0, size, LANES):
            _update_register(parameters + at, gradients + at, region, rule, np.bool_(False))


@inlined
def add_gradient(batch: Batch, gradient: Pointer, total: Any) -> None:
    """For BLOCK biases or other parameters that wait for the end of the step."""
    store(gradient, total if batch.first else total + vector(gradient, BLOCK), 0)


def _weight_gradient(width: int) -> Any:
    @inlined
    def gradient(op: Any, batch: Batch, w: Pointer, dw: Pointer) -> None:
        """dW = dy xᵀ, for `width` rows of tiles."""
        x, regrouped, row_of_tiles, rows = op.x, op.scratch, op.row_of_tiles, batch.rows
        region = batch.region
        for k in range(0, op.inputs, BLOCK):
            for row in range(width):  # so that the moments arrive while the products are summed
                prefetch(w + (region + row * row_of_tiles + k * BLOCK))
                prefetch(w + (2 * region + row * row_of_tiles + k * BLOCK))
            sums, panel = zeros(BLOCK, width), batch.work
            for start in range(0, rows, PANEL):
                for c in range(0, min(rows - start, PANEL), GROUP):
                    dy = load(panel + (regrouped + c * BLOCK * STRIP), 1, 0, width, LANES)
                    sums += spread(panel + (x + k * PANEL + c), BLOCK, PANEL, GROUP) * dy
                panel = panel + batch.panel_size
            tiles = group_totals(sums)
            if not batch.first:
                tiles += load(dw + k * BLOCK, width, row_of_tiles, TILE_REGISTERS, LANES)
            store(dw + k * BLOCK, tiles, row_of_tiles)

    return gradient


_one, _two, _three, _four = for_each_width(_weight_gradient)


@inlined
def _regroup(batch: Batch, dy: Pointer, regrouped: Pointer) -> Any:
    """Copy BLOCK units so that a register has GROUP columns of each, and return their sums.

    Sums along the batch then end in GROUP lanes for each weight, not in a whole register.
    """
    sums = zeros(BLOCK, 1)
    for column in range(0, batch.rows, LANES):
        c = place(batch, column)
        units = units_at(dy + c)
        sums += units
        at = c + column % PANEL * (BLOCK * STRIP - 1)  # STRIP registers for GROUP columns
        store(regrouped + at, swap_groups(units), STRIP * LANES)
    return sums


@inlined
def learn_linear(op: Any, batch: Batch, rule: Update) -> None:
    """Find dW and db = Σ dy. A few rows of W's tiles at a time are updated, while in the cache."""
    gradients, row_of_tiles, inputs = 3 * batch.region, op.row_of_tiles, op.inputs
    row, rows = 0, -(-op.outputs // BLOCK)
    while row < rows:
        width = next_width(rows - row)
        for i in range(width):
            unit = (row + i) * BLOCK
            dy, regrouped = op.dy + unit * PANEL, op.scratch + i * LANES
            sums = _regroup(batch, batch.work + dy, batch.work + regrouped)
            if op.learns_bias:
                add_gradient(batch, batch.state + (gradients + op.bias + unit), totals(sums))
        w = batch.state + (op.weight + row * row_of_tiles)
        # Gradients that need not outlive these rows all use the same few cache lines.
        dw = (batch.state if batch.first and batch.last else w) + gradients
        if width == 4:
            _four(op, batch, w, dw)
        elif width == 3:
            _three(op, batch, w, dw)
        elif width == 2:
            _two(op, batch, w, dw)
        else:
            _one(op, batch, w, dw)
        if batch.last:
            for i in range(width):
                update(
                    w + i * row_of_tiles, dw + i * row_of_tiles, inputs * BLOCK, batch.region, rule
                )
        row += width
