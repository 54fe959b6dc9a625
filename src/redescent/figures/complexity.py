"""Equations (4) and (5), along a study's main axis."""

import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from redescent.analysis.cuts import main_axis
from redescent.figures.error_parts import curves, estimate, known, mark_noise, stack, term_panel
from redescent.figures.lines import Line, interval_note, label_x
from redescent.figures.style import COLOURS, panels, styled, with_legend

SENSITIVITIES = {
    "degrees_of_freedom": ("degrees of freedom", "black"),
    "geometric_effective_parameters": ("effective parameters at test inputs", COLOURS[3]),
}


@styled
def draw(complexity: xr.Dataset) -> Figure:
    axis = main_axis(complexity)
    found = list(curves(complexity, axis))
    figure, axes = panels(3 * len(found), columns=3, height=2.2 + 0.8 / len(found))
    for line, sides, routes, counts in zip(found, axes[::3], axes[1::3], axes[2::3], strict=True):
        _sides(sides, line)
        sides.set(ylabel="Squared error", title=f"{line.label} ({interval_note(complexity)})")
        _routes(routes, line)
        for name in known(line.values, *SENSITIVITIES):
            label, colour = SENSITIVITIES[name]
            term_panel(counts, line, name, color=colour, label=label)
        counts.set_ylabel("Parameters")
        for panel in sides, routes, counts:
            label_x(panel, line.values, axis)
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
