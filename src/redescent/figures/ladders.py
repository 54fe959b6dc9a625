"""The rungs of a ladder, or the values of a sweep, side by side."""

import xarray as xr
from matplotlib.figure import Figure

from redescent.analysis.cuts import main_axis
from redescent.figures.lines import draw_line, finish, interval_note, lines
from redescent.figures.style import COLOURS, coloured, panels, styled, with_legend
from redescent.measures import TRAIN
from redescent.report.sentences.descent import legend


@styled
def draw(
    summaries: dict[str, xr.Dataset], variable: str, setting: str, descent: xr.Dataset | None = None
) -> Figure:
    """`setting` names what a sweep varies, and is empty for a ladder."""
    first = next(iter(summaries.values()))
    axis = main_axis(first, variable)
    found = {label: list(lines(summary, axis)) for label, summary in summaries.items()}
    verdicts = {
        label: None if descent is None else descent.isel(curve=(descent["variant"] == label).values)
        for label in summaries
    }
    if setting and all(len(row) == 1 for row in found.values()):
        figure, (test, train) = panels(2, height=3.1)
        for (label, (line,)), colour in coloured(found.items()):
            draw_line(test, line, variable, verdicts[label], colour, f"{setting} = {label}")
            draw_line(train, line, TRAIN.variable, None, colour, "_")
        same_noise = len({summary.attrs["noise_sd"] for summary in summaries.values()}) == 1
        finish(test, first, axis, variable, floor=same_noise)
        finish(train, first, axis, TRAIN.variable, floor=same_noise)
        test.set_title(interval_note(*summaries.values()))
        return with_legend(figure, 2)
    figure, axes = panels(len(found), columns=3, height=2.25)
    for step, (panel, (label, row)) in enumerate(zip(axes, found.items(), strict=True)):
        for line, colour in coloured(row):
            draw_line(panel, line, variable, verdicts[label], colour)
        name = f"{setting} = {label}" if setting else label.replace("_", " ")
        if step and not setting:
            name = f"+ {name}"
        verdict = row[0].verdict(verdicts[label]) if len(row) == 1 else None
        if verdict is None:
            panel.set_title(name)
            panel.legend()
        else:
            remarks = []
            if verdict["interpolated"].item() == "never interpolated":
                remarks.append("never interpolated")
            if diverged := verdict["diverged_runs"].item():
                remarks.append(f"{diverged} diverged")
            panel.set_title(f"{name}\n\n", fontweight="bold")
            note = f"{legend(verdict)}\n{', '.join(remarks)}"
            panel.text(0, 1.04, note, transform=panel.transAxes, fontsize=7.5, color=COLOURS[0])
        finish(panel, summaries[label], axis, variable, floor=False)
    return figure
