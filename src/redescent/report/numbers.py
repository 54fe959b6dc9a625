"""How every sentence, page and table writes a number."""

import math


def number(value: float) -> str:
    """Three significant digits, or a whole number from 1,000 on."""
    if math.isnan(value):
        return "–"
    text = f"{value:,.0f}" if 999.5 <= abs(value) < 1e12 else f"{value + 0.0:.3g}"
    return text.replace("inf", "∞").replace("-", "−").replace("e−", "e-")


def ratio(value: float) -> str:
    """A factor, with enough digits to tell a small change from none."""
    return f"{value:.5f}" if 0 < abs(value - 1) < 0.005 else number(value)


def interval(estimate: float, lower: float, upper: float, *, of_ratio: bool = False) -> str:
    """Such as `2.1 (1.8 to 2.4)`. A value that is exact, or has no interval, stands alone."""
    write = ratio if of_ratio else number
    if math.isnan(lower) or math.isclose(lower, upper, rel_tol=1e-5):
        return write(estimate)
    if math.isinf(upper):
        return f"{write(estimate)} ({write(lower)} or more)"
    return f"{write(estimate)} ({write(lower)} to {write(upper)})"


def p_value(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {number(round(value, 3))}"
