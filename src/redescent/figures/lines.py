"""Cut a study's summary into lines along one axis, and draw them with their verdicts."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from redescent.analysis.histories import model_settings
from redescent.figures.style import band, logarithmic, noise_floor

AXIS_LABELS = {"epoch": "Epoch", "n": "Training rows n", "model": "Model size"}
ERROR_LABELS = {
    "test_mse": "Test MSE",
    "train_mse": "Training MSE",
    "test_miss_rate": "Share of test rows missed",
    "stopped_test_mse": "Test MSE, stopped early",
}


@dataclass(frozen=True)
class Line:
    label: str
    x: np.ndarray
    values: xr.Dataset
    identity: dict[str, Any]
    """Its columns in a `descent` result."""

    def verdict(self, descent: xr.Dataset | None) -> xr.Dataset | None:
        if descent is None:
            return None
        found = np.flatnonzero(np.all([descent[k] == v for k, v in self.identity.items()], axis=0))
        return descent.isel(curve=found[0]) if len(found) else None


def main_axis(summary: xr.Dataset) -> str:
    swept = int((summary["family"] != "models").sum())
    if summary.sizes["n"] > max(swept, 1):
        return "n"
    return "epoch" if summary.sizes["epoch"] > 1 and not swept else "model"


def size_label(summary: xr.Dataset) -> str:
    """The config key that these models sweep, such as Width."""
    if (summary["family"] == "models").all():
        return "Parameters"
    models = model_settings(summary)
    shown = set(summary["model"].values.flat)
    keys = {
        model.get("size_argument") or key
        for label, model in models.items()
        for key in ("width", "features", "degree", "leaves", "sizes")
        if "[" in label and label in shown and model.get(key)
    }
    return keys.pop().capitalize() if len(keys) == 1 else AXIS_LABELS["model"]


def lines(summary: xr.Dataset, axis: str) -> Iterator[Line]:
    """Along models or n, a line is at the last epoch."""
    if axis != "epoch":
        summary = summary.isel(epoch=-1)
    if axis == "n":
        for model in summary["model"].values:
            yield Line(
                model, summary["n"].values, summary.sel(model=model), {"axis": axis, "model": model}
            )
        return
    for n in summary["n"].values:
        at_n, suffix = summary.sel(n=n), f", n = {n:,}" if summary.sizes["n"] > 1 else ""
        if axis == "epoch":
            for model in summary["model"].values:
                identity = {"axis": axis, "model": model, "n": n}
                yield Line(model + suffix, summary["epoch"].values, at_n.sel(model=model), identity)
            continue
        for family in dict.fromkeys(summary["family"].values):
            members = at_n.isel(model=(summary["family"] == family).values).sortby("size")
            if family == "models" and members.sizes["model"] < summary.sizes["model"]:
                for model in members["model"].values:  # baselines beside a sweep
                    yield Line(model + suffix, np.empty(0), members.sel(model=model), {"axis": ""})
            else:
                identity = {"axis": axis, "family": family, "n": n}
                yield Line(family + suffix, members["size"].values, members, identity)


def draw_line(
    axes: Axes, line: Line, variable: str, descent: xr.Dataset | None, colour: Any, label: str = ""
) -> None:
    """The legend gets the verdict and the number of diverged runs, and the peak a marker."""
    label, verdict, values = label or line.label, line.verdict(descent), line.values[variable]
    if verdict is not None:
        label += f": {verdict['shape'].item()}"
        height = verdict["peak_error"].item()
        axes.plot(
            verdict["peak"].item(),
            height,
            marker="v",
            markersize=7,
            color=colour,
            mfc="white",
            zorder=3,
        )
    if diverged := int(line.values["diverged_runs"].sum()):
        label += f" ({diverged} of {int(line.values['runs'].sum())} runs diverged)"
    if len(line.x):
        band(axes, line.x, values, has_bands(line.values), color=colour, label=label)
    elif np.isfinite(level := values.sel(statistic="estimate").item()):
        axes.axhline(level, color=colour, linestyle="--", linewidth=1, label=label)


def finish(axes: Axes, summary: xr.Dataset, axis: str, variable: str, floor: bool = True) -> None:
    if floor and variable != "test_miss_rate":
        noise_floor(axes, summary)
    logarithmic(axes, "x" if variable == "test_miss_rate" else "xy")
    label_x(axes, summary, axis)
    axes.set_ylabel(ERROR_LABELS[variable])


def label_x(axes: Axes, values: xr.Dataset, axis: str) -> None:
    axes.set_xlabel(size_label(values) if axis == "model" else AXIS_LABELS[axis])


def has_bands(summary: xr.Dataset) -> bool:
    """The interval from two draws is so wide that it would fill the panel."""
    return bool(summary.attrs["draws"] > 2)


def interval_note(summary: xr.Dataset) -> str:
    draws = int(summary.attrs["draws"])
    bands = f"{summary.attrs['level']:.0%} bands" if has_bands(summary) else "too few for bands"
    return f"{draws} draw{'s' * (draws > 1)}, {bands}"
