"""Every model's error along epochs, in a study whose main axis is another."""

import xarray as xr
from matplotlib.figure import Figure

from redescent.figures import curves


def draw(summaries: list[xr.Dataset]) -> Figure:
    """Each model's test and training error along epochs."""
    return curves.draw(summaries, axis="epoch")
