"""Pointwise intervals for a mean over draws."""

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


def statistic_columns(name: str, values: xr.DataArray) -> dict[str, xr.DataArray]:
    """Table columns `name`, `name_lower` and `name_upper`."""
    names = name, f"{name}_lower", f"{name}_upper"
    return {
        column: values.sel(statistic=statistic, drop=True)
        for column, statistic in zip(names, STATISTICS, strict=True)
    }


def standard_error(values: xr.DataArray) -> xr.DataArray:
    """Of the mean over draws; NaN for a single draw, or if any draw is not finite."""
    draws = values.sizes["draw"]
    with np.errstate(invalid="ignore"):
        squares = ((values - values.mean("draw", skipna=False)) ** 2).sum("draw", skipna=False)
        return (squares / (draws * (draws - 1))) ** 0.5


def margin(values: xr.DataArray, level: float, parts: xr.DataArray | None = None) -> xr.DataArray:
    """Half the width of the t interval. `parts` is from `overlap.part_deviations`."""
    check_level(level)
    variance, units = standard_error(values) ** 2, values.sizes["draw"]
    if parts is not None:
        variance = variance + (parts**2).sum("part", skipna=False)
        units = min(units, parts.sizes["part"])
    return stdtrit(units - 1, (1 + level) / 2) * variance**0.5


def t_interval(
    values: xr.DataArray, level: float, parts: xr.DataArray | None = None
) -> xr.DataArray:
    """The mean over draws, with Student's interval."""
    mean, half = values.mean("draw", skipna=False), margin(values, level, parts)
    return with_bounds(mean, mean - half, mean + half)


def positive_interval(
    values: xr.DataArray, level: float, parts: xr.DataArray | None = None
) -> xr.DataArray:
    """The arithmetic mean over draws, with Student's interval for its logarithm (delta method).

    Errors are skewed to the right, so a symmetric interval would end too low, and start below zero.
    """
    mean = values.mean("draw", skipna=False)
    factor = xr.ufuncs.exp(margin(values, level, parts) / mean.where(mean > 0, 1.0))
    return with_bounds(mean, mean / factor, mean * factor)
