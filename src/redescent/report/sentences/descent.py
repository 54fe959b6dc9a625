"""A curve's verdict as one plain sentence."""

from collections.abc import Mapping
from typing import Any

ERRORS = {
    "test_mse": "test error",
    "test_miss_rate": "test miss rate",
    "stopped_test_mse": "early-stopped test error",
}
SHAPES = {
    "double descent": "shows a double descent",
    "peak": "rises to a peak and falls",
    "u-shape": "falls and then rises",
    "descent": "falls",
    "ascent": "rises",
}
POSITIONS = {"epoch": "epoch {:.0f}", "model": "size {:g}", "n": "n = {:.0f}"}


def sentence(row: Mapping[Any, Any], variable: str = "test_mse", level: float = 0.95) -> str:
    """Say what a row of the `descent` table found, and what qualifies it."""
    clauses = [f"{_subject(row)}, {_finding(row, ERRORS[variable], level)}", *_caveats(row)]
    return "; ".join(clauses) + "."


def _subject(row: Mapping[Any, Any]) -> str:
    if row["axis"] == "epoch":
        return f"Along epochs, for {row['model']} at n = {row['n']:.0f}"
    if row["axis"] == "model":
        return f"Along model size, for {row['family']} at n = {row['n']:.0f}"
    return f"Along sample size, for {row['model']}"


def _finding(row: Mapping[Any, Any], error: str, level: float) -> str:
    if row["shape"] == "inconclusive":
        return f"the verdict on {error} is inconclusive: {row['reason']}"
    at = POSITIONS[row["axis"]].format
    steps = ", then ".join(
        f"×{_ratio(row[f'move{i}_ratio'])} ({f'{100 * level:g}% interval ' if i == 1 else ''}"
        f"{_ratio(row[f'move{i}_lower'])} to {_ratio(row[f'move{i}_upper'])}) "
        f"from {at(row[f'move{i}_start'])} to {at(row[f'move{i}_end'])}"
        for i in range(1, len(row["moves"].split(", ")) + 1)
    )
    top = f", with its top at {at(row['peak'])}" if "rise, fall" in row["moves"] else ""
    return f"the geometric mean of {error} {SHAPES[row['shape']]}{top}: {steps}"


def _ratio(value: float) -> str:
    """Three digits, or enough to tell a small move from none."""
    return f"{value:.5f}" if abs(value - 1) < 0.005 else f"{float(f'{value:.3g}'):g}"


def _caveats(row: Mapping[Any, Any]) -> list[str]:
    caveats = []
    if row["missed"] == float("inf"):
        caveats.append("a peak of any size could lie where runs diverged or were not measured")
    elif row["missed"] > 1:
        caveats.append(f"a rise and fall of up to ×{_ratio(row['missed'])} could have been missed")
    if row["interpolated"] == "never interpolated":
        open_question = "" if "rise, fall" in row["moves"] else ", so a peak may lie out of range"
        caveats.append(f"the runs never interpolated{open_question}")
    if row["train_jump"] == "yes":
        caveats.append("training error rose too, which suggests an unstable step size")
    if row["diverged_runs"]:
        caveats.append(f"{row['diverged_runs']} of the runs diverged")
    if row["points_left_out"] and row["points"]:
        total = row["points"] + row["points_left_out"]
        caveats.append(f"only {row['points']} of the {total} points have a value for every run")
    return caveats
