"""A control's simulated test error, over its closed form."""

import xarray as xr
from matplotlib.figure import Figure

from redescent.analysis.cuts import main_axis
from redescent.figures.lines import finish, lines, study_title
from redescent.figures.style import band, coloured, panels, styled, with_legend
from redescent.measures import TEST


@styled
def draw(closed_form: xr.Dataset, summary: xr.Dataset) -> Figure:
    axis = main_axis(summary)
    figure, (axes,) = panels(1, height=3.5)
    for line, colour in coloured(lines(summary.assign(exact=closed_form["exact"]), axis)):
        if len(line.x):
            band(axes, line.x, line.values["test_mse_mean"], color=colour, label=line.label)
            axes.plot(line.x, line.values["exact"], "k--", linewidth=0.9, label="closed form")
    finish(axes, summary, axis, TEST.variable)
    axes.set(ylabel="Mean test MSE", title=study_title(summary))
    return with_legend(figure, 4)
