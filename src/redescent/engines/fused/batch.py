"""What all compiled operations share. See operations.py for `work`, and simd.py for tiles."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from redescent.engines.fused.layout import BLOCK
from redescent.engines.fused.operations import PANEL
from redescent.engines.fused.simd import REGISTERS, Pointer, load

# Nothing here allocates, and counting references to arrays would cost a tiny step a fifth.
OPTIONS: Any = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
# Python calls only the kernel's `run`, so the rest need no wrappers.
_INTERNAL: Any = OPTIONS | {"no_cpython_wrapper": True}
inlined: Any = njit(**_INTERNAL, forceinline=True)
pasted: Any = njit(**_INTERNAL, inline="always")
"""For outer loops, since Numba compiles all that a function calls once more with each caller."""

STRIP = min((REGISTERS - 1) // (BLOCK + 1), 4)
"""The widest product, in registers: BLOCK × STRIP sums and STRIP + 1 factors must fit in them."""


class Batch(NamedTuple):
    state: Pointer
    work: Pointer
    live: Pointer
    panel_size: int
    region: int
    rows: int
    share: np.float32  # of a row in the step's loss
    first: bool  # of the chunks that make up one step
    last: bool
    reported: bool  # else the value of its loss is not needed


@inlined
def term(batch: Batch, op: Any) -> Batch:
    """A gradient is a sum over the chunks of a step, and over the terms of each."""
    state, work, live, panel_size, region, rows, share, first, last, reported = batch
    first, last = first and op.first_term > 0, last and op.last_term > 0
    return Batch(state, work, live, panel_size, region, rows, share, first, last, reported)


@inlined
def place(batch: Batch, column: int) -> int:
    """A column's offset in `work`."""
    return column // PANEL * batch.panel_size + column % PANEL


@inlined
def units_at(row: Pointer) -> Any:
    """One register of the batch for each of BLOCK units, as a column."""
    return load(row, BLOCK, PANEL, 1, 0)


@inlined
def next_width(left: int) -> int:
    """Cut so many registers into the fewest strips, of like widths: a narrow one would idle."""
    return STRIP if left >= STRIP * STRIP else left // -(-left // STRIP)


def for_each_width(make: Callable[[int], Any]) -> list[Any]:
    """A function's versions for strips of one to four registers. None is wider than STRIP."""
    versions = [make(width) for width in range(1, STRIP + 1)]
    return versions + versions[-1:] * (4 - STRIP)
