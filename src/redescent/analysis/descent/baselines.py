"""A table's results beside two baselines, and each second descent beside its first minimum.

Intervals hold for all pairs of points together, so they still hold for the pair that looks best.
"""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from redescent.analysis import histories
from redescent.analysis.curves import Curve, curves
from redescent.analysis.descent.verdict import judge
from redescent.analysis.overlap import part_deviations
from redescent.measures import main_errors
from redescent.report.sentences.baselines import second_descent
from redescent.stats.simultaneous import MIN_DRAWS, compare

FIRST_MINIMUM = "first minimum"


@dataclass(frozen=True)
class Row:
    """`ratio` is `error` over `reference`. Both are geometric means over runs."""

    model: str
    n: float
    against: str
    error: float
    reference: float
    ratio: float
    ratio_lower: float
    ratio_upper: float
    outcome: str
    axis: str = ""
    first_minimum: float = np.nan
    second_minimum: float = np.nan


class _Points:
    """Log test errors (draw × point), of which any two can be compared."""

    def __init__(self, log_error: np.ndarray, parts: Any, level: float) -> None:
        self.heights = log_error.mean(axis=0)
        self.margin = np.full((len(self.heights),) * 2, np.nan)
        kept = np.flatnonzero(np.isfinite(self.heights))
        if min(len(log_error), len(parts)) >= MIN_DRAWS and len(kept) > 1:
            pairs = compare(log_error[:, kept], parts[:, kept])
            self.margin[np.ix_(kept, kept)] = pairs.margin(level)

    def versus(self, i: int, j: int) -> tuple[float, float, float, float, float, str]:
        change, margin = self.heights[i] - self.heights[j], self.margin[i, j]
        ratio, lower, upper = np.exp([change, change - margin, change + margin])
        outcome = "better" if upper < 1 else "worse" if lower > 1 else "unclear"
        return np.exp(self.heights[i]), np.exp(self.heights[j]), ratio, lower, upper, outcome


def analyse(history: xr.Dataset, baselines: xr.Dataset, *, level: float = 0.95) -> xr.Dataset:
    """`baselines` is the history of a constant model and then a linear one, on the same draws."""
    train, test = main_errors(history.attrs)
    constant = baselines["model"].values[0]
    per_look = 1 - (1 - level) / histories.looks(history)
    beside = [row for n in history["n"].values for row in _beside(history, baselines, n, per_look)]
    found = sorted(
        curves(history, test, histories.floor(history, train.variable)),
        key=lambda curve: ("model", "n", "epoch").index(curve.axis),
    )
    descents, sentences = [], []
    for curve in found:
        for row in _second_descent(curve, per_look):
            descents.append(row)
            lowest = (history["family"] == row.model) & (history["size"] == row.second_minimum)
            end = history["model"].values[lowest.values & (row.axis == "model")]
            at_end = [r for r in beside if r.model in end and (r.n, r.against) == (row.n, constant)]
            sentences.append(second_descent(row, curve.label["along"], at_end, test.variable))
    rows = [asdict(row) for row in (*descents, *beside)]
    variables = {name: ("comparison", np.array([row[name] for row in rows])) for name in rows[0]}
    variables["sentence"] = "finding", np.array(sentences, dtype=str)
    result = xr.Dataset(variables, attrs=histories.attributes(history) | {"level": level})
    return result.rename(error=test.variable, reference=test.variable.replace("test", "reference"))


def _beside(history: xr.Dataset, baselines: xr.Dataset, n: int, level: float) -> Iterator[Row]:
    """Each model at its last epoch, against each baseline."""
    logs, parts, test = [], [], main_errors(history.attrs)[1]
    for runs in history, baselines:
        last = runs.sel(n=[n]).isel(epoch=[-1])
        errors = histories.recorded(last, test.variable)
        logs.append(histories.log_per_draw(errors, histories.floor(runs, test.variable)))
        parts.append(part_deviations(last, test, log=True))

    def columns(arrays: list) -> np.ndarray:
        return np.hstack([a.isel(n=0, epoch=0).transpose(..., "model").values for a in arrays])

    points, models = _Points(columns(logs), columns(parts), level), history["model"].values
    for i, model in enumerate(models):
        for j, baseline in enumerate(baselines["model"].values, len(models)):
            yield Row(str(model), float(n), str(baseline), *points.versus(i, j))


def _second_descent(curve: Curve, level: float) -> Iterator[Row]:
    """The lowest point after the curve's peak, if it has one, against the lowest before."""
    if np.isnan(peak := judge(curve, level).peak) or curve.parts is None:
        return
    curve = curve.binned() if peak in curve.binned().positions else curve.thinned()
    at, points = curve.positions, _Points(curve.log_error, curve.parts, level)
    first, second = (
        int(np.where(side, points.heights, np.inf).argmin()) for side in (at < peak, at > peak)
    )
    name, n = str(curve.label.get("model", curve.label["family"])), curve.label.get("n", np.nan)
    compared = points.versus(second, first)
    yield Row(name, float(n), FIRST_MINIMUM, *compared, curve.axis, at[first], at[second])


def table(result: xr.Dataset) -> pd.DataFrame:
    """One row per comparison."""
    columns = {name: result[name].values for name in result.data_vars if name != "sentence"}
    return pd.DataFrame(columns).astype({"n": "Int64"})
