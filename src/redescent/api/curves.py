"""Analyse and draw a history, or a tidy table of curves that were trained elsewhere."""

from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from redescent.analysis import descent, histories, noise, summary
from redescent.analysis import emc as complexity
from redescent.errors import InputError
from redescent.figures import curves as error_curves
from redescent.figures import emc as emc_figure
from redescent.runtime.imports import locate

Curves: TypeAlias = pd.DataFrame | xr.Dataset
DIMS = ["model", "n", "draw", "init", "epoch"]
ERRORS = ["train_mse", "test_mse", "batch_loss"]


def history(
    curves: pd.DataFrame, *, noise_sd: float = np.nan, target_variance: float = np.nan
) -> xr.Dataset:
    """A tidy table, with a row for each run and epoch, in the layout of history.nc.

    It has the columns `n`, `draw`, and `test_mse` or `train_mse`. It may have `model`, `size`,
    `init`, `epoch` and `batch_loss`.
    """
    errors = [name for name in ERRORS if name in curves]
    if not ({"n", "draw"} <= set(curves) and errors and len(curves)):
        raise InputError(
            "the curves need rows, and the columns `n`, `draw`, and `test_mse` or `train_mse`;"
            f" they have {', '.join(map(str, curves))}"
        )
    defaults = {"model": "model", "size": 1, "init": 0, "epoch": 1}
    rows = curves.assign(**{key: value for key, value in defaults.items() if key not in curves})
    _check(rows, errors)
    rows["model"] = rows["family"] = rows["model"].astype(str)
    if "size" in curves:
        rows["model"] += rows["size"].map("[{:.12g}]".format)
    if (twice := rows.duplicated(DIMS)).any():
        place = ", ".join(f"{dim} = {rows.loc[twice, dim].iloc[0]}" for dim in DIMS)
        raise InputError(f"two rows have {place}; tell them apart by `model`, `size` or `init`")
    models = rows.sort_values(["family", "size"]).drop_duplicates("model").set_index("model")
    # A run that gave NaN has diverged. One that has no row is missing.
    values = rows.set_index(DIMS)[errors].astype(float).fillna(np.inf)
    found = values.to_xarray().reindex(model=models.index.to_numpy(str))
    along = {
        "family": models["family"].to_numpy(str),
        "size": models["size"].to_numpy(),
        "n_parameters": models.get("n_parameters", models["size"] * np.nan).to_numpy(),
    }
    found = found.assign_coords({name: ("model", column) for name, column in along.items()})
    return found.assign_attrs(study="curves", noise_sd=noise_sd, target_variance=target_variance)


def _check(rows: pd.DataFrame, errors: list[str]) -> None:
    for name in (*DIMS, "size"):
        if rows[name].isna().any():
            raise InputError(f"the column `{name}` has gaps")
    for name in ("n", "size", "epoch", *errors):
        if not pd.api.types.is_numeric_dtype(rows[name]) or (rows[name] < 0).any():
            raise InputError(f"the column `{name}` must hold numbers, none of them negative")


def _as_history(curves: Curves, options: dict[str, Any]) -> xr.Dataset:
    scales = {key: options.pop(key) for key in ("noise_sd", "target_variance") if key in options}
    return (history(curves) if isinstance(curves, pd.DataFrame) else curves).assign_attrs(scales)


def verdict(curves: Curves, **options: Any) -> xr.Dataset:
    """The shape of each curve along epochs, model size and n; see docs/verdicts.md.

    `options` are `variable`, `level`, `tolerance`, `noise_sd` and `target_variance`.
    """
    runs = _as_history(curves, options)
    return descent.analyse(runs, **options).assign_attrs(analysis=descent.__name__)


def emc(curves: Curves, **options: Any) -> xr.Dataset:
    """Effective model complexity by rule, model and epoch; see docs/emc.md.

    `options` are `epsilon`, `level`, `thesis_level`, `noise_sd` and `target_variance`.
    """
    runs = _as_history(curves, options)
    if "train_mse" not in runs or np.isnan(noise.scale(runs).variance):
        raise InputError("EMC needs `train_mse`, and `noise_sd` or `target_variance` as its scale")
    return complexity.analyse(runs, **options).assign_attrs(analysis=complexity.__name__)


def table(result: xr.Dataset) -> pd.DataFrame:
    """An analysis as the rows of its CSV file."""
    if not result.attrs.get("analysis", "").startswith("redescent.analysis."):
        raise InputError("this is not an analysis's result; use xarray's `to_dataframe`")
    return locate(f"{result.attrs['analysis']}:table")(result)


def plot(curves: Curves, axis: str = "") -> Figure:
    """Test and training error with verdicts, along `model`, `n` or `epoch`; or an EMC result."""
    runs = _as_history(curves, {})
    if "emc" in runs:
        return emc_figure.draw(runs)
    runs = runs.assign({name: histories.recorded(runs, name) for name in ("train_mse", "test_mse")})
    return error_curves.draw([summary.analyse(runs)], {runs.attrs["study"]: verdict(runs)}, axis)
