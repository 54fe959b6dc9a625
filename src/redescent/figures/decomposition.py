"""Equations (1), (4) and (5), and what falls during the second descent. Each curve has a row."""

from typing import Any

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
from redescent.figures.layout import finished, grid, write_above
from redescent.figures.lines import Line, label_x, study_title
from redescent.figures.style import SHADE, band, logarithmic, styled
from redescent.labels import Labels
from redescent.report.sentences import decomposition as say

SENSITIVITIES = {
    "degrees_of_freedom": ("degrees of freedom", "black"),
    "geometric_effective_parameters": ("effective parameters at test inputs", "C3"),
}
IN_DESCENT = {
    "geometric_test_mse": "black",
    "complexity": "C2",
    "geometric_variance": "C1",
    "geometric_effective_parameters": "C3",
}


def _rows(
    result: xr.Dataset, labels: Labels, columns: int, height: float, narrowest: float = 2.1
) -> tuple[Figure, list[tuple[Line, Any]]]:
    """Each curve along the main axis, with its panels."""
    axis = main_axis(result)
    found = list(curves(result, axis, labels))
    figure, axes = grid(len(found), columns, height, narrowest)
    rows = list(zip(found, axes, strict=True))
    for line, row in rows:
        for panel in row:
            label_x(panel, line.values, axis)
    return figure, rows


def _titled(figure: Figure, result: xr.Dataset, labels: Labels) -> Figure:
    return finished(figure, study_title(result, main_axis(result), labels))


@styled
def draw_bias_variance(bias_variance: xr.Dataset, *, labels: Labels) -> Figure:
    figure, rows = _rows(bias_variance, labels, 2, height=2.3)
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
        left.set(ylabel="Squared error", title=line.label)

        split = values["variance_data"].notnull().equals(values["variance"].notnull())
        names = *floor, *(("variance_data", "variance_training") if split else ("variance",))
        stack(right, line, {k: estimate(values[k]) / estimate(values["total"]) for k in names})
        right.set(ylabel="Share of the sum", ylim=(0, 1))
    return _titled(figure, bias_variance, labels)


@styled
def draw_complexity(complexity: xr.Dataset, *, labels: Labels) -> Figure:
    columns = 3 if known(complexity, *SENSITIVITIES) else 2
    figure, rows = _rows(complexity, labels, columns, height=2.2)
    for line, (sides, routes, *counts) in rows:
        _sides(sides, line)
        sides.set(ylabel="Squared error", title=line.label)
        _routes(routes, line)
        for name in known(line.values, *SENSITIVITIES):
            label, colour = SENSITIVITIES[name]
            term_panel(counts[0], line, name, color=colour, label=label)
            counts[0].set_ylabel("Parameters")
        for panel in sides, routes, *counts:
            if not panel.has_data():
                panel.set_axis_off()
    return _titled(figure, complexity, labels)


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
        term_panel(axes, line, "complexity", color="C2", label="complexity by (4)")
    if known(values, "complexity_by_df"):
        style = {"color": "black", "linestyle": "--", "marker": "x", "linewidth": 0.9}
        term_panel(axes, line, "complexity_by_df", label="complexity by (5)", **style)
    mark_noise(axes, values)
    axes.set_ylabel("Complexity")


@styled
def draw_second_descent(
    second_descent: xr.Dataset, bias_variance: xr.Dataset, complexity: xr.Dataset, *, labels: Labels
) -> Figure:
    result = merged(bias_variance, complexity)
    figure, rows = _rows(result, labels, len(IN_DESCENT), height=1.8, narrowest=1.6)
    notes = {}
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
                panel.axvspan(*span, label="second descent", **SHADE)
                notes[panel] = say.change(change)
        if not changes:
            notes[row[0]] = say.without_descent(_verdict(line, second_descent))
    write_above(figure, notes, {row[0]: line.label for line, row in rows})
    return _titled(figure, result, labels)


def _changes(line: Line, result: xr.Dataset) -> dict[str, Any]:
    """By quantity, its row for this line's second descent."""
    rows = differences.table(result).to_dict("records")
    own = [row for row in rows if all(row[key] == value for key, value in line.identity.items())]
    return {row["quantity"]: row for row in own}


def _verdict(line: Line, result: xr.Dataset) -> xr.Dataset | None:
    kept = {str(k).removeprefix("curve_"): v for k, v in result.items() if "curve" in v.dims}
    return line.verdict(xr.Dataset(kept)) if kept else None
