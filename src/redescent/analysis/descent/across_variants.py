"""The verdicts of a ladder's rungs or a sweep's values, in one result."""

import pandas as pd
import xarray as xr

from redescent.analysis import descent
from redescent.stats.simultaneous import holm


def analyse(descents: dict[str, xr.Dataset]) -> xr.Dataset:
    """`p_corrected` now allows for the curves of all variants."""
    labelled = [
        result.assign(variant=xr.full_like(result["axis"], label, f"U{len(label)}"))
        for label, result in descents.items()
    ]
    joined = xr.concat(labelled, "curve", join="outer", data_vars="all")
    return joined.assign(p_corrected=("curve", holm(joined["p_value"].values)))


def table(result: xr.Dataset) -> pd.DataFrame:
    rows = descent.table(result)
    rows.insert(0, "variant", result["variant"].values)
    return rows
