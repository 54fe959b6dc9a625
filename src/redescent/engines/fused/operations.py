"""The two operations of a network, forward and backward, and the optimiser's update.

Compiled code: see layout.py for the arrays, and simd.py for tiles. A batch is padded to whole
registers. `live` is 1 in its real columns and 0 in the rest, where every gradient stays zero.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from redescent.engines.ensemble import ADAM_EPSILON
from redescent.engines.fused.layout import ALIGNMENT, BLOCK, PANEL
from redescent.engines.fused.simd import (
    LANES,
    REGISTERS,
    Pointer,
    append_unfolded,
    fold,
    load,
    prefetch,
    relu,
    spread,
    sqrt,
    store,
    totals,
    vector,
    where_positive,
    zeros,
)
from redescent.models.networks import NORM_EPSILON, NORM_MOMENTUM

# Only the kernel calls these, so Numba need not build the wrappers that Python would call.
_INTERNAL: Any = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
compiled: Any = njit(**_INTERNAL)
inlined: Any = njit(**_INTERNAL, forceinline=True)

TILE = BLOCK * BLOCK
STRIP = REGISTERS // (2 * BLOCK)
"""Registers along the batch in a product: its BLOCK × STRIP sums take half of all registers."""
GROUP = LANES // BLOCK
"""Lanes for each of BLOCK units that share a register."""


class Batch(NamedTuple):
    state: Pointer
    work: Pointer
    live: Pointer
    panel_size: int
    rows: int


class Update(NamedTuple):
    """Adam, or SGD with momentum, at one step."""

    region: int
    adam: bool
    rate: np.float32  # with the first moment's bias correction
    first_decay: np.float32
    first_gain: np.float32
    second_decay: np.float32
    second_gain: np.float32
    second_correction: np.float32
    weight_decay: np.float32


@inlined
def update(parameters: Pointer, gradient: Any, rule: Update) -> None:
    first, second = parameters + rule.region, parameters + 2 * rule.region
    w = vector(parameters, LANES)
    g = gradient + rule.weight_decay * w
    step = rule.first_decay * vector(first, LANES) + rule.first_gain * g
    store(first, step, 0)
    if rule.adam:
        v = rule.second_decay * vector(second, LANES) + rule.second_gain * g * g
        store(second, v, 0)
        step = step / (sqrt(v) * rule.second_correction + ADAM_EPSILON)
    store(parameters, w - rule.rate * step, 0)


@inlined
def place(batch: Batch, column: int) -> int:
    """A column's offset in `work`."""
    return column // PANEL * batch.panel_size + column % PANEL


@inlined
def units_at(row: Pointer) -> Any:
    """One register of the batch for each of BLOCK units, as a column."""
    return load(row, BLOCK, PANEL, 1, 0)


