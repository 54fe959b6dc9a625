"""Nakkiran et al.'s hypothesis: along n, test error peaks where n is about the EMC."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from redescent import seeds
from redescent.analysis import descent, reading
from redescent.analysis.extremes import vertex
from redescent.analysis.intervals import STATISTICS, statistic_columns

RESAMPLES = 1000
NEAR = 2.0
"""The peak is "about" the EMC when their ratio is within this factor of 1."""


def analyse(history: xr.Dataset, *, epsilon: float = 0.1, level: float = 0.95) -> xr.Dataset:
    """Per model, at the last epoch and at a third and a tenth of it.

    Both places are interpolated between the sizes tried. Intervals are from resampling draws.
    """
    last = history["epoch"].max().item()
    epochs = np.unique(history["epoch"].sel(epoch=[last / 10, last / 3, last], method="nearest"))
    threshold = epsilon * reading.error_scale(history)
    cells = [
        [_compare(history.sel(model=[model], epoch=[epoch]), threshold, level) for epoch in epochs]
        for model in history["model"].values
    ]
    variables = {
        name: (
            ("model", "epoch", "statistic")[: 2 + np.ndim(first)],
            [[c[name] for c in row] for row in cells],
        )
        for name, first in cells[0][0].items()
    }
    coords = {"model": history["model"], "epoch": epochs, "statistic": list(STATISTICS)}
    options = {"epsilon": epsilon, "level": level, "near": NEAR}
    return xr.Dataset(variables, coords, reading.attributes(history) | options)


def _compare(history: xr.Dataset, threshold: float, level: float) -> dict[str, Any]:
    verdict = descent.analyse(history, level=level)
    shape = verdict["shape"].values[verdict["axis"].values == "n"].item()
    cell, log_n = history.squeeze(["model", "epoch"]), np.log(history["n"].values)
    lowest = reading.floor(history, "test_mse")
    train = cell["train_mse"].mean("init", skipna=False).transpose("draw", "n").values
    test = reading.log_per_draw(cell["test_mse"], lowest).transpose("draw", "n").values
    resampled = seeds.stream(0, "bootstrap").integers(len(test), size=(RESAMPLES, len(test)))
    draws = np.vstack([np.arange(len(test)), resampled])
    log_train = np.log(np.maximum(train[draws].mean(1), lowest))
    emc = np.exp([crossing(log_n, curve, np.log(threshold)) for curve in log_train])
    peak = np.exp([highest_peak(log_n, curve) for curve in test[draws].mean(1)])
    if np.isnan(verdict["peak"].values[verdict["axis"].values == "n"].item()):
        peak[:] = np.nan  # no significant peak, so none to place
    ratio = _with_interval(peak / emc, level)
    return {
        "shape": shape,
        "emc": _with_interval(emc, level),
        "peak": _with_interval(peak, level),
        "ratio": ratio,
        "hypothesis": _judge(*ratio),
    }


def crossing(x: np.ndarray, y: np.ndarray, height: float) -> float:
    """Where y last rises through `height`; NaN if that is outside the range of x."""
    below = np.flatnonzero(y <= height)
    if not len(below) or below[-1] == len(x) - 1:
        return np.nan
    return float(np.interp(height, y[below[-1] :][:2], x[below[-1] :][:2]))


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
    result = result.reset_coords(drop=True)
    columns = {"shape": result["shape"]}
    for name in "emc", "peak", "ratio":
        columns |= statistic_columns(name, result[name])
    columns["hypothesis"] = result["hypothesis"]
    return xr.Dataset(columns).to_dataframe(["model", "epoch"]).reset_index()
