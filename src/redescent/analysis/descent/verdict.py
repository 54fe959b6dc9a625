"""Judge one curve."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from redescent.analysis.curves import Curve
from redescent.analysis.descent import bound, moves
from redescent.stats.simultaneous import MIN_DRAWS, Comparisons, compare, compare_apart

MIN_POINTS = 3
RAISE_TRAINING_ERROR = ("n", "penalty", "ridge", "lasso", "alpha")
"""Along these, training error grows whatever the step size."""
NARROW_SHARE = 0.1
"""The share of the error rate that goes to a search for peaks that bins of epochs would hide."""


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
    answer: str = "undecided"
    moves: tuple[SizedMove, ...] = ()
    reason: str = ""
    tops: tuple[tuple[float, float], ...] = ()
    """The position and the error of every peak."""
    peak: float = np.nan
    peak_error: float = np.nan
    missed: float = np.nan
    draws_needed: float = np.nan
    p_value: float = np.nan
    train_jump: str = "unknown"

    @property
    def directions(self) -> str:
        return ", ".join(move.direction for move in self.moves)

    @property
    def shape(self) -> str:
        return moves.shape(self.directions)


def is_final(answer: str, p_corrected: float, draws_needed: float, level: float) -> bool:
    """Whether more draws are pointless. A peak must stand after the correction across curves."""
    if answer == "peak":
        return p_corrected <= 1 - level
    return not np.isfinite(draws_needed)


def untestable(curve: Curve) -> Verdict | None:
    """The verdict that says why the curve cannot be tested, if it cannot."""
    points, draws = len(curve.positions), int((~np.isnan(curve.log_error)).sum(axis=0).max())
    if not draws:
        return Verdict(reason="this error was not recorded")
    if points < MIN_POINTS:
        return Verdict(reason=f"too few points ({points}; {MIN_POINTS} are needed)")
    if draws < MIN_DRAWS:
        reason = f"too few draws ({draws}; {MIN_DRAWS} are needed)"
        return Verdict(reason=reason, draws_needed=MIN_DRAWS)
    if curve.diverged.all():
        return Verdict(reason="some run diverged at every point")
    if curve.parts is not None and (parts := len(curve.parts)) < MIN_DRAWS:
        reason = f"too few parts of the table tested ({parts}; {MIN_DRAWS} are needed)"
        return Verdict(reason=reason)
    return None


def judge(curve: Curve, level: float, margin: float = 1.05, looks: int = 1) -> Verdict:
    """If the draws are looked at several times, each look gets an equal share of the error rate."""
    if verdict := untestable(curve):
        return verdict
    alpha, binned, fine = (1 - level) / looks, curve.binned(), curve.thinned()
    pairs = _trusted(binned, compare(binned.log_error, binned.parts))
    fine_pairs = compare_apart(fine.log_error, fine.parts)
    verdict, p_value = _significant_moves(binned, pairs, 1 - alpha), _p_of_a_peak(pairs)
    if len(fine.positions) > len(binned.positions) and not verdict.tops:
        narrow = _trusted(fine, fine_pairs)
        if (p_narrow := _p_of_a_peak(narrow) / NARROW_SHARE) <= alpha:
            verdict, p_value = _significant_moves(fine, narrow, 1 - NARROW_SHARE * alpha), p_narrow
    verdict = replace(verdict, p_value=min(looks * p_value, 1))
    if verdict.tops:
        return verdict
    missed = bound.missed(fine, fine_pairs, alpha)
    if missed <= margin:
        return replace(verdict, answer="no peak", missed=missed)
    needed = bound.draws_needed(fine, fine_pairs, alpha, margin)
    return replace(verdict, missed=missed, draws_needed=needed)


def _trusted(curve: Curve, pairs: Comparisons) -> Comparisons:
    """Where a run diverged, the others understate the error: it may be a top, but no low point."""
    flattered = np.where(pairs.change > 0, curve.diverged[:, None], curve.diverged)
    return replace(pairs, error=np.where(flattered, np.inf, pairs.error))


def _p_of_a_peak(pairs: Comparisons) -> float:
    t = pairs.t
    return pairs.p_value(moves.rise_then_fall(t, -t))


def _significant_moves(curve: Curve, pairs: Comparisons, level: float) -> Verdict:
    change, half_width, positions = pairs.change, pairs.margin(level), curve.positions
    found, heights = moves.chain(change, half_width), curve.heights(MIN_DRAWS)
    summits = moves.summits(found, heights)
    tops = {top: (positions[top], np.exp(heights[top])) for _, top in summits}
    peak, peak_error = tops[max(summits)[1]] if summits else (np.nan, np.nan)
    return Verdict(
        answer="peak" if summits else "undecided",
        moves=tuple(
            SizedMove(
                direction,
                positions[start],
                positions[end],
                *np.exp(change[start, end] + np.array([0, -1, 1]) * half_width[start, end]),
            )
            for direction, start, end in found
        ),
        reason="" if found else "no significant move",
        tops=tuple(tops.values()),
        peak=peak,
        peak_error=peak_error,
        train_jump=train_jump(curve, found, level),
    )


def train_jump(curve: Curve, found: list[moves.Move], level: float) -> str:
    """Whether training error rose significantly during a rise of the curve."""
    if curve.label.get("along") in RAISE_TRAINING_ERROR:
        return "not applicable"
    if not np.isfinite(curve.log_train).any(axis=0).all():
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
