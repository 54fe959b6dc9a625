"""Verdicts in plain words, each led by its answer."""

from collections import Counter
from typing import Any

import numpy as np
import xarray as xr

from redescent.analysis.cuts import UNSWEPT
from redescent.measures import MEASURES
from redescent.report.numbers import interval, number

Row = dict[str, Any]
FEW = 3
"""So many curves are spelled out in a report. More are counted."""
AXES = {"model": "model size", "n": "sample size", "epoch": "epochs"}
COURSES = {
    "": "shows no significant change",
    "fall": "falls",
    "rise": "rises",
    "fall, rise": "falls and then rises",
    "rise, fall": "rises and then falls",
    "fall, rise, fall": "falls, rises and falls again, which is a double descent",
}


def each_curve(result: xr.Dataset) -> list[str]:
    """All that is known of each curve."""
    return [
        " ".join([_verdict(row), *_moves(row), *_caveats([row]), *_scope(row)])
        for row in _rows(result)
    ]


def descent(result: xr.Dataset) -> list[str]:
    """A paragraph for each axis."""
    rows, paragraphs = _rows(result), []
    for axis in AXES:
        along = [row for row in rows if row["axis"] == axis]
        if axis == "model":  # baselines beside a sweep form no curve
            along = [row for row in along if row["family"] != UNSWEPT] or along
        if along:
            said = [_counted(along)] if len(along) > FEW else map(_verdict, along)
            paragraphs.append(" ".join([*said, *_caveats(along), *_scope(along[0])]))
    return paragraphs


def closed_form(result: xr.Dataset) -> list[str]:
    covered = result["covered"]
    return [
        f"The {result.attrs['level']:.0%} interval of the simulated test error holds the closed"
        f" form at {int(covered.sum())} of {int(covered.count())} points."
    ]


def legend(verdict: xr.Dataset) -> str:
    """One curve's answer in a few words, with its shape or its bound."""
    shape, missed = verdict["shape"].item(), verdict["missed"].item()
    answer = verdict["answer"].item() if "answer" in verdict else shape
    if answer == "peak" and (peaks := int(verdict.get("peaks", 1))) > 1:
        return f"{peaks} peaks"
    if answer == "undecided" and np.isfinite(missed):
        return f"undecided (peak ≤ {_size(missed)})"
    return answer if shape in (answer, "inconclusive") else f"{answer} ({shape})"


def description(along: str, positions: np.ndarray, errors: np.ndarray) -> str:
    """What too few runs to test look like."""
    positions, errors = positions[np.isfinite(errors)], errors[np.isfinite(errors)]
    if not len(errors):
        return ""
    ground = np.maximum(np.minimum.accumulate(errors), np.minimum.accumulate(errors[::-1])[::-1])
    top, low = (errors / ground).argmax(), errors.argmin()
    bump = "It never rises and then falls."
    if errors[top] > ground[top]:
        bump = (
            f"Its largest rise and fall, of {_size(errors[top] / ground[top])}, is at"
            f" {place(along, positions[top])}, and may be chance."
        )
    return (
        f"As measured, it starts at {number(errors[0])}, is lowest at"
        f" {place(along, positions[low])} ({number(errors[low])}) and ends at"
        f" {number(errors[-1])}. {bump}"
    )


def place(along: str, position: float) -> str:
    """Such as `epoch 80`, `n = 50`, `penalty 0.01` or `300 features`."""
    text = number(round(position) if along == "epoch" and position > 1 else position)
    if along == "n":
        return f"n = {text}"
    return f"{text} {along}" if along.endswith("s") else f"{along} {text}"


def _rows(result: xr.Dataset) -> list[Row]:
    """Each curve's variables, beside the result's attributes."""
    columns = {str(name): x.transpose("curve", ...).values.tolist() for name, x in result.items()}
    shared = {"variant": "", "unit": "draws"} | result.attrs
    return [
        shared | dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
    ]


