"""How a measure is shown: a rate in percent, and a table's error in its target's own unit."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from redescent.analysis import histories
from redescent.figures.style import logarithmic, tick_label
from redescent.measures import MEASURES


@dataclass(frozen=True)
class Unit:
    label: str
    is_rate: bool = False
    is_root: bool = False

    def of(self, values: Any) -> Any:
        """The root of a geometric mean is the geometric mean of the roots."""
        if self.is_rate:
            return np.minimum(values, 1)
        return values**0.5 if self.is_root else values

    def write(self, value: float, _: object = None) -> str:
        return f"{100 * value:.4g}%" if self.is_rate else tick_label(value)

    def set_y(self, axes: Axes) -> None:
        axes.set_ylabel(self.label)
        if self.is_rate:
            axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
            axes.yaxis.set_major_formatter(FuncFormatter(self.write))
        else:
            logarithmic(axes, "y")


def unit_of(result: xr.Dataset, variable: str) -> Unit:
    measure, data = MEASURES[variable], histories.settings(result).get("data", {})
    if not measure.squared or data.get("kind") != "table" or result.attrs.get("classes"):
        return Unit(measure.axis_label, is_rate=variable.endswith("_rate"))
    name, *rest = measure.axis_label.replace("MSE", "RMSE").partition(",")
    return Unit("".join([name, _of_target(data), *rest]), is_root=True)


def _of_target(table: dict[str, Any]) -> str:
    target, transform = table["target"], table.get("transform", "none")
    if not isinstance(target, str):  # a column's position, or several columns
        target = f"{len(target)} targets" if isinstance(target, list) else "the target"
    forms = {"none": target, "log": f"log({target})", "log1p": f"log(1 + {target})"}
    return f" of {forms[transform]}"
