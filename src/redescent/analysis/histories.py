"""What every analysis reads from a history in the same way."""

import json
from typing import Any

import numpy as np
import xarray as xr

from redescent.measures import (
    MEASURES,
    STOPPED_ERROR_RATE,
    TEST,
    TEST_ERROR_RATE,
    TRAIN,
    main_errors,
)

MODEL_COORDS = ("n_parameters", "family", "size")
CARRIED = "looks", "unit", "time", "classes"


def attributes(history: xr.Dataset) -> dict[str, Any]:
    """The attributes that every result carries over from its history."""
    return {
        "study": str(history.attrs.get("study", "")),
        "noise_sd": float(history.attrs.get("noise_sd", np.nan)),
        "target_variance": float(history.attrs.get("target_variance", np.nan)),
        "draws": history.sizes["draw"],
    } | {name: history.attrs[name] for name in CARRIED if name in history.attrs}


def looks(history: xr.Dataset) -> int:
    """How many times the study planned to look at its draws, and perhaps stop."""
    return int(np.size(history.attrs.get("looks", 1)))


def seeds_as_draws(history: xr.Dataset) -> xr.Dataset:
    """With a single data set, its seeds are the only units that there are."""
    if history.sizes["draw"] > 1 or history.sizes["init"] == 1:
        return history
    swapped = history.drop_vars(["draw", "init"]).rename_dims(draw="one").rename_dims(init="draw")
    swapped = swapped.rename_dims(one="init").assign_attrs(unit="seeds")
    return swapped.assign_coords(draw=np.arange(history.sizes["init"]), init=[0])


def ended(history: xr.Dataset) -> xr.Dataset:
    """The history with each run's last measured errors in its last epoch; itself, if they are."""
    filled, final = {}, history["epoch"].values.max()
    for name in {measure.variable for measure in main_errors(history.attrs)}.intersection(history):
        errors = history[name]
        if "epoch" in errors.dims and errors.sel(epoch=final).isnull().any():
            last = errors["epoch"].where(errors.notnull(), -1).argmax("epoch")
            at_end = errors.isel(epoch=last).drop_vars("epoch")
            filled[name] = errors.where(errors["epoch"] < final, at_end)
    return history.assign(filled) if filled else history


def settings(result: xr.Dataset) -> dict[str, Any]:
    """The study's `Grid`, as plain values. Curves trained elsewhere have none."""
    return json.loads(result.attrs.get("study_settings", "{}"))


def floor(history: xr.Dataset, variable: str) -> float:
    """The value below which `variable` is as good as zero, so that it has a logarithm."""
    if (measure := MEASURES.get(variable)) is None:
        return 1e-30
    if measure in (TEST_ERROR_RATE, STOPPED_ERROR_RATE) and "test_rows" in history.attrs:
        return 0.5 / float(history.attrs["test_rows"])  # no mistake counts as half of one
    variance = float(history.attrs.get("target_variance", np.nan))
    return measure.floor * (variance if measure.squared and variance > 0 else 1.0)


def recorded(history: xr.Dataset, variable: str) -> xr.DataArray:
    """`variable` in double precision, or NaN throughout if the history lacks it."""
    if variable in history:
        return history[variable].astype(float)
    dims = ("model", "n", "draw", "init", "epoch")
    missing = np.broadcast_to(np.nan, [history.sizes[dim] for dim in dims])
    return xr.DataArray(missing, dims=dims, coords={dim: history[dim] for dim in dims})


def log_per_draw(values: xr.DataArray, lowest: float) -> xr.DataArray:
    """Each draw's mean logarithm over its initialisations."""
    return mean_per_draw(xr.ufuncs.log(values.clip(min=lowest)))


def mean_per_draw(values: xr.DataArray) -> xr.DataArray:
    """An error is infinite where a run diverged, so its NaN only means that it was not measured."""
    return values.mean("init", skipna=values.name in MEASURES)


def diverged(history: xr.Dataset) -> xr.DataArray:
    """Whether each run diverged. Curves trained elsewhere may show it only in their errors."""
    flagged = history["diverged"].astype(bool) if "diverged" in history else False
    train, test = (xr.ufuncs.isinf(recorded(history, m.variable)) for m in (TRAIN, TEST))
    return (train | test).any("epoch") | flagged


def run_counts(history: xr.Dataset) -> dict[str, xr.DataArray]:
    """How many runs each model has at each sample size, and how many of them diverged."""
    lost = diverged(history).sum(("draw", "init"))
    runs = xr.full_like(lost, history.sizes["draw"] * history.sizes["init"])
    return {"runs": runs, "diverged_runs": lost}
