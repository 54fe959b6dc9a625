"""Verdicts in plain words, each led by its answer."""

from collections import Counter
from itertools import pairwise
from typing import Any

import numpy as np
import xarray as xr

from redescent.analysis.cuts import UNSWEPT
from redescent.measures import MEASURES
from redescent.report.numbers import amount, change, listed, number, percent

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
    "fall, rise, fall": "falls, rises and falls again",
}


def each_curve(result: xr.Dataset) -> list[str]:
    """All that is known of each curve."""
    return [
        " ".join([_verdict(row), *_sizes(row), *_caveats([row]), *_scope(row)])
        for row in curve_rows(result)
    ]


def descent(result: xr.Dataset) -> list[str]:
    """A paragraph for each axis, first for that of the study's main figure."""
    paragraphs = []
    for rows in _by_axis(result):
        said = [_counted(rows)] if len(rows) > FEW else [*map(_verdict, rows)]
        sizes = _sizes(rows[0]) if len(rows) == 1 else []
        paragraphs.append(" ".join([*said, *sizes, *_caveats(rows), *_scope(rows[0])]))
    return paragraphs


def peaks(result: xr.Dataset) -> list[str]:
    """Like `descent`, but each of a few curves in the main figure has its own paragraph."""
    main = _by_axis(result)[0]
    if not 1 < len(main) <= FEW:
        return descent(result)
    each = [" ".join([_verdict(row), *_sizes(row), *_caveats([row])]) for row in main]
    return each + descent(result)[1:]


def headline(result: xr.Dataset) -> str:
    """Is there a peak in the study's main figure? One sentence, or none if there is no curve."""
    rows = next(iter(_by_axis(result)), [])
    if not rows:
        return ""
    if peaked := [row for row in rows if _is_firm(row)] or [row for row in rows if row["peaks"]]:
        row = max(peaked, key=lambda row: row["shape"] == "double descent")
        return f"{_yes(row)}: {_growing(row)}, {_subject(row)} {_peaking(row)}."
    names = [*dict.fromkeys(_name(row, with_rows=len(rows) == 1) for row in rows)]
    whose = f"of {listed(names)}" if len(names) <= FEW + 1 else f"in all {len(rows)} curves"
    subject, clauses = f"the {_measure(rows[0])} {whose}", {*map(_growing, rows)}
    where = clauses.pop() if len(clauses) == 1 else "as the model grows"
    if all(np.isnan(row["p_value"]) for row in rows):
        return f"Undecided, since {subject} cannot be tested: {_reason(rows[0])}."
    bound = np.max([row["missed"] for row in rows])
    if all(row["answer"] == "no peak" for row in rows):
        over = f" of more than {amount(bound)}" if bound > 1 else ""
        return f"No: {where}, {subject} has no peak{over} in the range tried."
    return (
        f"Undecided: {where}, {subject} shows no significant peak, but one of {_up_to(bound)}"
        " could be hidden."
    )


def answer(row: Row) -> tuple[str, str]:
    """For a table's cell: the answer, and then the place of the peak or else the bound on one."""
    if row["answer"] == "peak":
        doubt = "" if _is_firm(row) else " (may be chance)"
        return "peak" if row["peaks"] == 1 else f"{row['peaks']} peaks", f" at {_tops(row)}{doubt}"
    if row["answer"] == "no peak":
        return "no peak", f" over {amount(row['missed'])}" if row["missed"] > 1 else ""
    return "undecided", f": a peak of {_up_to(row['missed'])} could be hidden"


def moves(row: Row) -> str:
    """Such as `falls by 47% (32 to 59%) from epoch 4 to epoch 3,933, then rises by …`."""
    along, end_before, steps = row["along"], np.nan, []
    for ratios, start, end in zip(
        row["move_ratio"], row["move_start"], row["move_end"], strict=True
    ):
        if not np.isnan(start):
            origin = "up" if start == end_before else f"from {place(along, start)}"
            steps.append(f"{change(*ratios)} {origin} to {place(along, end)}")
            end_before = end
    return ", then ".join(steps)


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
        return f"undecided (peak ≤ {_short(missed)})"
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
            f"Its largest rise and fall, of {amount(errors[top] / ground[top])}, is at"
            f" {place(along, positions[top])}, and may be chance."
        )
    return (
        f"As measured, it starts at {number(errors[0])}, is lowest at"
        f" {place(along, positions[low])} ({number(errors[low])}) and ends at"
        f" {number(errors[-1])}. {bump}"
    )


