"""Test error in the target's own unit, along the training rows and along model size."""

import numpy as np
import xarray as xr
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from redescent.figures.layout import finished, panels
from redescent.figures.lines import interval_note
from redescent.figures.style import GUIDE, band, coloured, logarithmic, styled, tick_label
from redescent.labels import Labels
from redescent.report.findings import labelled
from redescent.report.sentences.accuracy import Accuracy

FAR = 1.5
"""An error so many times the others' would flatten their curves."""


@styled
def draw(accuracy: xr.Dataset, *, labels: Labels) -> Figure:
    found, errors = Accuracy(accuracy), accuracy["error"]
    sweeps = dict.fromkeys(tuple(found.kin(i)) for i in range(accuracy.sizes["candidate"]))
    along = {found.of(members[0], "size_label") for members in sweeps if len(members) > 1}
    figure, axes = panels(2 if along else 1, height=2.7, sharey=True)
    bests = [min(members, key=lambda member: found.errors[member]) for members in sweeps]
    constant, others = errors.isel(candidate=0), errors.isel(candidate=bests[1:])
    for (members, colour), best in zip(coloured(sweeps), bests, strict=True):
        is_baseline = found.of(best, "role") == "baseline"
        line = {"color": colour, "linestyle": "--" if is_baseline else "-"}
        name = labelled(found.name(best), labels)
        label = name[0].upper() + name[1:] if is_baseline else name
        if best == 0 and constant.min() > FAR * others.max():
            axes[0].plot([], [], label=f"{label}: {found.error(best)}, off the scale", **line)
            continue
        band(axes[0], accuracy["n"], errors.isel(candidate=best), label=label, **line)
        if len(members) > 1:
            last = errors.isel(n=-1, candidate=list(members))
            band(axes[1], last["size"], last, **line)
        elif along and np.isfinite(found.errors[best]):
            axes[1].axhline(found.errors[best], linewidth=1, **line)
    axes[0].set(xlabel="Training rows", ylabel=f"Test {found.measure}{found.unit}")
    if along:
        size = along.pop() if len(along) == 1 else "Model size"
        axes[1].set(xlabel=size, title=f"On {found.n:,} rows")
    for panel in axes:
        logarithmic(panel, "x")
    if accuracy.attrs.get("classes"):
        axes[0].yaxis.set_major_formatter(ticker.PercentFormatter(1))
    else:
        _logarithmic_above(axes, FAR * constant.max().item())
    return finished(figure, f"{labels.study(accuracy.attrs['study'])} ({interval_note(accuracy)})")


def _logarithmic_above(axes: list[Axes], knee: float) -> None:
    """Errors above the knee get a quarter of the height. The panels share their y axis."""
    first = axes[0]
    low, high = 0.9 * min(panel.dataLim.ymin for panel in axes), first.get_ylim()[1]
    if not low < knee < high / FAR:
        return
    decades = np.log10(high / knee)
    first.set_yscale("symlog", linthresh=knee, linscale=3 * decades * knee / (knee - low))
    below = [tick for tick in ticker.MaxNLocator(5).tick_values(low, knee) if low <= tick <= knee]
    first.set_yticks(ticks := [*below, float(f"{0.9 * high:.2g}")], [*map(tick_label, ticks)])
    first.yaxis.set_minor_locator(ticker.NullLocator())
    first.set_ylim(low, high * 10 ** (0.1 * decades))
    for panel in axes:
        panel.axhline(knee, label="logarithmic above", **GUIDE)
