"""Merker and Schuldt's equation (1): test error = bias² + variance + noise."""

import math

import numpy as np
import xarray as xr

from redescent.analysis import histories
from redescent.analysis.decomposition import estimates, shared_rows
from redescent.analysis.overlap import part_deviations
from redescent.data.sample import TEST_PARTS
from redescent.measures import TEST
from redescent.report.sentences import decomposition as say
from redescent.stats import jackknife

POSITIVE = "variance", "variance_training", "total", "test_mse"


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
    outputs, knows_f = estimates.outputs_are(history, predictions), "common_f" in predictions
    lowest = histories.floor(history, TEST.variable)
    points = slice(None) if prepared is None else shared_rows.clustered_points(prepared)

    def of_cell(n: int, cell: xr.Dataset) -> xr.Dataset:
        cell = cell.isel(point=points)
        fits, f = cell["common_prediction"], cell.get("common_f", cell["common_y"])
        found = equation_one(fits, f)
        random = ~cell["model"].isin(deterministic or [])
        found["variance_training"] = found["variance_training"].where(random, 0 * found["variance"])
        found["variance_data"] = found["variance"] - found["variance_training"]
        found["noise"] = xr.full_like(found["bias2"], noise)
        if knows_f and outputs == "classes":  # a label that is 1 with probability f
            found["noise"] = estimates.mean(f * (1 - f)).broadcast_like(found["bias2"])
        if knows_f:
            found["bias2_and_noise"] = found["bias2"] + found["noise"]
        else:  # against noisy targets, what passes for bias² has the noise in it
            found["bias2_and_noise"], found["bias2"] = found["bias2"], found["bias2"] - noise
        found["total"] = found["bias2_and_noise"] + found["variance"]
        test = cell[TEST.variable].astype(float)
        return by_draw_and_part(
            found,
            test_mse=test.mean("init", skipna=False),
            geometric_test_mse=histories.log_per_draw(test, lowest),
            geometric_variance=log_variance(fits, lowest),
        )

    values = estimates.each_cell(history, predictions, of_cell)
    _add_test_parts(values, history)
    if prepared is not None:
        share = shared_rows.shared_share(prepared, values["n"])
        values = shared_rows.as_if_independent(values, share, shared_rows.label_noise(history))
        values["shared_share"] = share
    result = estimates.study_result(values, history, POSITIVE, level)
    sentence = say.bias_variance(
        result,
        estimates.largest(result),
        knows_f=knows_f,
        outputs=outputs,
        overlap=TEST.by_part[0] in history,
        unsplit=history.sizes["init"] == 1 and len(deterministic or ()) < history.sizes["model"],
    )
    return result.assign(sentence=sentence)


def equation_one(fits: xr.DataArray, f: xr.DataArray) -> dict[str, xr.DataArray]:
    """Pseudo-values at each point, from fits along `draw` and `init`.

    Two draws' errors are independent, so their product is unbiased for bias² at any number of
    draws. The squared error of their mean is not.
    """
    errors, draws, inits = fits - f, fits.sizes["draw"], fits.sizes["init"]
    own = errors.mean("init", skipna=False)
    others = (own.sum("draw", skipna=False) - own) / (draws - 1)
    bias2 = jackknife.of_pair_means(estimates.mean(own * others))
    within = estimates.mean((errors - own) ** 2).sum("init", skipna=False)
    return {
        "bias2": bias2,
        "variance": estimates.mean(errors**2, "init") - bias2,
        "variance_training": within / (inits - 1 or np.nan),
    }


def log_variance(fits: xr.DataArray, lowest: float) -> xr.DataArray:
    """Pseudo-values of the mean, over pairs of draws, of the log of the pair's variance.

    Near a peak the variance may have no mean, and this still has one.
    """
    fits = (fits - fits.median(("draw", "init"), skipna=False)).drop_vars("draw", errors="ignore")
    own, squares = fits.mean("init", skipna=False), estimates.mean(fits**2, "init", "point")
    along = estimates.with_outputs(fits, "point")
    count = math.prod(fits.sizes[dim] for dim in along)

    def pairs(draws: slice) -> xr.DataArray:
        fit, square = own.isel(draw=draws), squares.isel(draw=draws)
        products = xr.dot(fit, fit.rename(draw="other"), dim=along) / count
        return estimates.logarithm((square + square.rename(draw="other")) / 2 - products, lowest)

    return jackknife.of_pairs(pairs, fits.sizes["draw"])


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


def _add_test_parts(values: xr.Dataset, history: xr.Dataset) -> None:
    """A table's test sets overlap, as the common points do."""
    for term, log in ("test_mse", False), ("geometric_test_mse", True):
        if (parts := part_deviations(history.sel(epoch=values["epoch"]), log=log)) is not None:
            padded = parts.reindex(part=range(TEST_PARTS), fill_value=0).drop_vars("part")
            values["by_part"].loc[{"term": term}] = padded


table = estimates.table
