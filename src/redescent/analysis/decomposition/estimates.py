"""What the decompositions share: every term is a mean of one value for each draw.

A term that compares pairs of draws has the jackknife's pseudo-values in that place. So all terms
get Student's interval, and any two can be compared draw by draw. See docs/estimators.md.
"""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd
import xarray as xr

from redescent.analysis import histories
from redescent.config.studies import LEAST_DRAWS
from redescent.stats.intervals import positive_interval, statistic_columns, t_interval

GEOMETRIC = "geometric_"
"""The prefix of a term whose values are logarithms."""
VALUES_AT_ONCE = 1_000_000
"""Predictions. With fewer, xarray's work for each operation would outweigh the arithmetic."""
PAIRED_AT_ONCE = 256


def pseudovalues(with_others: xr.DataArray) -> xr.DataArray:
    """For a mean over all pairs of draws, given each draw's mean over the pairs that it is in."""
    draws, whole = with_others.sizes["draw"], with_others.mean("draw", skipna=False)
    if draws < LEAST_DRAWS:
        raise ValueError(f"A jackknife over pairs needs {LEAST_DRAWS} draws, not {draws}.")
    return whole + 2 * (draws - 1) / (draws - 2) * (with_others - whole)


def over_pairs(pairs: Callable[[np.ndarray], xr.DataArray], draws: int) -> xr.DataArray:
    """Pseudo-values of the mean of a symmetric matrix (draw × other), without its diagonal.

    `pairs` gives the matrix of the draws at these positions. Many draws are paired only within
    batches, so that time and memory grow as the draws do, and not as their square.
    """
    found = []
    for batch in np.array_split(np.arange(draws), -(-draws // PAIRED_AT_ONCE)):
        apart = xr.DataArray(~np.eye(len(batch), dtype=bool), dims=("draw", "other"))
        sums = pairs(batch).where(apart, 0).sum("other", skipna=False)
        found.append(pseudovalues(sums / (len(batch) - 1)))
    return xr.concat(found, "draw")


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
    step = max(1, VALUES_AT_ONCE // per_model)
    groups = [models[start : start + step] for start in range(0, len(models), step)]
    snapshots = history.reset_coords(drop=True).sel(epoch=predictions["snapshot"].values)

    def one(group: np.ndarray, n: int) -> xr.Dataset:
        cell = read_cells(predictions, group, n)
        errors = snapshots.sel(model=group, n=n, drop=True)
        finite = xr.ufuncs.isfinite(errors["train_mse"] + errors["test_mse"])
        cell = cell.merge(errors, compat="override", join="exact")
        for name in "train_prediction", "common_prediction", "test_mse":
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


def _parts_of(values: xr.Dataset, term: str) -> xr.DataArray | None:
    """How a term depends on the inputs that it was measured at, where those are fixed."""
    return values["by_part"].sel(term=term, drop=True) if "by_part" in values else None


def with_intervals(values: xr.Dataset, positive: Iterable[str], level: float) -> xr.Dataset:
    """Add each term of `by_draw` as a variable. The `positive` ones are skewed to the right."""
    found = {}
    for term in values["term"].values.tolist():
        interval = positive_interval if term in positive else t_interval
        with np.errstate(all="ignore"):
            by_draw = values["by_draw"].sel(term=term, drop=True)
            estimate = interval(by_draw, level, _parts_of(values, term))
            found[term] = xr.ufuncs.exp(estimate) if term.startswith(GEOMETRIC) else estimate
    return values.assign(found).assign_attrs(level=level)


def study_result(
    values: xr.Dataset, history: xr.Dataset, positive: Iterable[str], level: float
) -> xr.Dataset:
    result = with_intervals(values, positive, level).assign(histories.run_counts(history))
    return result.assign_attrs(histories.attributes(history))


def frame(result: xr.Dataset, dims: Iterable[str] = ("model", "n", "epoch")) -> pd.DataFrame:
    """One row for each place along `dims`, with all estimates and their bounds."""
    dims = list(dims)
    columns = {name: result[name] for name in histories.MODEL_COORDS if name in result.coords}
    for name, values in result.data_vars.items():
        if "statistic" in values.dims:
            columns |= statistic_columns(str(name), values)
        elif values.dims and set(values.dims) <= set(dims):
            columns[str(name)] = values
    flat = xr.Dataset({name: values.reset_coords(drop=True) for name, values in columns.items()})
    return flat.to_dataframe(dims).reset_index()


def in_words(estimate: float, lower: float, upper: float) -> str:
    """A known value has no interval to show."""
    words = f"{estimate:.3g}" + f" ({lower:.3g} to {upper:.3g})" * (
        not np.isclose(lower, upper, atol=0)
    )
    return words.replace("-", "−").replace("e−", "e-")


def describe(result: xr.Dataset, names: dict[str, str], caveats: list[str]) -> str:
    """The named terms of the largest model at the largest n and the last epoch."""
    largest = result.sortby("n_parameters").isel(model=-1, epoch=-1).sel(n=result["n"].max())
    rounding = histories.floor(result, "train_mse")
    known = [
        f"{words} {in_words(*largest[term].where(~(abs(largest[term]) < rounding), 0).values)}"
        for term, words in names.items()
        if np.isfinite(largest[term].values[0])
    ]
    place = f"For {largest['model'].item()} at n = {largest['n'].item()}"
    interval = f"with {100 * result.attrs['level']:g}% intervals"
    found = f"{place}, {interval}: {', '.join(known)}." if known else f"{place}, no term is finite."
    return " ".join([found, *caveats, *divergence_note(int(result["diverged_runs"].sum()))])


def divergence_note(runs: int) -> list[str]:
    return [f"{runs} of the runs diverged; the terms that they enter are missing."] if runs else []
