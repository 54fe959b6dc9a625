"""Test and training error along a study's main axis."""

from itertools import chain

import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from redescent.analysis.cuts import main_axis
from redescent.figures.lines import Line, draw_line, finish, lines, study_title
from redescent.figures.style import coloured, panels, styled, with_legend
from redescent.measures import BATCH, MEASURES, TEST, TRAIN


@styled
def draw(
    summaries: list[xr.Dataset], descents: dict[str, xr.Dataset] | None = None, axis: str = ""
) -> Figure:
    """Each study has a row. `descents` holds their verdicts by name."""
    along = [axis or main_axis(summary) for summary in summaries]
    rows = [list(lines(*pair)) for pair in zip(summaries, along, strict=True)]
    palette = (colour for _, colour in coloured(chain(*rows)))
    figure, axes = panels(2 * len(summaries), height=2.5 + 0.6 / len(summaries))
    for summary, x, row, test, train in zip(
        summaries, along, rows, axes[::2], axes[1::2], strict=True
    ):
        descent = (descents or {}).get(summary.attrs["study"])
        for line, colour in zip(row, palette, strict=False):
            draw_line(test, line, TEST.variable, descent, colour)
            draw_line(train, line, TRAIN.variable, None, colour, label="_")
            _draw_batch_loss(train, line, colour)
        finish(test, summary, x, TEST.variable)
        finish(train, summary, x, TRAIN.variable)
        _linear_if_far_from_noise(test, summary)
        test.set_title(study_title(summary))
    return with_legend(figure, 2 if descents else 4)


def _draw_batch_loss(axes: Axes, line: Line, colour: str) -> None:
    """Where batch norm lets a network fit its batches far better than the whole set."""
    if BATCH.variable in line.values and len(line.x):
        estimate = line.values.sel(statistic="estimate")
        if (estimate[TRAIN.variable] > 1.1 * estimate[BATCH.variable]).mean() > 0.5:
            axes.plot(line.x, estimate[BATCH.variable], color=colour, linestyle="--", linewidth=0.9)
            axes.plot([], [], color="0.3", linestyle="--", linewidth=0.9, label=BATCH.words)


def _linear_if_far_from_noise(axes: Axes, summary: xr.Dataset) -> None:
    """A logarithmic axis would spend most of its height on reaching the noise floor."""
    errors = summary[TEST.variable].sel(statistic="estimate")
    low, high = errors.min().item(), errors.max().item()
    if 0 < 8 * summary.attrs["noise_sd"] ** 2 < low and high < 20 * low:
        axes.set(yscale="linear", ylim=(-0.03 * high, 1.05 * high))


@styled
def draw_beside(summary: xr.Dataset, descent: xr.Dataset, variable: str) -> Figure:
    """Another measure of the test error, beside the usual one."""
    axis = main_axis(summary, variable)
    figure, (usual, other) = panels(2, height=3.1, sharey=MEASURES[variable].squared)
    for line, colour in coloured(lines(summary, axis)):
        draw_line(usual, line, TEST.variable, None, colour, label="_")
        draw_line(other, line, variable, descent, colour)
    finish(usual, summary, axis, TEST.variable)
    finish(other, summary, axis, variable)
    usual.set_title(study_title(summary))
    return with_legend(figure)
