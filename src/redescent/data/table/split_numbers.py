"""Numbers that a comma-separated file has cut in two at their decimal comma."""

import re
from itertools import pairwise

import pandas as pd

from redescent.data.table.layout import HEAD, count_numbers
from redescent.errors import InputError

_CUT_NUMBER = re.compile(r"[-+−]?\d+,(\d+([eE][-+]?\d+)?|\d{3}\.\d+)")


def refuse_split_numbers(frame: pd.DataFrame, has_header: bool, source: str) -> None:
    """The rows of such a file can be of equal length, so only their cells give it away."""
    suspect = _fills_unnamed_column(frame) if has_header else _holds_decimals(frame)
    if suspect:
        line, numbers = suspect
        raise InputError(
            f"{source}, line {line}: {numbers} could be one number, split at a decimal comma"
            f"{', since a column has no name' if has_header else ''}. Save the file with decimal "
            'points, semicolons or quotes. If these are separate values, set `decimal: "."`.'
        )


def _fills_unnamed_column(frame: pd.DataFrame) -> tuple[int, str] | None:
    """A split number pushes the rest of its row along, into a column that the header pads."""
    for position, name in enumerate(frame.columns, 1):
        if name != f"column {position}":
            continue
        filled = frame[name].str.strip() != ""
        rows = frame[filled].head(HEAD)
        if filled.mean() < 0.5 and not count_numbers(rows[name].tolist()):
            continue  # notes in the margin
        cuts = [_possible_cuts(cells) for cells in rows.to_numpy().tolist()]
        if all(cuts):
            return rows.index[0], " or ".join(map(repr, cuts[0][:3]))
    return None


def _possible_cuts(cells: list[str]) -> list[str]:
    return list(filter(_CUT_NUMBER.fullmatch, map(",".join, pairwise(cells))))


def _holds_decimals(frame: pd.DataFrame) -> tuple[int, str] | None:
    """Without a header, the signs are a whole part of -0, or decimals such as 05."""
    head = frame.head(HEAD)
    for (_, whole), (_, decimals) in pairwise(head.items()):
        joined = whole + "," + decimals
        if not all(map(_CUT_NUMBER.fullmatch, joined)):
            continue
        padded = decimals.str.match(r"0\d") & (decimals.astype(float).max() > 60)  # not minutes
        if (odd := padded | (whole == "-0")).any():
            return joined[odd].index[0], repr(joined[odd].iloc[0])
    return None
