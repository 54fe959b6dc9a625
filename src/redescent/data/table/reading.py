"""A file or a DataFrame as named columns whose rows remember where they came from."""

import csv
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from pathlib import Path
lazy from _csv import Reader

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum
lazy from sklearn.datasets import load_diabetes

from redescent.config.table import Table
from redescent.data.table import limits
from redescent.data.table.formats import refuse_other_formats
from redescent.data.table.layout import HEAD, Row, count_numbers, tabulate
from redescent.data.table.names import matching, name_columns
from redescent.data.table.split_numbers import refuse_split_numbers
from redescent.errors import InputError

_SEPARATORS = ("\t", ";", ",", "|", "whitespace")


@dataclass(frozen=True)
class Source:
    name: str
    frame: pd.DataFrame
    """Indexed by the line or row number that a message should give."""
    unit: str = "row"
    how: dict[str, str | int] = field(default_factory=dict)
    """The layout that was found, as settings."""


def from_frame(frame: pd.DataFrame, name: str, skip: tuple[int, ...] = ()) -> Source:
    limits.check_cells(name, *frame.shape)
    frame = frame.set_axis(name_columns(frame.columns, name), axis="columns")
    return Source(name, frame.set_axis(range(1, len(frame) + 1)).drop([*skip], errors="ignore"))


def read(file: str, table: Table, setting: str = "file") -> Source:
    if file == "sklearn:diabetes":
        return from_frame(load_diabetes(as_frame=True, scaled=False).frame, file, table.skip)
    path = Path(file).expanduser()
    if not path.is_file():
        raise InputError(f"`{setting}`: there is no file {path.absolute()}.")
    limits.check_bytes(path)
    try:
        match path.suffix.lower():
            case ".parquet" | ".pq":
                return _read_parquet(path, file, table)
            case ".xls" | ".xlsx" | ".xlsm" | ".xlsb" | ".ods":
                return _read_workbook(path, file, table)
            case _:
                return _read_text(path, file, table)
    except (OSError, CalamineError, pa.ArrowException) as error:
        raise InputError(f"{file} cannot be read as a {path.suffix} file: {error}") from error


def _read_parquet(path: Path, name: str, table: Table) -> Source:
    with pq.ParquetFile(path) as parquet:
        limits.check_cells(name, parquet.metadata.num_rows, parquet.metadata.num_columns)
        frame = parquet.read().to_pandas()
    named = [level for level in frame.index.names if level and level not in frame]
    return from_frame(frame.reset_index(named) if named else frame, name, table.skip)


def _read_workbook(path: Path, name: str, table: Table) -> Source:
    # Newer calamines warn about a default that older ones have no argument for.
    quiet = warnings.catch_warnings(action="ignore", category=DeprecationWarning)
    with quiet, CalamineWorkbook.from_path(path) as book:
        titles = book.sheet_names
        get_sheet = cache(book.get_sheet_by_name)
        if table.sheet is None:
            shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
            full = [title for title in titles if get_sheet(title).height >= limits.MIN_ROWS]
            chosen = [title for title in full if title in shown] or full or shown[:1]
        elif named := matching(table.sheet, titles):
            chosen = [named]
        else:
            chosen = [title for i, title in enumerate(titles, 1) if i == table.sheet]
        if len(chosen) != 1:
            problem = "several sheets with data" if chosen else f"no sheet {table.sheet!r}"
            raise InputError(f"{name} has {problem}. Set `sheet:` to one of {chosen or titles}.")
        sheet = get_sheet(chosen[0])
        limits.check_cells(name, sheet.height, sheet.width)
        cells = sheet.to_python()
        top = sheet.start[0] + 1 if sheet.start else 1

    def text(cell: object) -> str:
        if isinstance(cell, float):
            return repr(cell).removesuffix(".0").replace(".", table.decimal or ".")
        return str(cell)

    rows = ((line, list(map(text, row))) for line, row in enumerate(cells, top))
    frame, header = tabulate(rows, table, name)
    return Source(name, frame, "row", {"sheet": chosen[0], "header": header})


def _read_text(path: Path, name: str, table: Table) -> Source:
    if not (table.separator or table.skip or table.header):
        refuse_other_formats(path, name)
    encoding = "utf-8-sig" if table.encoding.lower() in ("utf-8", "utf8") else table.encoding
    try:
        file = path.open(encoding=encoding)
    except LookupError as error:
        raise InputError(f"`encoding`: {table.encoding!r} is not a known encoding.") from error
    with file:
        try:
            head = list(islice(file, HEAD))
            separator = table.separator or max(_SEPARATORS, key=lambda s: _evenness(head, s))
            width = _usual_width(_split_each(head, separator))[0]
            limits.check_cells(name, len(head) + sum(1 for _ in file) - 1, width)
            file.seek(0)
            frame, header = tabulate(_rows(file, separator, name), table, name)
        except UnicodeError as error:
            raise InputError(
                f"{name} is not {table.encoding} text. Set `encoding:` (cp1252 for most files from "
                "Windows, utf-16 for Excel's Unicode text), or save it as UTF-8."
            ) from error
    if separator == "," and table.decimal != ".":
        refuse_split_numbers(frame, header > 0, name)
    return Source(name, frame, "line", {"separator": separator, "header": header})


def _reader(lines: Iterable[str], separator: str, strict: bool) -> Reader:
    if separator == "whitespace":
        lines, separator = (line.replace("\t", " ").strip() for line in lines), " "
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _rows(lines: Iterable[str], separator: str, name: str) -> Iterator[Row]:
    reader = _reader(lines, separator, strict=True)  # else a stray quote swallows rows
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{name}, line {line}: a quote is not closed at the end of its field ({error}). "
            "Correct the line, or set `separator:`."
        ) from error


def _split_each(lines: list[str], separator: str) -> list[list[str]]:
    """Line by line, so that a wrong separator cannot run quoted fields together."""
    limit = csv.field_size_limit()
    return [next(_reader([line[:limit]], separator, strict=False)) for line in lines]


def _usual_width(rows: list[list[str]]) -> tuple[int, int]:
    """The commonest number of fields, and how many rows have it."""
    widths = Counter(len(cells) for cells in rows if any(map(str.strip, cells)))
    return widths.most_common(1)[0] if widths else (0, 0)


def _evenness(lines: list[str], separator: str) -> tuple[bool, bool, int, int]:
    """The right separator gives most lines one width, and leaves numbers whole."""
    rows = _split_each(lines, separator)
    width, count = _usual_width(rows)
    numbers = sum(map(count_numbers, rows))
    return width > 1, numbers > 0, count, numbers
