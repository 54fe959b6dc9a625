"""Judge one curve."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from redescent.analysis.curves import Curve, bin_weights
from redescent.analysis.descent import moves
from redescent.stats.simultaneous import compare

MIN_DRAWS = 5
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


def usable(curve: Curve) -> np.ndarray:
    """The points at which every run is finite. Dropping runs instead would flatter the rest."""
    return np.isfinite(curve.log_error).all(axis=0)


def obstacle(curve: Curve) -> str:
    """Why the curve cannot be judged, or nothing."""
    points, draws = int(usable(curve).sum()), len(curve.log_error)
    if np.isnan(curve.log_error).all() and not curve.diverged_runs:
        return "this error was not recorded"
    if points < min(MIN_POINTS, len(curve.positions)) and curve.diverged_runs:
        return f"too few points at which no run diverged ({points}; {MIN_POINTS} are needed)"
    if points < MIN_POINTS:
        return f"too few points ({points}; {MIN_POINTS} are needed)"
    if draws < MIN_DRAWS:
        return f"too few draws ({draws}; {MIN_DRAWS} are needed)"
    if curve.parts is not None and len(curve.parts) < MIN_DRAWS:
        return f"too few parts of the table tested ({len(curve.parts)}; {MIN_DRAWS} are needed)"
    return ""


def judge(curve: Curve, level: float) -> Verdict:
    if reason := obstacle(curve):
        return Verdict(reason=reason)
    kept = usable(curve)
    weights = bin_weights(curve.axis, curve.positions[kept])
    positions = curve.positions[kept] @ weights
    log_error = curve.log_error[:, kept] @ weights
    pairs = compare(log_error, None if curve.parts is None else curve.parts[:, kept] @ weights)
    change, margin, heights = pairs.change, pairs.margin(level), log_error.mean(axis=0)
    found = moves.chain(change, margin)
    top = moves.peak(found, heights)
    missed = np.exp(moves.rise_then_fall(margin + change, margin - change))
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
            else train_jump(curve.log_train[:, kept] @ weights, found, level)
        ),
    )


def train_jump(log_train: np.ndarray, found: list[moves.Move], level: float) -> str:
    """Whether training error rose significantly during a rise of the curve."""
    if not np.isfinite(log_train).all():
        return "unknown"
    rises = [move for move in found if move.direction == "rise"]
    if not rises:
        return "no"
    pairs = compare(log_train)
    rose = np.triu(pairs.change > pairs.margin(level), 1)
    return "yes" if any(rose[:end, start + 1 : end + 1].any() for _, start, end in rises) else "no"


def interpolated(curve: Curve, threshold: float) -> str:
    """Whether the median run's training error is at most `threshold` anywhere on the curve."""
    if np.isnan(threshold) or np.isnan(curve.median_train).all():
        return "unknown"
    return "interpolated" if (curve.median_train <= threshold).any() else "never interpolated"
