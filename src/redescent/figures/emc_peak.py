"""Where the peak lies, against EMC."""

import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from redescent.figures.lines import draw_line, finish, lines, study_title
from redescent.figures.style import GUIDE, coloured, logarithmic, panels, styled, with_legend
from redescent.measures import TEST


@styled
def draw(emc_peak: xr.Dataset, summary: xr.Dataset) -> Figure:
    figure, (curves, scatter, ratios) = panels(3, 3, height=3.5, width=1.3)
    axis = "model" if summary.sizes["model"] > 2 else "n"
    palette = {}
    for line, colour in coloured(lines(summary, axis), ordered=True):
        draw_line(curves, line, TEST.variable, None, colour, line.label.split(", ")[-1])
        palette[line.label] = colour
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
    scatter.fill_between(reach, reach / near, reach * near, color="0.93", zorder=0)
    finish(curves, summary, axis, TEST.variable)
    curves.set_title(study_title(summary))
    scatter.set(
        xlabel="Training rows n",
        ylabel="EMC at the peak",
        title=f"ε = {emc_peak.attrs['epsilon']:g}; grey: within {near:g}×",
    )
    logarithmic(scatter)
    ratios.axhspan(1 / near, near, color="0.93", zorder=0)
    ratios.axhline(1, **GUIDE | {"linestyle": "--"})
    logarithmic(ratios)
    unit = emc_peak.attrs.get("error_scale_source", "σ²")
    ratios.set(xlabel=f"ε / {unit}", ylabel="EMC / n at the peak", title="By threshold")
    return with_legend(figure, 5)


def _draw_ratios(axes: Axes, ratios: xr.DataArray, place: float, colour: str, marker: str) -> None:
    """Curves stand side by side, by their `place` from 0 to 1, so that their intervals show."""
    known = ratios.dropna("epsilon")
    shifted = known["epsilon"].values * 1.5 ** (place - 0.5)
    estimate, lower, upper = known.transpose("statistic", ...).values
    axes.plot(shifted, estimate, marker=marker, color=colour, linewidth=0.8, markersize=4)
    axes.plot([shifted] * 2, [lower, upper], color=colour, linewidth=0.8)
