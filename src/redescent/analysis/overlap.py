"""The uncertainty that more draws from one table cannot remove: which rows the table holds."""

import numpy as np
import xarray as xr

from redescent.analysis import histories
from redescent.measures import TEST, Measure


def unknown_overlap(history: xr.Dataset, measure: Measure) -> bool:
    """Whether the draws come from one table, but `measure` was not recorded by part."""
    return "part" in history.dims and measure.by_part[0] not in history


def part_deviations(
    history: xr.Dataset, measure: Measure = TEST, *, log: bool, lowest: float | None = None
) -> xr.DataArray | None:
    """How far each part of the table's rows moves the mean error, or its mean logarithm.

    The squares sum, over `part`, to the cluster-robust variance of that mean, and differences
    between two points give the variance of their difference. None if the data are not a table.
    A logarithm is taken to stop at `lowest`, which is the measure's floor unless given.
    """
    by_part, rows_by_part = measure.by_part
    if by_part not in history:
        return None
    history = history.assign_coords(part=history["part"])
    used = (history[rows_by_part] > 0).any(("model", "n", "draw", "init")).values
    rows = history[rows_by_part].isel(part=used)
    errors = history[by_part].isel(part=used).astype(float).where(rows > 0, 0.0)
    errors = errors.where(np.isfinite(errors))  # a run that diverged tells nothing of the parts
    share = rows / rows.sum("part")
    whole = (share * errors).sum("part", skipna=False)
    influence = share * (errors - whole)
    if log:
        lowest = histories.floor(history, measure.variable) if lowest is None else lowest
        influence = influence / whole.where(whole > lowest, np.inf)
    parts = int(used.sum())
    correction = np.sqrt(parts / (parts - 1)) if parts > 1 else np.nan
    return correction * influence.mean(("draw", "init"))
