"""Where the peak lies, against EMC."""

import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from redescent.figures.lines import draw_line, finish, interval_note, lines
from redescent.figures.style import GUIDE, WIDTH, colours, legend_below, logarithmic, panels, styled


@styled
def draw(emc_peak: xr.Dataset, summary: xr.Dataset) -> Figure:
    figure, (curves, scatter, ratios) = panels(3, 3, height=3.5)
    figure.set_figwidth(1.3 * WIDTH)
    axis = "model" if summary.sizes["model"] > 2 else "n"
    found = list(lines(summary, axis))
    palette = dict(zip((line.label for line in found), colours(len(found), True), strict=True))
    for line in found:
        draw_line(curves, line, "test_mse", None, palette[line.label], line.label.split(", ")[-1])
    for k in range(emc_peak.sizes["curve"]):
        one = emc_peak.isel(curve=k)
        n, emc = one["n"].values, one["emc"].values
        colour = palette.get(one["name"].item(), "0.4")
        marker, along = ("o", "model size") if one["axis"] == "model" else ("s", "n")
        if "ratio_by_epsilon" in one:  # not in results of format 1
            _draw_ratios(
                ratios, one["ratio_by_epsilon"], k / emc_peak.sizes["curve"], colour, marker
            )
        if one["hypothesis"] != "untestable":
            scatter.plot(n[0], emc[0], marker, color=colour, markersize=5)
            scatter.plot(n[1:], [emc[0]] * 2, [n[0]] * 2, emc[1:], color=colour, linewidth=0.8)
            scatter.plot([], [], marker, color="0.4", label=f"peak along {along}")
    reach, near = summary["n"].values[[0, -1]], emc_peak.attrs["near"]
    scatter.plot(reach, reach, label="EMC = n", **GUIDE | {"linestyle": "--"})
    scatter.fill_between(reach, reach / near, reach * near, color="0.93", zorder=0)
    finish(curves, summary, axis, "test_mse")
    curves.set_title(f"{summary.attrs['study']} ({interval_note(summary)})")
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
    legend_below(figure, 5)
    return figure


def _draw_ratios(axes: Axes, ratios: xr.DataArray, place: float, colour: str, marker: str) -> None:
    """Curves stand side by side, by their `place` from 0 to 1, so that their intervals show."""
    known = ratios.dropna("epsilon")
    shifted = known["epsilon"].values * 1.5 ** (place - 0.5)
    estimate, lower, upper = known.transpose("statistic", ...).values
    axes.plot(shifted, estimate, marker=marker, color=colour, linewidth=0.8, markersize=4)
    axes.plot([shifted] * 2, [lower, upper], color=colour, linewidth=0.8)
