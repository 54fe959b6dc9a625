"""Place a curve's turning points and crossings between the points at which it was measured."""

from collections.abc import Callable
from typing import Any

import numpy as np
import xarray as xr


def along(dim: str, find: Callable[..., float], x: Any, y: Any, *more: float) -> xr.DataArray:
    """`find(x, curve, *more)` for each curve that `y` has along `dim`."""
    core = [[dim], [dim], *([] for _ in more)]
    return xr.apply_ufunc(find, x, y, *more, input_core_dims=core, vectorize=True)


def vertex(x: np.ndarray, y: np.ndarray, at: int) -> float:
    """Where the parabola through a local extreme and its two neighbours turns."""
    if not 0 < at < len(x) - 1 or not np.isfinite(y[at - 1 : at + 2]).all():
        return float(x[at])
    left, right = np.diff(y[at - 1 : at + 2]) / np.diff(x[at - 1 : at + 2])
    start, end = (x[at - 1 : at + 1] + x[at : at + 2]) / 2
    return float(x[at] if left == right else start + left / (left - right) * (end - start))


def crossing(x: np.ndarray, y: np.ndarray, height: float) -> float:
    """Where y last rises through `height`; NaN if that is outside the range of x."""
    below = np.flatnonzero(y <= height)
    if not len(below) or below[-1] == len(x) - 1:
        return np.nan
    return float(np.interp(height, y[below[-1] :][:2], x[below[-1] :][:2]))
