"""The jackknife's pseudo-values: one for each draw, with an estimate as their mean.

They stand in for independent values, so any estimate gets Student's interval from them.
"""

from collections.abc import Callable

import numpy as np
import xarray as xr

PAIRED_AT_ONCE = 256


def of_mean(function: Callable[[xr.DataArray], xr.DataArray], values: xr.DataArray) -> xr.DataArray:
    """For a smooth function of the mean over draws. They are centred on the plain estimate."""
    draws, total = values.sizes["draw"], values.sum("draw", skipna=False)
    whole, without = function(total / draws), function((total - values) / (draws - 1))
    return whole + (draws - 1) * (without.mean("draw", skipna=False) - without)


def of_pair_means(with_others: xr.DataArray) -> xr.DataArray:
    """For a mean over all pairs of draws, given each draw's mean over the pairs that it is in."""
    draws, whole = with_others.sizes["draw"], with_others.mean("draw", skipna=False)
    if draws < 3:
        raise ValueError(f"A jackknife over pairs needs 3 draws, not {draws}.")
    return whole + 2 * (draws - 1) / (draws - 2) * (with_others - whole)


def of_pairs(pairs: Callable[[slice], xr.DataArray], draws: int) -> xr.DataArray:
    """For the mean of a symmetric matrix (draw × other), without its diagonal.

    `pairs` gives the matrix of a slice of the draws. Many draws are paired only within
    batches, so that time and memory grow as the draws do, and not as their square.
    """
    found = []
    for batch in np.array_split(np.arange(draws), -(-draws // PAIRED_AT_ONCE)):
        apart = xr.DataArray(~np.eye(len(batch), dtype=bool), dims=("draw", "other"))
        sums = pairs(slice(batch[0], batch[-1] + 1)).where(apart, 0).sum("other", skipna=False)
        found.append(of_pair_means(sums / (len(batch) - 1)))
    return xr.concat(found, "draw")
