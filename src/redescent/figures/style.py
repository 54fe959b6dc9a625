"""What all figures share."""

import io
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any, TypeVar

import matplotlib as mpl
import numpy as np
import xarray as xr
from cycler import cycler
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from redescent.config.figures import Look

# Okabe and Ito's colours, which stay apart under colour blindness.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
GUIDE: dict[str, Any] = {"color": "0.35", "linewidth": 0.8, "linestyle": ":"}
WIDTH = 7.0  # inches
LEGEND_ROW = 0.16  # inches
LEGEND_ROWS = 5  # for more, a figure grows, or they would crowd out its panels
STYLE: Any = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 9,
    "axes.ymargin": 0.1,  # room for the bands
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,  # so that no layout engine means none
    "font.size": 8.5,
    "legend.fontsize": 7.5,
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "lines.markersize": 3,
    "pdf.fonttype": 42,
    "savefig.dpi": 170,
    "text.parse_math": False,  # a user's $ is a $
}
T = TypeVar("T")


class StyledFigure(Figure):
    def savefig(self, *arguments: Any, **options: Any) -> None:
        """Laying out costs more than drawing, so a figure that is unchanged keeps its layout."""
        engine = self.get_layout_engine()
        with mpl.rc_context(STYLE):
            self.set_layout_engine(engine if self.stale else None)
            try:
                super().savefig(*arguments, **options)
            finally:
                self.set_layout_engine(engine)
        self.stale = False

    def _repr_png_(self) -> bytes:
        """So that a notebook shows it without pyplot."""
        self.savefig(image := io.BytesIO(), format="png", dpi=110)
        return image.getvalue()


def styled(draw: Callable[..., Figure]) -> Callable[..., Figure]:
    """Draw in the project's style, and leave a notebook's own style alone."""

    @wraps(draw)
    def in_style(*arguments: Any, look: Look | None = None, **options: Any) -> Figure:
        with mpl.rc_context(STYLE):
            return draw(*arguments, **options)

    in_style.__annotations__ = draw.__annotations__ | {"look": Look}
    return in_style


def panels(
    count: int, columns: int = 2, height: float = 2.7, width: float = 1, **shared: Any
) -> tuple[Figure, Any]:
    """A figure and a flat list of its axes. `height` is a row's inches, and `width` is in pages."""
    columns = min(columns, count)
    rows = -(-count // columns)
    size = width * WIDTH if columns > 1 else 5.0, rows * height
    figure = StyledFigure(size, layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def coloured(items: Iterable[T], ordered: bool = False) -> list[tuple[T, Any]]:
    """Each item with its colour: from dark to light if they are `ordered`, or many."""
    items, palette = list(items), COLOURS
    if ordered or len(items) > len(COLOURS):
        palette = list(mpl.colormaps["viridis"](np.linspace(0, 0.88, len(items))))
    return list(zip(items, palette, strict=False))


def band(axes: Axes, x: Any, values: xr.DataArray, shaded: bool = True, **line: Any) -> None:
    """An estimate as a line, and its interval as a band that does not stretch the axes."""
    estimate, lower, upper = values.transpose("statistic", ...).values
    line.setdefault("marker", "o" if len(estimate) <= 30 else None)
    (drawn,) = axes.plot(x, estimate, **line)
    limits = axes.dataLim.frozen()
    if shaded:
        axes.fill_between(x, lower, upper, color=drawn.get_color(), alpha=0.18, linewidth=0)
    axes.dataLim.set(limits)


def tick_label(value: float, _: object = None) -> str:
    """Plain where that is short, and else a power of ten."""
    if value == 0 or 1e-3 <= abs(value) < 1e5:
        return f"{value:,.6g}"
    mantissa, exponent = f"{value:.1e}".split("e")
    power = "10" + str(int(exponent)).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
    return power if float(mantissa) == 1 else f"{float(mantissa):g}×{power}"


class _Logarithmic(ticker.Locator):
    """Powers of ten over a wide range, and enough round numbers over a narrow one."""

    def __call__(self) -> Any:
        low, high = sorted(self.axis.get_view_interval())  # type: ignore[union-attr]
        if high < 4 * low:
            return ticker.MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(low, high)
        if self.axis.axis_name == "x" and high > 5000:  # type: ignore[union-attr]
            by_range = {120: [1, 3]}  # long numbers would run together
        else:
            by_range = {15: [1, 2, 3, 5], 120: [1, 2, 5], 1000: [1, 3]}
        multiples = next((subs for most, subs in by_range.items() if high < most * low), [1])
        return ticker.LogLocator(subs=multiples, numticks=8).tick_values(low, high)


def log_ticks(axis: Axis) -> None:
    axis.set_major_locator(_Logarithmic())
    axis.set_major_formatter(ticker.FuncFormatter(tick_label))
    axis.set_minor_formatter(ticker.NullFormatter())


def logarithmic(axes: Axes, which: str = "xy") -> None:
    for name in which:
        axis = getattr(axes, f"{name}axis")
        if not 0 < axis.get_data_interval()[1] < np.inf:  # as when every run diverged
            axes.set(**{f"{name}lim": (1, 10)})
        elif name == "x" and axis.get_data_interval()[0] == 0:  # as for no penalty, or epoch 0
            axes.set_xscale("symlog", linthresh=axis.get_minpos(), linscale=0.3)
            axis.set_major_formatter(ticker.FuncFormatter(tick_label))
            continue
        axes.set(**{f"{name}scale": "log"})
        log_ticks(axis)


def with_legend(figure: Figure, columns: int = 3) -> Figure:
    """One legend below all panels, where it covers no data."""
    entries = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if entries:
        figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=columns)
        more_rows = max(-(-len(entries) // columns) - LEGEND_ROWS, 0)
        figure.set_figheight(figure.get_figheight() + more_rows * LEGEND_ROW)
    return figure
