"""Effective model complexity over training, and the error behind it."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from redescent.analysis.thesis.author import repeats_emc
from redescent.analysis.thesis.setups import EMC_AS_PRINTED
from redescent.figures import emc_thesis
from redescent.figures.emc_panels import draw_emc, informative_epsilons, mark_sizes_tried
from redescent.figures.style import band, coloured, logarithmic, panels, styled, with_legend
from redescent.figures.surface import colour_map, contour
from redescent.report.numbers import number
from redescent.report.sentences.emc import CENSORED, NEVER, threshold
from redescent.stats.intervals import with_bounds

THRESHOLD: dict[str, Any] = {"color": "0.2", "linestyle": "--", "linewidth": 0.9}
RULES = {"default": ("training MSE", "ε"), "thesis": ("batch loss", "σ")}
"""What each rule measures, and its threshold's symbol."""


@styled
def draw(emc: xr.Dataset, beside: xr.Dataset | None = None) -> Figure:
    results = [emc] if beside is None else [emc, beside]
    models = [result.sel(model=model) for result in results for model in result["model"].values]
    as_run = [one for one in models if repeats_emc(one)]
    others = {_label(one, beside is not None): one for one in models if not repeats_emc(one)}
    if as_run and len(others) <= 1 and all("thesis_emc" in one for one in others.values()):
        return emc_thesis.draw(max(as_run, key=lambda one: one.attrs["draws"]), others)
    return _draw_models({_label(one, beside is not None): one for one in models})


def _label(one: xr.Dataset, with_study: bool) -> str:
    model = one["model"].item()
    if with_study and model in EMC_AS_PRINTED.models_in(one):
        return "as printed"
    return f"{model} in {one.attrs['study']}" if with_study else model


def _draw_models(models: dict[str, xr.Dataset]) -> Figure:
    """Results of format 1 have no EMC by threshold, and so no third panel."""
    first = next(iter(models.values()))
    count = 3 if all("emc_by_epsilon" in one for one in models.values()) else 2
    figure, (main, errors, *more) = panels(count, 3, height=3.4, width=1.2)
    sizes = np.concatenate([one["n"].values for one in models.values()])
    over_epochs = any(one.sizes["epoch"] > 1 for one in models.values())
    for place, ((label, one), colour) in enumerate(coloured(models.items(), len(models) > 4)):
        default = one.sel(rule="default")
        if over_epochs:
            draw_emc(main, one["epoch"].values, _filled(default), one["n"].values, color=colour)
        else:
            _draw_point(main, place, default, colour)
        if dead := int(one["dead_runs"].sum()) if "dead_runs" in one else 0:
            label += f" ({dead:,} of {int(one['runs'].sum()):,} runs died)"
        last = one["train_mse"].isel(epoch=-1)
        band(errors, one["n"].values, last, color=colour, label=label)
        errors.axhline(default["threshold"].item(), **THRESHOLD)
        for axes in more:
            _draw_epsilons(axes, one, colour)
    if over_epochs:
        main.set(title="EMC over training", xlabel="Epoch")
        if first["epoch"].max() > 500:
            logarithmic(main, "x")
            main.set_xlim(_first_epoch_of_interest(models.values()), 1.2 * main.dataLim.xmax)
            main.xaxis.set_major_locator(LogLocator())
    else:
        main.set(title="EMC", xlim=(-0.5, len(models) - 0.5))
        main.set_xticks(range(len(models)), models, rotation=30, ha="right")
    for axes in more:
        logarithmic(axes, "x")
        axes.set(title="Final EMC by threshold", xlabel="Threshold (MSE)")
    for axes in main, *more:
        _scale_rows(axes, sizes)
    _finish_errors(errors, first)
    thresholds = dict.fromkeys(threshold(one.sel(rule="default")) for one in models.values())
    figure.suptitle(f"ε is {' and '.join(thresholds)}", size="medium", x=0.01, ha="left")
    errors.plot([], [], label="ε", **THRESHOLD)
    errors.plot([], [], "^", color="0.3", label="the largest sample tried is fitted")
    errors.plot([], [], "v", color="0.3", label="none is")
    return with_legend(figure, 3)


