"""Fill a page's template from result tables."""

from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from redescent import storage
from redescent.report import numbers

Row = dict[str, Any]
ROUNDING = 1e-12


def interval(row: Row, column: str, bounds: str = "") -> str:
    """An estimate, with the columns `<bounds>_lower` and `<bounds>_upper` in brackets."""
    lower, upper = (row[f"{bounds or column}_{end}"] for end in ("lower", "upper"))
    values = (0 if abs(value) < ROUNDING else value for value in (row[column], lower, upper))
    return numbers.interval(*values)


def moves(row: Row) -> str:
    """A verdict's significant moves: by what factor the error changes, and between which places."""
    found = [
        f"×{interval(row, f'move{k}_ratio', f'move{k}')} from {row[f'move{k}_start']:,.0f}"
        f" to {row[f'move{k}_end']:,.0f}"
        for k in range(1, len(row))
        if not np.isnan(row.get(f"move{k}_ratio", np.nan))
    ]
    return "; ".join(found) or str(row["reason"])


def answer(row: Row) -> str:
    """A verdict's answer, with the place of its peak or else the bound on one."""
    if row["answer"] == "peak":
        doubt = " (may be chance)" if row["p_corrected"] > 0.05 else ""
        return f"**peak** at {numbers.number(round(row['peak']))}{doubt}"
    bound = f"×{numbers.ratio(row['missed'])}" if np.isfinite(row["missed"]) else "any size"
    if row["answer"] == "no peak":
        return f"**no peak** over {bound}" if row["missed"] > 1 else "**no peak**"
    return f"**undecided**, up to {bound}"


def verdict(row: Row) -> str:
    """The cells of a curve in a table: its answer, its moves and its training error."""
    lost = f", {row['diverged_runs']} diverged" if row["diverged_runs"] else ""
    jump = ", rose too" if row["train_jump"] == "yes" else ""
    return f"{answer(row)} | {moves(row)} | {row['interpolated']}{jump}{lost}"


def header(first: str) -> str:
    """Of a table whose rows have a name, a number of draws and a `verdict`."""
    return f"| {first} | Draws | Answer | Significant moves | Training error |\n" + "|---" * 5 + "|"


def render(template: str, tables: dict[str, Path]) -> str:
    def rows(path: str, **wanted: Any) -> list[Any]:
        table = pd.read_csv(tables[path].with_suffix(".csv"), dtype={"variant": str})
        records = table.to_dict("records")
        return [row for row in records if all(row[key] == value for key, value in wanted.items())]

    def row(path: str, **wanted: Any) -> Any:
        """The last of those rows."""
        return rows(path, **wanted)[-1]

    def draws(study: str) -> int:
        return int(storage.read_attributes(tables[f"studies/{study}/summary.csv"])["draws"])

    def curve(study: str, analysis: str = "descent", **wanted: Any) -> str:
        """The cells that follow a row's name, under `header`."""
        return f"{draws(study)} | {verdict(row(f'studies/{study}/{analysis}.csv', **wanted))}"

    environment = jinja2.Environment(
        undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    environment.filters |= {"n": numbers.number, "p": numbers.p_value, "ci": interval}
    environment.filters |= {"moves": moves, "answer": answer, "verdict": verdict}
    text = (Path(__file__).with_name("pages") / f"{template}.md").read_text(encoding="utf-8")
    page = environment.from_string(text.partition("\n---\n")[2])
    return page.render(rows=rows, row=row, draws=draws, curve=curve, header=header)
