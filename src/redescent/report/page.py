"""Fill a page's template from result tables."""

from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd

Row = dict[str, Any]


def number(value: float) -> str:
    """Three significant digits, or a whole number."""
    if np.isnan(value):
        return "–"
    value = 0 if abs(value) < 1e-12 else value  # rounding error
    text = f"{value:,.0f}" if 1000 <= abs(value) < np.inf else f"{value:.3g}"
    return text.replace("inf", "∞").replace("-", "−")


def interval(row: Row, column: str, bounds: str = "") -> str:
    """An estimate, with the columns `<bounds>_lower` and `<bounds>_upper` in brackets."""
    lower, upper = (row[f"{bounds or column}_{end}"] for end in ("lower", "upper"))
    return number(row[column]) + (
        "" if np.isnan(lower) else f" ({number(lower)} to {number(upper)})"
    )


def p_value(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {number(round(value, 3))}"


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
        table = pd.read_csv(tables[path], dtype={"variant": str}).to_dict("records")
        return [row for row in table if all(row[key] == value for key, value in wanted.items())]

    def row(path: str, **wanted: Any) -> Any:
        """The last of those rows."""
        return rows(path, **wanted)[-1]

    environment = jinja2.Environment(
        undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    environment.filters |= {"n": number, "ci": interval, "p": p_value, "moves": moves}
    return environment.from_string(template).render(rows=rows, row=row)
