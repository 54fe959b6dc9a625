"""The unit in which a training error is called small: the variance of the noise."""

from dataclasses import dataclass

import numpy as np
import xarray as xr

from redescent.measures import TEST

KNOWN = "σ²"
FROM_TABLE = "σ² as estimated from the table"
FROM_TEST_ERROR = "the least test MSE"
TARGET_VARIANCE = "the target's variance"
ALL_ROWS = "the training rows"
ROUNDING = 1e-12
"""Noise below this share of the target's variance is rounding."""


@dataclass(frozen=True)
class Scale:
    variance: float
    source: str
    """What `variance` is, in words that can follow "0.1 × "."""

    @property
    def attributes(self) -> dict[str, float | str]:
        """How a result says which scale it used."""
        return {"error_scale": self.variance, "error_scale_source": self.source}


def scale(history: xr.Dataset) -> Scale:
    """σ² where it is known, and else the closest bound on it. NaN if there is none.

    No prediction can beat the noise, so any error on unseen rows is an upper bound. Data without
    noise have only the target's variance to go by. An error rate is a share already.
    """
    if history.attrs.get("classes"):
        return Scale(1.0, ALL_ROWS)
    noise_sd, from_table, target_variance = (
        float(history.attrs.get(name, np.nan))
        for name in ("noise_sd", "noise_estimate", "target_variance")
    )
    if noise_sd > 0:
        return Scale(noise_sd**2, KNOWN)
    whole = Scale(target_variance, TARGET_VARIANCE)
    bounds = Scale(from_table, FROM_TABLE), Scale(_least_test_error(history), FROM_TEST_ERROR)
    known = [bound for bound in (*bounds, whole) if np.isfinite(bound.variance)]
    least = min(known, key=lambda bound: bound.variance, default=whole)
    noiseless = noise_sd == 0 or least.variance <= np.fmax(ROUNDING * target_variance, 0)
    return whole if noiseless else least


def _least_test_error(history: xr.Dataset) -> float:
    """Over all models, sample sizes and epochs that every run has measured."""
    if TEST.variable not in history:
        return np.nan
    means = history[TEST.variable].astype(float).mean(("draw", "init"), skipna=False)
    return float(means.fillna(np.inf).min())
