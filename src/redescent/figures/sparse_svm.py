"""The sparse SVM as its dimension grows."""

import xarray as xr
from matplotlib.figure import Figure

from redescent.figures.lines import interval_note
from redescent.figures.style import GUIDE, band, coloured, logarithmic, panels, styled, with_legend

PANELS = {
    "nonzero": "Non-zero weights",
    "train_error_rate": "Training error rate",
    "error_rate": "Error rate",
    "bias2": "Bias²",
    "variance": "Variance",
    "bias2_and_variance": "Bias² + variance",
}


@styled
def draw(sparse_svm: xr.Dataset) -> Figure:
    figure, axes = panels(len(PANELS), columns=3, height=2.3)
    dimensions = sparse_svm["dimension"].values
    for panel, (name, title) in zip(axes, PANELS.items(), strict=True):
        for penalty, colour in coloured(sparse_svm["penalty"].values):
            values = sparse_svm[name].sel(penalty=penalty)
            band(panel, dimensions, values, color=colour, label=f"C = {penalty:g}")
        panel.axvline(sparse_svm.attrs["n"], color="0.8", linewidth=0.8, zorder=0, label="D = n")
        if name == "error_rate":
            panel.axhline(sparse_svm.attrs["bayes_error"], label="least possible error", **GUIDE)
        logarithmic(panel, "x")
        panel.set(xlabel="Dimension D", ylabel=title, ylim=(0, 1.15 * panel.get_ylim()[1]))
    axes[0].set_title(interval_note(sparse_svm))
    return with_legend(figure, 5)
