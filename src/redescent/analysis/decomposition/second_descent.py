"""Merker and Schuldt's claim: the second descent goes with falling complexity."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import xarray as xr

from redescent.analysis.decomposition import differences
from redescent.report.sentences import decomposition as say

Place = dict[str, Any]
OF_CURVES = "axis", "model", "family", "n", "peak", "answer", "missed"
"""Kept from `descent`, to say what is known of a curve that has no second descent."""


def analyse(
    descent: xr.Dataset, bias_variance: xr.Dataset, complexity: xr.Dataset, *, level: float = 0.95
) -> xr.Dataset:
    """How each term changes from a curve's peak to its end, for every curve that has a peak.

    A row's `model`, `n` and `epoch` are those of the peak.
    """
    values = differences.main_terms({"bias_variance": bias_variance, "complexity": complexity})
    rows, sentences = [], []
    for axis, places, top in peaks(descent, values):
        start, end = places[top], _last(axis, places, values, level)
        if start == end:
            continue
        before, after = values.sel(start), values.sel(end)
        found = list(differences.compare(before, after, level))
        claim = differences.claim_of_fall(found, "complexity")
        key = "size" if axis == "model" else axis
        curve = {"axis": axis, "family": before["family"].item(), **start}
        curve |= {"peak": float(before[key]), "end": float(after[key])}
        rows += [curve | row | {"claim": claim} for row in found]
        sentences.append(say.second_descent(curve, end, found, claim))
    sentences = (sentences or [say.no_second_descent(descent)]) + say.diverged(bias_variance)
    result = differences.as_result(rows, sentences, bias_variance.attrs | {"level": level})
    return result.assign({f"curve_{k}": descent[k].variable for k in OF_CURVES if k in descent})


def peaks(descent: xr.Dataset, values: xr.Dataset) -> Iterator[tuple[str, list[Place], int]]:
    """Each peak's axis, its curve's places in order, and which of them is nearest the peak."""
    for index in np.flatnonzero(descent["peak"].notnull().values):
        curve = descent.isel(curve=index)
        axis, peak = curve["axis"].item(), curve["peak"].item()
        positions = values["size" if axis == "model" else axis]
        if axis == "model":
            positions = positions[values["family"].values == curve["family"].item()]
        positions = positions.sortby(positions)
        fixed = {"model": curve["model"].item(), "n": curve["n"].item()}
        fixed["epoch"] = values["epoch"].values[-1]
        places = [fixed | {axis: label} for label in positions[axis].values]
        distance = abs(positions - peak) / (positions + peak)  # by ratio, and a size may be zero
        yield axis, [at | {"n": int(at["n"])} for at in places], int(distance.values.argmin())


def _last(axis: str, places: list[Place], values: xr.Dataset, level: float) -> Place:
    """Where a second descent ends. Along a penalty, that is the small end: it fits more closely."""
    small, large = (values.sel(places[i] | {"term": ["train_mse"]}) for i in (0, -1))
    (training,) = differences.compare(small, large, level)
    return places[0 if axis == "model" and training["verdict"] == "rises" else -1]


table = differences.table
