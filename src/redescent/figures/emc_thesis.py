"""The thesis's Figure 3.6 reproduced, beside what its printed settings and our estimate give."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from redescent.analysis.thesis.author import FIRST_EMC_EPOCH, LAST_EMC
from redescent.figures.emc_panels import EMC_LABEL, draw_emc, informative_epsilons, mark_sizes_tried
from redescent.figures.layout import finished, inside, panels
from redescent.figures.style import GUIDE, band

AS_RUN, OTHER, WHOLE_SET = "C0", "C1", "C2"
TITLE = "Effective model complexity (EMC): the largest sample that training fits"
BLUES = AS_RUN, "#3B3FA0", "#101840"


def draw(as_run: xr.Dataset, others: dict[str, xr.Dataset]) -> Figure:
    """Each result is of one model. `others` has at most one, by its label."""
    figure, (rule, ours, loss, epsilon) = panels(4, height=2.3, narrowest=3.2)
    studies = [("as run", as_run, AS_RUN), *((name, one, OTHER) for name, one in others.items())]
    for label, one, colour in studies:
        _draw_rule(rule, one, label, colour)
        _draw_loss(loss, one, label, colour)
    _draw_author(rule, as_run)
    _draw_ours(ours, as_run)
    _draw_epsilon(epsilon, as_run)

    last, sizes = as_run["epoch"].max().item(), as_run["n"].values
    for axes in ours, epsilon:
        mark_sizes_tried(axes, sizes)
        left = axes.get_xlim()[0]
        _note(axes, "▴ the largest sample tried is fitted", (left, sizes.max()), (6, 4), "0.35")
        _note(axes, "▾ none is", (left, sizes.min()), (6, -10), "0.35")
    for axes in rule, ours, epsilon:
        axes.set(ylabel=EMC_LABEL, ylim=(-15 if axes is rule else -35, 1.15 * sizes.max()))
    along_epochs: dict[str, Any] = {"xlabel": "Epoch", "xlim": (ours.get_xlim()[0], 1.03 * last)}
    rule.set(title="a  The thesis's rule (its Figure 3.6)", **along_epochs)
    ours.set(title="b  Ours as run: mean batch loss ≤ ε", **along_epochs)
    loss.set(title=f"c  The loss behind the rule, at epoch {last}", xlabel="Training rows n")
    epsilon.set(title=f"d  The same by ε, at epoch {last}")
    inside(rule, loc="upper left")
    loss.axhline(1, **GUIDE)
    _note(loss, "the thesis's threshold σ", (sizes.max(), 1), (0, -9), "0.35", "right")
    loss.plot([], [], "--", color="0.3", linewidth=0.9, label="without dead runs")
    loss.set(ylabel="Mean batch loss / σ", ylim=(0, 1.5 * loss.dataLim.ymax))
    inside(loss, loc="upper center")
    return finished(figure, TITLE)


def _note(axes: Axes, text: str, at: Any, offset: Any, colour: str, align: str = "left") -> None:
    words: dict[str, Any] = {"color": colour, "ha": align, "size": "small"}
    axes.annotate(text, at, offset, textcoords="offset points", **words)


def _draw_rule(axes: Axes, one: xr.Dataset, label: str, colour: str) -> None:
    """The median of the ensembles, within their range. An EMC of 0 says that no size passes."""
    epoch, found = one["epoch"].values, one["thesis_emc"].transpose("ensemble", ...).values
    if len(found) > 1:
        label += f": median and range of {len(found)} repeats"
        ends = found.min(axis=0), found.max(axis=0)
        axes.fill_between(epoch, *ends, color=colour, alpha=0.22, linewidth=0, step="mid")
    axes.step(epoch, np.median(found, axis=0), where="mid", color=colour, label=label)


def _draw_author(axes: Axes, as_run: xr.Dataset) -> None:
    start, end = (FIRST_EMC_EPOCH, 0), (as_run["epoch"].max().item(), LAST_EMC)
    marks = np.transpose([start, end])
    axes.plot(*marks, "*", color="black", markersize=8, zorder=4, label="the author's run")
    _note(axes, f"starts at {FIRST_EMC_EPOCH}", start, (6, 5), "black")
    _note(axes, f"ends at {LAST_EMC}", end, (4, 7), "black", "right")


def _draw_ours(axes: Axes, one: xr.Dataset) -> None:
    epoch, sizes = one["epoch"].values, one["n"].values
    estimates = one["batch_loss_emc"].transpose("times_sigma", ...)
    for emc, colour in zip(estimates, BLUES, strict=True):
        draw_emc(axes, epoch, emc, sizes, color=colour)
        label = f"ε = {emc['times_sigma'].item():g}σ".replace(" 1σ", " σ")
        height = emc.sel(statistic="estimate")[-1].item()
        _note(axes, label, (epoch[-1], height), (4, 2 if height == sizes.max() else -2), colour)
    bands = f"{one.attrs['level']:.0%} bands,\n{one.attrs['draws']} draws"
    _note(axes, bands, (0, 0.8 * sizes.max()), (6, 0), "0.35")
    axes.set_xlim(left=0)


def _draw_epsilon(axes: Axes, one: xr.Dataset) -> None:
    """The thresholds are in units of σ, as the thesis's is, and also in those of σ²."""
    sizes, sigma = one["n"].values, one.attrs["noise_sd"]
    shown = informative_epsilons(one["emc_by_epsilon"], sizes.max())
    measures = {
        "batch_loss": ("from the batch loss", AS_RUN),
        "train_mse": ("from the training MSE", WHOLE_SET),
    }
    for measure, (label, colour) in measures.items():
        emc = shown.sel(measure=measure)
        draw_emc(axes, emc["epsilon"].values * sigma, emc, sizes, color=colour, label=label)
    axes.set_xlabel(f"ε / σ (σ is {1 / sigma:.1f} × the noise variance)")
    axes.margins(x=0)
    inside(axes, loc="lower right", bbox_to_anchor=(1, 0.1))


def _draw_loss(axes: Axes, one: xr.Dataset, label: str, colour: str) -> None:
    sigma, sizes = one.attrs["noise_sd"], one["n"].values
    dead, runs = int(one["dead_runs"].sum()), int(one["runs"].sum())
    label = f"{label}: {dead:,} of {runs:,} runs died"
    band(axes, sizes, one["batch_loss"].isel(epoch=-1) / sigma, color=colour, label=label)
    living = one["mean_without_dead"].sel(measure="batch_loss")
    axes.plot(sizes, living / sigma, "--", color=colour, linewidth=0.9)
