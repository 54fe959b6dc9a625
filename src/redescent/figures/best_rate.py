"""Training error against the learning rate, and the best rate against the sample size."""

import xarray as xr
from matplotlib.figure import Figure

from redescent.figures.style import band, coloured, logarithmic, panels, styled, with_legend
from redescent.report.numbers import interval


@styled
def draw(best_rate: xr.Dataset) -> Figure:
    models, sizes, rates = (best_rate[dim].values for dim in ("model", "n", "rate"))
    figure, axes = panels(2 * len(models), height=2.5 + 0.6 / len(models))
    for model, errors, best in zip(models, axes[::2], axes[1::2], strict=True):
        one = best_rate.sel(model=model)
        for n, colour in coloured(sizes, ordered=True):
            band(errors, rates, one["train_mse"].sel(n=n), color=colour, label=f"n = {n:,}")
        band(best, sizes, one["best_rate"], color="black")
        best.update_datalim([(sizes[0], rate) for rate in rates])
        title = f"{model} ({best_rate.attrs['draws']} draws, {best_rate.attrs['level']:.0%} bands)"
        errors.set(xlabel="Learning rate", ylabel="Training MSE at the last epoch", title=title)
        title = f"Exponent of n: {interval(*one['exponent'].values)}"
        best.set(xlabel="Training rows n", ylabel="Best learning rate", title=title)
        logarithmic(errors)
        logarithmic(best)
    return with_legend(figure, 6)
