"""How large a table may be."""

from pathlib import Path

from redescent.errors import InputError

MAX_BYTES = 2_000_000_000
MAX_CELLS = 100_000_000
MAX_FEATURES = 5_000
MAX_CLASSES = 1_000
MIN_ROWS = 20


def check_bytes(path: Path) -> None:
    if (size := path.stat().st_size) > MAX_BYTES:
        raise InputError(
            f"{path} has {size:,} bytes, past the limit of {MAX_BYTES:,}. "
            "Use a random sample of its rows."
        )


def check_cells(what: str, rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"{what} has {rows:,} rows × {columns:,} columns, past the limit of {MAX_CELLS:,} "
            "cells. Use a random sample of its rows, or fewer columns."
        )
