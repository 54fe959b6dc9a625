"""What falls during the second descent."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from redescent.figures.error_parts import TITLES, curves, known, mark_noise, merged, term_panel
from redescent.figures.lines import Line, label_x, main_axis
from redescent.figures.style import COLOURS, legend_below, panels, styled
from redescent.report.sentences import decomposition as say

SHOWN = {
    "geometric_test_mse": "black",
    "complexity": COLOURS[2],
    "geometric_variance": COLOURS[1],
    "geometric_effective_parameters": COLOURS[3],
}


@styled
def draw(second_descent: xr.Dataset, bias_variance: xr.Dataset, complexity: xr.Dataset) -> Figure:
    """Does complexity fall during the second descent (shaded), and if not, what does? Above each
    panel is the change from the peak to the end, with its interval. All but complexity are
    geometric means.
    """
    result = merged(bias_variance, complexity)
    axis = main_axis(result)
    found = list(curves(result, axis))
    figure, axes = panels(len(SHOWN) * len(found), len(SHOWN), height=2 + 0.4 / len(found))
    for line, row in zip(found, np.reshape(axes, (len(found), -1)), strict=True):
        for panel, (name, colour) in zip(row, SHOWN.items(), strict=True):
            if not known(line.values, name):
                panel.set_axis_off()
                continue
            term_panel(panel, line, name, color=colour)
            if name == "complexity":
                mark_noise(panel, result)
            label_x(panel, line.values, axis)
            panel.set_ylabel(TITLES[name])
            panel.set_title(_mark(panel, line, name, second_descent), fontsize=7)
        row[0].annotate(line.label, (0, 1.26), xycoords="axes fraction", fontweight="bold")
    legend_below(figure)
    return figure


def _mark(axes: Axes, line: Line, name: str, changes: xr.Dataset) -> str:
    """Shade the line's second descent, and say how the term changed over it."""
    if changes.sizes["row"]:
        identity = line.identity | {"quantity": name}
        for index in np.flatnonzero(np.all([changes[k] == v for k, v in identity.items()], axis=0)):
            row = changes.isel(row=index)
            span = row["peak"].item(), row["end"].item()
            axes.axvspan(*span, color="0.93", zorder=0, label="second descent")
            found = {str(key): values.item() for key, values in row.items() if not values.dims}
            return "unknown" if row["verdict"] == "unknown" else "\n".join(say.change(found))
    verdicts = {str(k).removeprefix("curve_"): v for k, v in changes.items() if "curve" in v.dims}
    return say.without_descent(line.verdict(xr.Dataset(verdicts)) if verdicts else None)
