"""Which model predicts best, in the target's own unit, and would a larger one or more rows help?

A candidate is a model at its last epoch, a network as early stopping leaves it, or a baseline.
"""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from redescent.analysis import histories
from redescent.analysis.cuts import UNSWEPT
from redescent.analysis.flat import flat_table
from redescent.analysis.overlap import part_deviations
from redescent.measures import WHEN_STOPPED, Measure, main_errors
from redescent.stats.intervals import STATISTICS, positive_interval, t_interval, with_bounds
from redescent.stats.simultaneous import MIN_DRAWS, compare

OF_THE_TABLE = "rows", "max_n", "target_names", "transform"


def analyse(
    history: xr.Dataset,
    baselines: xr.Dataset,
    prepared: xr.Dataset | None = None,
    *,
    level: float = 0.95,
) -> xr.Dataset:
    """`error` is the mean over draws of the RMSE or, for classes, of the error rate.

    `baselines` is the history of a constant model and then a linear one, on the same draws.
    """
    per_look = 1 - (1 - level) / histories.looks(history)
    found = _candidates(history, baselines)
    errors, parts = found["error"], found.get("parts")
    unseen = _unseen_rate(history, prepared, per_look)
    with np.errstate(all="ignore"):  # a run that diverged has an infinite error
        mean, lower, upper = positive_interval(errors, per_look, parts).drop_vars("statistic")
        result = xr.Dataset({"error": with_bounds(mean, lower, upper.clip(min=unseen))})
        if not history.attrs.get("classes"):
            result["r2"] = _r2(found, per_look)
        if history.sizes["n"] > 1:
            # Any candidate may turn out best, so they share the error rate.
            shared = 1 - (1 - per_look) / found.sizes["candidate"]
            step = found.isel(n=-1, drop=True) - found.isel(n=-2, drop=True)
            change = t_interval(step["error"], shared, step.get("parts"))
            result["more_rows"] = _at_least(change, unseen)
    result["difference"] = _at_least(_differences(found.isel(n=-1, drop=True), per_look), unseen)
    result.attrs = histories.attributes(history) | {"level": level}
    if prepared is not None:
        result.attrs |= {name: prepared.attrs[name] for name in OF_THE_TABLE}
    return result.transpose("statistic", ...)


def _candidates(history: xr.Dataset, baselines: xr.Dataset) -> xr.Dataset:
    """The baselines come first. A model that merely repeats one of them is left out."""
    test = main_errors(history.attrs)[1]
    groups = [_scored(baselines, test, "baseline"), _scored(history, test, "last epoch")]
    if WHEN_STOPPED[test].variable in history:
        groups.append(_scored(history, WHEN_STOPPED[test], "stopped early"))
    found = xr.concat(groups, "candidate", join="outer", fill_value={"parts": 0}).sortby("n")
    values = found["error"].transpose("candidate", ...).values
    fixed, is_alone = groups[0].sizes["candidate"], found["size_label"].values == ""
    repeats = np.array([(values[:fixed] == one).all((1, 2)).any() for one in values]) & is_alone
    repeats[:fixed] = False
    return found.isel(candidate=~repeats & ~np.isnan(values).all((1, 2)))


def _scored(history: xr.Dataset, measure: Measure, role: str) -> xr.Dataset:
    last = history.isel(epoch=[-1])
    errors = histories.recorded(last, measure.variable)
    errors = errors**0.5 if measure.squared else errors
    found = xr.Dataset({"error": errors.mean("init", skipna=False)})
    if (parts := part_deviations(last, measure, log=measure.squared)) is not None:
        # A root moves by half the share that its square does.
        found["parts"] = parts * errors.mean(("draw", "init")) / 2 if measure.squared else parts
    found = found.isel(epoch=0, missing_dims="ignore").reset_coords(drop=True)
    on_training_rows = last[main_errors(history.attrs)[0].variable].isel(epoch=0)
    is_swept, models = history["family"].values != UNSWEPT, history["model"].values
    coords = {
        "model": models,
        "role": np.full(len(models), role),
        "family": np.where(is_swept, history["family"].values, models),
        "size": history["size"].values.astype(float),
        "size_label": np.where(is_swept, history["size_label"].values, ""),
        "n_parameters": history["n_parameters"].values,
        "kind": history["kind"].values,
        "train_error": on_training_rows.sel(n=history["n"].max()).mean(("draw", "init")).values,
    }
    found = found.drop_vars("model").rename_dims(model="candidate")
    return found.assign_coords({name: ("candidate", values) for name, values in coords.items()})


def _unseen_rate(history: xr.Dataset, prepared: xr.Dataset | None, level: float) -> float:
    """The error rate that could go unseen in all test rows. No interval of a rate is tighter."""
    if not history.attrs.get("classes"):
        return 0
    rows = history.sizes["draw"] * history.attrs["test_rows"]
    if prepared is not None:
        rows = min(rows, prepared.attrs["rows"])
    return float(1 - ((1 - level) / 2) ** (1 / rows))


def _at_least(interval: xr.DataArray, margin: float) -> xr.DataArray:
    estimate, lower, upper = interval.drop_vars("statistic").transpose("statistic", ...)
    return with_bounds(estimate, lower.clip(max=estimate - margin), upper.clip(estimate + margin))


def _r2(found: xr.Dataset, level: float) -> xr.DataArray:
    """One minus the squared error, as a share of that of predicting the training rows' mean."""
    logs = xr.Dataset({"error": xr.ufuncs.log(found["error"])})
    if "parts" in found:
        logs["parts"] = found["parts"] / found["error"].mean("draw")
    logs = logs - logs.isel(candidate=0, drop=True)
    share = xr.ufuncs.exp(2 * t_interval(logs["error"], level, logs.get("parts")))
    return (1 - share).isel(statistic=[0, 2, 1]).assign_coords(statistic=list(STATISTICS))


def _differences(found: xr.Dataset, level: float) -> xr.DataArray:
    """A candidate's error less another's. The intervals hold for all pairs together."""
    errors = found["error"].transpose("draw", "candidate").values
    parts = found["parts"].transpose("part", "candidate").values if "parts" in found else None
    kept = np.flatnonzero(np.isfinite(errors).all(axis=0))
    change, margin = np.full((2, errors.shape[1], errors.shape[1]), np.nan)
    change[np.ix_(kept, kept)] = np.subtract.outer(*[errors[:, kept].mean(axis=0)] * 2)
    if len(errors) >= MIN_DRAWS and (parts is None or len(parts) >= MIN_DRAWS) and len(kept) > 1:
        pairs = compare(errors[:, kept], None if parts is None else parts[:, kept])
        margin[np.ix_(kept, kept)] = pairs.margin(level)
    dims = "statistic", "candidate", "other"
    values = [change, change - margin, change + margin]
    return xr.DataArray(values, {"statistic": list(STATISTICS)}, dims)


def table(result: xr.Dataset) -> pd.DataFrame:
    """One row per candidate and sample size."""
    error = "error_rate" if result.attrs.get("classes") else "rmse"
    columns: dict[str, Any] = {name: result[name] for name in ("model", "role")}
    columns |= {error: result["error"]} | ({"r2": result["r2"]} if "r2" in result else {})
    return flat_table(columns, ["candidate", "n"]).drop(columns="candidate")
