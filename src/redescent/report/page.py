"""Fill a page's template from result tables."""

from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from redescent.report import numbers

Row = dict[str, Any]


def interval(row: Row, column: str, bounds: str = "") -> str:
    """An estimate, with the columns `<bounds>_lower` and `<bounds>_upper` in brackets."""
    lower, upper = (row[f"{bounds or column}_{end}"] for end in ("lower", "upper"))
    return numbers.interval(row[column], lower, upper)


def moves(row: Row) -> str:
    """A verdict's significant moves: by what factor the error changes, and between which places."""
    found = [
        f"×{interval(row, f'move{k}_ratio', f'move{k}')} from {row[f'move{k}_start']:,.0f}"
        f" to {row[f'move{k}_end']:,.0f}"
        for k in range(1, len(row))
        if not np.isnan(row.get(f"move{k}_ratio", np.nan))
    ]
    return "; ".join(found) or str(row["reason"])


def render(template: str, tables: dict[str, Path]) -> str:
    def rows(path: str, **wanted: Any) -> list[Any]:
        table = pd.read_csv(tables[path].with_suffix(".csv"), dtype={"variant": str}).to_dict(
            "records"
        )
        return [row for row in table if all(row[key] == value for key, value in wanted.items())]

    def row(path: str, **wanted: Any) -> Any:
        """The last of those rows."""
        return rows(path, **wanted)[-1]

    environment = jinja2.Environment(
        undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    environment.filters |= {
        "n": numbers.number,
        "ci": interval,
        "p": numbers.p_value,
        "moves": moves,
    }
    text = (Path(__file__).with_name("pages") / f"{template}.md").read_text(encoding="utf-8")
    return environment.from_string(text.partition("\n---\n")[2]).render(rows=rows, row=row)
