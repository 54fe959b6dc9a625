"""An error over two logarithmic axes, as colour with contours."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm

from redescent.figures.style import COLOURS, log_ticks, logarithmic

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
