"""The panels that the figures of effective model complexity share."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from redescent.figures.style import GUIDE

EMC_LABEL = "EMC (training rows)"


def draw_emc(axes: Axes, x: np.ndarray, emc: xr.DataArray, sizes: np.ndarray, **line: Any) -> None:
    """An EMC is drawn where it lies within the sizes tried, and its interval up to their ends.

    Triangles mark where it leaves them.
    """
    least, largest = sizes.min(), sizes.max()
    estimate, lower, upper = emc.transpose("statistic", ...).values
    inside = (estimate > 0) & (estimate < largest)
    (drawn,) = axes.plot(x, np.where(inside, estimate, np.nan), **line)
    colour, padded = drawn.get_color(), np.pad(inside, 1)
    alone = inside & ~padded[:-2] & ~padded[2:]
    axes.plot(x[alone], estimate[alone], ".", color=colour)
    ends = lower.clip(least, largest), upper.clip(least, largest)
    axes.fill_between(x, *ends, color=colour, alpha=0.18, linewidth=0)
    above, below = np.flatnonzero(estimate >= largest), np.flatnonzero(estimate == 0)
    for at, height, marker in (above[:1], largest, "^"), (below[-1:], least, "v"):
        axes.plot(x[at], [height] * len(at), marker, color=colour, markersize=4.5)


def mark_sizes_tried(axes: Axes, sizes: np.ndarray) -> None:
    axes.axhline(sizes.min(), **GUIDE)
    axes.axhline(sizes.max(), **GUIDE)
    axes.set_ylabel(EMC_LABEL)


def informative_epsilons(by_epsilon: xr.DataArray, largest: float) -> xr.DataArray:
    """From the last ε at which no size passes to the first at which all do, with a margin."""
    middle = by_epsilon.sel(statistic="estimate")
    others = [dim for dim in middle.dims if dim != "epsilon"]
    some, short = (middle > 0).any(others).values, (middle < largest).any(others).values
    first = int(some.argmax()) if some.any() else 0
    last = len(short) - int(short[::-1].argmax()) if short.any() else len(short)
    return by_epsilon.isel(epsilon=slice(max(first - 3, 0), last + 3))
