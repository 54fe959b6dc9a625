"""One-sided tests on a gain that each draw has."""

import xarray as xr
from scipy.special import bdtr, stdtr

from redescent.stats.intervals import standard_error


def sign_test(gain: xr.DataArray) -> xr.DataArray:
    """The exact one-sided p-value for "more draws gain than lose"; ties carry no evidence."""
    losses, changes = (gain < 0).sum("draw"), (gain != 0).sum("draw")
    return xr.apply_ufunc(bdtr, losses, changes, 0.5)


def t_test(gain: xr.DataArray) -> xr.DataArray:
    """The one-sided p-value for "the mean over draws is positive"."""
    t = gain.mean("draw", skipna=False) / standard_error(gain)
    return xr.apply_ufunc(stdtr, gain.sizes["draw"] - 1, -t)
