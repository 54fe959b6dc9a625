"""Which map an autoencoder learns."""

import xarray as xr
from matplotlib.figure import Figure

from redescent.figures.lines import interval_note
from redescent.figures.style import band, coloured, logarithmic, panels, styled, with_legend

PANELS = {
    "train_distance": "From the identity,\non the training rows",
    "from_minimum_rank": "From the minimum-rank map,\non fresh inputs",
    "from_identity": "From the identity,\non fresh inputs",
}


@styled
def draw(autoencoder: xr.Dataset) -> Figure:
    figure, axes = panels(3, columns=3, height=2.9, sharey=True)
    for panel, (name, title) in zip(axes, PANELS.items(), strict=True):
        for network, colour in coloured(autoencoder["network"].values):
            one = autoencoder.sel(network=network)
            label = f"{network.replace('_', ' ')}: {one['verdict'].item()}"
            band(panel, one["step"].values, one[name], color=colour, label=label, marker=None)
        logarithmic(panel, "x")
        panel.set(xlabel="Step", title=title)
    axes[0].set(ylabel=f"Distance ({interval_note(autoencoder)})", ylim=(-0.02, None))
    return with_legend(figure, 2)
