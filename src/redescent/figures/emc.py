"""Effective model complexity over training, and the error behind it."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, FuncFormatter

from redescent.analysis.thesis.author import repeats_emc
from redescent.analysis.thesis.setups import EMC_AS_PRINTED
from redescent.figures import emc_thesis
from redescent.figures.emc_panels import draw_emc, informative_epsilons, mark_sizes_tried
from redescent.figures.layout import finished, grid, panels
from redescent.figures.style import band, coloured, logarithmic, styled
from redescent.figures.surface import colour_map, contour
from redescent.figures.units import Unit
from redescent.labels import Labels
from redescent.measures import MEASURES, main_errors
from redescent.report.numbers import number
from redescent.report.sentences.emc import CENSORED, NEVER, threshold
from redescent.stats.intervals import with_bounds

THRESHOLD: dict[str, Any] = {"color": "0.2", "linestyle": "--", "linewidth": 0.9}
SYMBOLS = {"default": "ε", "thesis": "σ"}
"""Of each rule's threshold."""


@styled
def draw(emc: xr.Dataset, beside: xr.Dataset | None = None, *, labels: Labels) -> Figure:
    results = [emc] if beside is None else [emc, beside]
    models = [result.sel(model=model) for result in results for model in result["model"].values]
    as_run = [one for one in models if repeats_emc(one)]
    others = {
        _label(one, beside is not None, labels): one for one in models if not repeats_emc(one)
    }
    if as_run and len(others) <= 1 and all("thesis_emc" in one for one in others.values()):
        return emc_thesis.draw(max(as_run, key=lambda one: one.attrs["draws"]), others)
    return _draw_models({_label(one, beside is not None, labels): one for one in models})


def _label(one: xr.Dataset, with_study: bool, labels: Labels) -> str:
    model = one["model"].item()
    if with_study and model in EMC_AS_PRINTED.models_in(one):
        return "as printed"
    label = labels.model(model)
    return f"{label} in {labels.study(one.attrs['study'])}" if with_study else label


def _mean(variable: str) -> Unit:
    words = MEASURES[variable].axis_label
    return Unit(f"Mean {words[0].lower()}{words[1:]}", is_rate=variable.endswith("_rate"))


def _draw_models(models: dict[str, xr.Dataset]) -> Figure:
    """Results of format 1 have no EMC by threshold, and so no third panel."""
    first = next(iter(models.values()))
    count = 3 if all("emc_by_epsilon" in one for one in models.values()) else 2
    figure, ((main, errors, *more),) = grid(1, count, height=2.6)
    train = main_errors(first.attrs)[0].variable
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
        last = one[train].isel(epoch=-1)
        band(errors, one["n"].values, _mean(train).of(last), color=colour, label=label)
        errors.axhline(default["threshold"].item(), **THRESHOLD)
        for axes in more:
            _draw_epsilons(axes, one, train, colour)
    if over_epochs:
        main.set(title="EMC over training", xlabel="Epoch")
        if first["epoch"].max() > 500:
            logarithmic(main, "x")
            main.set_xlim(_first_epoch_of_interest(models.values()), 1.2 * main.dataLim.xmax)
    else:
        main.set(title="EMC", xlim=(-0.5, len(models) - 0.5))
        main.set(xticks=[], xlabel="Models, in the legend's order")
    for axes in more:
        logarithmic(axes, "x")
        axes.set(title="Final EMC by threshold", xlabel="Threshold")
        axes.xaxis.set_major_formatter(FuncFormatter(_mean(train).write))
    for axes in main, *more:
        _scale_rows(axes, sizes)
    _finish_errors(errors, first, _mean(train))
    thresholds = dict.fromkeys(threshold(one.sel(rule="default")) for one in models.values())
    errors.plot([], [], label="threshold ε", **THRESHOLD)
    errors.plot([], [], "^", color="0.3", label="the largest sample tried is fitted")
    errors.plot([], [], "v", color="0.3", label="no sample is fitted")
    return finished(figure, f"Effective model complexity, where ε is {' and '.join(thresholds)}")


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
        words = number(estimate)
        axes.annotate(words, (place, estimate), (4, 2), textcoords="offset points", size="small")


def _draw_epsilons(axes: Axes, one: xr.Dataset, train: str, colour: str) -> None:
    emc, sizes = one["emc_by_epsilon"].sel(measure=train), one["n"].values
    emc = informative_epsilons(emc, sizes.max())
    if _mean(train).is_rate:
        emc = emc.sel(epsilon=slice(1))
    draw_emc(axes, emc["epsilon"].values * one.attrs["error_scale"], emc, sizes, color=colour)
    axes.axvline(one["threshold"].sel(rule="default").item(), **THRESHOLD)


def _scale_rows(axes: Axes, sizes: np.ndarray) -> None:
    mark_sizes_tried(axes, sizes)
    logarithmic(axes, "y")
    axes.set_ylim(sizes.min() / 1.15, sizes.max() * 1.15)


def _finish_errors(axes: Axes, one: xr.Dataset, unit: Unit) -> None:
    """An error of zero would stretch a logarithmic axis without end, so its foot is linear."""
    logarithmic(axes, "x")
    foot = one["threshold"].sel(rule="default").item() / 10
    if not unit.is_rate and axes.dataLim.ymin < foot / 10 < axes.dataLim.ymax < np.inf:
        powers = np.arange(np.floor(np.log10(foot)), np.log10(axes.dataLim.ymax) + 1)
        axes.set_yscale("symlog", linthresh=10 ** powers[0], linscale=0.7)
        axes.yaxis.set_major_locator(FixedLocator([0, *10**powers], nbins=7))
        axes.yaxis.set_major_formatter(FuncFormatter(unit.write))
    else:
        unit.set_y(axes)
    axes.set(title="Final training error", xlabel="Training rows n", ylabel=unit.label)


@styled
def draw_surface(emc: xr.Dataset, *, labels: Labels) -> Figure:
    rules, models = emc["rule"].values[::-1], emc["model"].values
    columns = 2 if len(rules) * len(models) > 1 else 1
    figure, axes = panels(len(rules) * len(models), columns, 2.2 + 0.6 / len(models), narrowest=3)
    if is_solved := emc.sizes["epoch"] == 1:  # a contour needs two columns
        emc = emc.isel(epoch=[0, 0]).assign_coords(epoch=[1, 2])
    epoch, n = emc["epoch"].values, emc["n"].values
    for panel, (model, rule) in zip(axes, ((m, r) for m in models for r in rules), strict=True):
        one = emc.sel(rule=rule, model=model, statistic="estimate")
        variable, threshold, symbol = one["error"].item(), one["threshold"].item(), SYMBOLS[rule]
        error, unit = one[variable].transpose("n", "epoch").values, _mean(variable)
        colour_map(panel, epoch, n, error, unit, linear_x=epoch.max() <= 500)
        contour(panel, epoch, n, error, threshold, f"EMC: {MEASURES[variable].words} = {symbol}")
        title = f"{labels.model(model)}, {symbol} = {unit.write(float(f'{threshold:.3g}'))}"
        panel.set(xlabel="Epoch", ylabel="Training rows n", title=title)
        if is_solved:
            panel.set(xticks=[], xlabel="")
    return finished(figure)