def exactly(variable: str) -> str:
    """The noun for the size of a change, since a table's figures show a squared error's root."""
    return "mean squared error" if MEASURES[variable].squared else MEASURES[variable].words


def place(along: str, position: float) -> str:
    """Such as `epoch 80`, `50 rows`, `penalty 0.01` or `300 features`."""
    text = number(round(position) if along == "epoch" and position > 1 else position)
    if along == "n":
        return f"{text} rows"
    return f"{text} {along}" if along.endswith("s") else f"{along} {text}"


def curve_rows(result: xr.Dataset) -> list[Row]:
    """Each curve's variables, beside the result's attributes."""
    columns = {str(name): x.transpose("curve", ...).values.tolist() for name, x in result.items()}
    shared = {"variant": "", "unit": "draws"} | result.attrs
    return [
        shared | dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
    ]


def _by_axis(result: xr.Dataset) -> list[list[Row]]:
    rows, found = curve_rows(result), []
    for axis in sorted(AXES, key=lambda axis: axis != result.attrs.get("main_axis")):
        along = [row for row in rows if row["axis"] == axis]
        if axis == "model":  # baselines beside a sweep form no curve
            along = [row for row in along if row["family"] != UNSWEPT] or along
        found.append(sorted(along, key=lambda row: not row["peaks"]))
    return list(filter(None, found))


def _short(factor: float) -> str:
    return percent(factor - 1) if factor < 3 else f"{number(factor, 2)}-fold"


def _up_to(bound: float) -> str:
    return f"up to {amount(bound)}" if np.isfinite(bound) else "any size"


def _measure(row: Row) -> str:
    return MEASURES[row["measure"]].words


def _name(row: Row, *, with_rows: bool = True) -> str:
    is_nameless = not row["model"] and row["family"] == UNSWEPT
    name = "the models" if is_nameless else f"`{row['model'] or row['family']}`"
    rows = f" on {place('n', row['n'])}" if with_rows and not np.isnan(row["n"]) else ""
    return name + rows + (f" (`{row['variant']}`)" if row["variant"] else "")


def _subject(row: Row) -> str:
    return f"the {_measure(row)} of {_name(row)}"


def _growing(row: Row) -> str:
    """What changes along the curve, as a clause."""
    if row["axis"] == "epoch":
        return "as training goes on"
    along = {"n": "training sample", "size": "model", "parameters": "model"}
    what = along.get(row["along"], row["along"].replace("_", " "))
    return f"as the number of {what} grows" if what.endswith("s") else f"as the {what} grows"


def _is_firm(row: Row) -> bool:
    return bool(row["answer"] == "peak" and row["p_corrected"] <= 1 - row["level"])


def _tops(row: Row) -> str:
    return listed([place(row["along"], top) for top in row["top_at"][: row["peaks"]]])


def _yes(row: Row) -> str:
    if not _is_firm(row):
        return "Perhaps, though it may be chance"
    return "Yes" if row["shape"] == "double descent" else "Partly"


def _peaking(row: Row) -> str:
    if row["shape"] == "double descent":
        return f"falls, peaks at {_tops(row)} and falls again"
    return f"rises to a peak at {_tops(row)} and then falls, with no clear descent before"


def _reason(row: Row) -> str:
    return str(row["reason"].replace("too few draws", f"too few {row['unit']}"))


