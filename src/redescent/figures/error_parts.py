"""The decompositions' terms, as lines and as stacks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from redescent.analysis.cuts import UNSWEPT, main_axis
from redescent.figures.layout import finished, panel_width, panels
from redescent.figures.lines import Line, comparison_title, label_x, lines, study_title
from redescent.figures.style import GUIDE, band, coloured, logarithmic, styled, tick_label
from redescent.labels import Labels

TERMS = {
    "noise": ("noise", "0.7"),
    "bias2": ("bias²", "C0"),
    "bias2_and_noise": ("bias² + noise", "C0"),
    "variance": ("variance", "C1"),
    "variance_data": ("variance from the data", "C1"),
    "variance_training": ("variance from training", "C4"),
    "train_mse": ("training error", "C5"),
    "complexity": ("complexity", "C2"),
}
TITLES = {
    "geometric_test_mse": "Test MSE",
    "bias2": "Bias²",
    "bias2_and_noise": "Bias² + noise",
    "geometric_variance": "Variance",
    "train_mse": "Training MSE",
    "complexity": "Complexity",
    "geometric_effective_parameters": "Effective parameters",
}


def estimate(values: xr.DataArray) -> np.ndarray:
    return values.sel(statistic="estimate").values


def known(values: xr.Dataset, *names: str) -> list[str]:
    return [name for name in names if name in values and np.isfinite(estimate(values[name])).any()]


def curves(result: xr.Dataset, axis: str, labels: Labels) -> Iterator[Line]:
    """Models outside any sweep make a curve of their own. A label counts its diverged runs."""
    swept = (result["family"] != UNSWEPT).values
    groups = [result.isel(model=chosen) for chosen in (swept, ~swept) if chosen.any()]
    for line in (line for group in groups for line in lines(group, axis, labels)):
        yield replace(line, label=with_diverged(line.label, line.values))


def with_diverged(label: str, values: xr.Dataset) -> str:
    lost = int(values["diverged_runs"].sum())
    return f"{label} ({lost} diverged)" if lost else label


def stack(
    axes: Axes, line: Line, heights: Mapping[str, np.ndarray], shift: float = 0, width: float = 0.8
) -> None:
    """A bar at each point of the curve, of these terms one on another."""
    places, bottom = np.arange(len(line.x)), np.zeros(len(line.x))
    for name, height in heights.items():
        label, colour = TERMS.get(name, (name, "C2"))
        axes.bar(places + shift, height, width, bottom, color=colour, label=label, linewidth=0)
        bottom = bottom + height
    room = 10 if shift else int(np.clip(3 * panel_width(axes), 3, 10))
    shown = places[:: -(-len(places) // room)]
    axes.set_xticks(shown, [tick_label(x) for x in line.x[shown]], rotation=90 if shift else 0)


def term_panel(axes: Axes, line: Line, name: str, **style: Any) -> None:
    band(axes, line.x, line.values[name], **style)
    _scale(axes, name)


def _scale(axes: Axes, name: str) -> None:
    logarithmic(axes, "xy" if name.startswith("geometric") else "x")


def merged(bias_variance: xr.Dataset | None, complexity: xr.Dataset | None) -> xr.Dataset:
    """Equation (1)'s terms, with complexity and the effective parameters beside them."""
    if bias_variance is None:
        assert complexity is not None
        return complexity.drop_vars("bias2")
    names = "train_mse", "complexity", "noise", "geometric_effective_parameters"
    return bias_variance.assign({} if complexity is None else {k: complexity[k] for k in names})


def mark_noise(axes: Axes, result: xr.Dataset) -> None:
    """Any interpolator's complexity is the noise: σ², or for classes the labels' own."""
    if np.isfinite(sigma := result.attrs["noise_sd"]):
        axes.axhline(sigma**2, label="σ²", **GUIDE)
    else:
        axes.axhline(estimate(result["noise"]).mean(), label="labels' noise", **GUIDE)
    axes.update_datalim([(axes.dataLim.x0, 0)], updatex=False)
    axes.autoscale_view()


def _overlay(found: Sequence[Line], result: xr.Dataset, axis: str, ordered: bool) -> Figure:
    names = [name for name in TITLES if any(known(line.values, name) for line in found)]
    names = [name for name in names if name != "bias2_and_noise" or "bias2" not in names]
    names = names or [name for name in TITLES if name in result][:1]
    figure, axes = panels(len(names), 3 if len(names) > 4 else 2, 2.1, narrowest=1.6)
    for panel, name in zip(axes, names, strict=True):
        for line, colour in coloured(found, ordered):
            band(panel, line.x, line.values[name], color=colour, label=line.label)
        _scale(panel, name)
        if name == "complexity":
            mark_noise(panel, result)
        label_x(panel, result, axis)
        panel.set_ylabel(TITLES[name])
    return figure


@styled
def draw_epochs(
    bias_variance: xr.Dataset | None = None, complexity: xr.Dataset | None = None, *, labels: Labels
) -> Figure:
    result = merged(bias_variance, complexity).sortby("n").isel(n=[-1])
    found = list(curves(result, "epoch", labels))
    moving = [line for line in found if not _is_flat(line.values)]
    figure = _overlay(moving or found, result, "epoch", ordered=True)
    return finished(figure, study_title(result, "epoch", labels))


def _is_flat(values: xr.Dataset) -> bool:
    return bool(np.ptp(estimate(values["test_mse" if "test_mse" in values else "train_mse"])) == 0)


@styled
def draw_variants(
    bias_variance: dict[str, xr.Dataset] | None = None,
    complexity: dict[str, xr.Dataset] | None = None,
    *,
    labels: Labels,
) -> Figure:
    results = {
        label: merged((bias_variance or {}).get(label), (complexity or {}).get(label))
        for label in bias_variance or complexity or {}
    }
    first = next(iter(results.values()))
    axis, found = main_axis(first), []
    for label, result in results.items():
        name, own = labels.variant(label), curves(result, axis, labels)
        found += [replace(line, label=f"{name} ({line.label})") for line in own]
    figure = _overlay(found, first, axis, ordered=False)
    return finished(figure, comparison_title([*results.values()], labels))
