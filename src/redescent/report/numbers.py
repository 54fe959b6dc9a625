"""How every sentence, page and table writes a number."""

import math

SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
AS_PERCENT = 0.1, 3
"""Beyond these ratios, a change reads better as a factor."""


def number(value: float, digits: int = 3) -> str:
    """So many significant digits, but every digit before the point up to a million."""
    if math.isnan(value):
        return "–"
    for word, size in ("billion", 1e9), ("million", 1e6):
        if size <= abs(value) < 1000 * size:
            return f"{number(value / size, digits)} {word}"
    if 10**digits - 0.5 <= abs(value) < 1e6:
        return f"{value:,.0f}".replace("-", "−")
    text, _, exponent = f"{value + 0.0:,.{digits}g}".partition("e")
    power = f"×10{str(int(exponent)).translate(SUPERSCRIPTS)}" if exponent else ""
    return text.replace("inf", "∞").replace("-", "−") + power


def percent(share: float) -> str:
    """Such as `4.2%`."""
    return f"{_hundredths(share)}%"


def interval(estimate: float, lower: float, upper: float, *, digits: int = 3) -> str:
    """Such as `2.1 (1.8 to 2.4)`. A value that is exact, or has no interval, stands alone."""
    middle, least, most = (number(value, digits) for value in (estimate, lower, upper))
    if math.isnan(lower) or math.isclose(lower, upper, rel_tol=1e-5):
        return middle
    return f"{middle} ({least} or more)" if math.isinf(upper) else f"{middle} ({least} to {most})"


def percent_interval(estimate: float, lower: float, upper: float) -> str:
    """Such as `47% (32 to 59%)`."""
    if math.isnan(lower) or percent(lower) == percent(upper):
        return percent(estimate)
    return f"{percent(estimate)} ({_hundredths(lower)} to {percent(upper)})"


def amount(ratio: float, lower: float = math.nan, upper: float = math.nan) -> str:
    """A change without its direction: `47% (32 to 59%)`, or `a factor of 12 (9 to 16)`.

    A negative percentage in the brackets is a change in the other direction.
    """
    if ratio < AS_PERCENT[0]:
        inverses = (1 / value if value else math.inf for value in (ratio, upper, lower))
        return f"a factor of {interval(*inverses)}"
    if ratio > AS_PERCENT[1]:
        return f"a factor of {interval(ratio, lower, upper)}"
    if ratio < 1:
        return percent_interval(1 - ratio, 1 - upper, 1 - lower)
    return percent_interval(ratio - 1, lower - 1, upper - 1)


def change(ratio: float, lower: float = math.nan, upper: float = math.nan) -> str:
    """Such as `falls by 47% (32 to 59%)`. `ratio` is the value after over the value before."""
    return f"{'falls' if ratio < 1 else 'rises'} by {amount(ratio, lower, upper)}"


def p_value(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {number(round(value, 3))}"


def listed(items: list[str]) -> str:
    """Such as `1, 2 and 3`."""
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else items[0]


def _hundredths(share: float) -> str:
    return number(100 * share, 2)
