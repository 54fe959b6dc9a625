"""How each network's weights are distributed as training goes on (the thesis's §2.8)."""

import xarray as xr
from matplotlib.figure import Figure

from redescent.figures.style import coloured, logarithmic, panels, styled, with_legend


@styled
def draw(summaries: list[xr.Dataset]) -> Figure:
    networks = [
        one
        for summary in summaries
        for model in summary["model"].values
        if (one := summary.isel(n=-1).sel(model=model))["weight_histogram"].notnull().any()
    ]
    figure, axes = panels(len(networks), 2 if len(networks) in (2, 4) else 3, 2.3, sharey=True)
    for panel, one in zip(axes, networks, strict=True):
        for epoch, colour in coloured(one["histogram_epoch"].values, ordered=True):
            shares = one["weight_histogram"].sel(histogram_epoch=epoch)
            label = f"epoch {epoch:,}"
            panel.plot(one["weight"], shares.where(shares > 0), color=colour, lw=0.9, label=label)
        inactive = one["inactive_share"].sel(statistic="estimate")[-1].item()
        logarithmic(panel, "y")
        panel.set(xlabel="Weight", title=f"{one['model'].item()}: {inactive:.1%} of units inactive")
        if panel.get_subplotspec().is_first_col():
            panel.set_ylabel("Share of weights")
    return with_legend(figure, 5)
