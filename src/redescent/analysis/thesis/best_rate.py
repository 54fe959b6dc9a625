"""Do smaller samples need larger learning rates (Zaitsev, §3.2)?"""

import numpy as np
import pandas as pd
import xarray as xr

from redescent.analysis.flat import flat_table
from redescent.analysis.histories import attributes, floor, log_per_draw, run_counts
from redescent.stats.interpolation import along, vertex
from redescent.stats.intervals import t_interval
from redescent.stats.one_sided import t_test


def analyse(histories: dict[str, xr.Dataset], *, level: float = 0.95) -> xr.Dataset:
    """Each draw's best rate for each n, and its exponent: best rate ∝ n ** exponent.

    `histories` is by learning rate, and the best rate is that of least final training error. The
    claim is that the exponent is negative.
    """
    first = next(iter(histories.values()))
    lowest = floor(first, "train_mse")
    finals = [log_per_draw(h["train_mse"].isel(epoch=-1), lowest) for h in histories.values()]
    rates = xr.DataArray([float(rate) for rate in histories], dims="rate", name="rate")
    errors = xr.concat(finals, rates).sortby("rate")
    log_rates = np.log(errors["rate"].values)
    best = along("rate", lambda x, y: vertex(x, y, int(y.argmin())), log_rates, errors)
    centred = np.log(errors["n"]) - np.log(errors["n"]).mean()
    exponent = (best * centred).sum("n") / (centred**2).sum()
    variables = {
        "train_mse": np.exp(t_interval(errors, level)),
        "best_rate": np.exp(t_interval(best, level)),
        "at_an_end": best.isin(log_rates[[0, -1]]).sum("draw"),
        "diverged_runs": sum(run_counts(h)["diverged_runs"] for h in histories.values()),
        "exponent": t_interval(exponent, level),
        "p_value": t_test(-exponent),
    }
    return xr.Dataset(variables, attrs=attributes(first) | {"level": level})


def table(result: xr.Dataset) -> pd.DataFrame:
    """`at_an_end` counts draws whose best rate is the least or the greatest tried."""
    return flat_table(result.drop_dims("rate"), ["model", "n"])
