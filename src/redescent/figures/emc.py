"""Effective model complexity over training (the thesis's Figure 3.6), and the error behind it."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from redescent.analysis.emc import CENSORED, NEVER
from redescent.figures.style import (
    COLOURS,
    GUIDE,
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
    unit = "σ²" if emc.attrs["noise_sd"] > 0 else "Var y"
    return f"Default rule: mean training MSE ≤ {emc.attrs['epsilon']:g} {unit}"


@styled
def draw(emc: xr.Dataset) -> Figure:
    rules = emc["rule"].values[::-1]
    figure, axes = panels(len(rules), height=3.1, sharey=True)
    models, largest = emc["model"].values, emc["n"].max().item()
    for panel, rule in zip(axes, rules, strict=True):
        for k, (model, colour) in enumerate(zip(models, colours(len(models)), strict=True)):
            _draw_model(panel, emc.sel(rule=rule, model=model), colour, 0.015 * largest * k)
        panel.axhline(largest, label="largest size tried", **GUIDE)
        panel.set(
            xlabel="Epoch", title=_rule_title(emc, rule), ylim=(-0.1 * largest, 1.12 * largest)
        )
        if emc["epoch"].max() > 500:
            logarithmic(panel, "x")
    axes[0].set_ylabel("EMC (training rows)")
    legend_below(figure, 4)
    return figure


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
            axes.plot(epoch[at], np.full(at.sum(), height), marker, color=colour, ms=2.2, mew=0.5)
            axes.plot([], [], marker, color="0.3", label=status)


@styled
def draw_surface(emc: xr.Dataset) -> Figure:
    """A row for each model, and a column for each rule's error."""
    rules, models = emc["rule"].values[::-1], emc["model"].values
    figure, axes = panels(len(rules) * len(models), len(rules), 2.5 + 0.6 / len(models))
    epoch, n = emc["epoch"].values, emc["n"].values
    for panel, (model, rule) in zip(axes, ((m, r) for m in models for r in rules), strict=True):
        one = emc.sel(rule=rule, model=model, statistic="estimate")
        error = one[one["error"].item()].transpose("n", "epoch").values
        name = "batch loss" if rule == "thesis" else "training MSE"
        colour_map(panel, epoch, n, error, f"Mean {name}")
        threshold = one["threshold"].item()
        symbol = "σ" if rule == "thesis" else "ε"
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
