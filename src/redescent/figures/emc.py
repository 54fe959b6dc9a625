"""Effective model complexity over training (the thesis's Figure 3.6), and the error behind it."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from redescent.analysis.emc import CENSORED, NEVER
from redescent.figures.style import (
    COLOURS,
    GUIDE,
    band,
    colours,
    legend_below,
    logarithmic,
    panels,
    styled,
)
from redescent.figures.surface import colour_map, contour


def _rule_title(emc: xr.Dataset, rule: str) -> str:
    if rule == "thesis":
        return f"Thesis rule: the {emc.attrs['thesis_level']:.1%} interval starts under σ".replace(
            ".0%", "%"
        )
    return f"Default rule: mean training MSE ≤ {emc['threshold'].sel(rule=rule).item():.3g}"


def _error_name(rule: str) -> tuple[str, str]:
    """What a rule measures, and its threshold's symbol."""
    return ("batch loss", "σ") if rule == "thesis" else ("training MSE", "ε")


@styled
def draw(emc: xr.Dataset) -> Figure:
    """Effective model complexity along epochs: the largest sample that training fits. Below, the
    errors that each rule holds against its threshold.
    """
    rules, models, largest = emc["rule"].values[::-1], emc["model"].values, emc["n"].max().item()
    figure, axes = panels(2 * len(rules), len(rules), sharex=True, sharey="row")
    for above, below, rule in zip(axes[: len(rules)], axes[len(rules) :], rules, strict=True):
        for k, (model, colour) in enumerate(zip(models, colours(len(models)), strict=True)):
            _draw_model(above, emc.sel(rule=rule, model=model), colour, 0.02 * largest * k)
        above.axhline(largest, label="largest size tried", **GUIDE)
        above.set(title=_rule_title(emc, rule), ylabel="EMC (training rows)")
        _draw_errors(below, emc.sel(rule=rule).isel(model=len(models) // 2))
        if emc["epoch"].max() > 500:
            logarithmic(above, "x")
    axes[-1].set_ylim(bottom=np.fmax(axes[-1].get_ylim()[0], emc["threshold"].min().item() / 1000))
    legend_below(figure, 5)
    return figure


def _draw_errors(axes: Axes, one: xr.Dataset) -> None:
    name, symbol = _error_name(one["rule"].item())
    sizes = np.unique(np.quantile(one["n"], [0, 1 / 3, 2 / 3, 1], method="nearest"))
    for n, colour in zip(sizes, ("0.7", *COLOURS[3:5], "black"), strict=False):
        error = one[one["error"].item()].sel(n=n)
        band(axes, one["epoch"].values, error, color=colour, linewidth=0.9, label=f"n = {n:,}")
    axes.axhline(one["threshold"].item(), color="0.2", linestyle="--", lw=0.9, label="threshold")
    logarithmic(axes, "y")
    title = f"{one['model'].item()}, against {symbol} = {one['threshold'].item():.3g}"
    axes.set(xlabel="Epoch", ylabel=f"Mean {name}", title=title)


def _draw_model(axes: Axes, one: xr.Dataset, colour: str, shift: float) -> None:
    """What is no number gets a mark below zero or above the largest size."""
    epoch, largest = one["epoch"].values, one["n"].max().item()
    estimate, lower, upper = one["emc"].transpose("statistic", ...).values
    axes.plot(
        epoch, estimate, color=colour, drawstyle="steps-mid", marker=".", label=one["model"].item()
    )
    upper = np.minimum(upper, largest)
    axes.fill_between(epoch, lower, upper, color=colour, alpha=0.18, linewidth=0, step="mid")
    marks = (NEVER, "x", -0.03 * largest - shift), (CENSORED, "^", 1.03 * largest + shift)
    for status, marker, height in marks:
        if (at := one["status"].values == status).any():
            heights = np.full(at.sum(), height)
            axes.plot(
                epoch[at], heights, marker, color=colour, mew=0.7, markevery=0.025, ls="-", lw=0
            )
            axes.plot([], [], marker, color="0.3", label=status)


@styled
def draw_surface(emc: xr.Dataset) -> Figure:
    """Mean training error over sample size and epoch. EMC is where it crosses the threshold."""
    rules, models = emc["rule"].values[::-1], emc["model"].values
    figure, axes = panels(len(rules) * len(models), len(rules), 2.5 + 0.6 / len(models))
    epoch, n = emc["epoch"].values, emc["n"].values
    for panel, (model, rule) in zip(axes, ((m, r) for m in models for r in rules), strict=True):
        one = emc.sel(rule=rule, model=model, statistic="estimate")
        error = one[one["error"].item()].transpose("n", "epoch").values
        name, symbol = _error_name(rule)
        colour_map(panel, epoch, n, error, f"Mean {name}")
        if epoch.max() <= 500:
            panel.set_xscale("linear")
        threshold = one["threshold"].item()
        contour(panel, epoch, n, error, threshold, f"{name} = {symbol}", color=COLOURS[1])
        if min(error.shape) > 1 and np.isfinite(error).all():
            levels = [m * 10.0**e for e in range(-12, 12) for m in (1, 2, 5)]
            levels = [level for level in levels if error.min() < level < np.median(error) * 2]
            thin = panel.contour(epoch, n, error, levels[-4:] or 1, colors="white", linewidths=0.4)
            panel.clabel(thin, fmt="%g", fontsize=6)
        panel.set(
            xlabel="Epoch", ylabel="Training rows n", title=f"{model}, {symbol} = {threshold:.3g}"
        )
    legend_below(figure, 4)
    return figure
