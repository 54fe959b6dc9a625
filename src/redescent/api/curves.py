"""Analyse and draw a history, or a log of curves that were trained elsewhere."""

from collections.abc import Mapping
from os import PathLike, fspath
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from redescent.analysis import descent, histories, noise, summary
from redescent.analysis import emc as complexity
from redescent.analysis.cuts import AXES, UNKNOWN_N, main_axis
from redescent.api import keywords, logs
from redescent.api.display import displayable
from redescent.api.results import Results
from redescent.config.config import validated
from redescent.errors import InputError
from redescent.figures import curves as error_curves
from redescent.figures import emc as emc_figure
from redescent.measures import TEST_ERROR_RATE, main_errors
from redescent.runtime.imports import locate

type Curves = pd.DataFrame | xr.Dataset | Mapping[str, Any] | str | PathLike
SCALES = "noise_sd", "target_variance"


def history(
    curves: Curves,
    *,
    variable: str = "",
    noise_sd: float | None = None,
    target_variance: float | None = None,
) -> xr.Dataset:
    """A log of runs, as a DataFrame or a file, in the layout of history.nc; see docs/logs.md.

    Of a log with both losses and error rates, `variable="test_error_rate"` takes the rates.
    """
    runs = _runs(curves, wants_rates=variable == TEST_ERROR_RATE.variable)
    for key, value in zip(SCALES, (noise_sd, target_variance), strict=True):
        scale = runs.attrs.get(key, np.nan) if value is None else validated(float, value, key)
        runs = runs.assign_attrs({key: scale})
    return runs


def _runs(curves: Curves, wants_rates: bool) -> xr.Dataset:
    if isinstance(curves, xr.Dataset):
        return curves
    if isinstance(curves, Results):
        return curves["history"]
    if isinstance(curves, str | PathLike) and fspath(curves).endswith(".nc"):
        try:
            return xr.load_dataset(curves, engine="netcdf4")
        except OSError as error:
            raise InputError(f"cannot read {curves}: {error.strerror}") from error
    return logs.as_history(curves, wants_rates)


def _analysed(runs: xr.Dataset, module: ModuleType, options: dict[str, Any]) -> xr.Dataset:
    own = keywords.options_of(module.analyse, options, also=SCALES)
    return module.analyse(runs, **own).assign_attrs(analysis=module.__name__)


def _as_history(curves: Curves, options: dict[str, Any]) -> xr.Dataset:
    return history(curves, **{key: options[key] for key in options.keys() & {"variable", *SCALES}})


def verdict(curves: Curves, **options: Any) -> xr.Dataset:
    """Whether each curve peaks along epochs, model size and n; see docs/verdicts.md.

        result = redescent.verdict("metrics.csv")  # with columns such as seed, epoch and val_loss
        print(*result["sentence"].values)

    `options` are `variable`, `level`, `margin`, `tolerance`, `noise_sd` and `target_variance`.
    """
    return _analysed(_as_history(curves, options), descent, options)


def emc(curves: Curves, **options: Any) -> xr.Dataset:
    """Effective model complexity by rule, model and epoch; see docs/emc.md.

        redescent.table(redescent.emc("metrics.csv", noise_sd=0.3))  # with n and train_loss

    `options` are `epsilon`, `level`, `thesis_level`, `noise_sd` and `target_variance`.
    """
    runs = _as_history(curves, options)
    train, _ = main_errors(runs.attrs)
    if UNKNOWN_N in runs["n"]:
        raise InputError("EMC needs the column `n`, the number of training rows")
    if train.variable not in runs:
        raise InputError(f"EMC needs the column `{train.variable}`")
    if np.isnan(noise.scale(runs).variance):
        raise InputError("EMC needs `noise_sd` or `target_variance` as its scale")
    return _analysed(runs, complexity, options)


def table(result: xr.Dataset) -> pd.DataFrame:
    """An analysis as the rows of its CSV file, as in `table(results["descent"])`."""
    if not isinstance(result, xr.Dataset):
        given = type(result).__name__
        raise InputError(f"`table` takes one analysis, such as results['descent'], not {given}")
    if not result.attrs.get("analysis", "").startswith("redescent.analysis."):
        raise InputError("this is not an analysis's result; use xarray's `to_dataframe`")
    return locate(f"{result.attrs['analysis']}:table")(result)


def plot(curves: Curves, axis: str = "") -> Figure:
    """Test and training error with verdicts, along `model`, `n` or `epoch`; or an EMC result.

    redescent.plot("metrics.csv").savefig("curves.png")
    """
    runs = history(curves)
    if "emc" in runs:
        return displayable(emc_figure.draw(runs))
    if axis not in ("", *AXES):
        raise InputError(f"there is no axis {axis!r}; choose from {', '.join(AXES)}")
    runs, axis = histories.seeds_as_draws(runs), axis or main_axis(runs)
    names = [measure.variable for measure in reversed(main_errors(runs.attrs))]
    shown = runs.assign({name: histories.recorded(runs, name) for name in names})
    means = summary.analyse(shown if axis == "epoch" else histories.ended(shown))
    means.attrs["study_settings"] = runs.attrs.get("study_settings", "{}")
    figure = error_curves.draw([means], {means.attrs["study"]: verdict(runs)}, axis)
    for axes, name in zip((figure.axes[0], figure.axes[-1]), names, strict=True):
        if name in runs and (column := runs[name].attrs.get("column", name)) != name:
            axes.set_ylabel(column)
    return displayable(figure)
