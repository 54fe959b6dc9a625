"""Test error over model size and epoch, with the contour past which training interpolates."""

import xarray as xr
from matplotlib.figure import Figure

from redescent.analysis.cuts import UNSWEPT
from redescent.figures.lines import label_x
from redescent.figures.style import panels, styled, with_legend
from redescent.figures.surface import colour_map, contour
from redescent.measures import TEST, TRAIN


@styled
def draw(summaries: list[xr.Dataset], threshold: float = 0.01) -> Figure:
    """The first sweep, at the largest n. `threshold` is a share of σ², as in `descent`."""
    (summary,) = summaries
    families = summary["family"].values
    family = families == min(families, key=lambda name: name == UNSWEPT)
    shown = summary.isel(n=-1, model=family).sel(statistic="estimate").sortby("size")
    size, epoch = shown["size"].values, shown["epoch"].values
    test, train = (shown[m.variable].transpose("epoch", "model").values for m in (TEST, TRAIN))
    figure, (axes,) = panels(1, height=3.8)
    # The start of training would take up all the colours.
    colour_map(axes, size, epoch, test, TEST.axis_label, top=1.3 * test[-1].max())
    unit, name = summary.attrs["error_scale"], summary.attrs["error_scale_source"]
    label = f"interpolation: training MSE = {threshold:g} × {name}"
    contour(axes, size, epoch, train, threshold * unit, label)
    title = f"{summary.attrs['study']} (n = {shown['n'].item():,}, {summary.attrs['draws']} draws)"
    label_x(axes, summary, "model")
    axes.set(ylabel="Epoch", title=title)
    return with_legend(figure)
