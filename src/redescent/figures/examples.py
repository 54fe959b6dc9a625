"""Merker and Schuldt's two examples: which map an autoencoder learns, and a sparse SVM."""

import xarray as xr
from matplotlib.figure import Figure

from redescent.figures.layout import finished, panels
from redescent.figures.lines import interval_note
from redescent.figures.style import GUIDE, band, coloured, logarithmic, styled
from redescent.figures.units import Unit
from redescent.labels import Labels

DISTANCES = {
    "train_distance": "From the identity on the training rows",
    "from_minimum_rank": "From the minimum-rank map on fresh inputs",
    "from_identity": "From the identity on fresh inputs",
}
SVM_TERMS = {
    "nonzero": "Non-zero weights",
    "train_error_rate": "Training error rate",
    "error_rate": "Error rate",
    "bias2": "Bias²",
    "variance": "Variance",
    "bias2_and_variance": "Bias² + variance",
}


@styled
def draw_autoencoder(autoencoder: xr.Dataset, *, labels: Labels) -> Figure:
    figure, axes = panels(3, columns=3, height=2.2, sharey=True)
    for panel, (name, title) in zip(axes, DISTANCES.items(), strict=True):
        for network, colour in coloured(autoencoder["network"].values):
            one = autoencoder.sel(network=network)
            label = f"{labels.model(network)}: {one['verdict'].item()}"
            band(panel, one["step"].values, one[name], color=colour, label=label, marker=None)
        logarithmic(panel, "x")
        panel.set(xlabel="Step", title=title)
        if panel.get_subplotspec().is_first_col():
            panel.set_ylabel("Distance")
    return finished(figure, f"What an autoencoder learns ({interval_note(autoencoder)})")


@styled
def draw_sparse_svm(sparse_svm: xr.Dataset) -> Figure:
    figure, axes = panels(len(SVM_TERMS), columns=3, height=2, narrowest=1.6)
    dimensions = sparse_svm["dimension"].values
    for panel, (name, title) in zip(axes, SVM_TERMS.items(), strict=True):
        for penalty, colour in coloured(sparse_svm["penalty"].values):
            values = sparse_svm[name].sel(penalty=penalty)
            band(panel, dimensions, values, color=colour, label=f"C = {penalty:g}")
        panel.axvline(sparse_svm.attrs["n"], color="0.8", linewidth=0.8, zorder=0, label="D = n")
        if name == "error_rate":
            panel.axhline(sparse_svm.attrs["bayes_error"], label="least possible error", **GUIDE)
        logarithmic(panel, "x")
        if name.endswith("_rate"):
            Unit(title, is_rate=True).set_y(panel)
        panel.set(xlabel="Dimension D", ylabel=title, ylim=(min(panel.dataLim.ymin, 0), None))
    return finished(figure, f"A sparse SVM ({interval_note(sparse_svm)})")
