"""Test and training error along a study's main axis."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from redescent.analysis import histories
from redescent.analysis.cuts import main_axis
from redescent.figures.error_panel import TOLERANCE, Coloured, draw_errors
from redescent.figures.layout import finished, grid, panels
from redescent.figures.lines import (
    Descents,
    Line,
    interval_note,
    lines,
    shared_label,
    study_name,
    study_title,
)
from redescent.figures.style import coloured, styled
from redescent.figures.units import unit_of
from redescent.labels import Labels
from redescent.measures import BATCH, MEASURES, TEST, TEST_CROSS_ENTROPY, TRAIN, main_errors


@styled
def draw(
    summaries: list[xr.Dataset],
    descents: dict[str, xr.Dataset] | None = None,
    axis: str = "",
    losses: dict[str, xr.Dataset] | None = None,
    tolerance: float = TOLERANCE,
    *,
    labels: Labels,
) -> Figure:
    """Each study has a row. `descents` and `losses` hold their verdicts by name."""
    along = [axis or main_axis(summary) for summary in summaries]
    shown, rows = [], []
    for summary, x in zip(summaries, along, strict=True):
        name = summary.attrs["study"]
        shown.append(test_errors(summary, (descents or {}).get(name), (losses or {}).get(name)))
        rows.append([line.judged(shown[-1]) for line in lines(summary, x, labels)])
    ordered = len(rows[0]) > 3 and bool(shared_label(summaries[0], along[0], labels))
    palette = iter(coloured(_told_apart([*chain(*rows)], labels), ordered))
    figure, axes = grid(len(rows), 1 + max(map(len, shown)), 2.1 + 0.4 / len(rows))
    for summary, row, x, variables, own in zip(summaries, rows, along, shown, axes, strict=True):
        draw_row(own, [*islice(palette, len(row))], x, [*variables], tolerance)
        if len(rows) > 1:
            own[0].set_title(study_name(summary, x, labels))
            own[1].set_title(interval_note(summary))
    return finished(figure, "" if len(rows) > 1 else study_title(summaries[0], along[0], labels))


def test_errors(summary: xr.Dataset, descent: Any, loss: Any) -> Descents:
    """The test error and, for classes, the loss beside it."""
    _, test = main_errors(summary.attrs)
    training = histories.settings(summary).get("training", {})
    guess = TEST_CROSS_ENTROPY if training.get("loss") == "cross_entropy" else TEST
    second = judged_variable(loss) or guess.variable
    has_loss = test != TEST and second in summary
    return {test.variable: descent} | ({second: loss} if has_loss else {})


def judged_variable(descent: xr.Dataset | None) -> str:
    """From its curves, since those of a ladder's rungs may differ in it. Empty if it has none."""
    is_known = descent is not None and "measure" in descent and descent.sizes["curve"]
    return str(descent["measure"].values[0]) if descent is not None and is_known else ""


def _told_apart(found: list[Line], labels: Labels) -> list[Line]:
    """Two studies may have the same model."""
    counts = Counter(line.label for line in found)
    return [
        replace(line, label=f"{line.label} in {labels.study(line.values.attrs['study'])}")
        if counts[line.label] > 1
        else line
        for line in found
    ]


def draw_row(
    axes: Sequence[Axes], found: Coloured, axis: str, variables: list[str], tolerance: float
) -> None:
    """A panel for each test error, and then one for the training error."""
    train, _ = main_errors(found[0][0].values.attrs)
    for panel, variable in zip(axes, [*variables, train.variable], strict=False):
        draw_errors(panel, found, axis, variable, tolerance)
    for spare in axes[len(variables) + 1 :]:
        spare.set_axis_off()
    if variables[0] == TEST.variable:
        _linear_if_far_from_noise(axes[0], found)
        for line, colour in found:
            _draw_batch_loss(axes[1], line, colour)


def _draw_batch_loss(axes: Axes, line: Line, colour: str) -> None:
    """Where batch norm lets a network fit its batches far better than the whole set."""
    if BATCH.variable in line.values and len(line.x):
        train, batch = (line.values[m.variable].sel(statistic="estimate") for m in (TRAIN, BATCH))
        if (train.values > 1.1 * batch.values).mean() > 0.5:
            batch = unit_of(line.values, TRAIN.variable).of(batch)
            axes.plot(line.x, batch, color=colour, linestyle="-.", linewidth=0.9)
            axes.plot([], [], color="0.3", linestyle="-.", linewidth=0.9, label=BATCH.words)


def _linear_if_far_from_noise(axes: Axes, found: Coloured) -> None:
    """A logarithmic axis would spend most of its height on reaching the noise floor."""
    errors = [line.values[TEST.variable].sel(statistic="estimate") for line, _ in found]
    low, high = min(one.min().item() for one in errors), max(one.max().item() for one in errors)
    if 0 < 8 * found[0][0].values.attrs["noise_sd"] ** 2 < low and high < 20 * low:
        axes.set_yscale("linear")
        top = axes.dataLim.ymax
        axes.set_ylim(-0.03 * top, 1.05 * top)


@styled
def draw_beside(
    summary: xr.Dataset,
    descent: xr.Dataset,
    variable: str,
    tolerance: float = TOLERANCE,
    *,
    labels: Labels,
) -> Figure:
    """Another measure of the test error, beside the usual one."""
    axis, (_, test) = main_axis(summary, variable), main_errors(summary.attrs)
    is_alike = MEASURES[variable].axis_label.startswith(test.axis_label)
    figure, axes = panels(2, sharey=is_alike)
    found = coloured(line.judged({variable: descent}) for line in lines(summary, axis, labels))
    for panel, shown in zip(axes, (test.variable, variable), strict=True):
        draw_errors(panel, found, axis, shown, tolerance)
    return finished(figure, study_title(summary, axis, labels))
