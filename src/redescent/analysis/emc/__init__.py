"""Effective model complexity: the largest sample that training fits; see docs/emc.md."""

import numpy as np
import pandas as pd
import xarray as xr

from redescent.analysis import histories, noise
from redescent.analysis.emc.dead import dead_runs
from redescent.analysis.emc.estimate import estimate
from redescent.analysis.emc.growth import growth
from redescent.analysis.emc.thesis_rule import by_ensemble, largest_passing, thesis_rule
from redescent.analysis.flat import flat_table
from redescent.analysis.overlap import part_deviations
from redescent.measures import BATCH, TRAIN, main_errors
from redescent.report.sentences.emc import CENSORED, ESTIMATED, NEVER, UNKNOWN
from redescent.stats.intervals import positive_interval, with_bounds

EPSILONS = np.logspace(-3, 2, 101)
"""The shares of σ² at which the last epoch's EMC is estimated too."""
TIMES_SIGMA = np.array([1, 1.5, 2])
"""Multiples of the thesis's threshold, at which we estimate EMC from the thesis's measure."""


def analyse(
    history: xr.Dataset, *, epsilon: float = 0.1, level: float = 0.95, thesis_level: float = 0.99
) -> xr.Dataset:
    """EMC per rule, model and epoch, the error surfaces behind it, and whether it grows.

    The default rule's threshold is `epsilon` times σ², or what `noise.scale` puts in its place.
    For classes it is the training error rate `epsilon` itself, as in Nakkiran et al.
    """
    if not epsilon > 0:
        raise ValueError(f"epsilon must be positive, not {epsilon}.")
    # Every operation would compare the models' other coordinates, at most of its cost.
    models, history = history["model"], history.reset_coords(drop=True).sortby(["n", "epoch"])
    train, _ = main_errors(history.attrs)
    is_squared = train == TRAIN
    measures = [train.variable]
    if is_squared and BATCH.variable in history:
        measures.append(BATCH.variable)
    errors = xr.Dataset({name: histories.recorded(history, name) for name in measures})
    per_draw = errors.mean("init")
    parts = part_deviations(history, train, log=False)
    last_parts = None if parts is None else parts.isel(epoch=-1, drop=True)
    scale, last = noise.scale(history), per_draw.isel(epoch=-1, drop=True).to_dataarray("measure")
    thresholds = xr.DataArray(EPSILONS * scale.variance, {"epsilon": EPSILONS})
    variance = history.attrs.get("target_variance", np.nan) if is_squared else np.nan
    found = {
        **{name: positive_interval(per_draw[name], level, parts, gaps=True) for name in measures},
        **histories.run_counts(history),
        **dead_runs(errors.to_dataarray("measure"), variance),
        "emc_by_epsilon": estimate(last, thresholds, level, last_parts),
    }

    threshold = epsilon * scale.variance
    default = estimate(per_draw[train.variable], xr.DataArray(threshold), level, parts)
    rules = {"default": _rule(history, default, train.variable, threshold, level)}
    noise_sd = float(history.attrs.get("noise_sd", np.nan))
    if noise_sd > 0 and "batch_loss" in errors and errors["batch_loss"].notnull().any():
        passed = thesis_rule(errors["batch_loss"], noise_sd, thesis_level)
        unbounded = with_bounds(passed, passed * np.nan, passed * np.nan)
        rules["thesis"] = _rule(history, unbounded, "batch_loss", noise_sd, level)
        found["thesis_emc"] = by_ensemble(errors["batch_loss"], noise_sd, thesis_level)
        thresholds = xr.DataArray(TIMES_SIGMA * noise_sd, {"times_sigma": TIMES_SIGMA})
        found["batch_loss_emc"] = estimate(per_draw["batch_loss"], thresholds, level)

    result = xr.concat(rules.values(), "rule", data_vars="all").assign_coords(rule=list(rules))
    result = result.assign(found).assign_coords(models.coords)
    options = {"epsilon": epsilon, "level": level, "thesis_level": thesis_level}
    result.attrs = histories.attributes(history) | scale.attributes | options
    result.attrs["study_settings"] = history.attrs.get("study_settings", "{}")
    return result.transpose("rule", "statistic", ...)


def _rule(
    history: xr.Dataset, emc: xr.DataArray, measure: str, threshold: float, level: float
) -> xr.Dataset:
    """One rule's variables. An EMC outside the sizes tried is replaced by a status."""
    middle, lower, upper = emc.drop_vars("statistic")
    cases = [middle.isnull(), middle == 0, middle == history["n"].max()]
    status = middle.copy(data=np.select(cases, [UNKNOWN, NEVER, CENSORED], ESTIMATED))
    errors = histories.recorded(history, measure)
    own_emc = largest_passing(errors.mean("init", skipna=False) <= threshold)
    is_known = errors.notnull().all("init").any("n") & bool(np.isfinite(threshold))
    log_error = histories.log_per_draw(errors, histories.floor(history, measure))
    return xr.Dataset(
        {
            "emc": with_bounds(middle.where(status == ESTIMATED), lower, upper),
            "status": status,
            **growth(own_emc.where(is_known), log_error, level),
            "threshold": threshold,
            "error": measure,
        }
    )


def table(result: xr.Dataset) -> pd.DataFrame:
    """One row per rule, model and epoch. All that follows `threshold` repeats along epochs."""
    source = result.attrs.get("error_scale_source", "")
    columns = {name: result[name] for name in ("emc", "status", "error", "threshold")}
    columns["diverged_runs"] = result["diverged_runs"].sum("n")
    for name in "growth", "growth_p", "growth_status", "error_ratio", "error_ratio_p":
        columns[name] = result[name]
    if "dead_runs" in result:  # results of format 1 lack these
        columns["dead_runs"] = result["dead_runs"].sum("n", skipna=False)
        columns["dead_ratio"] = result["dead_ratio"]
        columns["scale"] = xr.where(result["rule"] == "default", source, "σ")
    return flat_table(columns, ["rule", "model", "epoch"])
