"""What the decompositions share: every term is a mean of one value for each draw.

A term that compares pairs of draws has the jackknife's pseudo-values in that place. So all terms
get Student's interval, and any two can be compared draw by draw. See docs/estimators.md.
"""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pandas as pd
import xarray as xr

from redescent.analysis import histories
from redescent.analysis.flat import flat_table
from redescent.measures import TEST, TRAIN
from redescent.stats.intervals import positive_interval, t_interval

GEOMETRIC = "geometric_"
"""The prefix of a term whose values are logarithms."""
VALUES_AT_ONCE = 1_000_000
"""Predictions. With fewer, xarray's work for each operation would outweigh the arithmetic."""


def with_outputs(values: xr.DataArray, *dims: str) -> list[str]:
    """`dims`, and `output` if there are several targets or classes."""
    return [*dims, "output"] if "output" in values.dims else [*dims]


def mean(values: xr.DataArray, *dims: str) -> xr.DataArray:
    """Over `dims` and any outputs. Of a product, that makes the paper's inner product."""
    return values.mean(with_outputs(values, *dims), skipna=False)


def outputs_are(history: xr.Dataset, predictions: xr.Dataset) -> str:
    """The word for them, if there are several."""
    if "output" not in predictions.dims:
        return ""
    return "classes" if "classes" in history.attrs else "targets"


def logarithm(values: xr.DataArray, lowest: float) -> xr.DataArray:
    return xr.ufuncs.log(values.clip(min=lowest))


def read_cells(predictions: xr.Dataset, models: np.ndarray, n: int) -> xr.Dataset:
    """The runs on n rows, with the snapshots as `epoch`. A model that has none is NaN."""
    present = models[np.isin(models, predictions["model"])]
    cells = predictions.reset_coords(drop=True).sel(model=present, n=n, drop=True)
    cells = cells.isel(row=slice(n)).load().reindex(model=models, copy=False)
    return cells.rename(snapshot="epoch").astype(float)


def each_cell(
    history: xr.Dataset, predictions: xr.Dataset, terms: Callable[[int, xr.Dataset], xr.Dataset]
) -> xr.Dataset:
    """`terms` of each n and a few models at a time, as all predictions may not fit in memory.

    They see those cells' predictions and history. A diverged run makes them NaN from then on.
    """
    models, sizes = history["model"].values, predictions.sizes
    per_model = sizes["draw"] * sizes["init"] * sizes["snapshot"] * (sizes["row"] + sizes["point"])
    step = max(1, VALUES_AT_ONCE // (per_model * sizes.get("output", 1)))
    groups = [models[start : start + step] for start in range(0, len(models), step)]
    snapshots = history.reset_coords(drop=True).sel(epoch=predictions["snapshot"].values)

    def one(group: np.ndarray, n: int) -> xr.Dataset:
        cell = read_cells(predictions, group, n)
        errors = snapshots.sel(model=group, n=n, drop=True)
        finite = xr.ufuncs.isfinite(errors[TRAIN.variable] + errors[TEST.variable])
        cell = cell.merge(errors, compat="override", join="exact")
        for name in "train_prediction", "common_prediction", TEST.variable:
            cell[name] = cell[name].where(finite)
        return terms(n, cell)

    with np.errstate(all="ignore"):
        cells = [[one(group, n) for n in history["n"].values] for group in groups]
    joined = xr.concat([xr.concat(row, history["n"]) for row in cells], "model")
    return joined.transpose("model", "n", ...).assign_coords(history["model"].coords)


def stacked(terms: dict[str, xr.DataArray]) -> xr.DataArray:
    """The terms along a new dimension `term`."""
    bare = {name: values.reset_coords(drop=True) for name, values in terms.items()}
    return xr.Dataset(bare).to_dataarray("term").assign_coords(term=list(terms))


def with_intervals(values: xr.Dataset, positive: Iterable[str], level: float) -> xr.Dataset:
    """Add each term of `by_draw` as a variable. The `positive` ones are skewed to the right."""
    found = {}
    for term in values["term"].values.tolist():
        interval = positive_interval if term in positive else t_interval
        with np.errstate(all="ignore"):
            one = values.sel(term=term, drop=True)
            estimate = interval(one["by_draw"], level, one.get("by_part"))
            found[term] = xr.ufuncs.exp(estimate) if term.startswith(GEOMETRIC) else estimate
    return values.assign(found).assign_attrs(level=level)


def study_result(
    values: xr.Dataset, history: xr.Dataset, positive: Iterable[str], level: float
) -> xr.Dataset:
    result = with_intervals(values, positive, level).assign(histories.run_counts(history))
    return result.assign_attrs(histories.attributes(history))


def largest(result: xr.Dataset) -> xr.Dataset:
    """The largest model at the largest n and the last epoch, with mere rounding as zero."""
    one = result.sortby("n_parameters").isel(model=-1, epoch=-1).sel(n=result["n"].max())
    terms = one[result["term"].values.tolist()]
    return terms.where(~(abs(terms) < histories.floor(result, TRAIN.variable)), 0)


def table(result: xr.Dataset, dims: Sequence[str] = ("model", "n", "epoch")) -> pd.DataFrame:
    """One row for each place along `dims`, with all estimates and their bounds."""
    columns = {name: result[name] for name in histories.MODEL_COORDS if name in result.coords}
    for name, values in result.data_vars.items():
        if values.dims and set(values.dims) <= {*dims, "statistic"}:
            columns[str(name)] = values
    return flat_table(columns, dims)
