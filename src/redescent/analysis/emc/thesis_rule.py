"""The thesis's own rule for EMC (§2.7.2)."""

import xarray as xr

from redescent.stats.intervals import t_interval

ENSEMBLE_DRAWS = 10
"""The thesis applies its rule to so many data sets."""


def largest_passing(passes: xr.DataArray) -> xr.DataArray:
    """The largest sample size that passes, or 0."""
    return (passes * passes["n"]).max("n").astype(float)


def thesis_rule(batch_loss: xr.DataArray, noise_sd: float, level: float) -> xr.DataArray:
    """The largest n whose interval for all runs' mean loss starts under σ, or 0."""
    runs = batch_loss.stack(run=("draw", "init")).drop_vars(["run", "draw", "init"])
    mean, low, _ = t_interval(runs.rename(run="draw"), level).drop_vars("statistic")
    return largest_passing(low < noise_sd).where(mean.notnull().any("n") & (runs.sizes["run"] > 1))


def by_ensemble(batch_loss: xr.DataArray, noise_sd: float, level: float) -> xr.DataArray:
    """The rule's answer for each ten draws. More draws at once would narrow its interval, and so
    lower its EMC.
    """
    starts = range(0, max(batch_loss.sizes["draw"] - ENSEMBLE_DRAWS, 0) + 1, ENSEMBLE_DRAWS)
    ensembles = (batch_loss.isel(draw=slice(start, start + ENSEMBLE_DRAWS)) for start in starts)
    return xr.concat([thesis_rule(runs, noise_sd, level) for runs in ensembles], "ensemble")
