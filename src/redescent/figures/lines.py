"""Cut a study's summary into lines along one axis, and find each one's verdicts."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from redescent.analysis.cuts import UNKNOWN_N, UNSWEPT, cuts, size_label
from redescent.labels import Labels
from redescent.measures import main_errors
from redescent.report.sentences.descent import legend

AXIS_LABELS = {"epoch": "Epoch", "n": "Training rows n", "model": "Model size"}
Descents = Mapping[str, xr.Dataset | None]
"""The test errors to show, by variable, each with its `descent` result if it has one."""


@dataclass(frozen=True)
class Line:
    label: str
    x: np.ndarray
    values: xr.Dataset
    identity: dict[str, Any]
    """Its columns in a `descent` result."""
    verdicts: dict[str, xr.Dataset] = field(default_factory=dict)
    """By variable."""

    def verdict(self, descent: xr.Dataset | None) -> xr.Dataset | None:
        if descent is None:
            return None
        matches = [descent[key].values == value for key, value in self.identity.items()]
        found = np.flatnonzero(np.all(matches, axis=0))
        return descent.isel(curve=found[0]) if len(found) else None

    def judged(self, descents: Descents) -> Line:
        found = {variable: self.verdict(descent) for variable, descent in descents.items()}
        return replace(self, verdicts={k: one for k, one in found.items() if one is not None})

    @property
    def legend(self) -> str:
        """With its answer, or those of the error rate and the loss, and its diverged runs."""
        label, answers = self.label, [legend(verdict) for verdict in self.verdicts.values()]
        if answers:
            label += f": {'; loss: '.join(answers)}"
        if diverged := int(self.values["diverged_runs"].sum()):
            label += f" ({diverged} of {int(self.values['runs'].sum())} runs diverged)"
        return label

    def interpolates_at(self, tolerance: float) -> float | None:
        """The point at which training error has just become, or still is, as good as zero."""
        train, _ = main_errors(self.values.attrs)
        if train.variable not in self.values or not len(self.x):
            return None
        # A verdict goes by the median run, which can differ. The picture must not contradict it.
        if any(one["interpolated"] == "never interpolated" for one in self.verdicts.values()):
            return None
        errors = self.values[train.variable].sel(statistic="estimate").values
        x, errors = self.x[~np.isnan(errors)], errors[~np.isnan(errors)]
        fitted = errors <= tolerance * self.values.attrs.get("error_scale", np.nan)
        changes = np.flatnonzero(np.diff(fitted) & np.isfinite(errors[1:] + errors[:-1]))
        return x[changes[0] + fitted[changes[0] + 1]] if len(changes) else None


def lines(summary: xr.Dataset, axis: str, labels: Labels) -> Iterator[Line]:
    """Baselines beside a sweep are levels, which have no x."""
    shared = shared_label(summary, axis, labels)
    for fixed, x, values in cuts(summary, axis):
        suffix = f", n = {fixed['n']:,}" if "n" in fixed and summary.sizes["n"] > 1 else ""
        if fixed.get("family") == UNSWEPT and len(x) < summary.sizes["model"]:
            for model in values["model"].values:
                label = labels.model(model) + suffix
                yield Line(label, np.empty(0), values.sel(model=model), {"axis": ""})
        else:
            name = fixed["family" if axis == "model" else "model"]
            label = labels.model(name)
            if name == UNSWEPT:
                label = "All models" if len(x) > 1 else labels.model(values["model"].item())
            label = (label + suffix).removeprefix(f"{shared}, ")
            known = {key: value for key, value in fixed.items() if value != UNKNOWN_N}
            yield Line(label, x, values, {"axis": axis} | known)


def shared_label(summary: xr.Dataset, axis: str, labels: Labels) -> str:
    """Where the lines are all of one sweep, its label stands once, in the title."""
    family, *others = set(summary["family"].values)
    is_shared = not others and summary.sizes["n" if axis == "model" else "model"] > 1
    return labels.models.get(family, "") if is_shared else ""


def label_x(axes: Axes, values: xr.Dataset, axis: str) -> None:
    label = size_label(values).replace("_", " ") if axis == "model" else ""
    if axis == "epoch":
        label = values.attrs.get("time", "").capitalize()
    axes.set_xlabel(label or AXIS_LABELS[axis])


def has_bands(summary: xr.Dataset) -> bool:
    """The interval from two draws is so wide that it would fill the panel."""
    return bool(summary.attrs["draws"] > 2)


def interval_note(summary: xr.Dataset, *others: xr.Dataset) -> str:
    """Results in one figure may have stopped at different numbers of draws."""
    draws = sorted({int(one.attrs["draws"]) for one in (summary, *others)})
    if draws == [1]:
        return "a single draw"
    count = f"{draws[0]} to {draws[-1]}" if len(draws) > 1 else draws[0]
    bands = f"{summary.attrs['level']:.0%} bands" if has_bands(summary) else "too few for bands"
    return f"{count} {summary.attrs.get('unit', 'draws')}, {bands}"


def study_name(summary: xr.Dataset, axis: str, labels: Labels) -> str:
    names = labels.study(summary.attrs["study"]), shared_label(summary, axis, labels)
    return ": ".join(filter(None, names))


def study_title(summary: xr.Dataset, axis: str, labels: Labels) -> str:
    name, note = study_name(summary, axis, labels), interval_note(summary)
    return f"{name} ({note})" if name else note


def comparison_title(variants: list[xr.Dataset], labels: Labels) -> str:
    name = labels.studies.get(variants[0].attrs["study"].partition(".")[0])
    return f"{name} ({interval_note(*variants)})" if name else interval_note(*variants)
