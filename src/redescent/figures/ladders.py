"""The rungs of a ladder, or the values of a sweep, side by side."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from redescent.analysis.cuts import main_axis
from redescent.figures.curves import draw_row, judged_variable, test_errors
from redescent.figures.error_panel import TOLERANCE, draw_errors
from redescent.figures.layout import (
    finished,
    fitting,
    grid,
    panels,
    write_above,
)
from redescent.figures.lines import Line, comparison_title, lines
from redescent.figures.style import coloured, styled
from redescent.figures.units import unit_of
from redescent.labels import Labels
from redescent.measures import main_errors
from redescent.report.sentences.descent import legend

NARROWEST = 1.6
MOST_NAMED = 3
"""Above a panel with more lines than this, their answers are counted."""


@dataclass(frozen=True)
class Rung:
    label: str
    axis: str
    lines: list[Line]
    variables: list[str]

    @property
    def units(self) -> list[Any]:
        return [unit_of(self.lines[0].values, variable) for variable in self.variables]


@styled
def draw(
    summaries: dict[str, xr.Dataset],
    variable: str,
    setting: str,
    descent: xr.Dataset | None = None,
    losses: xr.Dataset | None = None,
    axis: str = "",
    tolerance: float = TOLERANCE,
    *,
    labels: Labels,
) -> Figure:
    """`setting` names what a sweep varies, and is empty for a ladder.

    `variable` is the first rung's measure. A rung with other data may have another.
    """
    first = next(iter(summaries.values()))
    axis, rungs = axis or main_axis(first, variable), []
    for name, summary in summaries.items():
        own, loss = _of_rung(descent, name), _of_rung(losses, name)
        shown = test_errors(summary, own, loss)
        if variable != main_errors(first.attrs)[1].variable:
            other = judged_variable(own) or variable
            shown = {other: own} if other in summary else dict.fromkeys(shown)
        found = [line.judged(shown) for line in lines(summary, axis, labels)]
        rungs.append(Rung(labels.variant(name), axis, found, [*shown]))
    alike = all(len(rung.lines) == 1 and rung.units == rungs[0].units for rung in rungs)
    figure = (_overlaid if setting and alike else _side_by_side)(rungs, tolerance)
    return finished(figure, comparison_title([*summaries.values()], labels))


def _of_rung(descent: xr.Dataset | None, name: str) -> xr.Dataset | None:
    return None if descent is None else descent.isel(curve=descent["variant"].values == name)


def _overlaid(rungs: list[Rung], tolerance: float) -> Figure:
    figure, (axes,) = grid(1, len(rungs[0].variables) + 1)
    found = coloured(replace(rung.lines[0], label=rung.label) for rung in rungs)
    draw_row(axes, found, rungs[0].axis, rungs[0].variables, tolerance)
    return figure


def _side_by_side(rungs: list[Rung], tolerance: float) -> Figure:
    """A line has the same colour in every panel, and all error rates have one scale."""
    figure, axes = _panels(len(rungs), max(len(rung.variables) for rung in rungs))
    names = {line.label: None for rung in rungs if len(rung.lines) > 1 for line in rung.lines}
    colours, notes, rates = dict(coloured(names, ordered=len(names) > MOST_NAMED)), {}, []
    alone = "0.2" if colours else "C0"
    for rung, own in zip(rungs, axes, strict=True):
        found = [(line, colours.get(line.label, alone)) for line in rung.lines]
        for panel, variable, unit in zip(own, rung.variables, rung.units, strict=False):
            draw_errors(panel, found, rung.axis, variable, tolerance, named=False, floor=False)
            notes[panel] = _answers(rung.lines, variable)
            rates += [panel] * (unit.is_rate and len(own) > 1)
        for spare in own[len(rung.variables) :]:
            spare.set_axis_off()
    for panel in rates[1:]:
        panel.sharey(rates[0])
        panel.autoscale(axis="y")
    for label, colour in colours.items():
        figure.axes[0].plot([], [], color=colour, label=label)
    write_above(figure, notes, {axes[k, 0]: f"{k + 1}  {r.label}" for k, r in enumerate(rungs)})
    return figure


def _panels(rungs: int, measures: int) -> tuple[Figure, Any]:
    """By rung and measure. Rungs with two measures are columns if they fit, and else rows."""
    if measures == 1:
        figure, axes = panels(rungs, 2 if rungs == 4 else 3, 1.75, NARROWEST)
        return figure, np.reshape(axes, (-1, 1))
    if rungs > fitting(NARROWEST):
        return grid(rungs, measures, 1.75, NARROWEST)
    figure, axes = grid(measures, rungs, 1.75, NARROWEST)
    return figure, axes.T


def _answers(found: list[Line], variable: str) -> str:
    judged = [line for line in found if variable in line.verdicts]
    if len(judged) > MOST_NAMED:
        counts = Counter(line.verdicts[variable]["answer"].item() for line in judged)
        words = [", ".join(f"{count} × {answer}" for answer, count in sorted(counts.items()))]
    elif len(found) > 1:
        words = [f"{line.label}: {legend(line.verdicts[variable])}" for line in judged]
    else:
        words = [legend(line.verdicts[variable]) for line in judged]
    if {line.verdicts[variable]["interpolated"].item() for line in judged} == {
        "never interpolated"
    }:
        words.append("never interpolated")
    if diverged := sum(int(line.values["diverged_runs"].sum()) for line in found):
        words.append(f"{diverged} diverged")
    return "\n".join(words)
