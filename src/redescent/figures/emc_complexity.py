"""EMC beside Merker and Schuldt's complexity, over training."""

import xarray as xr
from matplotlib.figure import Figure

from redescent.figures.lines import interval_note
from redescent.figures.style import band, colours, legend_below, logarithmic, panels, styled

PANELS = {
    "degrees_of_freedom": "n × complexity / σ², at n = {n:,}",
    "emc": "EMC",
    "df_per_emc": "Ratio of the two",
}


@styled
def draw(emc_complexity: xr.Dataset) -> Figure:
    """Two measures of a model's complexity over training, both in rows: Merker and Schuldt's, as
    degrees of freedom, and EMC, where it lies within the sample sizes tried. If they measured the
    same thing, their ratio would be constant.
    """
    figure, axes = panels(3, columns=3, sharex=True)
    axes[1].sharey(axes[0])
    models, epochs = emc_complexity["model"].values, emc_complexity["epoch"].values
    for panel, (name, title) in zip(axes, PANELS.items(), strict=True):
        for model, colour in zip(models, colours(len(models)), strict=True):
            one = emc_complexity.sel(model=model)
            lost = f" ({one['diverged_runs'].item()} diverged)" * bool(one["diverged_runs"])
            band(panel, epochs, one[name], color=colour, label=model + lost)
        logarithmic(panel, "x")
        panel.set(xlabel="Epoch", ylabel=title.format(n=emc_complexity.attrs["n"]))
    axes[2].set_ylim(0, 1.25 * axes[2].get_ylim()[1])
    axes[0].set_title(interval_note(emc_complexity))
    legend_below(figure, 4)
    return figure
