"""Effective model complexity: the largest sample that training fits; see docs/emc.md."""

import numpy as np
import pandas as pd
import xarray as xr

from redescent.analysis import histories, noise
from redescent.analysis.emc.growth import growth
from redescent.analysis.flat import flat_table
from redescent.report.sentences.emc import CENSORED, ESTIMATED, NEVER, UNKNOWN
from redescent.stats.intervals import positive_interval, t_interval, with_bounds


def analyse(
    history: xr.Dataset, *, epsilon: float = 0.1, level: float = 0.95, thesis_level: float = 0.99
) -> xr.Dataset:
    """EMC per rule, model and epoch, the error surfaces behind it, and whether it grows.

    The default rule's threshold is `epsilon` times σ², or what `noise.scale` puts in its place.
    """
    if not epsilon > 0:
        raise ValueError(f"epsilon must be positive, not {epsilon}.")
    history = history.sortby(["n", "epoch"])
    errors = {"train_mse": histories.recorded(history, "train_mse")}
    scale = noise.scale(history)
    threshold = epsilon * scale.variance
    if "batch_loss" in history:
        errors["batch_loss"] = histories.recorded(history, "batch_loss")
    per_draw = {name: values.mean("init", skipna=False) for name, values in errors.items()}
    surfaces = {name: positive_interval(values, level) for name, values in per_draw.items()}

    rules = {"default": ("train_mse", threshold, default_rule(surfaces["train_mse"], threshold))}
    noise_sd = float(history.attrs.get("noise_sd", np.nan))
    if noise_sd > 0 and "batch_loss" in errors and errors["batch_loss"].notnull().any():
        rules["thesis"] = (
            "batch_loss",
            noise_sd,
            thesis_rule(errors["batch_loss"], noise_sd, thesis_level),
        )
    results = []
    for name, limit, found in rules.values():
        own_emc = largest_passing(per_draw[name] <= limit).where(_known(per_draw[name], limit))
        log_error = histories.log_per_draw(errors[name], histories.floor(history, name))
        trend = growth(own_emc, log_error, level)
        results.append(found.assign(trend).assign(threshold=limit, error=name))

    result = xr.concat(results, "rule", data_vars="all").assign_coords(rule=list(rules))
    result = result.assign(surfaces | histories.run_counts(history))
    options = {"epsilon": epsilon, "level": level, "thesis_level": thesis_level}
    result.attrs = histories.attributes(history) | scale.attributes | options
    return result.assign_coords(history["model"].coords).transpose("rule", "statistic", ...)


def largest_passing(passes: xr.DataArray) -> xr.DataArray:
    """The largest sample size that passes, or 0."""
    return (passes * passes["n"]).max("n").astype(float)


def default_rule(mean_error: xr.DataArray, threshold: float) -> xr.Dataset:
    """Definition 2.7.1: the largest n whose expected training error is at most `threshold`.

    Its interval inverts those of `mean_error`. EMC may lie between two sizes that were tried, so
    the upper end is the next size after the last that could pass.
    """
    mean, low, high = (mean_error.isel(statistic=i, drop=True) for i in range(3))
    sizes = mean["n"].astype(float)
    lower = largest_passing(high <= threshold)
    upper = sizes.where(sizes > largest_passing(low <= threshold), np.inf).min("n")
    has_interval = low.notnull().any("n")
    return _outcome(
        largest_passing(mean <= threshold).where(_known(mean, threshold)),
        lower.where(has_interval),
        upper.where(has_interval),
        float(sizes.max()),
    )


def thesis_rule(batch_loss: xr.DataArray, noise_sd: float, level: float) -> xr.Dataset:
    """Thesis §2.7.2: the largest n whose interval for all runs' mean loss starts under σ."""
    runs = batch_loss.stack(run=("draw", "init")).drop_vars(["run", "draw", "init"])
    mean, low, _ = t_interval(runs.rename(run="draw"), level).drop_vars("statistic")
    known = _known(mean, noise_sd) & (runs.sizes["run"] > 1)
    emc = largest_passing(low < noise_sd).where(known)
    return _outcome(emc, emc * np.nan, emc * np.nan, float(runs["n"].max()))


def _known(error: xr.DataArray, threshold: float) -> xr.DataArray:
    return error.notnull().any("n") & bool(np.isfinite(threshold))


def _outcome(
    emc: xr.DataArray, lower: xr.DataArray, upper: xr.DataArray, largest: float
) -> xr.Dataset:
    """Replace an EMC outside the sizes tried by a status."""
    cases = [emc.isnull(), emc == 0, emc == largest]
    status = emc.copy(data=np.select(cases, [UNKNOWN, NEVER, CENSORED], ESTIMATED))
    bounded = with_bounds(emc.where(status == ESTIMATED), lower, upper)
    return xr.Dataset({"emc": bounded.where(emc.notnull()), "status": status})


def table(result: xr.Dataset) -> pd.DataFrame:
    """One row per rule, model and epoch. The growth test repeats along epochs."""
    names = ["emc", "status", "error", "threshold", "diverged_runs"]
    names += ["growth", "growth_p", "growth_status", "error_ratio", "error_ratio_p"]
    return flat_table(
        result.assign(diverged_runs=result["diverged_runs"].sum("n"))[names],
        ["rule", "model", "epoch"],
    )
