"""An error over two logarithmic axes, as colour with contours."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from redescent.analysis.cuts import UNSWEPT
from redescent.figures.lines import label_x
from redescent.figures.style import COLOURS, log_ticks, logarithmic, panels, styled, with_legend
from redescent.measures import TEST, TRAIN

CONTOUR = COLOURS[1]


def _edges(centres: np.ndarray) -> np.ndarray:
    logs = np.log(np.maximum(centres, 0.5))
    middles = (logs[1:] + logs[:-1]) / 2 if len(logs) > 1 else logs + 0.1
    return np.exp([2 * logs[0] - middles[0], *middles[: len(logs) - 1], 2 * logs[-1] - middles[-1]])


def colour_map(
    axes: Axes, x: np.ndarray, y: np.ndarray, z: np.ndarray, label: str, top: float = np.inf
) -> None:
    """`z` has a row for each of `y`. The colours end at `top`, and what diverged stays blank."""
    shown = z[np.isfinite(z) & (z > 0)]
    low, high = np.quantile(shown, [0, 0.97]) if len(shown) else (1, 1)
    high = top if low < top < high else high
    norm = LogNorm(max(low, high * 1e-5), high * 1.001)
    mesh = axes.pcolormesh(_edges(x), _edges(y), z, norm=norm, cmap="viridis", rasterized=True)
    logarithmic(axes)
    assert axes.figure is not None
    log_ticks(axes.figure.colorbar(mesh, ax=axes, label=label, extend="max").ax.yaxis)


def contour(
    axes: Axes, x: np.ndarray, y: np.ndarray, z: np.ndarray, level: float, label: str
) -> None:
    """Where `z` crosses `level`. The legend says so if it never does."""
    crosses = min(z.shape) > 1 and np.any(z < level) and np.any(z > level)
    if crosses:
        logs = np.log(np.clip(z, 1e-300, 1e300))
        axes.contour(x, y, logs, [np.log(level)], linewidths=1.3, colors=CONTOUR, linestyles="-")
    axes.plot([], [], label=label if crosses else f"{label} (not crossed)", color=CONTOUR)


@styled
def draw_map(summary: xr.Dataset, threshold: float = 0.01) -> Figure:
    """The first sweep, at the largest n. `threshold` is a share of σ², as in `descent`."""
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