def _first_epoch_of_interest(models: Iterable[xr.Dataset]) -> float:
    """A while before any model first fits a sample."""
    fitted = [
        one["epoch"].values[one["status"].sel(rule="default").values != NEVER] for one in models
    ]
    return max(min(np.concatenate(fitted), default=0) / 4, 1)


def _filled(one: xr.Dataset) -> xr.DataArray:
    """With 0 where no size passes, and the largest size where that passes."""
    middle, lower, upper = one["emc"].drop_vars("statistic")
    middle = middle.where(one["status"] != NEVER, 0)
    return with_bounds(middle.where(one["status"] != CENSORED, one["n"].max()), lower, upper)


def _draw_point(axes: Axes, place: int, one: xr.Dataset, colour: str) -> None:
    estimate, *ends = _filled(one).isel(epoch=0).values.clip(*one["n"].values[[0, -1]])
    marker = {NEVER: "v", CENSORED: "^"}.get(one["status"].item(), "o")
    axes.plot([place, place], ends, color=colour)
    axes.plot(place, estimate, marker, color=colour, markersize=5)
    if marker == "o":
        axes.annotate(number(estimate), (place, estimate), (4, 2), textcoords="offset points")


def _draw_epsilons(axes: Axes, one: xr.Dataset, colour: str) -> None:
    emc, sizes = one["emc_by_epsilon"].sel(measure="train_mse"), one["n"].values
    emc = informative_epsilons(emc, sizes.max())
    draw_emc(axes, emc["epsilon"].values * one.attrs["error_scale"], emc, sizes, color=colour)
    axes.axvline(one["threshold"].sel(rule="default").item(), **THRESHOLD)


def _scale_rows(axes: Axes, sizes: np.ndarray) -> None:
    mark_sizes_tried(axes, sizes)
    logarithmic(axes, "y")
    axes.set_ylim(sizes.min() / 1.15, sizes.max() * 1.15)


def _finish_errors(axes: Axes, one: xr.Dataset) -> None:
    """An error of zero would stretch the axis without end."""
    logarithmic(axes)
    lowest = np.fmax(axes.get_ylim()[0], one["threshold"].sel(rule="default").item() / 300)
    axes.set_ylim(lowest, np.fmax(2 * axes.dataLim.ymax, 2 * lowest))
    axes.set(title="Final training error", xlabel="Training rows n", ylabel="Mean training MSE")


@styled
def draw_surface(emc: xr.Dataset) -> Figure:
    rules, models = emc["rule"].values[::-1], emc["model"].values
    figure, axes = panels(len(rules) * len(models), len(rules), 2.5 + 0.6 / len(models))
    epoch, n = emc["epoch"].values, emc["n"].values
    for panel, (model, rule) in zip(axes, ((m, r) for m in models for r in rules), strict=True):
        one = emc.sel(rule=rule, model=model, statistic="estimate")
        error = one[one["error"].item()].transpose("n", "epoch").values
        name, symbol = RULES[rule]
        colour_map(panel, epoch, n, error, f"Mean {name}")
        if epoch.max() <= 500:
            panel.set_xscale("linear")
        threshold = one["threshold"].item()
        contour(panel, epoch, n, error, threshold, f"{name} = {symbol}")
        if min(error.shape) > 1 and np.isfinite(error).all():
            levels = [m * 10.0**e for e in range(-12, 12) for m in (1, 2, 5)]
            levels = [level for level in levels if error.min() < level < np.median(error) * 2]
            thin = panel.contour(epoch, n, error, levels[-4:] or 1, colors="white", linewidths=0.4)
            panel.clabel(thin, fmt="%g", fontsize=6)
        panel.set(
            xlabel="Epoch", ylabel="Training rows n", title=f"{model}, {symbol} = {threshold:.3g}"
        )
    return with_legend(figure, 4)
