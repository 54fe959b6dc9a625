"""An error over two axes, as colour with contours."""

from typing import Any

import matplotlib as mpl
import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator

from redescent.analysis.cuts import UNSWEPT
from redescent.figures.curves import test_errors
from redescent.figures.error_panel import TOLERANCE, mark_peaks, peaks
from redescent.figures.layout import finished, panels
from redescent.figures.lines import label_x, lines
from redescent.figures.style import logarithmic, styled
from redescent.figures.units import Unit, unit_of
from redescent.labels import Labels
from redescent.measures import main_errors

CONTOUR = "#FF3B30"
"""Red, which none of Matplotlib's uniform colour maps has so pure."""
SHADES = 40


def _edges(centres: np.ndarray, linear: bool = False) -> np.ndarray:
    """On the axis's own scale: of the logarithms, unless it is `linear`."""
    at = centres if linear else np.log(np.maximum(centres, 0.5))
    if len(at) == 1:
        return at + np.array([-0.5, 0.5])
    middles = (at[1:] + at[:-1]) / 2
    return np.array([2 * at[0] - middles[0], *middles, 2 * at[-1] - middles[-1]])


def _levels(z: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """Every shade covers about the same area, so that no extreme takes up the colours."""
    known = np.isfinite(z)
    if not known.any():
        return np.array([0.0, 1.0])
    shares = np.linspace(0, 1, SHADES + 1)
    levels = np.quantile(z[known], shares, weights=areas[known], method="inverted_cdf")
    return np.unique([*levels[:-1], levels[-1] * 1.001 or 1e-3])


def colour_map(
    axes: Axes, x: np.ndarray, y: np.ndarray, z: np.ndarray, unit: Unit, linear_x: bool = False
) -> None:
    """`z` has a row for each of `y`. What diverged stays blank."""
    across, up, z = _edges(x, linear_x), _edges(y), unit.of(z)
    levels = _levels(z, np.outer(np.diff(up), np.diff(across)) + 1e-12)
    norm = BoundaryNorm(levels, mpl.colormaps[mpl.rcParams["image.cmap"]].N)
    across = across if linear_x else np.exp(across)
    mesh = axes.pcolormesh(across, np.exp(up), z, norm=norm, rasterized=True)
    logarithmic(axes, "y" if linear_x else "xy")
    figure: Any = axes.figure
    ticks = levels[np.unique(np.linspace(0, len(levels) - 1, 6).round().astype(int))]
    written = FuncFormatter(lambda value, _: unit.write(float(f"{value:.3g}")))
    bar = figure.colorbar(mesh, ax=axes, label=unit.label, ticks=ticks, format=written)
    bar.ax.yaxis.set_minor_locator(NullLocator())


def contour(
    axes: Axes, x: np.ndarray, y: np.ndarray, z: np.ndarray, level: float, label: str
) -> None:
    """Where `z` crosses `level`. The legend says so if it never does."""
    crosses = min(z.shape) > 1 and np.any(z < level) and np.any(z > level)
    if crosses:
        if not np.any(z <= 0):  # an error rate can be zero, and then has no logarithm
            z, level = np.log(z.clip(level / 1e3, 1e300)), np.log(level)
        axes.contour(x, y, z, [level], linewidths=1.3, colors=CONTOUR, linestyles="-")
    axes.plot([], [], label=label if crosses else f"{label} (not crossed)", color=CONTOUR)


@styled
def draw_map(
    summary: xr.Dataset,
    tolerance: float = TOLERANCE,
    descent: xr.Dataset | None = None,
    loss: xr.Dataset | None = None,
    *,
    labels: Labels,
) -> Figure:
    """The first sweep, at the largest n. `tolerance` is a share of σ², as in `descent`."""
    families = summary["family"].values
    family = families == min(families, key=lambda name: name == UNSWEPT)
    sweep = summary.isel(n=[-1], model=family).sortby("size")
    shown = sweep.isel(n=0).sel(statistic="estimate").transpose("epoch", "model", ...)
    size, epoch = shown["size"].values, shown["epoch"].values
    train, descents = main_errors(summary.attrs)[0], test_errors(summary, descent, loss)
    scale, source = summary.attrs["error_scale"], summary.attrs["error_scale_source"]
    level = f"{tolerance * 100:g}%" if summary.attrs.get("classes") else f"{tolerance:g} × {source}"
    label = f"interpolation threshold: {train.axis_label.replace('Tr', 'tr')} = {level}"
    figure, axes = panels(len(descents), height=2.5 + 0.9 / len(descents), narrowest=3)
    for panel, (variable, verdicts) in zip(axes, descents.items(), strict=True):
        colour_map(panel, size, epoch, shown[variable].values, unit_of(summary, variable))
        contour(panel, size, epoch, shown[train.variable].values, tolerance * scale, label)
        for axis in "model", "epoch":
            for line in lines(sweep, axis, labels):
                if (verdict := line.verdict(verdicts)) is not None:
                    at, _ = peaks(verdict)
                    fixed = np.full_like(at, epoch[-1] if axis == "model" else line.values["size"])
                    mark_peaks(panel, *((at, fixed) if axis == "model" else (fixed, at)), "0.1")
        label_x(panel, shown, "model")
        panel.set_ylabel(shown.attrs.get("time", "epoch").capitalize())
    name, n = labels.study(summary.attrs["study"]), shown["n"].item()
    return finished(figure, f"{name} (n = {n:,}, {summary.attrs['draws']} draws)")
