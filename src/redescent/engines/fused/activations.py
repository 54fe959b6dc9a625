"""tanh, GELU and other operations on single values. The products apply ReLU themselves."""

from math import factorial, log, pi, sqrt
from typing import Any

from redescent.engines.fused.batch import Batch, inlined, place, units_at
from redescent.engines.fused.layout import BLOCK
from redescent.engines.fused.operations import NONE, PANEL, Do
from redescent.engines.fused.simd import (
    LANES,
    absolute,
    maximum,
    polynomial,
    power_of_two,
    rounded,
    store,
    where_positive,
    with_sign,
    zeros,
)

LN2_HIGH = 355 / 512  # so short that its multiples are exact
LN2_LOW = log(2) - LN2_HIGH
EXP_SERIES = tuple(1 / factorial(k) for k in range(1, 8))
NORMAL_PEAK = 1 / sqrt(2 * pi)
# The normal tail over the density, within 7.5e-8 of the tail: Abramowitz and Stegun, 26.2.17.
TAIL_SCALE = 0.2316419
TAIL_SERIES = 0.319381530, -0.356563782, 1.781477937, -1.821255978, 1.330274429


@inlined
def exp_parts(x: Any) -> tuple[Any, Any]:
    """2ⁿ and eʳ − 1, where x = n ln 2 + r is not positive. At −88, 2ⁿ is zero."""
    x = maximum(-88, x)
    n = rounded(x * (1 / (LN2_HIGH + LN2_LOW)))
    r = x - n * LN2_HIGH - n * LN2_LOW
    return power_of_two(n), r * polynomial(r, EXP_SERIES)


@inlined
def _tanh(x: Any) -> tuple[Any, Any, Any]:
    """With its first and second derivative, as `_gelu`."""
    power, rest = exp_parts(-2 * absolute(x))
    fall = power * rest + (power - 1)  # e^(−2|x|) − 1, which keeps its digits near zero
    y = with_sign(fall / (fall + 2), x)
    slope = 1 - y * y
    return y, slope, -2 * y * slope


@inlined
def _gelu(x: Any) -> tuple[Any, Any, Any]:
    """x Φ(x), where Φ is the normal distribution function."""
    power, rest = exp_parts(-0.5 * x * x)
    density = (power * rest + power) * NORMAL_PEAK
    t = 1 / (1 + TAIL_SCALE * absolute(x))
    below = 0.5 + with_sign(0.5 - density * t * polynomial(t, TAIL_SERIES), x)
    return x * below, below + x * density, 2 * density - x * (x * density)


@inlined
def activate(op: Any, batch: Batch) -> None:
    """y = f(y). op.x takes f′ and, for the gradient penalty, op.dx takes f″."""
    y, slopes, tanh, curved = (
        batch.work + op.y,
        batch.work + op.x,
        op.kind == Do.TANH,
        op.dx != NONE,
    )
    for column in range(0, batch.rows, LANES):
        c = place(batch, column)
        for at in range(c, c + op.outputs * PANEL, BLOCK * PANEL):
            z = units_at(y + at)
            value, slope, curvature = _tanh(z) if tanh else _gelu(z)
            store(y + at, value, PANEL)
            store(slopes + at, slope, PANEL)
            if curved:
                store(batch.work + (op.dx + at), curvature, PANEL)


@inlined
def combine(op: Any, batch: Batch, penalty: float) -> None:
    """y becomes y x, y + x, y where x is positive, or the penalty's gradient by x."""
    kind, size = op.kind, zeros(BLOCK, 1) + penalty * batch.share
    for column in range(0, batch.rows, LANES):
        c = place(batch, column)
        xs, ys = batch.work + (op.x + c), batch.work + (op.y + c)
        for at in range(0, op.outputs * PANEL, BLOCK * PANEL):
            x, y = units_at(xs + at), units_at(ys + at)
            if kind == Do.MULTIPLY:
                y = y * x
            elif kind == Do.ADD:
                y = y + x
            elif kind == Do.MASK:
                y = where_positive(x, y)
            else:
                y = where_positive(absolute(x), with_sign(size, x))
            store(ys + at, y, PANEL)
