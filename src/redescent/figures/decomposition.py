"""Equations (1), (4) and (5), and what falls during the second descent. Each curve has a row."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from redescent.analysis.cuts import main_axis
from redescent.analysis.decomposition import differences
from redescent.figures.error_parts import (
    TERMS,
    TITLES,
    curves,
    estimate,
    known,
    mark_noise,
    merged,
    stack,
    term_panel,
)
from redescent.figures.lines import Line, interval_note, label_x
from redescent.figures.style import COLOURS, band, logarithmic, panels, styled, with_legend
from redescent.report.sentences import decomposition as say

SENSITIVITIES = {
    "degrees_of_freedom": ("degrees of freedom", "black"),
    "geometric_effective_parameters": ("effective parameters at test inputs", COLOURS[3]),
}
IN_DESCENT = {
    "geometric_test_mse": "black",
    "complexity": COLOURS[2],
    "geometric_variance": COLOURS[1],
    "geometric_effective_parameters": COLOURS[3],
}


def _rows(
    result: xr.Dataset, columns: int, height: float, extra: float
) -> tuple[Figure, list[tuple[Line, Any]]]:
    """Each curve along the main axis, with its panels. The `extra` inches are for the legend."""
    axis = main_axis(result)
    found = list(curves(result, axis))
    figure, axes = panels(columns * len(found), columns, height + extra / len(found))
    rows = list(zip(found, np.reshape(axes, (-1, columns)), strict=True))
    for line, row in rows:
        for panel in row:
            label_x(panel, line.values, axis)
    return figure, rows


@styled
def draw_bias_variance(bias_variance: xr.Dataset) -> Figure:
    figure, rows = _rows(bias_variance, 2, height=2.4, extra=0.7)
    for line, (left, right) in rows:
        values = line.values
        floor = known(values, "noise", "bias2") or ["bias2_and_noise"]
        for name in *floor, "variance":
            label, colour = TERMS[name]
            positive = values[name].where(values[name].sel(statistic="estimate") > 0)
            band(left, line.x, positive, color=colour, label=label)
        left.plot(line.x, estimate(values["total"]), "k_-", linewidth=0.9, label="their sum")
        left.plot(line.x, estimate(values["test_mse"]), "ko", mfc="none", ms=5, label="test MSE")
        logarithmic(left)
        left.set(ylabel="Squared error", title=f"{line.label} ({interval_note(bias_variance)})")

        split = values["variance_data"].notnull().equals(values["variance"].notnull())
        names = *floor, *(("variance_data", "variance_training") if split else ("variance",))
        stack(right, line, {k: estimate(values[k]) / estimate(values["total"]) for k in names})
        right.set(ylabel="Share of the sum", ylim=(0, 1))
    return with_legend(figure, 4)


@styled
def draw_complexity(complexity: xr.Dataset) -> Figure:
    figure, rows = _rows(complexity, 3, height=2.2, extra=0.8)
    for line, (sides, routes, counts) in rows:
        _sides(sides, line)
        sides.set(ylabel="Squared error", title=f"{line.label} ({interval_note(complexity)})")
        _routes(routes, line)
        for name in known(line.values, *SENSITIVITIES):
            label, colour = SENSITIVITIES[name]
            term_panel(counts, line, name, color=colour, label=label)
        counts.set_ylabel("Parameters")
        for panel in sides, routes, counts:
            if not panel.has_data():
                panel.set_axis_off()
    return with_legend(figure, 4)


def _sides(axes: Axes, line: Line) -> None:
    values = line.values
    left = {"train_mse": estimate(values["train_mse"])}
    if known(values, "complexity"):
        left["2 × complexity"] = 2 * estimate(values["complexity"])
    stack(axes, line, left, -0.2, 0.38)
    right = known(values, "noise", "bias2", "variance")
    stack(axes, line, {name: estimate(values[name]) for name in right}, 0.2, 0.38)


def _routes(axes: Axes, line: Line) -> None:
    values = line.values
    if not known(values, "complexity"):
        return
    # Without f, `complexity` is that of equation (5), and there is no gap between the routes.
    if known(values, "route_gap") or not known(values, "complexity_by_df"):
        term_panel(axes, line, "complexity", color=COLOURS[2], label="complexity by (4)")
    if known(values, "complexity_by_df"):
        style = {"color": "black", "linestyle": "--", "marker": "x", "linewidth": 0.9}
        term_panel(axes, line, "complexity_by_df", label="complexity by (5)", **style)
    mark_noise(axes, values)
    axes.set_ylabel("Complexity")


@styled
def draw_second_descent(
    second_descent: xr.Dataset, bias_variance: xr.Dataset, complexity: xr.Dataset
) -> Figure:
    result = merged(bias_variance, complexity)
    figure, rows = _rows(result, len(IN_DESCENT), height=2.1, extra=0.4)
    for line, row in rows:
        changes = _changes(line, second_descent)
        for panel, (name, colour) in zip(row, IN_DESCENT.items(), strict=True):
            if not known(line.values, name):
                panel.set_axis_off()
                continue
            term_panel(panel, line, name, color=colour)
            if name == "complexity":
                mark_noise(panel, result)
            panel.set_ylabel(TITLES[name])
            if change := changes.get(name):
                span = change["peak"], change["end"]
                panel.axvspan(*span, color="0.93", zorder=0, label="second descent")
                panel.set_title(say.change(change).replace(" (", "\n("), fontsize=7)
        top = {"xy": (0, 1), "xycoords": "axes fraction", "textcoords": "offset points"}
        row[0].annotate(line.label, xytext=(0, 26), fontweight="bold", **top)
        if not changes:
            note = say.without_descent(_verdict(line, second_descent))
            row[0].annotate(note, xytext=(0, 12), in_layout=False, **top)
    return with_legend(figure)


def _changes(line: Line, result: xr.Dataset) -> dict[str, Any]:
    """By quantity, its row for this line's second descent."""
    rows = differences.table(result).to_dict("records")
    own = [row for row in rows if all(row[key] == value for key, value in line.identity.items())]
    return {row["quantity"]: row for row in own}


def _verdict(line: Line, result: xr.Dataset) -> xr.Dataset | None:
    kept = {str(k).removeprefix("curve_"): v for k, v in result.items() if "curve" in v.dims}
    return line.verdict(xr.Dataset(kept)) if kept else None
