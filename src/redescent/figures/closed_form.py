"""A control's simulated test error, over its closed form."""

import xarray as xr
from matplotlib.figure import Figure

from redescent.analysis.cuts import main_axis
from redescent.figures.error_panel import TOLERANCE, draw_errors
from redescent.figures.layout import finished, panels
from redescent.figures.lines import lines, study_title
from redescent.figures.style import coloured, styled
from redescent.labels import Labels
from redescent.measures import TEST


@styled
def draw(
    closed_form: xr.Dataset, summary: xr.Dataset, tolerance: float = TOLERANCE, *, labels: Labels
) -> Figure:
    axis = main_axis(summary)
    means = summary.assign(test_mse=summary["test_mse_mean"], exact=closed_form["exact"])
    found = coloured(line for line in lines(means, axis, labels) if len(line.x))
    figure, (axes,) = panels(1, height=3)
    draw_errors(axes, found, axis, TEST.variable, tolerance)
    for line, _ in found:
        axes.plot(line.x, line.values["exact"], "k-.", linewidth=0.9, label="closed form")
    axes.set_ylabel("Mean test MSE")
    return finished(figure, study_title(summary, axis, labels))
