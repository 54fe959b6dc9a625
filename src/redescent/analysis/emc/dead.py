"""Runs that learnt next to nothing where most runs did, and what they do to the mean error."""

import numpy as np
import xarray as xr

RUNS = "draw", "init"
DEAD, LEARNT = 0.5, 0.25
"""As shares of the target's variance: a dead run's least error, and the median run's greatest."""


def dead_runs(errors: xr.DataArray, target_variance: float) -> dict[str, xr.DataArray]:
    """At the last epoch. `errors` has a dimension `measure`, whose first tells who is dead."""
    final = errors.isel(epoch=-1, drop=True)
    train = final.isel(measure=0, drop=True)
    stuck = (train >= DEAD * target_variance) & (train < np.inf)
    dead = stuck & (train.median(RUNS, skipna=False) <= LEARNT * target_variance)
    living = final.where(~dead, 0).sum(RUNS, skipna=False) / (~dead).sum(RUNS)
    rise = final.mean(RUNS, skipna=False).mean("n") / living.mean("n")
    return {
        "dead_runs": dead.sum(RUNS).where(bool(np.isfinite(target_variance))),
        "mean_without_dead": living,
        "dead_ratio": rise.isel(measure=0, drop=True).where(dead.any(("n", *RUNS))),
    }
