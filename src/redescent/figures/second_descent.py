"""What falls during the second descent."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from redescent.analysis.cuts import main_axis
from redescent.analysis.decomposition import differences
from redescent.figures.error_parts import TITLES, curves, known, mark_noise, merged, term_panel
from redescent.figures.lines import Line, label_x
from redescent.figures.style import COLOURS, panels, styled, with_legend
from redescent.report.sentences import decomposition as say

SHOWN = {
    "geometric_test_mse": "black",
    "complexity": COLOURS[2],
    "geometric_variance": COLOURS[1],
    "geometric_effective_parameters": COLOURS[3],
}


@styled
def draw(second_descent: xr.Dataset, bias_variance: xr.Dataset, complexity: xr.Dataset) -> Figure:
    result = merged(bias_variance, complexity)
    axis = main_axis(result)
    found = list(curves(result, axis))
    figure, axes = panels(len(SHOWN) * len(found), len(SHOWN), height=2.1 + 0.4 / len(found))
    for line, row in zip(found, np.reshape(axes, (len(found), -1)), strict=True):
        changes = _changes(line, second_descent)
        for panel, (name, colour) in zip(row, SHOWN.items(), strict=True):
            if not known(line.values, name):
                panel.set_axis_off()
                continue
            term_panel(panel, line, name, color=colour)
            if name == "complexity":
                mark_noise(panel, result)
            label_x(panel, line.values, axis)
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
    curves = {str(k).removeprefix("curve_"): v for k, v in result.items() if "curve" in v.dims}
    return line.verdict(xr.Dataset(curves)) if curves else None
