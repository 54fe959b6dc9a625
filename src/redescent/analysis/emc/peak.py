"""Nakkiran et al.'s hypothesis: test error peaks where the EMC is about n."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from redescent import seeds
from redescent.analysis import descent, histories, noise
from redescent.analysis.flat import flat_table
from redescent.measures import main_errors
from redescent.stats.interpolation import along, crossing, vertex
from redescent.stats.intervals import STATISTICS

RESAMPLES = 1000
NEAR = 2.0
"""The peak is "about" the EMC when their ratio is within this factor of 1."""
EPSILONS = 0.01, 0.1, 0.5
"""The ratio is also given at these thresholds, on which it depends."""


def analyse(history: xr.Dataset, *, epsilon: float = 0.1, level: float = 0.95) -> xr.Dataset:
    """For each curve along model size or n: the n and the EMC of the procedure at its peak.

    Peaks and EMC are interpolated between the sizes tried, at the last epoch. Intervals are from
    resampling draws. A curve without a significant peak has none to place.
    """
    last = history.isel(epoch=[-1])
    draws = last.sizes["draw"]
    resampled = seeds.stream(0, "bootstrap").integers(draws, size=(RESAMPLES, draws))
    counts = [np.bincount(chosen, minlength=draws) for chosen in (np.arange(draws), *resampled)]

    def means(per_draw: xr.DataArray) -> xr.DataArray:
        """The first is over all draws, and the others over a resample each."""
        weights = xr.DataArray(np.array(counts) / draws, dims=("resample", "draw"))
        return xr.dot(weights, per_draw.isel(epoch=0).clip(max=1e300), dim="draw")

    on_train, on_test = (measure.variable for measure in main_errors(history.attrs))
    lowest = histories.floor(last, on_test)
    test = means(histories.log_per_draw(last[on_test], lowest))
    train = np.log(means(last[on_train].mean("init", skipna=False)).clip(min=lowest))
    scale = noise.scale(history)
    log_emc = {
        share: along("n", crossing, np.log(last["n"]), train, np.log(share * scale.variance))
        for share in {epsilon, *EPSILONS}
    }
    verdicts = descent.table(descent.analyse(last, level=level)).to_dict("records")
    rows = {
        share: [_compare(verdict, test, found, level) for verdict in verdicts]
        for share, found in log_emc.items()
    }
    variables = {
        name: (("curve", "statistic")[: 1 + np.ndim(first)], [row[name] for row in rows[epsilon]])
        for name, first in rows[epsilon][0].items()
    }
    ratios = [[row["ratio"] for row in rows[share]] for share in EPSILONS]
    variables["ratio_by_epsilon"] = ("epsilon", "curve", "statistic"), ratios
    options = {"epsilon": epsilon, "level": level, "near": NEAR} | scale.attributes
    coords = {"statistic": list(STATISTICS), "epsilon": list(EPSILONS)}
    return xr.Dataset(variables, coords, histories.attributes(history) | options)


def _compare(
    verdict: dict[Any, Any], test: xr.DataArray, log_emc: xr.DataArray, level: float
) -> dict[str, Any]:
    if verdict["axis"] == "n":
        curve = test.sel(model=verdict["model"])
        peak = n = along("n", highest_peak, np.log(curve["n"]), curve).values
        emc, name = log_emc.sel(model=verdict["model"]).values, verdict["model"]
    else:
        family = test["model"][test["family"] == verdict["family"]].sortby("size").values
        curve = test.sel(model=family, n=verdict["n"])
        # A size of zero, such as no penalty, stands a little before the others.
        least = curve["size"].where(curve["size"] > 0).min().item()
        sizes, n = np.log(curve["size"].values.clip(min=least / 2)), np.log(verdict["n"])
        peak = along("model", highest_peak, sizes, curve).values
        by_size = log_emc.sel(model=family).transpose("resample", "model").values
        emc = np.array([np.interp(at, sizes, row) for at, row in zip(peak, by_size, strict=True)])
        name = f"{verdict['family']}, n = {verdict['n']:,}"
    unknown = peak * (np.nan if np.isnan(verdict["peak"]) else 0)
    logs = {"peak": peak, "n": n, "emc": emc, "ratio": emc - n}
    found = {key: _with_interval(np.exp(log + unknown), level) for key, log in logs.items()}
    labels = {"name": name, "axis": verdict["axis"], "shape": verdict["shape"]}
    return labels | found | {"hypothesis": _judge(*found["ratio"])}


def highest_peak(x: np.ndarray, y: np.ndarray) -> float:
    """The point that stands highest over the lowest ground on both sides; NaN if none does."""
    ground = np.maximum(np.minimum.accumulate(y), np.minimum.accumulate(y[::-1])[::-1])
    prominence = np.where(y > ground, y, 0) - np.where(y > ground, ground, 0)
    return vertex(x, y, int(prominence.argmax())) if prominence.max() > 0 else np.nan


def _with_interval(values: np.ndarray, level: float) -> list[float]:
    """The first is the estimate. A resample without a value counts against both ends."""
    if np.isnan(values[0]):
        return [np.nan] * 3
    tail, resampled = (1 - level) / 2, values[1:]
    lower = np.quantile(np.nan_to_num(resampled, nan=0), tail, method="lower")
    upper = np.quantile(np.nan_to_num(resampled, nan=np.inf), 1 - tail, method="higher")
    return [values[0], lower, upper]


def _judge(ratio: float, lower: float, upper: float) -> str:
    if np.isnan(ratio):
        return "untestable"
    if lower >= 1 / NEAR and upper <= NEAR:
        return "supported"
    return "contradicted" if upper < 1 / NEAR or lower > NEAR else "inconclusive"


def table(result: xr.Dataset) -> pd.DataFrame:
    """`peak` is a model size or an n, and `ratio` is EMC / n."""
    names = ["name", "axis", "shape", "hypothesis", "peak", "n", "emc", "ratio"]
    columns = {name: result[name] for name in names}
    for share in result["epsilon"].values if "epsilon" in result.dims else ():  # not in format 1
        columns[f"ratio_at_{share:g}"] = result["ratio_by_epsilon"].sel(epsilon=share)
    return flat_table(columns, ["curve"]).drop(columns="curve")
