"""Every model's error along epochs, in a study whose main axis is another."""

import xarray as xr
from matplotlib.figure import Figure

from redescent.figures import curves


def draw(summaries: list[xr.Dataset]) -> Figure:
    return curves.draw(summaries, axis="epoch")
