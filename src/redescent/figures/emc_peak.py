"""Where the peak lies, against EMC."""

from typing import Any

import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from redescent.figures.error_panel import TOLERANCE, draw_errors
from redescent.figures.layout import finished, grid
from redescent.figures.lines import lines, study_title
from redescent.figures.style import GUIDE, SHADE, coloured, logarithmic, styled
from redescent.labels import Labels
from redescent.measures import main_errors


@styled
def draw(
    emc_peak: xr.Dataset, summary: xr.Dataset, tolerance: float = TOLERANCE, *, labels: Labels
) -> Figure:
    figure, ((curves, scatter, ratios),) = grid(1, 3, height=2.6)
    axis = "model" if summary.sizes["model"] > 2 else "n"
    found = coloured(lines(summary, axis, labels), ordered=True)
    draw_errors(curves, found, axis, main_errors(summary.attrs)[1].variable, tolerance)
    palette = {_name(line.identity): colour for line, colour in found}
    for k in range(emc_peak.sizes["curve"]):
        one = emc_peak.isel(curve=k)
        n, emc = one["n"].values, one["emc"].values
        colour = palette.get(one["name"].item(), "0.4")
        marker, along = ("o", "model size") if one["axis"] == "model" else ("s", "n")
        if "ratio_by_epsilon" in one:  # not in results of format 1
            place = k / emc_peak.sizes["curve"]
            _draw_ratios(ratios, one["ratio_by_epsilon"], place, colour, marker)
        if one["hypothesis"] != "untestable":
            scatter.plot(n[0], emc[0], marker, color=colour, markersize=5)
            scatter.plot(n[1:], [emc[0]] * 2, [n[0]] * 2, emc[1:], color=colour, linewidth=0.8)
            scatter.plot([], [], marker, color="0.4", label=f"peak along {along}")
    reach, near = summary["n"].values[[0, -1]], emc_peak.attrs["near"]
    scatter.plot(reach, reach, label="EMC = n", **GUIDE | {"linestyle": "--"})
    scatter.fill_between(reach, reach / near, reach * near, **SHADE)
    curves.set_title("Test error")
    unit, is_share = emc_peak.attrs.get("error_scale_source", "σ²"), "classes" in summary.attrs
    scatter.set(
        xlabel="Training rows n",
        ylabel="EMC at the peak",
        title=f"With ε = {emc_peak.attrs['epsilon']:g}{'' if is_share else f' × {unit}'}",
    )
    logarithmic(scatter)
    ratios.axhspan(1 / near, near, label=f"within a factor of {near:g}", **SHADE)
    ratios.axhline(1, **GUIDE | {"linestyle": "--"})
    logarithmic(ratios)
    ratios.set(ylabel="EMC / n at the peak", title="By threshold")
    ratios.set_xlabel("Threshold ε" if is_share else f"ε / {unit}")
    return finished(figure, study_title(summary, axis, labels))


def _name(identity: dict[str, Any]) -> str:
    """As the result names this curve."""
    return identity.get("model") or f"{identity.get('family')}, n = {identity.get('n', 0):,}"


def _draw_ratios(axes: Axes, ratios: xr.DataArray, place: float, colour: str, marker: str) -> None:
    """Curves stand side by side, by their `place` from 0 to 1, so that their intervals show."""
    known = ratios.dropna("epsilon")
    shifted = known["epsilon"].values * 1.5 ** (place - 0.5)
    estimate, lower, upper = known.transpose("statistic", ...).values
    axes.plot(shifted, estimate, marker=marker, color=colour, linewidth=0.8, markersize=4)
    axes.plot([shifted] * 2, [lower, upper], color=colour, linewidth=0.8)