def _verdict(row: Row) -> str:
    subject = f"A{_growing(row)[1:]}, {_subject(row)}"
    if np.isnan(row["p_value"]):
        return (
            f"Undecided. {subject} cannot be tested: {_reason(row)}. {row['description']}".strip()
        )
    verbs = [f"{move}s" for move in row["moves"].split(", ")]
    double = ": a double descent" if row["shape"] == "double descent" else ""
    course = f"{subject} {COURSES.get(row['moves'], listed(verbs))}{double}."
    if row["answer"] == "no peak":
        limit = f"No rise and fall in the range tried exceeds {amount(row['missed'])}."
        if row["missed"] == 1:
            limit = "A rise and fall of any size is excluded in the range tried."
        return f"No peak. {course} {limit}"
    if row["answer"] == "undecided":
        return f"Undecided. {course} {_what_is_open(row)}"
    lead = "Peak" if row["peaks"] == 1 else f"{row['peaks']} peaks,"
    doubt = "" if _is_firm(row) else " Among this many curves, that may be chance."
    return f"{lead} at {_tops(row)}. {course}{doubt}"


def _what_is_open(row: Row) -> str:
    if np.isinf(row["missed"]):
        return "A peak of any size could lie where runs diverged or were not measured."
    hidden = f"A rise and fall of {_up_to(row['missed'])} could be hidden"
    if np.isnan(row["draws_needed"]):
        return f"{hidden}, and some points have too few runs."
    if np.isinf(row["draws_needed"]):
        return f"{hidden}, and no number of draws from these data can settle it."
    return f"{hidden}; about {number(row['draws_needed'])} {row['unit']} would settle it."


def _sizes(row: Row) -> list[str]:
    return [f"The {exactly(row['measure'])} {moves(row)}."] if row["moves"] else []


def _counted(rows: list[Row]) -> str:
    subject = f"Along {AXES[rows[0]['axis']]}, the {_measure(rows[0])}"
    if all(np.isnan(row["p_value"]) for row in rows):
        return f"Undecided. {subject} cannot be tested: {_reason(rows[0])}."

    def among(count: int) -> str:
        return "In all of them" if count == len(rows) else f"In {count} of the {len(rows)}"

    several_n = len({row["n"] for row in rows}) > 1
    firm = [_name(row, with_rows=several_n) for row in rows if _is_firm(row)]
    answers, said = Counter(row["answer"] for row in rows), []
    if firm:
        names = firm if len(firm) <= 2 * FEW else [*firm[:FEW], f"{len(firm) - FEW} more"]
        said.append(f"peaks in {len(firm)} of {len(rows)} curves: {listed(names)}.")
        if double := [row for row in rows if _is_firm(row) and row["shape"] == "double descent"]:
            fall = amount(min(_fall_after_peak(row) for row in double))
            whose = "the" if len(double) == 1 else "the largest"
            said.append(
                f"In {len(double)} of these it falls first, which is a double descent; {whose}"
                f" fall after the peak is by {fall}."
            )
    else:
        said.append(f"has no firm peak in any of {len(rows)} curves.")
    if doubtful := answers["peak"] - len(firm):
        said.append(f"{among(doubtful)}, it has a peak that may be chance.")
    if answers["no peak"]:
        said.append(
            f"{among(answers['no peak'])}, a peak over {amount(rows[0]['margin'])} is excluded."
        )
    if bounds := [row["missed"] for row in rows if row["answer"] == "undecided"]:
        hidden = f"a peak of {_up_to(np.max(bounds))} could be hidden"
        said.append(f"{among(len(bounds))}, it is undecided: {hidden}.")
    return " ".join([subject, *said])


def _fall_after_peak(row: Row) -> float:
    """The ratio of the first fall that follows a rise."""
    ratios = [ratio for ratio, _, _ in row["move_ratio"]]
    return next(after for before, after in pairwise(ratios) if before > 1 > after)


def _caveats(rows: list[Row]) -> list[str]:
    def which(some: list[Row]) -> str:
        return "" if len(some) == len(rows) else f" in {len(some)} of the {len(rows)} curves"

    caveats, first = [], rows[0]
    if never := [row for row in rows if row["interpolated"] == "never interpolated"]:
        limit = f"{first['tolerance']:g} × {first['error_scale_source']}"
        if first.get("classes"):
            limit = percent(first["tolerance"])
        doubt = "" if all(row["peaks"] for row in never) else ", so a peak may lie out of range"
        caveats.append(
            f"Training never interpolated (fitted its own rows){which(never)}: its error stayed"
            f" above {limit}{doubt}."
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
