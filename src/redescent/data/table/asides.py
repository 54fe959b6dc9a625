"""Columns that are no inputs, but may show which rows belong together, or their order in time."""

import warnings
from contextlib import suppress

import numpy as np
import pandas as pd
import xarray as xr
from pandas.tseries.api import guess_datetime_format

from redescent.config.table import Table
from redescent.data.table import cells, columns
from redescent.errors import InputError

MOST_COLUMNS = 20


def asides(frame: pd.DataFrame, table: Table) -> dict[str, xr.DataArray]:
    """Each value's rank in its column, or -1 where it is missing. Kinds: time, number and text."""
    found = []
    for name in frame:
        with suppress(InputError):  # what the user has dropped need not be readable
            found.append((name, *_ranked(cells.clean(frame[name], table))))
            if np.ptp(found[-1][2]) == 0:
                found.pop()
        if len(found) == MOST_COLUMNS:
            break
    if not found:
        return {}
    names, kinds, ranks = (np.array(values) for values in zip(*found, strict=True))
    coords = {"aside": names.astype(object), "aside_kind": ("aside", kinds.astype(object))}
    return {"aside_rank": xr.DataArray(ranks.astype(np.int32), coords, ("aside", "row"))}


def _ranked(column: pd.Series) -> tuple[str, np.ndarray]:
    if cells.holds_dates(column):
        return "time", _time_ranks(column)
    if cells.is_typed(column):
        return "number", pd.factorize(column, sort=True)[0]
    if cells.holds_numbers(column):
        values = pd.to_numeric(column.str.replace(",", "."), errors="coerce")
        if values.count() == column.count():
            return "number", pd.factorize(values, sort=True)[0]
    return "text", columns.labels(column, as_written=False)[0]


def _time_ranks(column: pd.Series) -> np.ndarray:
    """Day or month first, whichever reads more dates, or else makes the smaller steps.

    Times that neither reads are taken to be in the order of the rows.
    """
    codes, written = pd.factorize(column)
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        formats = [guess_datetime_format(written[0], dayfirst=first) for first in (False, True)]
    readings = [
        pd.Series(pd.to_datetime(written, format=spelling, errors="coerce", utc=True))
        for spelling in dict.fromkeys(formats)
        if spelling
    ]
    if not readings:
        return codes
    times = min(readings, key=lambda times: (times.isna().sum(), times.diff().abs().mean()))
    return np.append(pd.factorize(times, sort=True)[0], -1)[codes]
