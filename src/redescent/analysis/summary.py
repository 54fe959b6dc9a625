"""Means over draws, with pointwise intervals, of all that a history records."""

import pandas as pd
import xarray as xr

from redescent.analysis import histories
from redescent.analysis.overlap import part_deviations
from redescent.stats.intervals import positive_interval, statistic_columns, t_interval

GEOMETRIC = (
    "train_mse",
    "test_mse",
    "batch_loss",
    "test_miss_rate",
    "stopped_test_mse",
    "first_moment_norm",
    "second_moment_norm",
    "stop_epoch",
    "best_epoch",
)
ARITHMETIC = ("train_mse", "test_mse")


def analyse(history: xr.Dataset, *, level: float = 0.95) -> xr.Dataset:
    """Summarise the runs of each model and sample size, with the draw as the unit."""
    found = histories.run_counts(history)
    if "stop_epoch" in history:
        never = history["stop_epoch"].isnull() & history["best_epoch"].notnull()
        found["never_stopped"] = never.sum(("draw", "init"))
        # Such a run ends with training; leaving it out would make stopping look earlier.
        stop_epoch = history["stop_epoch"].where(~never, float(history["epoch"].max()))
        history = history.assign(stop_epoch=stop_epoch)
    for name in GEOMETRIC:
        if name in history:
            found[name] = geometric_mean(history, name, level)
    for name in ARITHMETIC:
        if name in history:
            found[f"{name}_mean"] = arithmetic_mean(history, name, level)
    if "inactive_share" in history:
        shares = histories.recorded(history, "inactive_share").mean("init", skipna=False)
        found["inactive_share"] = t_interval(shares, level).clip(0, 1)
    if "weight_histogram" in history:
        found["weight_histogram"] = history["weight_histogram"].mean(("draw", "init"), skipna=False)
    return xr.Dataset(found, attrs=histories.attributes(history) | {"level": level})


def geometric_mean(history: xr.Dataset, name: str, level: float) -> xr.DataArray:
    values = histories.recorded(history, name)
    parts = part_deviations(history, log=True) if name == "test_mse" else None
    logs = histories.log_per_draw(values, histories.floor(history, name))
    return xr.ufuncs.exp(t_interval(logs, level, parts)) * (values != 0).any(("draw", "init"))


def arithmetic_mean(history: xr.Dataset, name: str, level: float) -> xr.DataArray:
    per_draw = histories.recorded(history, name).mean("init", skipna=False)
    parts = part_deviations(history, log=False) if name == "test_mse" else None
    return positive_interval(per_draw, level, parts)


def table(result: xr.Dataset) -> pd.DataFrame:
    """One row per model and sample size, at the last epoch."""
    last = result.isel(epoch=-1, histogram_epoch=-1, missing_dims="ignore")
    last = last.drop_dims("weight", errors="ignore").drop_vars("histogram_epoch", errors="ignore")
    columns = {
        name: last[name] for name in (*histories.MODEL_COORDS, "epoch") if name in last.coords
    }
    for name, values in last.reset_coords(drop=True).data_vars.items():
        has_bounds = "statistic" in values.dims
        columns |= statistic_columns(str(name), values) if has_bounds else {str(name): values}
    flat = xr.Dataset({name: values.reset_coords(drop=True) for name, values in columns.items()})
    return flat.to_dataframe(["model", "n"]).reset_index()
