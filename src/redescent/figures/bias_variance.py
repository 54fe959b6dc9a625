"""Equation (1), along a study's main axis."""

import xarray as xr
from matplotlib.figure import Figure

from redescent.analysis.cuts import main_axis
from redescent.figures.error_parts import TERMS, curves, estimate, known, stack
from redescent.figures.lines import interval_note, label_x
from redescent.figures.style import band, logarithmic, panels, styled, with_legend


@styled
def draw(bias_variance: xr.Dataset) -> Figure:
    axis = main_axis(bias_variance)
    found = list(curves(bias_variance, axis))
    figure, axes = panels(2 * len(found), height=2.4 + 0.7 / len(found))
    for line, left, right in zip(found, axes[::2], axes[1::2], strict=True):
        values = line.values
        floor = known(values, "noise", "bias2") or ["bias2_and_noise"]
        for name in *floor, "variance":
            label, colour = TERMS[name]
            positive = values[name].where(values[name].sel(statistic="estimate") > 0)
            band(left, line.x, positive, color=colour, label=label)
        left.plot(line.x, estimate(values["total"]), "k_-", linewidth=0.9, label="their sum")
        left.plot(line.x, estimate(values["test_mse"]), "ko", mfc="none", ms=5, label="test MSE")
        logarithmic(left)
        left.set(ylabel="Squared error", title=f"{line.label} ({interval_note(bias_variance)})")

        split = values["variance_data"].notnull().equals(values["variance"].notnull())
        names = *floor, *(("variance_data", "variance_training") if split else ("variance",))
        stack(right, line, {k: estimate(values[k]) / estimate(values["total"]) for k in names})
        right.set(ylabel="Share of the sum", ylim=(0, 1))
        label_x(left, values, axis)
        label_x(right, values, axis)
    return with_legend(figure, 4)
