"""What would mislead in a table's results, in words, with the setting that deals with it."""

import json
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from redescent.data.table.pitfalls import tails
from redescent.data.table.pitfalls.leaks import leaking
from redescent.data.table.pitfalls.related import Related, related
from redescent.data.table.pitfalls.view import View
from redescent.data.table.population import Use
from redescent.report.numbers import number

MOST_LISTED = 5


@dataclass(frozen=True)
class Caution:
    kind: str
    text: str
    """Plain text, which may hold the user's own column names."""
    settings: dict[str, Any]
    """Keys of the table's entry under `data`. Each replaces any that is there."""

    @property
    def config(self) -> str:
        """The settings as lines to paste. JSON is YAML, and keeps any name as text."""
        lines = (f"{k}: {json.dumps(v, ensure_ascii=False)}" for k, v in self.settings.items())
        return "\n".join(lines)


def cautions(prepared: xr.Dataset, n: int) -> list[Caution]:
    """For a prepared table whose training samples have `n` rows, the gravest first."""
    view = View(prepared)
    leaks = leaking(view)
    residuals = view.residuals(without=leaks)
    relation = related(view, residuals, leaks)
    if relation and relation.groups:  # a patient's name tells their diagnosis, but is no leak
        leaks = [name for name in leaks if name != relation.column]
    found = [_leak(view, leaks) if leaks else None]
    if relation:
        found.append(_groups(view, relation) if relation.groups else _time_order(relation))
    # A skewed target has far rows by nature, and its logarithm deals with them.
    found.append(
        _rare_classes(view, n) if view.classes else _skew(view) or _outlier(view, residuals)
    )
    return [caution for caution in found if caution]


def _leak(view: View, leaks: list[str]) -> Caution:
    gives, it = ("gives", "it") if len(leaks) == 1 else ("give", "them")
    text = (
        f"{_listed([*map(repr, leaks)])} {gives} the target away, all but exactly. Models will "
        f"look better than they are if you do not have {it} at the time of a prediction."
    )
    if len(leaks) == len(view.roles):
        return Caution("leak", f"{text} The table has no other input.", {})
    given = view.account["settings"]
    settings = _no_longer_inputs(view, leaks)
    if "features" not in given:
        settings["drop"] = [*given.get("drop", []), *leaks]
    return Caution("leak", f"{text} In that case, leave {it} out.", settings)


def _no_longer_inputs(view: View, names: Sequence[str | None]) -> dict[str, Any]:
    """A column cannot be asked for and have another role too."""
    given = view.account["settings"]
    return {
        key: [name for name in given[key] if name not in names]
        for key in ("features", "categories")
        if set(given.get(key, [])) & set(names)
    }


def _groups(view: View, found: Related) -> Caution:
    fill = "" if found.is_ready else "fill in the rows that name none, and "
    text = (
        f"Rows with the same {found.column!r} belong together: there are {found.groups:,} such "
        f"groups, and errors within one are alike (correlation {found.likeness:.2f}). A random "
        "split tests a model on groups that it has trained on. To learn how it does on new ones, "
        f"{fill}keep each group on one side."
    )
    return Caution(
        "groups", text, {"group": found.column, **_no_longer_inputs(view, [found.column])}
    )


def _time_order(found: Related) -> Caution:
    rows = f"Rows that are close in {found.column!r}" if found.column else "Neighbouring rows"
    sort = "" if found.is_ready else f"sort the table by {found.column!r}, earliest first, and "
    text = (
        f"{rows} have errors that are alike (correlation {found.likeness:.2f}), as in a time "
        "series. A random split tests a model between rows that it has trained on. To learn how "
        f"it does on later rows, {sort}test on the end of the table."
    )
    return Caution("time order", text, {"split": "last"})


def _skew(view: View) -> Caution | None:
    if not (found := tails.skew(view)):
        return None
    text = (
        f"{found.target!r} is skewed: its median is {number(found.median)} and its largest value "
        f"{number(found.largest)}. The top 5% of the rows hold {found.share:.0%} of its variance, "
        "so they decide which model looks best. If relative errors matter more to you than "
        "absolute ones, predict its logarithm."
    )
    return Caution("skew", text, {"transform": found.transform})


def _outlier(view: View, residuals: np.ndarray) -> Caution | None:
    rows, share = tails.dominant_rows(residuals)
    if not len(rows):
        return None
    units, numbers = view.account["units"], view.prepared["row_number"].values[rows].tolist()
    in_test_file = (view.prepared["use"].values[rows] != Use.TRAIN) & (len(units) > 1)
    places = [
        f"{units[int(second)]} {at}{' of the test file' if second else ''}"
        for at, second in zip(numbers, in_test_file, strict=True)
    ]
    subject, it = (
        ("One row causes", "it") if len(rows) == 1 else (f"{len(rows)} rows cause", "them")
    )
    text = (
        f"{subject} {share:.0%} of a linear fit's squared error: {_listed(places)}. Results will "
        f"swing with whether a sample holds {it}. Look for a mistake in the target or an input, "
        f"and correct it or leave {it} out."
    )
    skipped = [at for at, second in zip(numbers, in_test_file, strict=True) if not second]
    skip = sorted([*view.account["settings"].get("skip", []), *skipped])
    return Caution("outlier", text, {"skip": skip} if skipped else {})


def _rare_classes(view: View, n: int) -> Caution | None:
    counts = np.array(json.loads(view.prepared.attrs["class_counts"]))
    absence = tails.chance_of_absence(counts, n)
    rare = [i for i in np.argsort(counts, kind="stable") if absence[i] > tails.OFTEN]
    if not rare:
        return None
    named = _listed([f"{view.classes[i]!r} ({counts[i]:,})" for i in rare])
    one = len(rare) == 1
    text = (
        f"{'One class has' if one else f'{len(rare):,} classes have'} few of the {counts.sum():,} "
        f"rows that training samples come from: {named}. A sample of {n:,} rows lacks "
        f"{'it' if one else 'the rarest'} in {absence.max():.0%} of draws. A model cannot learn "
        "a class that it has not seen, and its test rows still count."
    )
    sizes = range(n, int(view.prepared.attrs["max_n"]) + 1)
    enough = bisect(
        sizes, False, key=lambda n: tails.chance_of_absence(counts, n).max() <= tails.OFTEN
    )
    fixes = [f"train on {sizes[enough]:,} rows or more"] if enough < len(sizes) else []
    least = max(2, int(counts[rare].max()) + 1)
    can_drop = (counts >= least).sum() >= 2 and counts[counts < least].sum() < counts.sum() / 2
    fixes.append("leave rare classes out" if can_drop else "merge rare classes in the table")
    text += f" To avoid that, {', or '.join(fixes)}."
    return Caution("rare class", text, {"min_class_rows": least} if can_drop else {})


def _listed(items: list[str]) -> str:
    if len(items) > MOST_LISTED + 1:
        items = [*items[:MOST_LISTED], f"{len(items) - MOST_LISTED:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
