"""A result as the rows of its CSV file."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd
import xarray as xr

from redescent.stats.intervals import STATISTICS


def flat_table(variables: Mapping[Any, xr.DataArray], dims: Iterable[str]) -> pd.DataFrame:
    """A row for each place along `dims`. An estimate `x` also gets `x_lower` and `x_upper`."""
    columns = {}
    for name, values in variables.items():
        values = values.reset_coords(drop=True)
        if "statistic" in values.dims:
            for suffix, statistic in zip(("", "_lower", "_upper"), STATISTICS, strict=True):
                columns[f"{name}{suffix}"] = values.sel(statistic=statistic, drop=True)
        else:
            columns[name] = values
    return xr.Dataset(columns).to_dataframe(list(dims)).reset_index()
