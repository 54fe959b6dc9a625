"""A linear operation's products with the batch, forward and backward."""

import sys
from typing import Any

from redescent.engines.fused.batch import Batch, for_each_width, inlined, next_width, pasted
from redescent.engines.fused.layout import BLOCK, TILE
from redescent.engines.fused.operations import PANEL
from redescent.engines.fused.simd import (
    GROUP,
    LANES,
    Pointer,
    append,
    fold,
    load,
    maximum,
    prefetch,
    spread,
    store,
    sum_rows,
    unfold,
    vector,
    where_positive,
    zeros,
)


def _reach(width: int) -> int:
    """How many rows of x one pass reads. A narrow strip is only fast from the nearest cache."""
    return 128 if width == 1 else sys.maxsize // 2


@inlined
def _column(tiles: Pointer, row_of_tiles: int, k: int) -> Pointer:
    return tiles + k * BLOCK


@inlined
def _row(tiles: Pointer, row_of_tiles: int, k: int) -> Pointer:
    at = tiles + (k // BLOCK * row_of_tiles + k % BLOCK)
    prefetch(at + TILE)  # the processor does not foresee a walk down the rows
    return at


def _matrix_times(width: int, transposed: bool) -> Any:
    """BLOCK rows of W, or of Wᵀ, times `width` registers of x."""
    weights, step, k_step = (_row, BLOCK, 1) if transposed else (_column, 1, BLOCK)
    whole = width - 1

    def times(tiles: Pointer, row_of_tiles: int, x: Pointer, depth: int, rows: int) -> Any:
        if rows > whole * LANES + GROUP:
            sums = zeros(BLOCK, width)
            for k in range(depth):
                w = weights(tiles, row_of_tiles, k)
                sums += spread(w, BLOCK, step, 1) * load(x + k * PANEL, 1, 0, width, LANES)
            return sums
        # The last register is nearly empty (50 rows are 48 + 2), so all units share one.
        most, rest = zeros(BLOCK, whole), zeros(1, 1)
        for k in range(depth):
            w = weights(tiles, row_of_tiles, k)
            most += spread(w, BLOCK, step, 1) * load(x + k * PANEL, 1, 0, whole, LANES)
            rest += fold(w, 1, 0, step) * spread(x + (k * PANEL + whole * LANES), 1, 0, GROUP)
        return append(most, unfold(rest, zeros(1, 1)))

    def times_one(tiles: Pointer, row_of_tiles: int, x: Pointer, depth: int, rows: int) -> Any:
        """So few sums would wait for each other. Several k go side by side, as padding is zero."""
        a, b = zeros(BLOCK, 1), zeros(BLOCK, 1)
        if rows > 2 * GROUP:
            for k in range(0, depth, 2):
                w = weights(tiles, row_of_tiles, k)
                a += spread(w, BLOCK, step, 1) * vector(x + k * PANEL, LANES)
                b += spread(w + k_step, BLOCK, step, 1) * vector(x + (k + 1) * PANEL, LANES)
            return a + b
        for k in range(0, depth, BLOCK):  # half a register: all units share two
            folded = fold(weights(tiles, row_of_tiles, k), BLOCK, k_step, step)
            a += folded * spread(x + k * PANEL, BLOCK, PANEL, GROUP)
            b += folded * spread(x + (k * PANEL + GROUP), BLOCK, PANEL, GROUP)
        return unfold(sum_rows(a), sum_rows(b))

    return inlined(times if whole else times_one)


def _forward(width: int) -> Any:
    times, reach = _matrix_times(width, transposed=False), _reach(width)

    @inlined
    def forward(op: Any, state: Pointer, work: Pointer, rows: int) -> None:
        """y = relu(Wx + b)."""
        inputs, row_of_tiles = op.inputs, op.row_of_tiles
        for k in range(0, inputs, reach):
            depth, last = min(reach, inputs - k), k + reach >= inputs
            adds, bias, rectify = op.adds_to_y or k, op.bias if last else -1, op.relu and last
            tiles, x, y = state + (op.weight + k * BLOCK), work + (op.x + k * PANEL), work + op.y
            for unit in range(0, op.outputs, BLOCK):
                sums = times(tiles, row_of_tiles, x, depth, rows)
                if adds:
                    sums += load(y, BLOCK, PANEL, width, LANES)
                if bias >= 0:
                    sums += spread(state + (bias + unit), BLOCK, 1, 1)
                store(y, maximum(0, sums) if rectify else sums, PANEL)
                tiles, y = tiles + row_of_tiles, y + BLOCK * PANEL

    return forward


def _backward(width: int) -> Any:
    times, reach = _matrix_times(width, transposed=True), _reach(width)

    @inlined
    def backward(op: Any, state: Pointer, work: Pointer, rows: int) -> None:
        """dx = Wᵀdy. If a ReLU made x, only where that was active."""
        outputs, row_of_tiles = op.outputs, op.row_of_tiles
        for k in range(0, outputs, reach):
            depth, adds = min(reach, outputs - k), op.adds_to_dx or k
            tiles, dy = state + (op.weight + k // BLOCK * row_of_tiles), work + (op.dy + k * PANEL)
            x, dx, masked = work + op.x, work + op.dx, op.after_relu
            for _ in range(0, op.inputs, BLOCK):
                sums = times(tiles, row_of_tiles, dy, depth, rows)
                if adds:
                    sums += load(dx, BLOCK, PANEL, width, LANES)
                if masked:
                    sums = where_positive(load(x, BLOCK, PANEL, width, LANES), sums)
                store(dx, sums, PANEL)
                tiles, x, dx = tiles + TILE, x + BLOCK * PANEL, dx + BLOCK * PANEL

    return backward


def across_batch(strip: Any) -> Any:
    one, two, three, four = for_each_width(strip)

    @pasted
    def product(op: Any, batch: Batch) -> None:
        for start in range(0, batch.rows, PANEL):
            work = batch.work + start // PANEL * batch.panel_size
            rows = min(batch.rows - start, PANEL)
            while rows > 0:
                width = next_width(-(-rows // LANES))
                if width == 4:
                    four(op, batch.state, work, rows)
                elif width == 3:
                    three(op, batch.state, work, rows)
                elif width == 2:
                    two(op, batch.state, work, rows)
                else:
                    one(op, batch.state, work, rows)
                work, rows = work + width * LANES, rows - width * LANES

    return product


linear, linear_backward = across_batch(_forward), across_batch(_backward)
