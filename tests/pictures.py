"""What would make a saved figure unfit for a paper."""

import numpy as np
from matplotlib.collections import FillBetweenPolyCollection

from redescent.figures.style import STYLE


def texts(figure):
    """All but the ticks' labels."""
    found = [*figure.texts, *(text for legend in figure.legends for text in legend.texts)]
    for axes in (axes for axes in figure.axes if axes.axison):
        found += [axes._left_title, axes.xaxis.label, axes.yaxis.label, *axes.texts]
        found += axes.get_legend().texts if axes.get_legend() else []
    return [text for text in found if text.get_text().strip()]


def words(figure):
    return [" ".join(text.get_text().split()) for text in texts(figure)]


def faults(figure):
    figure.set_dpi(STYLE["savefig.dpi"])  # at which its words were last placed
    found, page = [], figure.bbox.padded(2)
    for text in texts(figure):
        box = text.get_window_extent()
        if not (page.contains(*box.p0) and page.contains(*box.p1)):
            found.append(f"off the page: {text.get_text()}")
        if text.get_fontsize() < 7:
            found.append(f"too small: {text.get_text()}")
    for axes in figure.axes:
        low, high = axes.get_ylim()
        for band in axes.collections:
            if isinstance(band, FillBetweenPolyCollection):
                y = np.concatenate([[], *(path.vertices[:, 1] for path in band.get_paths())])
                y = y[y > 0] if axes.get_yscale() == "log" else y
                if ((y < low) | (y > high)).any():
                    found.append(f"clipped band: {axes.get_ylabel()}")
    return found