def _listed(items: list[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else items[0]


def _percent(ratio: float) -> str:
    return number(float(f"{100 * abs(ratio - 1):.2g}"))


def _size(factor: float) -> str:
    return f"{_percent(factor)}%" if factor < 2 else f"×{number(factor)}"


def _name(row: Row) -> str:
    name = row["model"] or ("the models" if row["family"] == UNSWEPT else row["family"])
    at = "" if np.isnan(row["n"]) else f" at {place('n', row['n'])}"
    return name + at + (f" ({row['variant']})" if row["variant"] else "")


def _is_firm(row: Row) -> bool:
    return bool(row["answer"] == "peak" and row["p_corrected"] <= 1 - row["level"])


def _verdict(row: Row) -> str:
    along = {"epoch": "epochs", "step": "steps", "n": AXES["n"], "size": AXES["model"]}
    subject = (
        f"Along {along.get(row['along'], row['along'])}, the {MEASURES[row['measure']].words}"
        f" of {_name(row)}"
    )
    if np.isnan(row["p_value"]):
        reason = row["reason"].replace("too few draws", f"too few {row['unit']}")
        return f"Undecided. {subject} cannot be tested: {reason}. {row['description']}".strip()
    moves = [f"{move}s" for move in row["moves"].split(", ")]
    course = f"{subject} {COURSES.get(row['moves'], _listed(moves))}."
    if row["answer"] == "no peak":
        limit = f"No rise and fall in the range tried exceeds {_size(row['missed'])}."
        if row["missed"] == 1:
            limit = "A rise and fall of any size is excluded in the range tried."
        return f"No peak. {course} {limit}"
    if row["answer"] == "undecided":
        return f"Undecided. {course} {_what_is_open(row)}"
    tops = _listed([place(row["along"], top) for top in row["top_at"][: row["peaks"]]])
    lead = "Peak" if row["peaks"] == 1 else f"{row['peaks']} peaks,"
    doubt = "" if _is_firm(row) else " Among this many curves, that may be chance."
    return f"{lead} at {tops}. {course}{doubt}"


def _what_is_open(row: Row) -> str:
    if np.isinf(row["missed"]):
        return "A peak of any size could lie where runs diverged or were not measured."
    hidden = f"A rise and fall of up to {_size(row['missed'])} could be hidden"
    if np.isnan(row["draws_needed"]):
        return f"{hidden}, and some points have too few runs."
    if np.isinf(row["draws_needed"]):
        return f"{hidden}, and no number of draws from these data can settle it."
    return f"{hidden}; about {number(row['draws_needed'])} {row['unit']} would settle it."


def _moves(row: Row) -> list[str]:
    if not row["moves"]:
        return []
    steps = [
        f"{_change(*ratios)} from {place(row['along'], start)} to {place(row['along'], end)}"
        for ratios, start, end in zip(
            row["move_ratio"], row["move_start"], row["move_end"], strict=True
        )
        if not np.isnan(start)
    ]
    level = f"{100 * row['level']:g}%"
    return [f"With {level} intervals, its geometric mean {', then '.join(steps)}."]


def _change(ratio: float, lower: float, upper: float) -> str:
    """Such as `falls by 47% (32 to 59%)`, or by a factor if the change is large."""
    verb, ratios = "rises", np.array([ratio, lower, upper])
    if ratio < 1:
        verb, ratios = "falls", np.array([ratio, upper, lower])
    if not 1 / 5 < ratio < 2:
        return f"{verb} by a factor of {interval(*(ratios if ratio > 1 else 1 / ratios))}"
    estimate, least, most = map(_percent, ratios)
    return f"{verb} by {estimate}% ({least} to {most}%)"


def _counted(rows: list[Row]) -> str:
    subject = f"Along {AXES[rows[0]['axis']]}, {MEASURES[rows[0]['measure']].words}"
    if all(np.isnan(row["p_value"]) for row in rows):
        return f"Undecided. {subject} cannot be tested: {rows[0]['reason']}."
    answers, firm = Counter(row["answer"] for row in rows), [_name(r) for r in rows if _is_firm(r)]
    names = firm[: 2 * FEW] + (["…"] if len(firm) > 2 * FEW else [])
    clauses = []
    if firm:
        clauses.append(f"has a peak in {len(firm)} ({', '.join(names)})")
    if doubtful := answers["peak"] - len(firm):
        clauses.append(f"has a peak that may be chance in {doubtful}")
    if answers["no peak"]:
        clauses.append(f"has no peak over {_size(rows[0]['margin'])} in {answers['no peak']}")
    if bounds := [row["missed"] for row in rows if row["answer"] == "undecided"]:
        hidden = f"up to {_size(max(bounds))}" if np.isfinite(bounds).all() else "any size"
        clauses.append(f"is undecided in {len(bounds)}, where a peak of {hidden} could be hidden")
    return f"{subject} has {len(rows)} curves. It {_listed(clauses)}."


def _caveats(rows: list[Row]) -> list[str]:
    def which(some: list[Row]) -> str:
        return "" if len(some) == len(rows) else f" in {len(some)} of these"

    caveats, first = [], rows[0]
    if never := [row for row in rows if row["interpolated"] == "never interpolated"]:
        limit = f"{first['tolerance']:g} × {first['error_scale_source']}"
        doubt = "" if all(row["peaks"] for row in never) else ", so a peak may lie out of range"
        caveats.append(
            f"Training never interpolated{which(never)}: its error stayed above {limit}{doubt}."
        )
    if jumped := [row for row in rows if row["train_jump"] == "yes"]:
        caveats.append(f"Training error rose too{which(jumped)}: the step size may be unstable.")
    if diverged := sum(row["diverged_runs"] for row in rows):
        caveats.append(f"{diverged} of the runs diverged, and the numbers are those of the rest.")
    if len(rows) == 1 and first["points_left_out"] and first["points"]:
        total = first["points"] + first["points_left_out"]
        caveats.append(f"Only {first['points']} of the {total} points have a value for every run.")
    return caveats


def _scope(row: Row) -> list[str]:
    if row["unit"] == "seeds":
        return ["The runs are seeds on one data set, so this holds for that data set only."]
    return []
