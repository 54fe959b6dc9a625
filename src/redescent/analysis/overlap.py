"""The uncertainty that more draws from one table cannot remove: which rows the table holds."""

import numpy as np
import xarray as xr


def part_deviations(history: xr.Dataset, *, log: bool) -> xr.DataArray | None:
    """How far each part of the table's rows moves the mean test error, or its mean logarithm.

    The squares sum, over `part`, to the cluster-robust variance of that mean, and differences
    between two points give the variance of their difference. None if the data are not a table.
    """
    if "part_mse" not in history:
        return None
    used = (history["part_rows"] > 0).any(("model", "n", "draw", "init")).values
    rows = history["part_rows"].isel(part=used)
    errors = history["part_mse"].isel(part=used).astype(float).where(rows > 0, 0.0)
    share = rows / rows.sum("part")
    whole = (share * errors).sum("part", skipna=False)
    influence = share * (errors - whole)
    if log:
        influence = influence / whole.where(whole > 0, 1.0)
    parts = int(used.sum())
    correction = np.sqrt(parts / (parts - 1)) if parts > 1 else np.nan
    return correction * influence.mean(("draw", "init"), skipna=False)
