"""Fit panels, their words and the legend into the figure's width. Lengths are in inches."""

import re
import textwrap
from itertools import takewhile
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from redescent.figures.style import STYLE, StyledFigure

POINT = 1 / 72
LINE_HEIGHT = 1.25
"""In font sizes, as are the next two."""
AXIS_ROOM = 6
"""What a panel's ticks and label take from its width."""
KEY_ROOM = 4.4
"""What a legend's entry takes beside its words."""
UNLABELLED = re.compile(r"_nolegend_|_(child|container)\d+|")
"""Matplotlib's names for what has no label. Its own legend would drop a user's `_name` too."""


def fitting(narrowest: float) -> int:
    """How many panels fit side by side. Larger text needs wider ones."""
    narrowest *= mpl.rcParams["font.size"] / STYLE["font.size"]
    return max(int(mpl.rcParams["figure.figsize"][0] / narrowest), 1)


def panels(
    count: int, columns: int = 2, height: float = 2.5, narrowest: float = 2.1, **shared: Any
) -> tuple[Figure, Any]:
    """A figure and a flat list of its axes. `height` is that of a row with room to spare."""
    columns, width = min(columns, count, fitting(narrowest)), mpl.rcParams["figure.figsize"][0]
    rows, shrunk = -(-count // columns), np.clip(width / 7, 0.5, None) ** 0.35
    figure = StyledFigure((width, rows * height * shrunk), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def grid(rows: int, columns: int, height: float = 2.5, narrowest: float = 2.1) -> Any:
    """A figure and its axes, by row and column. A row that is too wide breaks into equal parts."""
    shown = max(k for k in range(1, fitting(narrowest) + 1) if columns % k == 0)
    figure, axes = panels(rows * columns, shown, height, narrowest)
    return figure, np.reshape(axes, (rows, columns))


def _length(words: str, font: FontProperties) -> float:
    measure = text_to_path.get_text_width_height_descent
    points = max(measure(line or " ", font, ismath=False)[0] for line in words.split("\n"))
    return 1.05 * points * POINT  # letters grow when they are fitted to pixels


def wrapped(words: str, room: float, font: FontProperties) -> str:
    """Broken into lines that are no longer than `room`."""
    if max(map(len, lines := words.split("\n"))) * font.get_size_in_points() * POINT <= room:
        return words  # no letter is wider than the font's size
    if len(lines) > 1:
        return "\n".join(wrapped(line, room, font) for line in lines)
    letters = int(len(words) * room / _length(words, font))
    while _length(broken := textwrap.fill(words, max(letters, 8)), font) > room and letters > 8:
        letters -= 1
    return broken


def _shape(axes: Any) -> tuple[int, int]:
    """The figure's rows and columns of panels."""
    return axes.get_subplotspec().get_topmost_subplotspec().get_geometry()[:2]


def panel_width(axes: Axes) -> float:
    width = mpl.rcParams["figure.figsize"][0] / _shape(axes)[1]
    return width - AXIS_ROOM * mpl.rcParams["font.size"] * POINT


def write_above(figure: Figure, notes: dict[Axes, str], headings: dict[Axes, str]) -> None:
    """A small note above each of these panels, and above some notes a heading."""
    font = FontProperties(size="small")
    notes = {panel: wrapped(note, panel_width(panel), font) for panel, note in notes.items()}
    for panel, note in notes.items():
        panel.annotate(note, (0, 1), (0, 5), "axes fraction", "offset points", font=font)
    lines = max((len(note.splitlines()) for note in notes.values()), default=0)
    points = lines * LINE_HEIGHT * font.get_size_in_points()
    for panel, heading in headings.items():
        panel.set_title(heading, fontweight="bold", pad=points + 8)
    figure.set_figheight(figure.get_figheight() + _shape(figure.axes[0])[0] * points * POINT)


def finished(figure: Figure, title: str = "") -> Figure:
    """Wrap long words, and add the title and one legend below, where it covers no data."""
    grids = [axes for axes in figure.axes if axes.get_label() != "<colorbar>"]
    rows = _shape(grids[0])[0]
    row_height = figure.get_figheight() / rows - 0.5
    titles = [_wrap_words(axes, grids[k + 1 :], row_height) for k, axes in enumerate(grids)]
    lines: float = max(titles) * rows
    if title:
        font = FontProperties(size="medium")
        title = wrapped(title, figure.get_figwidth() - 0.15, font)
        figure.suptitle(title, size="medium", x=0.05 / figure.get_figwidth(), ha="left")
        lines += title.count("\n") + 1.5
    text_height = lines * LINE_HEIGHT * mpl.rcParams["font.size"] * POINT
    figure.set_figheight(figure.get_figheight() + text_height + _add_legend(figure))
    return figure


def inside(axes: Axes, **place: Any) -> None:
    """Give a panel a legend of its own, whose entries the figure's then leaves out."""
    keys, words = axes.get_legend_handles_labels()
    font = FontProperties(size=mpl.rcParams["legend.fontsize"])
    room = panel_width(axes) - KEY_ROOM * font.get_size_in_points() * POINT
    axes.legend(keys, [wrapped(label, room, font) for label in words], **place)


def _title(axes: Any) -> Text:
    sides = {"left": axes._left_title, "right": axes._right_title}
    return sides.get(mpl.rcParams["axes.titlelocation"], axes.title)


def _wrap_words(axes: Axes, following: list[Axes], height: float) -> int:
    """Returns how many lines its title has, which may run on over panels that have none."""

    def is_free(panel: Any) -> bool:
        return not (panel.get_subplotspec().is_first_col() or _title(panel).get_text())

    width, column = panel_width(axes), mpl.rcParams["figure.figsize"][0] / _shape(axes)[1]
    free = takewhile(is_free, following) if mpl.rcParams["axes.titlelocation"] == "left" else ()
    rooms = width + column * len([*free]), width, height
    for text, room in zip((_title(axes), axes.xaxis.label, axes.yaxis.label), rooms, strict=True):
        text.set_text(wrapped(text.get_text(), room, text.get_fontproperties()))
    return len(_title(axes).get_text().splitlines())


def _add_legend(figure: Figure) -> float:
    """In as many columns as fit, with the curves before the grey guides. Returns its height."""
    artists: list[Any] = [
        key
        for axes in figure.axes
        if axes.get_legend() is None
        for key in (*axes.lines, *axes.patches, *axes.containers)
    ]
    keys = {str(key.get_label()): key for key in artists}
    keys = {label: key for label, key in keys.items() if not UNLABELLED.fullmatch(label)}
    if not keys:
        return 0
    font = FontProperties(size=mpl.rcParams["legend.fontsize"])
    size, room = font.get_size_in_points() * POINT, figure.get_figwidth()
    order = sorted(keys, key=lambda label: _is_guide(keys[label]))
    words = [wrapped(label, room - KEY_ROOM * size, font) for label in order]
    widths = np.array([_length(label, font) + KEY_ROOM * size for label in words])

    def fits(columns: int) -> bool:
        return sum(map(max, np.array_split(widths, columns))) <= room

    most = max(filter(fits, range(1, min(len(words), 8) + 1)), default=1)
    rows = -(-len(words) // most)
    columns = next(k for k in range(-(-len(words) // rows), most + 1) if k == most or fits(k))
    figure.legend(
        [keys[label] for label in order], words, loc="outside lower center", ncols=columns
    )
    breaks = sum(label.count("\n") for label in words) / columns
    return size * (1.5 * rows + LINE_HEIGHT * breaks + 1)


def _is_guide(key: Any) -> bool:
    return hasattr(key, "get_color") and np.ptp(mpl.colors.to_rgb(key.get_color())) == 0
