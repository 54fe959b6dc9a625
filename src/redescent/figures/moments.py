"""The norms of the optimiser's moments along epochs (the thesis's Figure 3.4)."""

import xarray as xr
from matplotlib.figure import Figure

from redescent.figures.lines import has_bands, interval_note, lines
from redescent.figures.style import band, coloured, logarithmic, panels, styled, with_legend


@styled
def draw(summaries: list[xr.Dataset]) -> Figure:
    found = [(summary, line) for summary in summaries for line in lines(summary, "epoch")]
    figure, axes = panels(2, height=3.1)
    for panel, moment in zip(axes, ("First", "Second"), strict=True):
        for (summary, line), colour in coloured(found):
            label = f"{summary.attrs['study']}: {line.label}"
            norm = line.values[f"{moment.lower()}_moment_norm"]
            band(panel, line.x, norm, has_bands(summary), color=colour, label=label, linewidth=0.9)
        positive = any((line.values[norm.name] > 0).any() for _, line in found)
        logarithmic(panel, "xy" if positive else "x")
        panel.set(xlabel="Epoch", ylabel=f"{moment} moment's norm")
    axes[0].set_title(interval_note(summaries[0]))
    return with_legend(figure)
