"""Do the optimiser's moments fall during training (Zaitsev, §3.1)?"""

import pandas as pd
import xarray as xr

from redescent.analysis import histories
from redescent.analysis.emc.growth import late_minus_early
from redescent.analysis.flat import flat_table
from redescent.stats.intervals import t_interval

MOMENTS = "first", "second"


def analyse(history: xr.Dataset, *, level: float = 0.95) -> xr.Dataset:
    """The factor by which each moment's norm changes between the halves of the recorded epochs."""
    found = histories.run_counts(history)
    for moment in MOMENTS:
        name = f"{moment}_moment_norm"
        logs = histories.log_per_draw(history[name], histories.floor(history, name))
        found[moment] = xr.ufuncs.exp(t_interval(late_minus_early(logs), level))
    return xr.Dataset(found, attrs=histories.attributes(history) | {"level": level})


def table(result: xr.Dataset) -> pd.DataFrame:
    return flat_table(result.drop_vars("runs"), ["model", "n"])
