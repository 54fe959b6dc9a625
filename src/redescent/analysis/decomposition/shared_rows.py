"""Draws from one table share rows, so their fits differ less than independent samples' would.

The variance that this hides passes for bias². See "On a table" in docs/estimators.md.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from redescent.analysis import histories
from redescent.data.table.population import Use

DOUBT = 0.5
"""The correction's standard error, as a share of it: an interval then reaches down to about the
variance that was seen, which is a lower bound for any model."""
INPUTS_READ = 32


def shared_share(prepared: xr.Dataset, n: xr.DataArray) -> xr.DataArray:
    """How much of its n training rows a draw has in common with another, on average.

    That is n over the rows of the pool, or more if rows resemble the others of their cluster.
    """
    use = prepared["use"].values
    pool = np.isin(use, (Use.EITHER, Use.TRAIN))
    trainable = pool.sum() - (prepared.attrs["test_rows"] if Use.EITHER in use else 0)
    alike = _design_effect(prepared, pool)
    share = n / pool.sum() * alike / (1 + (alike - 1) * n / trainable)
    return share.where(n < pool.sum(), 1.0)


def _design_effect(prepared: xr.Dataset, pool: np.ndarray) -> float:
    """How many rows pull a linear fit as one: 1 for independent rows, m for m copies of each."""
    cluster = prepared["cluster"].values[pool]
    if len(np.unique(cluster)) == len(cluster):
        return 1.0
    stride = -(-prepared.sizes["feature"] // INPUTS_READ)
    x, y = pd.DataFrame(prepared["x"][:, ::stride].values[pool]), prepared["y"].values[pool]
    x = ((x - x.mean()) / x.std()).fillna(0).assign(intercept=1)
    classes = prepared.attrs["n_outputs"] if y.dtype.kind == "i" else 0
    together = apart = 0.0
    for target in (y == label for label in range(classes)) if classes else np.atleast_2d(y.T):
        pulls = x.mul(target - target.mean(), axis=0)
        pulls -= pulls.mean()
        together += (pulls.groupby(cluster).sum() ** 2).sum(axis=None)
        apart += (pulls**2).sum(axis=None)
    return float(together / apart) if together > apart else 1.0


def clustered_points(prepared: xr.Dataset) -> np.ndarray:
    """An order of the common points that keeps each cluster together, and so in one part."""
    common = prepared["use"].values == Use.COMMON
    return np.argsort(prepared["cluster"].values[common], kind="stable")


class LabelNoise(NamedTuple):
    """What is drawn anew for each draw's targets, and so is never shared."""

    variance: float = 0.0
    at_common_rows: float = 0.0
    """The part of it that the common rows' targets have too."""
    kept: float = 1.0
    """The factor by which it shrinks the variance of the table's own targets."""


def label_noise(history: xr.Dataset) -> LabelNoise:
    data = histories.settings(history)["data"]
    if flips := data.get("label_flips"):
        kept, classes = (1 - flips) ** 2, history.attrs["classes"]
        return LabelNoise((1 - kept) * (classes - 1) / classes**2, kept=kept)
    return LabelNoise(data["label_noise"] ** 2, at_common_rows=data["label_noise"] ** 2)


def as_if_independent(values: xr.Dataset, share: xr.DataArray, unshared: LabelNoise) -> xr.Dataset:
    """Move the hidden variance out of bias², and widen the intervals. NaN at a share of 1."""
    terms = {term: values.sel(term=term, drop=True) for term in values["term"].values.tolist()}
    share = share.where(share < 1)
    # One init cannot tell the data's variance from training's.
    seen = terms["variance_data"].where(_mean(terms["variance_data"]).notnull(), terms["variance"])
    hidden = _hidden(seen, terms["bias2_and_noise"], share, unshared)
    amount = _mean(hidden)
    variance = _mean(terms["variance"]) + amount

    # More draws cannot average out which rows the table holds (Nadeau and Bengio's correction).
    luck = xr.ufuncs.sqrt(share / (1 - share) * terms["total"]["by_draw"].var("draw", ddof=1))
    of_variance = _ratio(variance, _mean(terms["total"])).clip(0, 1)
    variance_error = xr.ufuncs.hypot(DOUBT * amount, of_variance * luck)
    bias_error = xr.ufuncs.hypot(DOUBT * amount, (1 - of_variance) * luck)

    for name in "variance", "variance_data":
        terms[name] = _widened(terms[name] + hidden, variance_error)
    for name in "bias2", "bias2_and_noise":
        terms[name] = _widened(terms[name] - hidden, bias_error)
    terms["total"] = _widened(terms["total"], luck.fillna(0))
    logs = _widened(terms["geometric_variance"], _ratio(variance_error, variance))
    growth = -xr.ufuncs.log1p(-_ratio(amount, variance))
    terms["geometric_variance"] = logs.assign(by_draw=logs["by_draw"] + growth)
    return xr.concat(list(terms.values()), values["term"]).transpose(*values["by_draw"].dims, ...)


def _hidden(
    seen: xr.Dataset, bias: xr.Dataset, s: xr.DataArray, unshared: LabelNoise
) -> xr.Dataset:
    """s·v·b / (v + (1 − s)·b + `unshared`), with how each draw and part moves it (delta method).

    v is the variance `seen`, and b what passes for bias² and noise in the table's own targets.
    """
    bias = unshared.kept * bias
    v, b = _mean(seen).clip(min=0), (_mean(bias) - unshared.at_common_rows).clip(min=0)
    whole = v + (1 - s) * b + unshared.variance
    by_v = s * _ratio(b, whole) * (1 - _ratio(v, whole))
    by_b = s * _ratio(v, whole) * (1 - (1 - s) * _ratio(b, whole))
    moved = seen * by_v + bias * by_b
    return moved.assign(by_draw=moved["by_draw"] - _mean(moved) + s * v * _ratio(b, whole))


def _widened(term: xr.Dataset, error: xr.DataArray) -> xr.Dataset:
    """The parts' deviations sum to zero, so an equal shift of all adds just its own variance."""
    return term.assign(by_part=term["by_part"] + error / np.sqrt(term.sizes["part"]))


def _mean(term: xr.Dataset) -> xr.DataArray:
    return term["by_draw"].mean("draw", skipna=False)


def _ratio(part: xr.DataArray, whole: xr.DataArray) -> xr.DataArray:
    return part / whole.where(whole != 0, 1)
