"""Where the sample-wise peak lies, against EMC."""

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from redescent.figures.style import GUIDE, band, colours, legend_below, logarithmic, panels, styled

MARKERS = "^so"


@styled
def draw(emc_peak: xr.Dataset, summary: xr.Dataset) -> Figure:
    """Test error along the sample size, and the place of its peak against the EMC."""
    figure, (curves, scatter) = panels(2, height=3.4)
    models, epochs = emc_peak["model"].values, emc_peak["epoch"].values
    for model, colour in zip(models, colours(len(models)), strict=True):
        error = summary["test_mse"].sel(model=model).isel(epoch=-1)
        band(curves, summary["n"].values, error, color=colour, label=model)
        for epoch, marker in zip(epochs[::-1], MARKERS[::-1], strict=False):
            one = emc_peak.sel(model=model, epoch=epoch)
            emc, peak = one["emc"].values, one["peak"].values
            scatter.plot(emc[0], peak[0], marker, color=colour, markersize=5)
            scatter.plot(
                emc[1:], [peak[0]] * 2, [emc[0]] * 2, peak[1:], color=colour, linewidth=0.8
            )
            scatter.plot([], [], marker, color="0.3", label=f"epoch {epoch:,}")
            if epoch == epochs[-1] and np.isfinite(emc[0]):
                curves.axvline(emc[0], color=colour, linestyle="--", linewidth=0.8)
    curves.plot([], [], "--", color="0.3", linewidth=0.8, label="EMC")
    reach = summary["n"].values[[0, -1]]
    scatter.plot(reach, reach, label="peak = EMC", **GUIDE)
    curves.set(xlabel="Training rows n", ylabel="Test MSE", title=f"Epoch {epochs[-1]:,}")
    scatter.set(
        xlabel="EMC", ylabel="n at the peak", title=f"{emc_peak.attrs['level']:.0%} intervals"
    )
    logarithmic(curves)
    logarithmic(scatter)
    legend_below(figure, 4)
    return figure
