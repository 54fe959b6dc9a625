"""A control's simulated test error, over its closed form."""

import xarray as xr
from matplotlib.figure import Figure

from redescent.analysis.cuts import main_axis
from redescent.figures.lines import finish, interval_note, lines
from redescent.figures.style import band, colours, legend_below, panels, styled
from redescent.measures import TEST


@styled
def draw(closed_form: xr.Dataset, summary: xr.Dataset) -> Figure:
    """Mean test error over draws, and its closed form, which is infinite next to p = n."""
    axis = main_axis(summary)
    found = list(lines(summary.assign(exact=closed_form["exact"]), axis))
    figure, (axes,) = panels(1, height=3.5)
    for line, colour in zip(found, colours(len(found)), strict=True):
        if len(line.x):
            band(axes, line.x, line.values["test_mse_mean"], color=colour, label=line.label)
            axes.plot(line.x, line.values["exact"], "k--", linewidth=0.9, label="closed form")
    finish(axes, summary, axis, TEST.variable)
    axes.set(ylabel="Mean test MSE", title=f"{summary.attrs['study']} ({interval_note(summary)})")
    legend_below(figure, 4)
    return figure
