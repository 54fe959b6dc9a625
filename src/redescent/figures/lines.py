"""Cut a study's summary into lines along one axis, and draw them with their verdicts."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from redescent.analysis.cuts import UNKNOWN_N, UNSWEPT, cuts, size_label
from redescent.figures.style import GUIDE, band, logarithmic
from redescent.measures import MEASURES
from redescent.report.sentences.descent import legend

AXIS_LABELS = {"epoch": "Epoch", "n": "Training rows n", "model": "Model size"}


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


def lines(summary: xr.Dataset, axis: str) -> Iterator[Line]:
    """Baselines beside a sweep are levels, which have no x."""
    for fixed, x, values in cuts(summary, axis):
        suffix = f", n = {fixed['n']:,}" if "n" in fixed and summary.sizes["n"] > 1 else ""
        if fixed.get("family") == UNSWEPT and len(x) < summary.sizes["model"]:
            for model in values["model"].values:
                yield Line(model + suffix, np.empty(0), values.sel(model=model), {"axis": ""})
        else:
            name = fixed["family" if axis == "model" else "model"]
            known = {key: value for key, value in fixed.items() if value != UNKNOWN_N}
            yield Line(name + suffix, x, values, {"axis": axis} | known)


def draw_line(
    axes: Axes, line: Line, variable: str, descent: xr.Dataset | None, colour: Any, label: str = ""
) -> None:
    """The legend gets the verdict and the number of diverged runs, and each peak a marker."""
    label, verdict, values = label or line.label, line.verdict(descent), line.values[variable]
    if verdict is not None:
        label += f": {legend(verdict)}"
        tops = (
            verdict.get("top_at", verdict["peak"]),
            verdict.get("top_error", verdict["peak_error"]),
        )
        axes.plot(*tops, "v", markersize=7, color=colour, mfc="white", zorder=3)
    if diverged := int(line.values["diverged_runs"].sum()):
        label += f" ({diverged} of {int(line.values['runs'].sum())} runs diverged)"
    if len(line.x):
        # The line goes on between two validations.
        measured = values.sel(statistic="estimate").notnull().values
        x, values = line.x[measured], values.transpose(..., "statistic")[measured]
        band(axes, x, values, has_bands(line.values), color=colour, label=label)
    elif np.isfinite(level := values.sel(statistic="estimate").item()):
        axes.axhline(level, color=colour, linestyle="--", linewidth=1, label=label)


def finish(axes: Axes, summary: xr.Dataset, axis: str, variable: str, floor: bool = True) -> None:
    measure = MEASURES[variable]
    if floor and measure.squared and (sigma := summary.attrs["noise_sd"]) > 0:
        axes.axhline(sigma**2, label="noise floor σ²", **GUIDE)
    logarithmic(axes, "xy" if measure.squared else "x")
    label_x(axes, summary, axis)
    axes.set_ylabel(measure.axis_label)


def label_x(axes: Axes, values: xr.Dataset, axis: str) -> None:
    label = size_label(values) if axis == "model" else ""
    if axis == "epoch":
        label = values.attrs.get("time", "").capitalize()
    axes.set_xlabel(label or AXIS_LABELS[axis])


def has_bands(summary: xr.Dataset) -> bool:
    """The interval from two draws is so wide that it would fill the panel."""
    return bool(summary.attrs["draws"] > 2)


def interval_note(summary: xr.Dataset, *others: xr.Dataset) -> str:
    """Results in one panel may have stopped at different numbers of draws."""
    draws = sorted({int(one.attrs["draws"]) for one in (summary, *others)})
    if draws == [1]:
        return "a single draw"
    count = f"{draws[0]} to {draws[-1]}" if len(draws) > 1 else draws[0]
    bands = f"{summary.attrs['level']:.0%} bands" if has_bands(summary) else "too few for bands"
    return f"{count} {summary.attrs.get('unit', 'draws')}, {bands}"


def study_title(summary: xr.Dataset) -> str:
    return f"{summary.attrs['study']} ({interval_note(summary)})"
