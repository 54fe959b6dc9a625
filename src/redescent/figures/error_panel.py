"""One error of several lines, with their peaks and their interpolation thresholds."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from redescent.config.descent import Descent
from redescent.figures.lines import Line, has_bands, label_x
from redescent.figures.style import GUIDE, band, logarithmic
from redescent.figures.units import Unit, unit_of
from redescent.measures import MEASURES
from redescent.report.numbers import number

TOLERANCE = Descent.model_fields["tolerance"].default
PEAK: dict[str, Any] = {"marker": "v", "markersize": 7, "mfc": "white", "linestyle": "none"}
THRESHOLD: dict[str, Any] = {"linestyle": (0, (4, 2)), "linewidth": 0.9, "zorder": 1}
Coloured = Sequence[tuple[Line, Any]]


def draw_errors(
    axes: Axes,
    found: Coloured,
    axis: str,
    variable: str,
    tolerance: float,
    *,
    named: bool = True,
    floor: bool = True,
) -> None:
    """`named` lines are in the legend. The noise `floor` is drawn only if they share it."""
    first = found[0][0].values
    unit, alone = unit_of(first, variable), sum(len(line.x) > 0 for line, _ in found) == 1
    for line, colour in found:
        if variable in line.verdicts:
            _mark_peaks(axes, line.verdicts[variable], unit, colour, alone)
        mark_threshold(axes, line, tolerance, colour, alone)
        _draw_line(axes, line, unit.of(line.values[variable]), colour, line.legend if named else "")
    sigma, *others = {line.values.attrs["noise_sd"] for line, _ in found}
    if floor and MEASURES[variable].squared and sigma > 0 and not others:
        label = "noise floor σ" if unit.is_root else "noise floor σ²"
        axes.axhline(unit.of(sigma**2), label=label, **GUIDE)
    logarithmic(axes, "x")
    label_x(axes, first, axis)
    unit.set_y(axes)


def _draw_line(axes: Axes, line: Line, values: xr.DataArray, colour: Any, label: str) -> None:
    estimate = values.sel(statistic="estimate").values
    if len(line.x):
        measured = ~np.isnan(estimate)  # the line goes on between two validations
        x, values = line.x[measured], values.transpose(..., "statistic")[measured]
        band(axes, x, values, has_bands(line.values), color=colour, label=label)
    elif np.isfinite(estimate):
        axes.axhline(estimate.item(), color=colour, linestyle="--", linewidth=1, label=label)


def peaks(verdict: xr.Dataset) -> tuple[np.ndarray, np.ndarray]:
    """Their places and errors. Results of format 1 have only the highest."""
    at = np.ravel(verdict.get("top_at", verdict["peak"]).values)
    errors = np.ravel(verdict.get("top_error", verdict["peak_error"]).values)
    return at[np.isfinite(at)], errors[np.isfinite(at)]


def mark_peaks(axes: Axes, x: Any, y: Any, colour: Any) -> None:
    if len(x):
        axes.plot([], [], color="0.3", label="significant peak", **PEAK)
        axes.plot(x, y, color=colour, zorder=3, clip_on=False, **PEAK)


def _mark_peaks(axes: Axes, verdict: xr.Dataset, unit: Unit, colour: Any, alone: bool) -> None:
    at, errors = peaks(verdict)
    mark_peaks(axes, at, unit.of(errors), colour)
    for place in zip(at, unit.of(errors), strict=True) if alone else ():
        words = f"at {number(place[0])}"
        axes.annotate(words, place, (6, 3), textcoords="offset points", size="small")


def mark_threshold(axes: Axes, line: Line, tolerance: float, colour: Any, alone: bool) -> None:
    """Across the panel for a line that is alone, and else as a stub in the line's colour."""
    if (at := line.interpolates_at(tolerance)) is not None:
        axes.plot([], [], color="0.3", label="interpolation threshold", **THRESHOLD)
        axes.axvline(at, ymax=1 if alone else 0.14, color="0.3" if alone else colour, **THRESHOLD)
