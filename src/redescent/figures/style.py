"""What all figures share: their style, colours, bands and ticks."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any

import matplotlib as mpl
import matplotlib.style
import numpy as np
import xarray as xr
from cycler import cycler
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from redescent.config.figures import Look
from redescent.report.numbers import SUPERSCRIPTS

# Okabe and Ito's colours, which stay apart under colour blindness.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
GUIDE: dict[str, Any] = {"color": "0.35", "linewidth": 0.8, "linestyle": ":"}
SHADE: dict[str, Any] = {"color": "0.5", "alpha": 0.14, "linewidth": 0, "zorder": 0}
STYLE: Any = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": "medium",
    "axes.ymargin": 0.06,
    "font.size": 8.5,
    "legend.columnspacing": 1.5,
    "legend.fontsize": "small",
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "lines.markersize": 3,
    "pdf.fonttype": 42,
    "savefig.dpi": 170,
}
FIXED: Any = {
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,  # so that no layout engine means none
    "savefig.bbox": "standard",  # cropping would change the width
    "axes.formatter.use_mathtext": False,
    "text.parse_math": False,  # a user's $ is a $
    "text.usetex": False,
}
"""What a user's style cannot change."""
HAS_ALL_SYMBOLS = "DejaVu Sans"


class StyledFigure(Figure):
    """Ticks are made while a figure is saved, so it keeps the style that it was drawn in."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._style = mpl.rcParams.copy()

    def savefig(self, *arguments: Any, **options: Any) -> None:
        """Laying out costs more than drawing, so a figure that is unchanged keeps its layout."""
        engine = self.get_layout_engine()
        with mpl.rc_context({k: self._style[k] for k in self._style if k != "backend"}):
            self.set_layout_engine(engine if self.stale else None)
            try:
                super().savefig(*arguments, **options)
            finally:
                self.set_layout_engine(engine)
        self.stale = False


def styled(draw: Callable[..., Figure]) -> Callable[..., Figure]:
    """Draw in the style of the keyword `look`, and leave a notebook's own style alone.

    A function with the keyword `labels` gets those of the look.
    """

    @wraps(draw)
    def in_style(*arguments: Any, look: Look | None = None, **options: Any) -> Figure:
        look = look or Look()
        if "labels" in draw.__annotations__:
            options["labels"] = look.labels
        with mpl.style.context(["default", STYLE, *look.styles, FIXED]):
            mpl.rcParams["figure.figsize"] = look.width, look.width
            if look.styles:
                mpl.rcParams["font.family"] = [*mpl.rcParams["font.family"], HAS_ALL_SYMBOLS]
            return draw(*arguments, **options)

    in_style.__annotations__ = draw.__annotations__ | {"look": Look}
    return in_style


def coloured[T](items: Iterable[T], ordered: bool = False) -> list[tuple[T, Any]]:
    """Each item with its colour: from dark to light if they are `ordered`, or many."""
    items, palette = list(items), mpl.rcParams["axes.prop_cycle"].by_key().get("color", [])
    if ordered or len(items) > len(palette):
        palette = list(mpl.colormaps[mpl.rcParams["image.cmap"]](np.linspace(0, 0.88, len(items))))
    return list(zip(items, palette, strict=False))


def band(axes: Axes, x: Any, values: xr.DataArray, shaded: bool = True, **line: Any) -> None:
    """An estimate as a line, and its interval as a band."""
    estimate, lower, upper = values.transpose("statistic", ...).values
    line.setdefault("marker", "o" if len(estimate) <= 30 else None)
    (drawn,) = axes.plot(x, estimate, **line)
    if shaded:
        axes.fill_between(x, lower, upper, color=drawn.get_color(), alpha=0.18, linewidth=0)


def tick_label(value: float, _: object = None) -> str:
    """Plain where that is short, and else a power of ten."""
    if value == 0 or 1e-3 <= abs(value) < 1e5:
        return f"{value:,.6g}"
    mantissa, exponent = f"{value:.1e}".split("e")
    power = "10" + str(int(exponent)).translate(SUPERSCRIPTS)
    return power if float(mantissa) == 1 else f"{float(mantissa):g}×{power}"


class _Logarithmic(ticker.Locator):
    """As many round numbers as the axis has room for."""

    def __call__(self) -> Any:
        axis: Any = self.axis
        low, high = sorted(axis.get_view_interval())
        are_long = axis.axis_name == "x" and (high > 900 or low < 0.02)
        room = int(np.clip(axis.get_tick_space() * (0.75 if are_long else 1), 3, 7))
        if high < 4 * low:
            return ticker.MaxNLocator(min(room, 5), steps=[1, 2, 5, 10]).tick_values(low, high)
        decades = np.log10(high) - np.log10(low)
        choices = [1, 2, 3, 5], [1, 2, 5], [1, 3]
        multiples = next((each for each in choices if len(each) * decades <= room), [1])
        numticks = room + 1 if multiples == [1] else 9
        return ticker.LogLocator(subs=multiples, numticks=numticks).tick_values(low, high)


def logarithmic(axes: Axes, which: str = "xy") -> None:
    for name in which:
        axis: Axis = getattr(axes, f"{name}axis")
        if not 0 < axis.get_data_interval()[1] < np.inf:  # as when every run diverged
            axes.set(**{f"{name}lim": (1, 10)})
        if name == "x" and axis.get_data_interval()[0] == 0 < axis.get_data_interval()[1]:
            # As for no penalty, or epoch 0.
            axes.set_xscale("symlog", linthresh=axis.get_minpos(), linscale=0.3)
        else:
            axes.set(**{f"{name}scale": "log"})
            axis.set_major_locator(_Logarithmic())
        axis.set_major_formatter(ticker.FuncFormatter(tick_label))
        axis.set_minor_locator(ticker.NullLocator())  # they would take a third of the drawing time
