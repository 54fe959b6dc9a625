"""Does EMC grow with training? Paired tests of the later epochs against the earlier."""

import numpy as np
import xarray as xr

from redescent.report.sentences.emc import CENSORED, ESTIMATED, NEVER, UNKNOWN
from redescent.stats.intervals import t_interval
from redescent.stats.one_sided import sign_test, t_test


def growth(own_emc: xr.DataArray, log_error: xr.DataArray, level: float) -> dict[str, xr.DataArray]:
    """Test for growth in each draw's own EMC, and for a fall in its error over all sample sizes.

    `own_emc` is 0 where no size passes and cannot exceed the largest size. That only shrinks a
    change or makes it a tie, so the sign test holds, and the effect size errs towards zero.
    """
    gain = late_minus_early(own_emc)
    fall = late_minus_early(log_error).mean("n", skipna=False)
    largest = float(log_error["n"].max())
    statuses = {
        "single epoch": xr.full_like(gain.isel(draw=0, drop=True), own_emc.sizes["epoch"] == 1) > 0,
        UNKNOWN: gain.isnull().any("draw"),
        NEVER: (own_emc == 0).all(("draw", "epoch")),
        CENSORED: (own_emc == largest).all(("draw", "epoch")),
        "censored": ((own_emc == 0) | (own_emc == largest)).any(("draw", "epoch")),
    }
    status = np.select(list(statuses.values()), list(statuses), ESTIMATED)
    measured = xr.DataArray(np.isin(status, ["censored", ESTIMATED]), dims="model")
    return {
        "growth": t_interval(gain, level).where(measured),
        "growth_p": sign_test(gain).where(measured),
        "growth_status": xr.DataArray(status, dims="model"),
        "error_ratio": xr.ufuncs.exp(t_interval(fall, level)),
        "error_ratio_p": t_test(-fall),
    }


def late_minus_early(values: xr.DataArray) -> xr.DataArray:
    """The mean over the later half of the recorded epochs, less that over the earlier half."""
    half = values.sizes["epoch"] // 2
    if not half:
        return values.isel(epoch=0, drop=True) * np.nan
    early, late = values.isel(epoch=slice(half)), values.isel(epoch=slice(-half, None))
    return late.mean("epoch", skipna=False) - early.mean("epoch", skipna=False)
