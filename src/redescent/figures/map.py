"""Test error over model size and epoch, with the contour past which training interpolates."""

import xarray as xr
from matplotlib.figure import Figure

from redescent.figures.lines import size_label
from redescent.figures.style import COLOURS, legend_below, panels, styled
from redescent.figures.surface import colour_map, contour


@styled
def draw(summaries: list[xr.Dataset], threshold: float = 0.01) -> Figure:
    """Test error over model size and epoch. Past the contour, training interpolates.

    It shows the first family at the largest n. `threshold` is a share of σ², as in `descent`.
    """
    (summary,) = summaries
    family = (summary["family"] == summary["family"][0]).values
    shown = summary.isel(n=-1, model=family).sel(statistic="estimate").sortby("size")
    size, epoch = shown["size"].values, shown["epoch"].values
    test, train = (shown[v].transpose("epoch", "model").values for v in ("test_mse", "train_mse"))
    figure, (axes,) = panels(1, height=3.8)
    colour_map(axes, size, epoch, test, "Test MSE")
    sigma = summary.attrs["noise_sd"]
    unit, name = (sigma**2, "σ²") if sigma > 0 else (summary.attrs["target_variance"], "Var y")
    label = f"interpolation: training MSE = {threshold:g} {name}"
    contour(axes, size, epoch, train, threshold * unit, label, color=COLOURS[1])
    title = f"{summary.attrs['study']} (n = {shown['n'].item():,}, {summary.attrs['draws']} draws)"
    axes.set(xlabel=size_label(summary), ylabel="Epoch", title=title)
    legend_below(figure)
    return figure
