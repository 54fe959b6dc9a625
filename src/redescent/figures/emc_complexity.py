"""EMC beside Merker and Schuldt's complexity, over training."""

from typing import Any

import xarray as xr
from matplotlib.figure import Figure

from redescent.figures.error_parts import with_diverged
from redescent.figures.layout import finished, panels
from redescent.figures.lines import interval_note
from redescent.figures.style import GUIDE, band, coloured, logarithmic, styled
from redescent.labels import Labels

EMC: dict[str, Any] = {"linestyle": "--", "marker": "s", "mfc": "white"}


@styled
def draw(emc_complexity: xr.Dataset, *, labels: Labels) -> Figure:
    figure, (both, ratio) = panels(2, sharex=True)
    epochs = emc_complexity["epoch"].values
    for model, colour in coloured(emc_complexity["model"].values):
        one = emc_complexity.sel(model=model)
        band(both, epochs, one["degrees_of_freedom"], color=colour)
        band(both, epochs, one["emc"], color=colour, **EMC)
        label = with_diverged(labels.model(model), one)
        band(ratio, epochs, one["df_per_emc"], color=colour, label=label)
    label = f"n × complexity / σ², at n = {emc_complexity.attrs['n']:,}"
    both.plot([], "ko-", label=label)
    both.plot([], color="black", label="EMC", **EMC)
    ratio.axhline(1 - emc_complexity.attrs["epsilon"], label="ratio for least squares", **GUIDE)
    logarithmic(both, "x")
    both.set(xlabel="Epoch", ylabel="Rows")
    ratio.set(xlabel="Epoch", ylabel="Ratio to EMC", ylim=(0, 1.05 * ratio.get_ylim()[1]))
    return finished(figure, f"EMC and complexity ({interval_note(emc_complexity)})")
