"""From a curve's significant changes to its shape."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

# The first pattern that occurs in a curve's moves names its shape.
SHAPES = {
    "fall, rise, fall": "double descent",
    "rise, fall": "peak",
    "fall, rise": "u-shape",
    "fall": "descent",
    "rise": "ascent",
    "": "inconclusive",
}


class Move(NamedTuple):
    direction: str  # "rise" or "fall"
    start: int
    end: int


def chain(change: np.ndarray, margin: np.ndarray) -> list[Move]:
    """The longest alternating sequence of significant moves; of several, the largest."""
    sizes = {"rise": change, "fall": -change}
    # One more move outweighs any gain in size.
    bonus = len(change) * np.abs(change).max()
    # For each direction and point: the best chain that ends in that direction, there or earlier.
    scores = {direction: np.zeros(len(change)) for direction in sizes}
    chains: dict[str, list[list[Move]]] = {direction: [[]] for direction in sizes}
    for end in range(1, len(change)):
        for direction, previous in (("rise", "fall"), ("fall", "rise")):
            size = sizes[direction][:end, end]
            extended = np.where(size > margin[:end, end], scores[previous][:end] + bonus + size, 0)
            start = int(extended.argmax())
            if extended[start] > scores[direction][end - 1]:
                scores[direction][end] = extended[start]
                chains[direction].append([*chains[previous][start], Move(direction, start, end)])
            else:
                scores[direction][end] = scores[direction][end - 1]
                chains[direction].append(chains[direction][-1])
    rising, falling = chains["rise"][-1], chains["fall"][-1]
    if len(rising) == len(falling) > 1:  # the two overlap; a peak must not go unreported
        return falling
    return rising if scores["rise"][-1] > scores["fall"][-1] else falling


def shape(directions: str) -> str:
    """The name of a sequence of moves such as "fall, rise"."""
    return next(name for pattern, name in SHAPES.items() if pattern in directions)


def rise_then_fall(rises: np.ndarray, falls: np.ndarray) -> float:
    """The largest x such that some rise of at least x is followed by a fall of at least x."""
    best_rise_by = np.maximum.accumulate(np.triu(rises, 1).max(axis=0))
    return float(np.minimum(best_rise_by, np.triu(falls, 1).max(axis=1)).max())


def summits(moves: list[Move], heights: np.ndarray) -> list[tuple[float, int]]:
    """The prominence and the highest point of each rise and fall."""
    found = []
    for rise, fall in pairwise(moves):
        if rise.direction == "rise":
            top = rise.start + int(np.nanargmax(heights[rise.start : fall.end]))
            found.append((heights[top] - max(heights[rise.start], heights[fall.end]), top))
    return found
