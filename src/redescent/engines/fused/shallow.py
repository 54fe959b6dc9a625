"""y = v·relu(Wx + b) + c, for few inputs. Of its hidden units, only the signs are ever stored.

With G = Σ dy xᵀ over the rows where a unit is active, its gradients are dW = v G and dv = W·G. The
bias counts as the weight of the row LIVE, which comes just before the inputs.
"""

from typing import Any

from redescent.engines.fused.batch import Batch, for_each_width, inlined, next_width
from redescent.engines.fused.layout import BLOCK
from redescent.engines.fused.learning import add_gradient
from redescent.engines.fused.linear import across_batch
from redescent.engines.fused.operations import PANEL
from redescent.engines.fused.simd import (
    LANES,
    Pointer,
    load,
    maximum,
    spread,
    store,
    store_signs,
    sum_rows,
    totals,
    vector,
    where_signs,
    zeros,
)


@inlined
def _signs(op: Any, unit: int) -> int:
    """A unit's signs for one register of the batch take the place of one float, in op.dx."""
    return op.dx + (unit & -LANES) * (PANEL // LANES) + (unit & (LANES - 1))


def _forward(width: int) -> Any:
    @inlined
    def forward(op: Any, state: Pointer, work: Pointer, rows: int) -> None:
        w, b, v, x = state + op.weight, state + op.bias, state + op.readout_weight, work + op.x
        y = state[op.readout_bias] - zeros(1, width)
        for unit in range(0, op.outputs, BLOCK):
            z = spread(b + unit, BLOCK, 1, 1) - zeros(1, width)
            for k in range(op.inputs):
                z += spread(w + k * BLOCK, BLOCK, 1, 1) * load(x + k * PANEL, 1, 0, width, LANES)
            store_signs(work + _signs(op, unit), z)
            y += sum_rows(spread(v + unit, BLOCK, 1, 1) * maximum(0, z))
            w = w + op.row_of_tiles
        store(work + op.y, y, 0)

    return forward


def _active_sums(width: int) -> Any:
    @inlined
    def sums(op: Any, batch: Batch, unit: int, k: int) -> None:
        """G for BLOCK units and `width` inputs, into op.scratch."""
        signs, dy, g, panel = _signs(op, unit), op.dy, zeros(BLOCK, width), batch.work
        for start in range(0, batch.rows, PANEL):
            for c in range(0, min(batch.rows - start, PANEL), LANES):
                active = where_signs(panel + (signs + c), vector(panel + (dy + c), LANES))
                g += active * load(panel + (k * PANEL + c), 1, 0, width, PANEL)
            panel = panel + batch.panel_size
        store(batch.work + (op.scratch + k * BLOCK), totals(g), 0)

    return sums


shallow = across_batch(_forward)
_one, _two, _three, _four = for_each_width(_active_sums)


@inlined
def learn_shallow(op: Any, batch: Batch) -> None:
    sums, gradient, w = batch.work + op.scratch, 3 * batch.region, batch.state + op.weight
    for unit in range(0, op.outputs, BLOCK):
        k = 0
        while k <= op.inputs:
            width = next_width(op.inputs + 1 - k)
            if width == 4:
                _four(op, batch, unit, k)
            elif width == 3:
                _three(op, batch, unit, k)
            elif width == 2:
                _two(op, batch, unit, k)
            else:
                _one(op, batch, unit, k)
            k += width
        v, b = batch.state + (op.readout_weight + unit), batch.state + (op.bias + unit)
        factors, g = vector(v, BLOCK), vector(sums, BLOCK)
        dv = vector(b, BLOCK) * g
        add_gradient(batch, b + gradient, factors * g)
        for at in range(0, op.inputs * BLOCK, BLOCK):
            g = vector(sums + (BLOCK + at), BLOCK)
            dv += vector(w + at, BLOCK) * g
            add_gradient(batch, w + (gradient + at), factors * g)
        add_gradient(batch, v + gradient, dv)
        w = w + op.row_of_tiles