def _strip_products(width: int) -> tuple[Any, Any]:
    """A linear operation's two products, for `width` registers of the batch."""
    whole = width - 1

    def matrix_times(transposed: bool) -> Any:
        step = BLOCK if transposed else 1

        @inlined
        def times(tiles: Pointer, row_of_tiles: int, x: Pointer, depth: int, rows: int) -> Any:
            """BLOCK rows of W, or of Wᵀ, times x."""
            if rows > whole * LANES + GROUP:
                sums = zeros(BLOCK, width)
                for k in range(depth):
                    w = tiles + (k // BLOCK * row_of_tiles + k % BLOCK if transposed else k * BLOCK)
                    sums += spread(w, BLOCK, step) * load(x + k * PANEL, 1, 0, width, LANES)
                return sums
            # The last register is nearly empty (50 rows are 48 + 2), so all units share one.
            most, rest = zeros(BLOCK, whole), zeros(1, 1)
            for k in range(depth):
                w = tiles + (k // BLOCK * row_of_tiles + k % BLOCK if transposed else k * BLOCK)
                most += spread(w, BLOCK, step) * load(x + k * PANEL, 1, 0, whole, LANES)
                last = fold(x + (k * PANEL + whole * LANES), BLOCK, 0, GROUP)
                rest += fold(w, BLOCK, step, 1) * last
            return append_unfolded(most, rest)

        return times

    times, transpose_times = matrix_times(False), matrix_times(True)

    @inlined
    def forward(op: Any, state: Pointer, work: Pointer, rows: int) -> None:
        """y = relu(Wx + b)."""
        x, inputs, bias, adds, rectify = work + op.x, op.inputs, op.bias, op.adds_to_y, op.relu
        row_of_tiles = -(-inputs // BLOCK) * TILE
        for unit in range(0, op.outputs, BLOCK):
            tiles = state + (op.weight + unit // BLOCK * row_of_tiles)
            y, sums = work + (op.y + unit * PANEL), times(tiles, row_of_tiles, x, inputs, rows)
            if adds:
                sums += load(y, BLOCK, PANEL, width, LANES)
            if bias >= 0:
                sums += spread(state + (bias + unit), BLOCK, 1)
            store(y, relu(sums) if rectify else sums, PANEL)

    @inlined
    def backward(op: Any, state: Pointer, work: Pointer, rows: int) -> None:
        """dx = Wᵀdy, where the ReLU that made x was active."""
        dy, outputs, row_of_tiles = work + op.dy, op.outputs, -(-op.inputs // BLOCK) * TILE
        for unit in range(0, op.inputs, BLOCK):
            tiles, dx = state + (op.weight + unit * BLOCK), work + (op.dx + unit * PANEL)
            sums = transpose_times(tiles, row_of_tiles, dy, outputs, rows)
            if op.adds_to_dx:
                sums += load(dx, BLOCK, PANEL, width, LANES)
            x = load(work + (op.x + unit * PANEL), BLOCK, PANEL, width, LANES)
            store(dx, where_positive(x, sums), PANEL)

    return forward, backward


def _across_batch(wide: Any, narrow: Any) -> Any:
    @compiled
    def product(op: Any, batch: Batch) -> None:
        column = 0
        while column < batch.rows:
            work = batch.work + place(batch, column)
            if batch.rows - column > (STRIP - 1) * LANES:
                wide(op, batch.state, work, batch.rows - column)
                column += STRIP * LANES
            else:
                narrow(op, batch.state, work, batch.rows - column)
                column += STRIP // 2 * LANES

    return product


linear, linear_backward = map(_across_batch, _strip_products(STRIP), _strip_products(STRIP // 2))


@compiled
def learn_linear(op: Any, batch: Batch, rule: Update, first_chunk: bool, last_chunk: bool) -> None:
    """dW = dy xᵀ and db = Σ dy. Each row of W's tiles is updated while it is in the cache."""
    inputs, x, gradients = op.inputs, batch.work + op.x, 3 * rule.region
    registers = -(-batch.rows // LANES)
    for unit in range(0, op.outputs, BLOCK):
        dy = batch.work + (op.dy + unit * PANEL)
        w = batch.state + (op.weight + unit * -(-inputs // BLOCK) * BLOCK)
        # Gradients that need not outlive this row all use the same few cache lines.
        dw = (batch.state if first_chunk and last_chunk else w) + gradients
        for k in range(0, inputs, GROUP):
            sums, at = zeros(GROUP, BLOCK), dw + k * BLOCK
            for moment in range(1, 3):  # so that they arrive while the products are summed
                prefetch(w + (moment * rule.region + k * BLOCK))
            for register in range(registers):
                c = place(batch, register * LANES)
                x_column = load(x + (k * PANEL + c), GROUP, PANEL, 1, 0)
                sums += x_column * load(dy + c, 1, 0, BLOCK, PANEL)
            tile = totals(sums)
            store(at, tile if first_chunk else tile + vector(at, LANES), 0)
        if last_chunk:
            for k in range(0, inputs * BLOCK, LANES):
                update(w + k, vector(dw + k, LANES), rule)
        if op.bias >= 0:
            db, unit_sums = batch.state + (op.bias + gradients + unit), zeros(BLOCK, 1)
            for register in range(registers):
                unit_sums += units_at(dy + place(batch, register * LANES))
            total = totals(unit_sums)
            store(db, total if first_chunk else total + vector(db, BLOCK), 0)


@compiled
def normalise(op: Any, batch: Batch, training: bool) -> None:
    """y = γ (x − mean) / SD + β."""
    rows, live, units = batch.rows, batch.live, op.outputs
    registers = -(-rows // LANES)
    size = -(-units // ALIGNMENT) * ALIGNMENT
    mean, running = batch.work + op.batch_statistics, batch.state + op.running_statistics
    inverse_sd, variance, scale = mean + size, mean + 2 * size, mean + 3 * size
    if training:
        share = np.float32(1 / rows)
        for unit in range(0, units, BLOCK):
            x, sums = batch.work + (op.x + unit * PANEL), zeros(BLOCK, 1)
            for register in range(registers):
                c = place(batch, register * LANES)
                sums += units_at(x + c) * vector(live + c, LANES)
            store(mean + unit, totals(sums) * share, 0)
        for unit in range(0, units, BLOCK):
            x, sums = batch.work + (op.x + unit * PANEL), zeros(BLOCK, 1)
            centre = spread(mean + unit, BLOCK, 1)
            for register in range(registers):
                c = place(batch, register * LANES)
                deviation = (units_at(x + c) - centre) * vector(live + c, LANES)
                sums += deviation * deviation
            store(variance + unit, totals(sums) * share, 0)
    unbiased = np.float32(rows / (rows - 1))
    for unit in range(0, units, BLOCK):
        m, v = vector(running + unit, BLOCK), vector(running + (size + unit), BLOCK)
        if training:
            old_m, old_v = m, v
            m, v = vector(mean + unit, BLOCK), vector(variance + unit, BLOCK)
            store(running + unit, old_m + NORM_MOMENTUM * (m - old_m), 0)
            store(running + (size + unit), old_v + NORM_MOMENTUM * (v * unbiased - old_v), 0)
        inverse = 1.0 / sqrt(v + NORM_EPSILON)
        store(mean + unit, m, 0)
        store(inverse_sd + unit, inverse, 0)
        store(scale + unit, inverse * vector(batch.state + (op.weight + unit), BLOCK), 0)
    rectify = op.relu
    for unit in range(0, units, BLOCK):
        x, y = batch.work + (op.x + unit * PANEL), batch.work + (op.y + unit * PANEL)
        centre, factor = spread(mean + unit, BLOCK, 1), spread(scale + unit, BLOCK, 1)
        beta = spread(batch.state + (op.bias + unit), BLOCK, 1)
        for register in range(registers):
            c = place(batch, register * LANES)
            deviation = (units_at(x + c) - centre) * vector(live + c, LANES)
            value = deviation * factor + beta
            store(y + c, relu(value) if rectify else value, PANEL)


@compiled
def normalise_backward(op: Any, batch: Batch, region: int) -> None:
    """dβ = Σ dy and dγ = Σ dy x̂; then dx = γ/SD · (dy − (dβ + x̂ dγ) / rows) replaces dy."""
    rows, live, units = batch.rows, batch.live, op.outputs
    registers = -(-rows // LANES)
    size = -(-units // ALIGNMENT) * ALIGNMENT
    mean = batch.work + op.batch_statistics
    inverse_sd, slope, scale = mean + size, mean + 2 * size, mean + 3 * size
    d_gamma, d_beta = batch.state + (op.weight + 3 * region), batch.state + (op.bias + 3 * region)
    share = np.float32(1 / rows)
    for unit in range(0, units, BLOCK):
        x, dy = batch.work + (op.x + unit * PANEL), batch.work + (op.dy + unit * PANEL)
        centre, inverse = spread(mean + unit, BLOCK, 1), vector(inverse_sd + unit, BLOCK)
        sums, products = zeros(BLOCK, 1), zeros(BLOCK, 1)
        for register in range(registers):
            c = place(batch, register * LANES)
            d = units_at(dy + c)
            sums += d
            products += d * (units_at(x + c) - centre)
        store(d_beta + unit, totals(sums), 0)
        store(d_gamma + unit, totals(products) * inverse, 0)
        store(slope + unit, vector(d_gamma + unit, BLOCK) * inverse, 0)
    for unit in range(0, units, BLOCK):
        x, dy = batch.work + (op.x + unit * PANEL), batch.work + (op.dy + unit * PANEL)
        centre, factor = spread(mean + unit, BLOCK, 1), spread(scale + unit, BLOCK, 1)
        shift, tilt = spread(d_beta + unit, BLOCK, 1), spread(slope + unit, BLOCK, 1)
        for register in range(registers):
            c = place(batch, register * LANES)
            explained = shift + tilt * (units_at(x + c) - centre)
            d = units_at(dy + c) - explained * (vector(live + c, LANES) * share)
            store(dy + c, factor * d, PANEL)
