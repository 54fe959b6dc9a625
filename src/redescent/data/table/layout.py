"""Rows of text into named columns: where the header is, and whether every row fits it."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from statistics import median, mode

import numpy as np
import pandas as pd
import pyarrow as pa

from redescent.config.table import Table
from redescent.data.table.names import fold, name_columns
from redescent.errors import InputError

Row = tuple[int, list[str]]
"""A line's number and its cells."""

HEAD = 200
"""How many rows the layout is judged from."""
_CHUNK_CELLS = 500_000
_NUMBER = re.compile(r"\s*[-+−]?[.,]?\d[\d.,]*([eE][-+]?\d+)?\s*")


def count_numbers(cells: list[str]) -> int:
    return sum(_NUMBER.fullmatch(cell) is not None for cell in cells)


def tabulate(rows: Iterable[Row], table: Table, source: str) -> tuple[pd.DataFrame, int]:
    """The cells as text, indexed by line, and the header's line (0 if there is none)."""
    skip = set(table.skip)
    rows = (row for row in rows if row[0] not in skip and any(map(str.strip, row[1])))
    head = list(islice(rows, HEAD + (table.header or 0)))
    if not head:
        raise InputError(f"{source} is empty.")
    line = _find_header(head, table, source) if table.header is None else table.header
    if line and line not in dict(head):
        raise InputError(f"`header`: line {line} of {source} is empty, skipped or past the end.")
    body = [row for row in head if row[0] > line]
    while not line and len(body) > 1 and _is_title(body[0][1]):
        del body[0]
    if not body:
        raise InputError(f"{source} has no rows below its header on line {line}.")

    width = mode(len(cells) for _, cells in body)
    frame = _columns(chain(body, rows), width, source)
    header = dict(head).get(line, [""] * width)
    # Either the header or the rows may end in a separator that the other lacks.
    beyond = (frame[i].str.strip().any() for i in range(len(header), width))
    if _filled(header[width:]) or any(beyond):
        raise InputError(
            f"{source}, line {line}: the header has {len(header)} names but the rows have {width} "
            "fields. Check `separator:` and `header:`, and quote values that hold the separator, "
            "such as decimal commas."
        )
    if line and not header[0].strip() and _filled(header) >= width - 1:
        header = ["Unnamed: 0", *header[1:]]  # row labels, under the name that pandas gives them
    frame.columns = name_columns((header + [""] * width)[:width], source)
    while frame.shape[1] > _used_width(header) and not frame.iloc[:, -1].str.strip().any():
        frame = frame.iloc[:, :-1]  # so that position -1 is the last real column
    return frame, line


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _is_title(cells: list[str]) -> bool:
    return _filled(cells) == 1 and not count_numbers(cells)


def _used_width(cells: list[str]) -> int:
    return max((i for i, cell in enumerate(cells, 1) if cell.strip()), default=0)


def _find_header(head: list[Row], table: Table, source: str) -> int:
    """The fullest row that names the target; else the first full one, unless it holds numbers."""
    if not count_numbers([str(target := table.targets[0])]):
        naming = [row for row in head if fold(target) in map(fold, row[1])]
        if naming:
            return max(naming, key=lambda row: _filled(row[1]))[0]
    usual = median(_filled(cells) for _, cells in head)
    line, cells = next(row for row in head if _filled(row[1]) > usual / 2)
    names = [cell.strip() for cell in cells if cell.strip()]
    numbered_by_pandas = len(names) > 2 and names == [str(i) for i in range(len(names))]
    years = [int(name) for name in names if re.fullmatch(r"(19|20)\d\d", name)]
    if len(years) > 1 and len(years) == count_numbers(cells) and (np.diff(years) > 0).all():
        raise InputError(
            f"{source}, line {line} could be data, or a header of years. "
            f"Set `header:` to {line} if it holds the names, or to 0 if there are none."
        )
    is_data = count_numbers(cells) or _recurs(cells, [row for at, row in head if at > line])
    return line if numbered_by_pandas or not is_data else 0


def _recurs(cells: list[str], below: list[list[str]]) -> bool:
    """Whether most of these cells come again in their own columns, as names do not."""
    again = {pair for row in below if row != cells for pair in enumerate(row) if pair[1].strip()}
    return 2 * len(again.intersection(enumerate(cells))) > len(cells)


def _columns(rows: Iterator[Row], width: int, source: str) -> pd.DataFrame:
    """Converted in chunks: Arrow holds a cell in a quarter of the memory of a Python string."""
    lines: list[int] = []
    parts: list[list[pa.Array]] = [[] for _ in range(width)]
    while True:
        flat: list[str] = []
        for line, cells in islice(rows, 1 + _CHUNK_CELLS // width):
            if len(cells) != width:
                raise InputError(
                    f"{source}, line {line}: {len(cells)} fields where other rows have {width}, "
                    f"starting {cells[0][:40]!r}. Correct the line (a value that holds the "
                    "separator, such as a decimal comma, needs quotes), "
                    f"add {line} to `skip:`, or set `separator:`."
                )
            lines.append(line)
            flat += cells
        if not flat:
            break
        chunk = pa.array(flat, pa.large_string())
        for i, part in enumerate(parts):
            part.append(chunk.take(np.arange(i, len(flat), width)))
    arrays = {i: pd.array(pa.chunked_array(part), dtype="str") for i, part in enumerate(parts)}
    return pd.DataFrame(arrays, index=lines)
