"""Means over draws, with pointwise intervals, of all that a history records."""

import pandas as pd
import xarray as xr

from redescent.analysis import histories, noise
from redescent.analysis.flat import flat_table
from redescent.analysis.overlap import part_deviations
from redescent.measures import MEASURES, TEST, TRAIN, Measure, main_errors
from redescent.stats.intervals import positive_interval, t_interval

GEOMETRIC = (*MEASURES, "first_moment_norm", "second_moment_norm", "stop_epoch", "best_epoch")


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
    for measure in dict.fromkeys((TRAIN, TEST, *main_errors(history.attrs))):
        if measure.variable in history:
            found[f"{measure.variable}_mean"] = arithmetic_mean(history, measure, level)
    if "inactive_share" in history:
        shares = histories.recorded(history, "inactive_share").mean("init", skipna=False)
        found["inactive_share"] = t_interval(shares, level).clip(0, 1)
    if "weight_histogram" in history:
        found["weight_histogram"] = history["weight_histogram"].mean(("draw", "init"), skipna=False)
    attributes = histories.attributes(history) | noise.scale(history).attributes
    return xr.Dataset(found, attrs=attributes | {"level": level})


def geometric_mean(history: xr.Dataset, name: str, level: float) -> xr.DataArray:
    values, is_error = histories.recorded(history, name), name in MEASURES
    parts = part_deviations(history, MEASURES[name], log=True) if is_error else None
    logs = histories.log_per_draw(values, histories.floor(history, name))
    interval = t_interval(logs, level, parts, gaps=is_error)
    return xr.ufuncs.exp(interval) * (values > 0).any(("draw", "init"))


def arithmetic_mean(history: xr.Dataset, measure: Measure, level: float) -> xr.DataArray:
    per_draw = histories.mean_per_draw(histories.recorded(history, measure.variable))
    parts = part_deviations(history, measure, log=False)
    return positive_interval(per_draw, level, parts, gaps=True)


def table(result: xr.Dataset) -> pd.DataFrame:
    """One row per model and sample size, at the last epoch."""
    last = result.isel(epoch=-1, histogram_epoch=-1, missing_dims="ignore")
    last = last.drop_dims("weight", errors="ignore").drop_vars("histogram_epoch", errors="ignore")
    labels = {
        name: last[name] for name in (*histories.MODEL_COORDS, "epoch") if name in last.coords
    }
    return flat_table(labels | dict(last.data_vars), ["model", "n"])
