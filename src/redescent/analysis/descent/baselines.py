"""A table's results beside two baselines, and each second descent beside its first minimum.

Intervals hold for all pairs of points together, so they still hold for the pair that looks best.
"""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from redescent.analysis import histories
from redescent.analysis.curves import Curve, curves
from redescent.analysis.descent.verdict import judge
from redescent.analysis.overlap import part_deviations
from redescent.measures import TEST
from redescent.report.sentences.descent import POSITIONS
from redescent.stats.simultaneous import MIN_DRAWS, compare

BASELINES = {"mean": "predicting the mean", "ridge": "cross-validated ridge"}
FIRST_MINIMUM = "first minimum"
VERBS = {"better": "beats", "worse": "is worse than", "unclear": "cannot be told from"}


@dataclass(frozen=True)
class Row:
    """`ratio` is `test_mse` over `reference_mse`. Both are geometric means over runs."""

    model: str
    n: float
    against: str
    test_mse: float
    reference_mse: float
    ratio: float
    ratio_lower: float
    ratio_upper: float
    outcome: str
    axis: str = ""
    first_minimum: float = np.nan
    second_minimum: float = np.nan

    def clause(self, reference: str) -> str:
        interval = f"{self.ratio_lower:.3g} to {self.ratio_upper:.3g}"
        interval = interval if np.isfinite(self.ratio_lower) else "no interval"
        return f"{VERBS[self.outcome]} {reference} (×{self.ratio:.3g}, {interval})"


class _Points:
    """Log test errors (draw × point), of which any two can be compared."""

    def __init__(self, log_error: np.ndarray, parts: Any, level: float) -> None:
        self.heights = log_error.mean(axis=0)
        self.margin = np.full((len(self.heights),) * 2, np.nan)
        kept = np.flatnonzero(np.isfinite(self.heights))
        if min(len(log_error), len(parts)) >= MIN_DRAWS and len(kept) > 1:
            self.margin[np.ix_(kept, kept)] = compare(log_error[:, kept], parts[:, kept]).margin(
                level
            )

    def versus(self, i: int, j: int) -> tuple[float, float, float, float, float, str]:
        change, margin = self.heights[i] - self.heights[j], self.margin[i, j]
        ratio, lower, upper = np.exp([change, change - margin, change + margin])
        outcome = "better" if upper < 1 else "worse" if lower > 1 else "unclear"
        return np.exp(self.heights[i]), np.exp(self.heights[j]), ratio, lower, upper, outcome


def analyse(history: xr.Dataset, baselines: xr.Dataset, *, level: float = 0.95) -> xr.Dataset:
    """`baselines` is the history of the models `mean` and `ridge`, on the same draws."""
    beside = [row for n in history["n"].values for row in _beside(history, baselines, n, level)]
    found = sorted(
        curves(history, TEST, histories.floor(history, "train_mse")),
        key=lambda curve: ("model", "n", "epoch").index(curve.axis),
    )
    descents = [row for curve in found for row in _second_descent(curve, level)]
    sentences = [
        *_best_sentence([row for row in beside if row.n == history["n"].max()]),
        *(_descent_sentence(row, beside) for row in descents),
    ]
    rows = [asdict(row) for row in (*descents, *beside)]
    variables = {name: ("comparison", np.array([row[name] for row in rows])) for name in rows[0]}
    variables["sentence"] = "finding", np.array(sentences, dtype=str)
    return xr.Dataset(variables, attrs=histories.attributes(history) | {"level": level})


def _beside(history: xr.Dataset, baselines: xr.Dataset, n: int, level: float) -> Iterator[Row]:
    """Each model at its last epoch, against each baseline."""
    logs, parts = [], []
    for runs in history, baselines.sel(model=list(BASELINES)):
        last = runs.sel(n=[n]).isel(epoch=[-1])
        errors = histories.recorded(last, "test_mse")
        logs.append(histories.log_per_draw(errors, histories.floor(runs, "test_mse")))
        parts.append(part_deviations(last, log=True))

    def columns(arrays: list) -> np.ndarray:
        return np.hstack([a.isel(n=0, epoch=0).transpose(..., "model").values for a in arrays])

    points, models = _Points(columns(logs), columns(parts), level), history["model"].values
    for i, model in enumerate(models):
        for j, baseline in enumerate(BASELINES, len(models)):
            yield Row(str(model), float(n), baseline, *points.versus(i, j))


def _second_descent(curve: Curve, level: float) -> Iterator[Row]:
    """The lowest point after the curve's peak, if it has one, against the lowest before."""
    if np.isnan(peak := judge(curve, level).peak) or curve.parts is None:
        return
    curve = curve.binned()
    at, points = curve.positions, _Points(curve.log_error, curve.parts, level)
    first, second = (
        int(np.where(side, points.heights, np.inf).argmin()) for side in (at < peak, at > peak)
    )
    name, n = str(curve.label.get("model", curve.label["family"])), curve.label.get("n", np.nan)
    compared = points.versus(second, first)
    yield Row(name, float(n), FIRST_MINIMUM, *compared, curve.axis, at[first], at[second])


def _descent_sentence(row: Row, beside: list[Row]) -> str:
    at = POSITIONS[row.axis].format
    where = row.model + ("" if row.axis == "n" else f" at n = {row.n:.0f}")
    clauses = [row.clause(f"the first minimum at {at(row.first_minimum)}")]
    end = f"{row.model}[{row.second_minimum:.0f}]", row.n, "mean"
    clauses += [r.clause(BASELINES["mean"]) for r in beside if (r.model, r.n, r.against) == end]
    lowest = at(row.second_minimum)
    return f"The second descent of {where}, lowest at {lowest}, {' and '.join(clauses)}."


def _best_sentence(rows: list[Row]) -> Iterator[str]:
    """A baseline competes too, and a model that merely repeats one does not."""
    repeats = {row.model for row in rows if row.ratio == 1}
    rows = [row for row in rows if row.model not in repeats and row.test_mse < np.inf] or rows
    own = min(rows, key=lambda row: (row.test_mse, row.reference_mse))
    clauses = " and ".join(r.clause(BASELINES[r.against]) for r in rows if r.model == own.model)
    error = f"{float(f'{min(own.test_mse, own.reference_mse):.4g}'):,g}"
    if own.test_mse < own.reference_mse:
        yield (
            f"The best model at n = {own.n:.0f} is {own.model}, with a test MSE of {error}."
            f" It {clauses}."
        )
    else:
        yield (
            f"The best model at n = {own.n:.0f} is {BASELINES[own.against]}, with a test MSE of"
            f" {error}. The best of the study's own, {own.model}, {clauses}."
        )


def table(result: xr.Dataset) -> pd.DataFrame:
    """One row per comparison."""
    columns = {field.name: result[field.name].values for field in fields(Row)}
    return pd.DataFrame(columns).astype({"n": "Int64"})
