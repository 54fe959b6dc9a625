"""Slices through the thesis's target function."""

import xarray as xr
from matplotlib.figure import Figure

from redescent.figures.style import panels, styled


@styled
def draw(data: xr.Dataset) -> Figure:
    surface = data["surface"].transpose("x2", "x3", "x1")
    figure, axes = panels(surface.sizes["x2"], columns=3, height=2.3, sharey=True)
    reach = abs(surface).max().item()
    for panel, piece in zip(axes, surface, strict=True):
        mesh = panel.pcolormesh(
            data["x1"], data["x3"], piece, cmap="RdBu_r", vmin=-reach, vmax=reach, rasterized=True
        )
        panel.set(xlabel="x₁", title=f"x₂ = {piece['x2'].item():g}, x₄ = x₅ = 1", aspect="equal")
    axes[0].set_ylabel("x₃")
    figure.colorbar(mesh, ax=axes, label="f(x)", shrink=0.85)
    return figure
