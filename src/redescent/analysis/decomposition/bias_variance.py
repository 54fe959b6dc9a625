"""Merker and Schuldt's equation (1): test error = bias² + variance + noise."""

from collections.abc import Collection

import numpy as np
import pandas as pd
import xarray as xr

from redescent.analysis import histories
from redescent.analysis.decomposition import estimates, shared_rows
from redescent.analysis.overlap import part_deviations
from redescent.data.sample import TEST_PARTS

POSITIVE = "variance", "variance_training", "total", "test_mse"
NAMES = {"bias2": "bias²", "variance": "variance", "noise": "noise", "total": "in all"}


def analyse(
    history: xr.Dataset,
    predictions: xr.Dataset,
    prepared: xr.Dataset | None = None,
    *,
    deterministic: list[str] | None = None,
    level: float = 0.95,
) -> xr.Dataset:
    """The terms at the common inputs, for each model, n and snapshot epoch.

    The `deterministic` models have no training randomness, which one init alone could not show.
    `prepared` is the table that the draws came from, if they did.
    """
    noise = float(history.attrs["noise_sd"]) ** 2
    lowest = histories.floor(history, "test_mse")
    points = slice(None) if prepared is None else shared_rows.clustered_points(prepared)

    def of_cell(n: int, cell: xr.Dataset) -> xr.Dataset:
        cell = cell.isel(point=points)
        fits = cell["common_prediction"]
        found = equation_one(fits, cell.get("common_f", cell["common_y"]))
        random = ~cell["model"].isin(deterministic or [])
        found["variance_training"] = found["variance_training"].where(random, 0 * found["variance"])
        found["variance_data"] = found["variance"] - found["variance_training"]
        found["noise"] = xr.full_like(found["bias2"], noise)
        # Against noisy targets, what passes for bias² has the noise in it.
        if "common_f" not in cell:
            found["bias2_and_noise"], found["bias2"] = found["bias2"], found["bias2"] - noise
        else:
            found["bias2_and_noise"] = found["bias2"] + noise
        found["total"] = found["bias2_and_noise"] + found["variance"]
        test = cell["test_mse"].astype(float)
        return by_draw_and_part(
            found,
            test_mse=test.mean("init", skipna=False),
            geometric_test_mse=histories.log_per_draw(test, lowest),
            geometric_variance=log_variance(fits, lowest),
        )

    values = estimates.each_cell(history, predictions, of_cell)
    _allow_for_overlap(values, history)
    if prepared is not None:
        share = shared_rows.shared_share(prepared, values["n"])
        values = shared_rows.as_if_independent(values, share, shared_rows.label_variance(history))
        values["shared_share"] = share
    result = estimates.study_result(values, history, POSITIVE, level)
    names = NAMES if noise >= 0 else {"bias2_and_noise": "bias² plus noise"} | NAMES
    caveats = _caveats(history, "common_f" in predictions, deterministic or ())
    if "part_mse" in history:
        caveats += _overlap_caveats(result)
    return result.assign(sentence=estimates.describe(result, names, caveats))


def equation_one(fits: xr.DataArray, f: xr.DataArray) -> dict[str, xr.DataArray]:
    """Pseudo-values at each point, from fits along `draw` and `init`.

    Two draws' errors are independent, so their product is unbiased for bias² at any number of
    draws. The squared error of their mean is not.
    """
    errors, draws, inits = fits - f, fits.sizes["draw"], fits.sizes["init"]
    own = errors.mean("init", skipna=False)
    others = (own.sum("draw", skipna=False) - own) / (draws - 1)
    bias2 = estimates.pseudovalues(own * others)
    within = ((errors - own) ** 2).sum("init", skipna=False)
    return {
        "bias2": bias2,
        "variance": (errors**2).mean("init", skipna=False) - bias2,
        "variance_training": within / (inits - 1 or np.nan),
    }


def log_variance(fits: xr.DataArray, lowest: float) -> xr.DataArray:
    """Pseudo-values of the mean, over pairs of draws, of the log of the pair's variance.

    Near a peak the variance may have no mean, and this still has one.
    """
    fits = (fits - fits.median(("draw", "init"), skipna=False)).drop_vars("draw", errors="ignore")
    own, squares = fits.mean("init", skipna=False), (fits**2).mean(("init", "point"), skipna=False)

    def pairs(draws: np.ndarray) -> xr.DataArray:
        fit, square = own.isel(draw=draws), squares.isel(draw=draws)
        products = xr.dot(fit, fit.rename(draw="other"), dim="point") / fits.sizes["point"]
        return estimates.logarithm((square + square.rename(draw="other")) / 2 - products, lowest)

    return estimates.over_pairs(pairs, fits.sizes["draw"])


def by_draw_and_part(at_points: dict[str, xr.DataArray], **whole: xr.DataArray) -> xr.Dataset:
    """Average over the points, and keep how far each part of them moves that average.

    All draws share the points, so more draws cannot remove that uncertainty.
    """
    values = estimates.stacked(at_points)
    by_point = values.mean("draw", skipna=False)
    points = values.sizes["point"]
    parts = min(points, TEST_PARTS)
    member = np.arange(points) * parts // points == np.arange(TEST_PARTS)[:, None]
    weights = xr.DataArray(member * np.sqrt(parts / max(parts - 1, 1)), dims=("part", "point"))
    centred = (by_point - by_point.mean("point", skipna=False)) / points
    by_draw = [values.mean("point", skipna=False), *([estimates.stacked(whole)] if whole else [])]
    found = xr.Dataset({"by_draw": xr.concat(by_draw, "term")})
    deviations = xr.dot(centred, weights, dim="point").reindex(term=found["term"], fill_value=0)
    return found.assign(by_part=deviations)


def _allow_for_overlap(values: xr.Dataset, history: xr.Dataset) -> None:
    """A table's test sets overlap, as the common points do."""
    for term, log in ("test_mse", False), ("geometric_test_mse", True):
        if (parts := part_deviations(history.sel(epoch=values["epoch"]), log=log)) is not None:
            padded = parts.reindex(part=range(TEST_PARTS), fill_value=0).drop_vars("part")
            values["by_part"].loc[{"term": term}] = padded


def _caveats(history: xr.Dataset, knows_f: bool, deterministic: Collection[str]) -> list[str]:
    caveats = []
    if np.isnan(history.attrs["noise_sd"]):
        caveats.append("The true function and σ are unknown, so bias² and noise are one term.")
    elif not knows_f:
        caveats.append("The true function is unknown, so bias² rests on the given σ.")
    if history.sizes["init"] == 1 and len(deterministic) < history.sizes["model"]:
        caveats.append("Splitting the variance of a model that trains at random needs `inits: 2`.")
    return caveats


def _overlap_caveats(result: xr.Dataset) -> list[str]:
    if "shared_share" not in result:
        return ["Draws from one table overlap, which moves some variance into bias²."]
    if (most := result["shared_share"].max().item()) < 1:
        return [f"Draws share up to {most:.0%} of their rows, which is allowed for."]
    return [
        f"At n = {result['n'].max().item()} every draw trains on the same rows, so variance and"
        " bias² cannot be told apart there."
    ]


def table(result: xr.Dataset) -> pd.DataFrame:
    """One row per model, n and snapshot epoch."""
    return estimates.frame(result)
