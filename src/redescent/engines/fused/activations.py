"""tanh and GELU, with their slopes. ReLU needs no pass of its own: the products apply it."""

from math import factorial, log, pi, sqrt
from typing import Any

from redescent.engines.fused.batch import Batch, inlined, place, units_at
from redescent.engines.fused.layout import BLOCK, PANEL, TANH
from redescent.engines.fused.simd import (
    LANES,
    absolute,
    maximum,
    polynomial,
    power_of_two,
    rounded,
    store,
    with_sign,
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
def _tanh(x: Any) -> tuple[Any, Any]:
    power, rest = exp_parts(-2 * absolute(x))
    fall = power * rest + (power - 1)  # e^(−2|x|) − 1, which keeps its digits near zero
    y = with_sign(fall / (fall + 2), x)
    return y, 1 - y * y


@inlined
def _gelu(x: Any) -> tuple[Any, Any]:
    """x Φ(x), and Φ(x) + x φ(x)."""
    power, rest = exp_parts(-0.5 * x * x)
    density = (power * rest + power) * NORMAL_PEAK
    t = 1 / (1 + TAIL_SCALE * absolute(x))
    below = 0.5 + with_sign(0.5 - density * t * polynomial(t, TAIL_SERIES), x)
    return x * below, below + x * density


@inlined
def activate(op: Any, batch: Batch) -> None:
    """y = f(y), and x keeps f′(y)."""
    y, slopes, tanh = batch.work + op.y, batch.work + op.x, op.kind == TANH
    for column in range(0, batch.rows, LANES):
        c = place(batch, column)
        for at in range(c, c + op.outputs * PANEL, BLOCK * PANEL):
            value, slope = _tanh(units_at(y + at)) if tanh else _gelu(units_at(y + at))
            store(y + at, value, PANEL)
            store(slopes + at, slope, PANEL)


@inlined
def activate_backward(op: Any, batch: Batch) -> None:
    dy, slopes = batch.work + op.dy, batch.work + op.x
    for column in range(0, batch.rows, LANES):
        c = place(batch, column)
        for at in range(c, c + op.outputs * PANEL, BLOCK * PANEL):
            store(dy + at, units_at(dy + at) * units_at(slopes + at), PANEL)
