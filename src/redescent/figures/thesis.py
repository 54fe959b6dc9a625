"""The thesis's side figures: its target, the moments, the weights and the best learning rate."""

import xarray as xr
from matplotlib.figure import Figure

from redescent.figures.layout import finished, grid, panels
from redescent.figures.lines import has_bands, interval_note, lines
from redescent.figures.style import band, coloured, logarithmic, styled
from redescent.labels import Labels
from redescent.report.numbers import interval


@styled
def draw_target(data: xr.Dataset) -> Figure:
    surface = data["surface"].transpose("x2", "x3", "x1")
    figure, axes = panels(surface.sizes["x2"], columns=3, height=2.2, sharey=True)
    reach = abs(surface).max().item()
    for panel, piece in zip(axes, surface, strict=True):
        mesh = panel.pcolormesh(
            data["x1"], data["x3"], piece, cmap="RdBu_r", vmin=-reach, vmax=reach, rasterized=True
        )
        panel.set(xlabel="x₁", title=f"x₂ = {piece['x2'].item():g}, x₄ = x₅ = 1")
        if panel.get_subplotspec().is_first_col():
            panel.set_ylabel("x₃")
    figure.colorbar(mesh, ax=axes, label="f(x)", shrink=0.85)
    return finished(figure)


@styled
def draw_moments(summaries: list[xr.Dataset], *, labels: Labels) -> Figure:
    """Its Figure 3.4."""
    found = [(one, line) for one in summaries for line in lines(one, "epoch", labels)]
    figure, axes = panels(2)
    for panel, moment in zip(axes, ("First", "Second"), strict=True):
        for (summary, line), colour in coloured(found):
            label = f"{labels.study(summary.attrs['study'])}: {line.label}"
            norm = line.values[f"{moment.lower()}_moment_norm"]
            band(panel, line.x, norm, has_bands(summary), color=colour, label=label, linewidth=0.9)
        positive = any((line.values[norm.name] > 0).any() for _, line in found)
        logarithmic(panel, "xy" if positive else "x")
        panel.set(xlabel="Epoch", ylabel=f"{moment} moment's norm")
    return finished(figure, f"The optimiser's moments ({interval_note(*summaries)})")


@styled
def draw_weights(summary: xr.Dataset, *, labels: Labels) -> Figure:
    """Its §2.8, at the largest n."""
    networks = [
        one
        for model in summary["model"].values
        if (one := summary.isel(n=-1).sel(model=model))["weight_histogram"].notnull().any()
    ]
    figure, axes = panels(len(networks), 2 if len(networks) in (2, 4) else 3, 2.1, sharey=True)
    for panel, one in zip(axes, networks, strict=True):
        for epoch, colour in coloured(one["histogram_epoch"].values, ordered=True):
            shares = one["weight_histogram"].sel(histogram_epoch=epoch)
            label = f"epoch {epoch:,}"
            panel.plot(one["weight"], shares.where(shares > 0), color=colour, lw=0.9, label=label)
        inactive = one["inactive_share"].sel(statistic="estimate")[-1].item()
        logarithmic(panel, "y")
        title = f"{labels.model(one['model'].item())}: {inactive:.1%} of units inactive"
        panel.set(xlabel="Weight", title=title)
        if panel.get_subplotspec().is_first_col():
            panel.set_ylabel("Share of weights")
    return finished(figure)


@styled
def draw_best_rate(best_rate: xr.Dataset, *, labels: Labels) -> Figure:
    models, sizes, rates = (best_rate[dim].values for dim in ("model", "n", "rate"))
    figure, axes = grid(len(models), 2)
    for model, (errors, best) in zip(models, axes, strict=True):
        one = best_rate.sel(model=model)
        for n, colour in coloured(sizes, ordered=True):
            band(errors, rates, one["train_mse"].sel(n=n), color=colour, label=f"n = {n:,}")
        band(best, sizes, one["best_rate"], color="black")
        best.update_datalim([(sizes[0], rate) for rate in rates])
        title = f"{labels.model(model)} ({interval_note(best_rate)})"
        errors.set(xlabel="Learning rate", ylabel="Training MSE at the last epoch", title=title)
        title = f"Exponent of n: {interval(*one['exponent'].values)}"
        best.set(xlabel="Training rows n", ylabel="Best learning rate", title=title)
        logarithmic(errors)
        logarithmic(best)
    return finished(figure)
