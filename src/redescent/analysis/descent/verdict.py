"""Judge one curve."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from redescent.analysis.curves import Curve
from redescent.analysis.descent import moves
from redescent.stats.simultaneous import MIN_DRAWS, Comparisons, compare

MIN_POINTS = 3


class SizedMove(NamedTuple):
    """A move between two positions; `ratio` is the error at its end over that at its start."""

    direction: str
    start: float
    end: float
    ratio: float
    lower: float
    upper: float


@dataclass(frozen=True)
class Verdict:
    moves: tuple[SizedMove, ...] = ()
    reason: str = ""
    peak: float = np.nan
    peak_error: float = np.nan
    missed: float = np.nan
    p_value: float = np.nan
    train_jump: str = "unknown"

    @property
    def directions(self) -> str:
        return ", ".join(move.direction for move in self.moves)

    @property
    def shape(self) -> str:
        return moves.shape(self.directions)


def obstacle(curve: Curve) -> str:
    """Why the curve cannot be judged, or nothing."""
    measured = ~np.isnan(curve.log_error)
    points, draws = len(curve.positions), int(measured.sum(axis=0).max())
    if not draws:
        return "this error was not recorded"
    if points < MIN_POINTS:
        return f"too few points ({points}; {MIN_POINTS} are needed)"
    if draws < MIN_DRAWS:
        return f"too few draws ({draws}; {MIN_DRAWS} are needed)"
    if np.isinf(curve.log_error).any(axis=0).all():
        return "some run diverged at every point"
    if curve.parts is not None and len(curve.parts) < MIN_DRAWS:
        return f"too few parts of the table tested ({len(curve.parts)}; {MIN_DRAWS} are needed)"
    return ""


def mean_heights(log_error: np.ndarray) -> np.ndarray:
    """The mean of each point's finite draws; NaN where those are too few to test."""
    finite = np.isfinite(log_error)
    draws = finite.sum(axis=0)
    return np.where(finite, log_error, 0).sum(axis=0) / np.where(draws < MIN_DRAWS, np.nan, draws)


def trusted(pairs: Comparisons, diverged: np.ndarray) -> Comparisons:
    """Where a run diverged, the others understate the error: it may be a top, but no low point."""
    flattered = np.where(pairs.change > 0, diverged[:, None], diverged)
    return replace(pairs, error=np.where(flattered, np.inf, pairs.error))


def judge(curve: Curve, level: float) -> Verdict:
    if reason := obstacle(curve):
        return Verdict(reason=reason)
    curve = curve.binned()
    positions, heights = curve.positions, mean_heights(curve.log_error)
    diverged, pairs = np.isinf(curve.log_error).any(axis=0), compare(curve.log_error, curve.parts)
    change, margin = pairs.change, pairs.margin(level)
    rises = np.where(diverged, np.inf, margin + change)
    falls = np.where(diverged[:, None], np.inf, margin - change)
    pairs = trusted(pairs, diverged)
    margin = pairs.margin(level)
    found = moves.chain(change, margin)
    top = moves.peak(found, heights)
    missed = np.exp(moves.rise_then_fall(rises, falls))
    return Verdict(
        moves=tuple(
            SizedMove(
                direction,
                positions[start],
                positions[end],
                *np.exp(change[start, end] + np.array([0, -1, 1]) * margin[start, end]),
            )
            for direction, start, end in found
        ),
        reason="" if found else "no significant move",
        peak=np.nan if top is None else positions[top],
        peak_error=np.nan if top is None else np.exp(heights[top]),
        missed=missed if top is None else np.nan,
        p_value=pairs.p_value(moves.rise_then_fall(pairs.t, -pairs.t)),
        train_jump=(
            "not applicable"  # training error grows with n whatever the step size
            if curve.axis == "n"
            else train_jump(curve, found, level)
        ),
    )


def train_jump(curve: Curve, found: list[moves.Move], level: float) -> str:
    """Whether training error rose significantly during a rise of the curve."""
    if np.isnan(mean_heights(curve.log_train)).any():
        return "unknown"
    rises = [move for move in found if move.direction == "rise"]
    if not rises:
        return "no"
    pairs = compare(curve.log_train, curve.train_parts)
    rose = np.triu(pairs.change > pairs.margin(level), 1)
    return "yes" if any(rose[:end, start + 1 : end + 1].any() for _, start, end in rises) else "no"


def interpolated(curve: Curve, threshold: float) -> str:
    """Whether the median run's training error is at most `threshold` anywhere on the curve."""
    if np.isnan(threshold) or np.isnan(curve.median_train).all():
        return "unknown"
    return "interpolated" if (curve.median_train <= threshold).any() else "never interpolated"
