"""Pointwise intervals for a mean over draws."""

from typing import Any

import numpy as np
import xarray as xr
from scipy.special import stdtrit

STATISTICS = ("estimate", "lower", "upper")


def check_level(level: float) -> None:
    if not 0 < level < 1:
        raise ValueError(f"A confidence level lies between 0 and 1, not at {level}.")


def with_bounds(estimate: xr.DataArray, lower: xr.DataArray, upper: xr.DataArray) -> xr.DataArray:
    """The three arrays along a new dimension `statistic`."""
    stacked = xr.concat([estimate, lower, upper], "statistic", coords="minimal", compat="override")
    return stacked.assign_coords(statistic=list(STATISTICS))


def _draws(values: xr.DataArray, gaps: bool) -> Any:
    return values.count("draw") if gaps else values.sizes["draw"]


def standard_error(values: xr.DataArray, gaps: bool = False) -> xr.DataArray:
    """Of the mean over draws; NaN for a single draw, or if any draw is not finite.

    With `gaps`, here and below, a NaN is a draw that was not measured, and is left out.
    """
    draws = _draws(values, gaps)
    with np.errstate(invalid="ignore"):
        squares = (values - values.mean("draw", skipna=gaps)) ** 2
        squares = squares.where(values.notnull(), 0) if gaps else squares
        return (squares.sum("draw", skipna=False) / (draws * (draws - 1))) ** 0.5


def margin(
    values: xr.DataArray, level: float, parts: xr.DataArray | None = None, gaps: bool = False
) -> xr.DataArray:
    """Half the width of the t interval. `parts` is from `overlap.part_deviations`."""
    check_level(level)
    variance, units = standard_error(values, gaps) ** 2, _draws(values, gaps)
    if parts is not None:
        variance = variance + (parts**2).sum("part", skipna=False)
        units = np.minimum(units, parts.sizes["part"])
    return stdtrit(units - 1, (1 + level) / 2) * variance**0.5


def t_interval(
    values: xr.DataArray, level: float, parts: xr.DataArray | None = None, gaps: bool = False
) -> xr.DataArray:
    """The mean over draws, with Student's interval."""
    mean, half = values.mean("draw", skipna=gaps), margin(values, level, parts, gaps)
    return with_bounds(mean, mean - half, mean + half)


def positive_interval(
    values: xr.DataArray, level: float, parts: xr.DataArray | None = None, gaps: bool = False
) -> xr.DataArray:
    """The arithmetic mean over draws, with Student's interval for its logarithm (delta method).

    Errors are skewed to the right, so a symmetric interval would end too low, and start below zero.
    """
    mean = values.mean("draw", skipna=gaps)
    factor = xr.ufuncs.exp(margin(values, level, parts, gaps) / mean.where(mean > 0, 1.0))
    return with_bounds(mean, mean / factor, mean * factor)
