"""New rows, encoded as a prepared table's were."""

import json
from typing import Any

import numpy as np
import pandas as pd

from redescent.config.table import Table
from redescent.data.table import cells
from redescent.data.table.columns import MISSING_LEVEL, Input, level_key
from redescent.data.table.names import matching, name_columns
from redescent.errors import InputError


def encode(rows: Any, prepared: dict[str, Any], table: Table) -> np.ndarray:
    """`prepared` is the table's attributes. A missing number stays NaN."""
    account, levels = json.loads(prepared["account"]), json.loads(prepared["levels"])
    frame = _as_frame(rows, [one["name"] for one in account["columns"] if one["role"] != "target"])
    encoded = []
    for name, known in levels.items():
        if (own := matching(name, list(frame))) is None:
            raise InputError(f"the new rows have no column {name!r}")
        column = cells.clean(frame[own], table)
        if known:
            values = _codes(column, known)
        else:
            values = cells.numbers(column, account["decimal"], table, is_input=False)
        encoded.append(Input(name, "", values, known).encoded())
    return np.concatenate(encoded, axis=1, dtype=float)


def _as_frame(rows: Any, names: list[str]) -> pd.DataFrame:
    """An array has the table's columns, less the target."""
    if not isinstance(rows, pd.DataFrame):
        if np.shape(rows)[1:] != (len(names),):
            raise InputError(
                f"give a DataFrame, or an array of shape (rows, {len(names)}), not {np.shape(rows)}"
            )
        rows = pd.DataFrame(rows, columns=names).infer_objects()
    index = pd.MultiIndex.from_product([["new row"], range(1, len(rows) + 1)])
    return rows.set_axis(name_columns(rows.columns, "the new rows"), axis="columns").set_axis(index)


def _codes(column: pd.Series, levels: list[str]) -> np.ndarray:
    text = cells.as_text(column).fillna(MISSING_LEVEL)
    exact = {level: code for code, level in enumerate(levels)}
    similar = {level_key(level): code for level, code in exact.items()}
    codes = text.map(exact).fillna(text.map(level_key).map(similar))
    if codes.isna().any():
        raise InputError(
            f"{cells.locate(text, codes.isna())[0]} is not among the table's categories, which are"
            f" {', '.join(map(repr, levels[:20]))}{', …' if len(levels) > 20 else ''}"
        )
    return codes.to_numpy(int)
