"""Analyse and draw a history, or a log of curves that were trained elsewhere."""

from os import PathLike, fspath
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from redescent.analysis import descent, histories, noise, summary
from redescent.analysis import emc as complexity
from redescent.analysis.cuts import AXES, UNKNOWN_N, main_axis
from redescent.api import logs
from redescent.errors import InputError
from redescent.figures import curves as error_curves
from redescent.figures import emc as emc_figure
from redescent.measures import TEST, TRAIN
from redescent.runtime.imports import locate

Curves: TypeAlias = pd.DataFrame | xr.Dataset | str | PathLike


def history(
    curves: Curves, *, noise_sd: float | None = None, target_variance: float | None = None
) -> xr.Dataset:
    """A log of runs, as a DataFrame or a file, in the layout of history.nc; see docs/logs.md."""
    if isinstance(curves, str | PathLike) and fspath(curves).endswith(".nc"):
        try:
            curves = xr.load_dataset(curves, engine="netcdf4")
        except OSError as error:
            raise InputError(f"cannot read {curves}: {error.strerror}") from error
    runs = curves if isinstance(curves, xr.Dataset) else logs.as_history(curves)
    given = {"noise_sd": noise_sd, "target_variance": target_variance}
    return runs.assign_attrs(
        {key: runs.attrs.get(key, np.nan) if x is None else x for key, x in given.items()}
    )


def _as_history(curves: Curves, options: dict[str, Any]) -> xr.Dataset:
    scales = {key: options.pop(key) for key in ("noise_sd", "target_variance") if key in options}
    return history(curves, **scales)


def verdict(curves: Curves, **options: Any) -> xr.Dataset:
    """Whether each curve peaks along epochs, model size and n; see docs/verdicts.md.

    `options` are `variable`, `level`, `margin`, `tolerance`, `noise_sd` and `target_variance`.
    """
    runs = _as_history(curves, options)
    return descent.analyse(runs, **options).assign_attrs(analysis=descent.__name__)


def emc(curves: Curves, **options: Any) -> xr.Dataset:
    """Effective model complexity by rule, model and epoch; see docs/emc.md.

    `options` are `epsilon`, `level`, `thesis_level`, `noise_sd` and `target_variance`.
    """
    runs = _as_history(curves, options)
    if UNKNOWN_N in runs["n"]:
        raise InputError("EMC needs the column `n`, the number of training rows")
    if TRAIN.variable not in runs or np.isnan(noise.scale(runs).variance):
        raise InputError("EMC needs `train_mse`, and `noise_sd` or `target_variance` as its scale")
    return complexity.analyse(runs, **options).assign_attrs(analysis=complexity.__name__)


def table(result: xr.Dataset) -> pd.DataFrame:
    """An analysis as the rows of its CSV file."""
    if not result.attrs.get("analysis", "").startswith("redescent.analysis."):
        raise InputError("this is not an analysis's result; use xarray's `to_dataframe`")
    return locate(f"{result.attrs['analysis']}:table")(result)


def plot(curves: Curves, axis: str = "") -> Figure:
    """Test and training error with verdicts, along `model`, `n` or `epoch`; or an EMC result."""
    runs = history(curves)
    if "emc" in runs:
        return emc_figure.draw(runs)
    if axis not in ("", *AXES):
        raise InputError(f"there is no axis {axis!r}; choose from {', '.join(AXES)}")
    runs, axis = histories.seeds_as_draws(runs), axis or main_axis(runs)
    names = TEST.variable, TRAIN.variable
    shown = runs.assign({name: histories.recorded(runs, name) for name in names})
    means = summary.analyse(shown if axis == "epoch" else histories.ended(shown))
    figure = error_curves.draw([means], {means.attrs["study"]: verdict(runs)}, axis)
    for axes, name in zip(figure.axes, names, strict=True):
        if name in runs and (column := runs[name].attrs.get("column", name)) != name:
            axes.set_ylabel(column)
    return figure
