"""Merker and Schuldt's equations (4) and (5), at the training inputs:

training error + 2 · complexity = variance + bias² + noise,  complexity = σ² · df / n.
"""

import numpy as np
import xarray as xr

from redescent.analysis import histories
from redescent.analysis.decomposition import estimates
from redescent.report.sentences import decomposition as say
from redescent.stats import jackknife

POSITIVE = "train_mse", "variance", "noise", "effective_parameters"
SENSITIVITIES = "degrees_of_freedom", "effective_parameters"
FEWEST_PARAMETERS = 1e-6  # a fit that ignores its targets needs a logarithm too


def analyse(
    history: xr.Dataset,
    predictions: xr.Dataset,
    shared: xr.Dataset | None = None,
    perturbed: xr.Dataset | None = None,
    *,
    level: float = 0.95,
) -> xr.Dataset:
    """The terms for each model, n and snapshot epoch.

    `shared` holds refits on sets of which every two share one row. `perturbed` holds refits on
    perturbed targets, for those models that need them.
    """
    noise = float(history.attrs["noise_sd"]) ** 2

    def of_cell(n: int, cell: xr.Dataset) -> xr.Dataset:
        models = cell["model"].values
        found = equation_four(
            cell, None if shared is None else estimates.read_cells(shared, models, n)
        )
        found |= exact_sensitivities(cell)
        if perturbed is not None:
            smoothed = sensitivities(cell, estimates.read_cells(perturbed, models, n))
            found |= {name: found[name].fillna(smoothed[name]) for name in SENSITIVITIES}
        found["complexity_by_df"] = noise * found["degrees_of_freedom"] / n
        found["route_gap"] = found["complexity"] - found["complexity_by_df"]
        if "train_f" not in cell:
            found["complexity"] = found["complexity_by_df"]
            found["noise"] = xr.full_like(found["noise"], noise)
        found["total"] = found["train_mse"] + 2 * found["complexity"]
        found["geometric_effective_parameters"] = estimates.logarithm(
            found["effective_parameters"], FEWEST_PARAMETERS
        )
        return xr.Dataset({"by_draw": estimates.stacked(found)})

    values = estimates.each_cell(history, predictions, of_cell)
    result = estimates.study_result(values, history, POSITIVE, level)
    _, lower, upper = result["route_gap"].isel(epoch=-1).transpose("statistic", ...).values
    rounding = histories.floor(result, "train_mse")
    refits = {"shared-row": shared, "perturbed": perturbed}
    sentence = say.complexity(
        result,
        estimates.largest(result),
        knows_f="train_f" in predictions,
        outputs=estimates.outputs_are(history, predictions),
        agreed=((lower <= rounding) & (upper >= -rounding))[np.isfinite(lower)],
        widest_gap=np.nanmax(np.abs([lower, upper]), initial=0),
        lost_refits={name: _diverged(runs) for name, runs in refits.items() if runs is not None},
    )
    return result.assign(sentence=sentence)


def equation_four(cell: xr.Dataset, shared: xr.Dataset | None) -> dict[str, xr.DataArray]:
    """Each draw's values. Only the variance needs two fits at one training row."""
    fit, y = cell["train_prediction"], cell["train_y"]
    f = cell["train_f"] if "train_f" in cell else y * np.nan

    def mean(values: xr.DataArray) -> xr.DataArray:
        return estimates.mean(values, "init", "row")

    distance = mean((fit - f) ** 2)
    variance = distance * np.nan if shared is None else shared_variance(shared["train_prediction"])
    return {
        "train_mse": mean((fit - y) ** 2),
        "complexity": mean((fit - f) * (y - f)),
        "variance": variance,
        "bias2": distance - variance,
        "noise": mean((y - f) ** 2),
    }


def shared_variance(fits: xr.DataArray) -> xr.DataArray:
    """Pseudo-values of E(A − B)²/2, where A and B are two fits at the row that they share."""
    fits = fits.drop_vars(("draw", "row"), errors="ignore")

    def pairs(draws: slice) -> xr.DataArray:
        own, other = np.mgrid[draws, draws]
        rows = xr.DataArray(np.maximum(other - (other > own), 0), dims=("draw", "other"))
        rows = rows.clip(max=fits.sizes["row"] - 1)  # only the unused diagonal can pass the end
        a = fits.isel(draw=draws).isel(row=rows)
        b = a.rename(draw="other", other="draw")
        return estimates.mean((a - b) ** 2 / 2, "init")

    return jackknife.of_pairs(pairs, fits.sizes["draw"])


def exact_sensitivities(cell: xr.Dataset) -> dict[str, xr.DataArray]:
    """As the fit recorded them, at the snapshots where it is the final fit; else NaN."""
    fit = cell["train_prediction"]
    final = (fit == fit.isel(epoch=-1, drop=True)).all(estimates.with_outputs(fit, "row"))
    return {
        name: xr.where(final, cell.get(name, np.nan), np.nan).mean("init", skipna=False)
        for name in SENSITIVITIES
    }


def sensitivities(cell: xr.Dataset, perturbed: xr.Dataset) -> dict[str, xr.DataArray]:
    """From how a fit moves when its targets do. Unbiased for a linear smoother, else smoothed.

    Dividing by the perturbation's own size, and not its expected one, is exact for an interpolator.
    """
    moved = perturbed - cell[list(perturbed.data_vars)].sel(init=perturbed["init"])
    step = moved["train_y"]
    responses = {
        "degrees_of_freedom": estimates.mean(moved["train_prediction"] * step, "row"),
        "effective_parameters": estimates.mean(moved["common_prediction"] ** 2, "point"),
    }
    scale = cell.sizes["row"] / estimates.mean(step**2, "row")
    return {name: (scale * value).mean("init", skipna=False) for name, value in responses.items()}


def _diverged(refits: xr.Dataset) -> int:
    last = estimates.mean(refits["train_prediction"].isel(snapshot=-1, row=0))
    return int((~xr.ufuncs.isfinite(last)).sum())


table = estimates.table
